"""HDF5 files: plain ones, AnnData's, and MATLAB's from version 7.3."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from lowdim.datasets.arrays.base import ArrayFile
from lowdim.datasets.arrays.other_files import MatlabFile
from lowdim.datasets.limits import check_unpacked
from lowdim.errors import LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, Spool, rows_per_block, spans

_AS_ONE_FILE = "give the file that holds the values, or copy them into one"


class Hdf5File(ArrayFile):
    kind = "an HDF5 file"
    errors = (OSError, KeyError, ValueError, TypeError, IndexError)

    def _open(self) -> dict[str, tuple[int, ...]]:
        try:
            self._file = h5py.File(self.path)
        except BlockingIOError as error:
            raise LowdimError(f"Another program is writing {self.path}. Close it there.") from error
        self._nodes = self._find()
        return {name: _shape(node) for name, node in self._nodes.items()}

    def _find(self) -> dict[str, Any]:
        names: list[str] = []
        self._file.visit_links(names.append)
        nodes = {name: self._file.get(name) for name in names if isinstance(name, str)}
        if broken := [name for name, node in nodes.items() if node is None]:
            raise LowdimError(
                f"In {self.path}, the link '{broken[0]}' leads nowhere.", _AS_ONE_FILE
            )
        return {
            name: node
            for name, node in nodes.items()
            if isinstance(node, h5py.Dataset) and not node.dtype.names
        }

    def _read(self, name: str) -> Rows:
        return self._values(self._nodes[name])

    def _values(self, node: h5py.Dataset) -> np.ndarray:
        check_unpacked(self.path, node.nbytes)
        self._check_whole(node)
        if h5py.check_string_dtype(node.dtype):
            return np.array(node.asstr("utf-8", "replace")[...], str)
        spool = Spool(node.dtype)
        for part in spans(len(node), rows_per_block(node.size // max(len(node), 1))):
            spool.append(node[part])
        return spool.finish().reshape(node.shape)

    def _check_whole(self, node: h5py.Dataset) -> None:
        """HDF5 gives zeros for what it cannot find, and a stamp covers this file alone."""
        array, settings = f"The array '{node.name[1:]}' of {self.path}", node.id.get_create_plist()
        if node.is_virtual or node.external or node.file != self._file:
            raise LowdimError(f"{array} is kept in other files.", _AS_ONE_FILE)
        for code, _, _, name in map(settings.get_filter, range(settings.get_nfilters())):
            if not h5py.h5z.filter_avail(code):
                cause = f"{array} is compressed by the plug-in {name.decode() or code}."
                raise LowdimError(cause, "save it with gzip")
        is_whole = node.id.get_storage_size() >= node.size
        if node.chunks:
            is_whole = (
                node.id.get_num_chunks() >= np.ceil(np.divide(node.shape, node.chunks)).prod()
            )
        if not is_whole and node.fillvalue == node.fillvalue:  # NaN would mark the gaps
            raise LowdimError(
                f"{array} has parts that were never written, as when its writer stopped early.",
                "write all of it, zeros too",
            )


class AnnDataFile(Hdf5File):
    """`X`, the columns of `obs`, and further matrices such as `layers/counts` and `obsm/X_pca`."""

    kind = "an AnnData file"
    cure = "Save it again with anndata 0.8 or later."

    def _find(self) -> dict[str, Any]:
        file, obs = self._file, self._file["obs"]
        inner = [f"{group}/{name}" for group in ("layers", "obsm") for name in file.get(group, ())]
        matrices = {name: file[name] for name in ("X", "raw/X", *inner) if name in file}
        columns = {name: obs[name] for name in obs.attrs["column-order"]}
        found = columns | matrices | {"ids": obs[obs.attrs["_index"]]}
        return {name: node for name, node in found.items() if _shape(node)}

    def feature_names(self, name: str) -> list[str] | None:
        if name.startswith("obsm/"):
            return None
        with self._explained():
            var = self._file["raw/var" if name == "raw/X" else "var"]
            return self._column(var[var.attrs["_index"]]).tolist()

    def _read(self, name: str) -> Rows:
        node = self._nodes[name]
        if "indptr" not in getattr(node, "keys", tuple)():
            return self._column(node)
        parts = tuple(self._values(node[part]) for part in ("data", "indices", "indptr"))
        by_rows = node.attrs["encoding-type"] == "csr_matrix"
        matrix = (sparse.csr_array if by_rows else sparse.csc_array)(parts, self.shapes[name])
        matrix.check_format(full_check=True)
        if not by_rows:
            size = 2 * sum(part.nbytes for part in parts)
            resources.require_memory(size, f"Turning {self.path} into rows", "save it as CSR")
        return matrix.tocsr()

    def _column(self, node: Any) -> np.ndarray:
        if "categories" in node.attrs:  # before anndata 0.8
            codes, names = node, self._file[node.attrs["categories"]]
        elif isinstance(node, h5py.Dataset):
            return self._values(node)
        elif "mask" in node:
            return np.where(node["mask"][...], "nan", self._values(node["values"]).astype(str))
        else:
            codes, names = node["codes"], node["categories"]
        return np.append(self._column(names).astype(str), "nan")[codes[...]]


class Matlab73File(Hdf5File):
    """It lists an array's axes backwards, and keeps each text of a cell array apart."""

    kind = "a MATLAB file"

    def _open(self) -> dict[str, tuple[int, ...]]:
        shapes = {name: shape for name, shape in super()._open().items() if name[0] != "#"}
        return {name: tuple(n for n in shape[::-1] if n != 1) for name, shape in shapes.items()}

    def _read(self, name: str) -> Rows:
        node = self._nodes[name]
        if not h5py.check_ref_dtype(node.dtype):
            return self._values(node).T.squeeze()
        return np.array([_cell_text(self._file[cell]) for cell in node[...].ravel()])


def _cell_text(cell: h5py.Dataset) -> str:
    if cell.attrs.get("MATLAB_empty"):
        return ""
    if cell.attrs.get("MATLAB_class", b"char") in ("char", b"char"):
        return str(cell[...].astype("<u2").tobytes().decode("utf-16-le"))
    return str(cell[...].item()).removesuffix(".0")


def _shape(node: Any) -> tuple[int, ...]:
    if isinstance(node, h5py.Dataset):
        return node.shape or ()
    inner = node.get("codes", node.get("values"))
    return tuple(map(int, node.attrs.get("shape", () if inner is None else inner.shape)))


def open_matlab(path: Path) -> ArrayFile:
    return Matlab73File(path) if h5py.is_hdf5(path) else MatlabFile(path)
