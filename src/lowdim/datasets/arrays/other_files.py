"""Formats that one call to a library reads: MATLAB, safetensors and libsvm."""

import math
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from lowdim.datasets.arrays.base import ArrayFile
from lowdim.datasets.unpacking import checked_size, unpacked
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, Spool, is_sparse, rows_per_block, spans

_AS_NUMPY = "save its arrays as .npz"


class MatlabFile(ArrayFile):
    """Before version 7.3. A field of a struct goes by a name such as `data.X`."""

    kind = "a MATLAB file"

    def _open(self) -> dict[str, tuple[int, ...]]:
        from scipy.io import matlab

        self.errors = (matlab.MatReadError, ValueError, TypeError, IndexError, OSError, zlib.error)
        listed = matlab.whosmat(self.path)
        cells = sum(math.prod(shape) for _, shape, kind in listed if kind != "sparse")
        size = max(8 * cells, 3 * self.path.stat().st_size)
        resources.require_memory(size, f"Opening {self.path}", "save it with -v7.3")
        self._arrays = dict(_fields(matlab.loadmat(self.path, simplify_cells=True)))
        return {name: array.shape for name, array in self._arrays.items()}

    def _read(self, name: str) -> Rows:
        return self._arrays[name]


def _fields(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Rows]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        elif is_sparse(value):
            (value := value.tocsc()).check_format(full_check=True)
            yield prefix + name, sparse.csr_array(value)
        elif isinstance(value, np.ndarray) and value.dtype.kind not in "OU":
            yield prefix + name, value
        elif isinstance(value, np.ndarray) and all(np.size(cell) <= 1 for cell in value.flat):
            texts = [cell if np.size(cell) else "" for cell in value.flat]  # cells, or padded rows
            yield prefix + name, np.strings.strip(np.array(texts, str)).reshape(value.shape)


class SafetensorsFile(ArrayFile):
    kind = "a safetensors file"

    def _open(self) -> dict[str, tuple[int, ...]]:
        import ml_dtypes  # noqa: F401  (it teaches NumPy bfloat16)
        from safetensors import SafetensorError, safe_open

        self.errors = (SafetensorError, TypeError, AttributeError)
        self._file = safe_open(self.path, "np")
        names = self._file.keys()
        return {name: tuple(self._file.get_slice(name).get_shape()) for name in names}

    def _read(self, name: str) -> Rows:
        shape, tensor = self.shapes[name], self._file.get_slice(name)
        dtype = tensor[:1].dtype
        spool = Spool(dtype if dtype.kind in "fiub" else np.float32)
        for part in spans(shape[0], rows_per_block(math.prod(shape[1:]))):
            spool.append(tensor[part])
        return spool.finish().reshape(shape)


class LibsvmFile(ArrayFile):
    """`X` has a column for every index from 0, and `first_index` says if the file uses that one."""

    kind = "in libsvm's format"
    errors = (ValueError, OverflowError)

    def _open(self) -> dict[str, tuple[int, ...]]:
        from sklearn.datasets import load_svmlight_file

        resources.require_memory(3 * checked_size(self.path), f"Opening {self.path}", _AS_NUMPY)
        with unpacked(self.path) as file:
            X, y, queries = load_svmlight_file(file, zero_based=True, query_id=True)
        self.first_index = int(X.indices.min(initial=1) > 0)
        self._arrays = {"X": sparse.csr_array(X), "y": y} | (
            {"qid": queries} if len(queries) else {}
        )
        return {name: array.shape for name, array in self._arrays.items()}

    def _read(self, name: str) -> Rows:
        return self._arrays[name]
