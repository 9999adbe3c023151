"""The user's arrays: dense or sparse, in `.npy` and `.npz` files."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import sparse

from lowdim.datasets.array_files import ArrayFile
from lowdim.datasets.dataset import Dataset, Layout, last_as_test
from lowdim.datasets.labels import as_labels
from lowdim.datasets.source import Source
from lowdim.errors import LowdimError, listing
from lowdim.numerics.blocks import Rows, is_sparse, rows_per_block, spans, stack, stored_width

_ROW_NAMES = ("x", "x_train", "data", "features", "embeddings", "images")
_LABEL_NAMES = ("y", "y_train", "label", "labels", "target", "targets")
_ID_NAMES = ("id", "ids", "names")


@dataclass(frozen=True, kw_only=True)
class Arrays(Source):
    path: str
    test_path: str | None = None
    array: str | None = None
    label: str | None = None
    test_label: str | None = None
    group: str | None = None

    def label_origin(self) -> str:
        return f"The label '{self.label}'"

    def read(self, downloads: Path) -> Dataset:
        file = ArrayFile(Path(self.path))
        name = self.array or rows_name(file)
        parts = [(file, name, self.label, self.group)]
        if self.test_path:
            other = ArrayFile(Path(self.test_path))
            other_name = name if name in other.shapes else rows_name(other)
            parts.append((other, other_name, self.test_label or self.label, self.group))
            if self.label and Path(self.label).is_file() and not self.test_label:
                raise LowdimError("The labels are a file, so dataset.test_path needs test_label.")
        elif "train" in name and _for_test(name) in file.shapes:
            label, group = (key and _for_test(key) for key in (self.label, self.group))
            parts.append((file, _for_test(name), self.test_label or label, group))

        arrays, labels, groups = [], [], []
        for part, key, label, group in parts:
            arrays.append(array := part.read(key))
            labels.append(_per_row(part, label, array.shape[0], "dataset.label"))
            groups.append(_per_row(part, group, array.shape[0], "dataset.group"))
        first = arrays[0]
        if arrays[-1].shape[1:] != first.shape[1:] or is_sparse(arrays[-1]) != is_sparse(first):
            raise LowdimError(
                f"The test rows have the shape {arrays[-1].shape[1:]}, and the training rows "
                f"{first.shape[1:]}. Give both the same features, both dense or both sparse."
            )
        rows = as_rows(arrays, Path(self.path))
        is_picture = first.ndim == 3 or (first.ndim == 4 and first.shape[3] in (1, 3))
        shape = [side for side in first.shape[1:] if side > 1] if is_picture else []
        return Dataset(
            rows,
            Layout("array", rows.shape[1], image_shape=shape if len(shape) > 1 else None),
            labels=as_labels(np.concatenate(labels)) if self.label else None,
            groups=np.concatenate(groups) if self.group else None,
            ids=read_ids(file, rows.shape[0]),
            is_test=last_as_test(rows.shape[0], rows.shape[0] - first.shape[0]),
        )


def rows_name(file: ArrayFile) -> str:
    """The array of rows: the only one with two or more axes, or else one with a usual name."""
    tables = [name for name, shape in file.shapes.items() if len(shape) > 1]
    usual = [name for name in tables if name.lower() in _ROW_NAMES]
    if len(tables) == 1 or len(usual) == 1:
        return (usual or tables)[0]
    held = listing(f"{name} {shape}" for name, shape in file.shapes.items()) or "no array"
    cure = "Choose one with dataset.array" if tables else "Save an array of shape (rows, features)"
    raise LowdimError(f"Which are the rows? {file.path} holds {held}. {cure}.")


def label_name(file: ArrayFile) -> str | None:
    return next((name for name in file.shapes if name.lower() in _LABEL_NAMES), None)


def read_ids(file: ArrayFile, n_rows: int) -> np.ndarray | None:
    for name, shape in file.shapes.items():
        if name.lower() in _ID_NAMES and shape == (n_rows,):
            try:
                return file.read(name).astype(str)
            except LowdimError:
                return None  # objects; nobody asked for them, so rows go by their number
    return None


def as_rows(arrays: list[Rows], path: Path) -> Rows:
    """The arrays' rows, flat, checked and joined."""
    if any(array.dtype.kind not in "fiub" or 0 in array.shape for array in arrays):
        raise LowdimError(
            f"{path} holds {arrays[0].dtype} values of shape {arrays[0].shape}. "
            "Save real numbers, with at least one row."
        )
    dtype = np.result_type(np.uint8, *(array.dtype for array in arrays))

    def checked(array: Rows, part: slice) -> Rows:
        block = array[part].astype(dtype)
        if is_sparse(block):
            block = sparse.csr_array(block)
            block.sum_duplicates()
            bad = (
                np.searchsorted(block.indptr, np.flatnonzero(~np.isfinite(block.data)), "right") - 1
            )
        else:
            block = block.reshape(len(block), -1)
            bad = np.flatnonzero(np.isinf(block).any(axis=1))
        if len(bad):
            raise LowdimError(
                f"{path} has a value that is not finite in row {part.start + bad[0]} (from 0). "
                "Replace it; in a dense array, NaN marks a missing value."
            )
        return block

    def blocks(array: Rows) -> Rows:
        width = stored_width(array) if is_sparse(array) else array[0].size
        return (checked(array, part) for part in spans(array.shape[0], rows_per_block(width)))

    return stack(chain.from_iterable(map(blocks, arrays)), sum(array.shape[0] for array in arrays))


def _for_test(name: str) -> str:
    return name.replace("train", "test")


def _per_row(file: ArrayFile, source: str | None, n_rows: int, option: str) -> np.ndarray:
    """One value per row, from an array beside the rows or from a file of its own."""
    if source is None:
        return np.empty(0)
    if source in file.shapes or not Path(source).is_file():
        values = file.read(source, option)
    elif source.lower().endswith(".npy"):
        values = ArrayFile(Path(source)).read("X")
    else:
        from lowdim.datasets.tables.cells import read_last_column

        values = read_last_column(Path(source))
        values = values[1:] if len(values) == n_rows + 1 and values[0] not in values[1:] else values
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise LowdimError(
            f"{option}='{source}' has the shape {values.shape}, and the data has {n_rows:,} rows. "
            "Give one value per row; for one-hot labels, save their argmax."
        )
    if values.dtype.kind == "f" and np.isnan(values).any():
        row = np.flatnonzero(np.isnan(values))[0]
        raise LowdimError(f"{option}='{source}' is missing in row {row} (from 0). Fill it in.")
    return values.ravel()
