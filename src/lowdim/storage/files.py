"""Writes that never leave half a file."""

import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lowdim.errors import LowdimError


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only on success."""
    if path.is_relative_to("/dev") or (path.exists() and not path.is_file()):
        yield path
        return
    path = path.resolve()  # through a link, which must stay one
    if not path.parent.is_dir():
        raise LowdimError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partial(path: Path) -> None:
    """What a process left beside `path` when it was killed. No other may be writing there."""
    for file in path.parent.glob(".[0-9]*"):
        if file.name.lstrip(".0123456789") == path.name:
            file.unlink()


def save(path: Path, value: Any) -> None:
    """Pickles suit a project's own caches: they are quick, and their bytes repeat."""
    with atomically(path) as partial, partial.open("wb") as file:
        pickle.dump(value, file, protocol=5)


def load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def write_text(path: Path, text: str) -> None:
    with atomically(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")
