"""Open `.npy` and `.npz` files as memmaps. Nothing is ever unpickled."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.limits import check_unpacked
from lowdim.errors import LowdimError, spell, suggest
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, Spool

SUFFIXES = (".npy", ".npz")
_SPARSE_MEMBERS = {"format", "shape", "data", "indices", "indptr", "row", "col", "_is_array"}


class ArrayFile:
    """`shapes` names what the file holds. A `.npy` or a sparse matrix goes by the name "X"."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._zipped = zipfile.is_zipfile(path)
        self._sparse = False
        with self._explained():
            if not self._zipped:
                with path.open("rb") as file:
                    self.shapes = {"X": _header(file)[0]}
                return
            with zipfile.ZipFile(path) as archive:
                self._size = sum(member.file_size for member in archive.infolist())
                check_unpacked(path, self._size)
                names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
                self.shapes = {name: _header(archive.open(f"{name}.npy"))[0] for name in names}
            if {"format", "shape", "data"} <= self.shapes.keys():
                self._sparse = True
                others = {n: s for n, s in self.shapes.items() if n not in _SPARSE_MEMBERS}
                self.shapes = others | {"X": tuple(self._member("shape").tolist())}

    def read(self, name: str, option: str = "dataset.array") -> Rows:
        if name not in self.shapes:
            raise LowdimError(
                f"{spell(option)} names '{name}', and {self.path} has no such array. "
                + suggest(name, self.shapes)
            )
        with self._explained():
            if self._sparse and name == "X":
                return self._sparse_matrix()
            if self._zipped:
                return self._member(name)
            with self.path.open("rb") as file:
                self._refuse_objects(_header(file)[2], "Its array")
            return np.asarray(np.load(self.path, mmap_mode="r", allow_pickle=False))

    def _member(self, name: str) -> np.ndarray:
        with zipfile.ZipFile(self.path) as archive, archive.open(f"{name}.npy") as file:
            shape, by_columns, dtype = _header(file)
            self._refuse_objects(dtype, f"The array '{name}'")
            spool = Spool(dtype)
            while chunk := file.read(dtype.itemsize * max(2**22 // dtype.itemsize, 1)):
                spool.append(np.frombuffer(chunk, dtype))
        return spool.finish()[: math.prod(shape)].reshape(shape, order="F" if by_columns else "C")

    def _sparse_matrix(self) -> Rows:
        if self._member("format").item() in (b"csr", "csr"):
            parts = tuple(self._member(name) for name in ("data", "indices", "indptr"))
            matrix = sparse.csr_array(parts, shape=self.shapes["X"])
            matrix.check_format(full_check=True)
            return matrix
        resources.require_memory(3 * self._size, f"Turning {self.path} into rows", "save it as CSR")
        matrix = sparse.load_npz(self.path)
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        return sparse.csr_array(matrix)

    def _refuse_objects(self, dtype: np.dtype, what: str) -> None:
        if dtype.hasobject:
            raise LowdimError(
                f"{self.path}: {what} holds Python objects, and loading those could run code. "
                "Save it again after .astype(float), or .astype(str) for labels."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except LowdimError:
            raise
        except (ValueError, EOFError, KeyError, zipfile.BadZipFile, zlib.error) as error:
            raise LowdimError(
                f"{self.path} is empty, damaged or not a NumPy file ({error}). "
                "Save it again with numpy.save, numpy.savez or scipy.sparse.save_npz."
            ) from error


class GivenArray(ArrayFile):
    """An array or a sparse matrix that is in memory already."""

    def __init__(self, given: InMemory) -> None:
        self.path, self.shapes, self._rows = Path(given), {"X": given.values.shape}, given.values

    def read(self, name: str, option: str = "dataset.array") -> Rows:
        if name != "X":
            raise LowdimError(
                f"{spell(option)} names '{name}', and an array has no named columns. "
                "Give an array with one value per row, or a file."
            )
        return self._rows


def open_arrays(source: str | Path) -> ArrayFile:
    return GivenArray(source) if isinstance(source, InMemory) else ArrayFile(Path(source))


def _header(file: IO[bytes]) -> Any:
    if np.lib.format.read_magic(file) == (1, 0):
        return np.lib.format.read_array_header_1_0(file)
    return np.lib.format.read_array_header_2_0(file)
