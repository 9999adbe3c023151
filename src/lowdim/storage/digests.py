"""Short content hashes of values, files and source trees, and libraries' versions."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
TEMPLATE = PACKAGE / "template"
_LENGTH = 16


def hash_value(value: object) -> str:
    """JSON tells 1 from 1.0, which DVC's own comparison does not."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_LENGTH]


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_LENGTH]


def md5_of(path: Path) -> str:
    """Whole, to compare with a publisher's sum or DVC's."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def hash_sources(root: Path, files: Iterable[Path]) -> str:
    """Hash text files by name and content, whichever line ends git gave them."""
    digest = hashlib.sha256()
    for name, path in sorted((path.relative_to(root).as_posix(), path) for path in files):
        digest.update(name.encode() + b"\0" + path.read_bytes().replace(b"\r\n", b"\n") + b"\0")
    return digest.hexdigest()[:_LENGTH]


def hash_package() -> str:
    """Only a wheel holds the project template, and it must hash like the checkout."""
    files = (path for path in PACKAGE.rglob("*.py") if not path.is_relative_to(TEMPLATE))
    return hash_sources(PACKAGE, files)


def versions(libraries: Iterable[str]) -> dict[str, str | None]:
    return {name: _version(name) for name in sorted(libraries)}


@cache
def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None
