"""Tell whether a user's file or folder has changed."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lowdim.errors import LowdimError
from lowdim.storage.digests import hash_file, hash_value
from lowdim.storage.files import write_text

_SETTLED_NS = 2 * 10**9  # a file changed this recently could change again within one clock tick


def hash_tree(path: Path, memory: Path | None = None, settle: bool = True) -> str:
    """With a `memory`, files that look untouched since the last time are not read again.

    `settle` is for files that their owner may write to in place.
    """
    state = _state(path)
    record = memory and memory / hash_value([str(path), state])
    if record and record.exists():
        return record.read_text()
    settled = all(time.time_ns() - changed > _SETTLED_NS for *_, changed in state.values())
    digest = hash_value({name: hash_file(Path(f"{path}{name}")) for name in state})
    if record and (settled or not settle):
        with suppress(OSError):  # a project that is read-only here can still be checked
            record.parent.mkdir(parents=True, exist_ok=True)
            write_text(record, digest)
    return digest


@contextmanager
def unchanged(paths: Iterable[Path]) -> Iterator[None]:
    """Refuse what the block read from files that changed under it, and any error that it met."""
    before = {path: _state(path) for path in paths}
    try:
        yield
    finally:
        for path, state in before.items():
            if _state(path) != state:
                raise LowdimError(
                    f"{path} changed while it was being read, so nothing of it is kept. "
                    "Run this again once it is saved."
                )


def _state(path: Path) -> dict[str, tuple[int, int, int, int]]:
    """Each visible file, by what its path adds to `path`."""
    files = [str(path)]
    if path.is_dir():
        files = []
        for folder, subfolders, names in os.walk(path, followlinks=True):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            files += [f"{folder}/{name}" for name in names if not name.startswith(".")]
    state = {}
    for file in files:
        with suppress(FileNotFoundError):
            s = os.stat(file)  # noqa: PTH116
            state[file.removeprefix(str(path))] = s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns
    return state
