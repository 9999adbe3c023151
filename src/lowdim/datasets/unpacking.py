"""The bytes of a file that may be compressed."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import fsspec

from lowdim.datasets.formats import DELIMITED, KNOWN, LIBSVM, PACKED, suffix_of
from lowdim.datasets.limits import check_unpacked
from lowdim.errors import LowdimError

_LIBSVM_LINE = re.compile(rb"(#.*\n)*[-+\d.eE]+( qid:\d+)?([ \t]+\d+:[-+\d.eE]+){2,}\s")


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    packing = PACKED.get(path.suffix.lower())
    try:
        if packing == "zip":
            _check_one_entry(path)
        with path.open("rb") as raw:
            yield fsspec.compression.compr[packing](raw, mode="rb") if packing else raw
    except (EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError) as error:
        if getattr(error, "errno", None):  # the system's, such as a full disk
            raise
        raise unreadable(path, error) from error


def checked_size(path: Path) -> int:
    """The size of the content, which must be within the limit."""
    if path.suffix.lower() not in PACKED:
        return path.stat().st_size
    with unpacked(path) as file:
        size = 0
        while chunk := file.read(2**23):
            check_unpacked(path, size := size + len(chunk))
    return size


def is_libsvm(path: Path) -> bool:
    """Such files seldom have a suffix of their own, and their first line leaves no doubt."""
    suffix = suffix_of(path)
    if suffix in KNOWN and suffix not in DELIMITED:
        return suffix in LIBSVM
    with unpacked(path) as file:
        return bool(_LIBSVM_LINE.match(file.read(2**12)))


def unreadable(path: Path, error: object) -> LowdimError:
    return LowdimError(f"{path} cannot be read ({error}). Save or copy it again.")


def _check_one_entry(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    if len(names) != 1:
        raise LowdimError(f"{path} holds {len(names)} entries, not one table. Unpack it.")
