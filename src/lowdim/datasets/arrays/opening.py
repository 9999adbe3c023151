"""Open arrays with the reader for their format."""

from pathlib import Path

from lowdim.datasets import formats
from lowdim.datasets.arrays.base import ArrayFile, GivenArray
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.unpacking import is_libsvm
from lowdim.errors import LowdimError
from lowdim.registry import reader_for


def open_arrays(source: str | Path) -> ArrayFile:
    if isinstance(source, InMemory):
        return GivenArray(source)
    formats.refuse_by_name(path := Path(source))
    if is_libsvm(path):
        return reader_for(__package__, formats.LIBSVM[0])(path)
    if path.is_dir() or (suffix := formats.suffix_of(path)) != path.suffix.lower():
        raise LowdimError(f"{path} is a folder or is compressed. Give the file of arrays itself.")
    return reader_for(__package__, suffix)(path)
