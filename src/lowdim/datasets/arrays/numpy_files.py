"""Open `.npy` and `.npz` files as memmaps. Nothing is ever unpickled."""

import math
import zipfile
import zlib
from typing import IO, Any

import numpy as np
from scipy import sparse

from lowdim.datasets.arrays.base import ArrayFile
from lowdim.datasets.limits import check_unpacked
from lowdim.errors import LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, Spool

_SPARSE_MEMBERS = {"format", "shape", "data", "indices", "indptr", "row", "col", "_is_array"}


class NumpyFile(ArrayFile):
    kind = "a NumPy file"
    errors = (ValueError, EOFError, KeyError, zipfile.BadZipFile, zlib.error)
    cure = "Save it again with numpy.save, numpy.savez or scipy.sparse.save_npz."

    def _open(self) -> dict[str, tuple[int, ...]]:
        self._zipped, self._sparse = zipfile.is_zipfile(self.path), False
        if not self._zipped:
            with self.path.open("rb") as file:
                return {"X": _header(file)[0]}
        with zipfile.ZipFile(self.path) as archive:
            self._size = sum(member.file_size for member in archive.infolist())
            check_unpacked(self.path, self._size)
            names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
            shapes = {name: _header(archive.open(f"{name}.npy"))[0] for name in names}
        self._sparse = {"format", "shape", "data"} <= shapes.keys()
        if not self._sparse:
            return shapes
        others = {name: shape for name, shape in shapes.items() if name not in _SPARSE_MEMBERS}
        return others | {"X": tuple(self._member("shape").tolist())}

    def _read(self, name: str) -> Rows:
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


def _header(file: IO[bytes]) -> Any:
    if np.lib.format.read_magic(file) == (1, 0):
        return np.lib.format.read_array_header_1_0(file)
    return np.lib.format.read_array_header_2_0(file)
