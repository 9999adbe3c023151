"""Send a value without those of its arrays that are files, to machines that see the same files."""

import io
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np


class Unseen(Exception):
    """This machine has no such file, or another one in its place."""


@dataclass(frozen=True)
class File:
    path: Path
    identity: tuple[int, int, int] | None  # which a copy of the file, or a later one, does not have

    @classmethod
    def at(cls, path: Path) -> Self:
        try:
            with path.open("rb"):  # which proves access, and makes NFS look again
                state = path.stat()
        except OSError:
            return cls(path, None)
        return cls(path, (state.st_ino, state.st_size, state.st_mtime_ns))

    def is_seen(self) -> bool:
        return self == self.at(self.path)


@dataclass(frozen=True)
class Reference:
    pickled: bytes
    files: tuple[File, ...]

    @classmethod
    def to(cls, value: Any) -> Self:
        (pickler := _Pickler(buffer := io.BytesIO())).dump(value)
        return cls(buffer.getvalue(), tuple(pickler.files))

    def is_seen(self) -> bool:
        return all(file.is_seen() for file in self.files)

    def open(self) -> Any:
        if not self.is_seen():
            raise Unseen
        return pickle.loads(self.pickled)


def is_a_file(array: Any) -> bool:
    return _mapping_of(array) is not None


class _Pickler(pickle.Pickler):
    def __init__(self, buffer: io.BytesIO) -> None:
        super().__init__(buffer, protocol=5)
        self.files: list[File] = []

    def reducer_override(self, value: Any) -> Any:
        if (whole := _mapping_of(value)) is None:
            return NotImplemented
        self.files.append(file := File.at(Path(whole.filename).resolve()))
        offset = whole.offset + value.ctypes.data - whole.ctypes.data
        return _mapped, (file.path, value.shape, value.dtype, offset, value.strides)


def _mapping_of(array: Any) -> Any:
    """The read-only map of a named file that it is a view of, if any."""
    while isinstance(getattr(array, "base", None), np.ndarray):
        array = array.base
    is_named = isinstance(array, np.memmap) and array.mode == "r" and array.filename
    return array if is_named and Path(array.filename).exists() else None


def _mapped(path: Path, shape: Any, dtype: Any, offset: int, strides: Any) -> np.ndarray:
    return np.ndarray(shape, dtype, np.memmap(path, np.uint8, "r"), offset, strides)
