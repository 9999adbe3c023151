"""The files of this package that some modules run, found by following their imports."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from lowdim.storage.digests import PACKAGE

# Every stage reads these, and `ast` would take longer than the rest of a short one.
_IMPORT = re.compile(r"(?m)^ *from (lowdim[\w.]*) import (\([^)]*|.*)")
_BESIDE = re.compile(r'Path\(__file__\)\.with_name\("(\w+)"\)')


def files_run_by(names: Iterable[str]) -> set[Path]:
    """A name may go on past its module, as a class's does."""
    found: set[Path] = set()
    waiting = [file for name in names for file in _files_on_the_way(name)]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imported_by(file)
    return found | {asset for file in found for asset in _assets_of(file)}


@cache
def _assets_of(file: Path) -> list[Path]:
    """Those in the folders that it names beside itself, such as templates."""
    names = _BESIDE.findall(file.read_text(encoding="utf-8"))
    return [asset for name in names for asset in file.with_name(name).iterdir()]


@cache
def _imported_by(file: Path) -> list[Path]:
    return [
        imported
        for module, names in _IMPORT.findall(file.read_text(encoding="utf-8"))
        for name in re.findall(r"\w+", names)
        for imported in _files_on_the_way(f"{module}.{name if name.islower() else ''}")
    ]


@cache
def _files_on_the_way(name: str) -> list[Path]:
    files, place = list[Path](), PACKAGE.parent
    for part in filter(None, name.split(".")):
        place /= part
        if not (place / "__init__.py").exists():
            module = place.with_suffix(".py")
            return [*files, module] if module.exists() else files
        files.append(place / "__init__.py")
    return files
