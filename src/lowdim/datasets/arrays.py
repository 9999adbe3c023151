"""The user's arrays: dense or sparse, in `.npy` and `.npz` files."""

from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
from scipy import sparse

from lowdim.datasets.array_files import ArrayFile
from lowdim.datasets.dataset import Dataset, Layout, last_as_test
from lowdim.datasets.labels import as_groups, as_labels, as_text
from lowdim.datasets.source import Source
from lowdim.errors import LowdimError, listing
from lowdim.numerics.blocks import Rows, is_sparse, rows_per_block, spans, stack, stored_width

_ROW_NAMES = ("x", "x_train", "data", "features", "embeddings", "images")
_LABEL_NAMES = ("y", "y_train", "label", "labels", "target", "targets")
_TABLE_SUFFIXES = (".csv", ".gz", ".xlsx", ".parquet")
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
        elif "train" in name and _for_test(name) in file.shapes:
            label, group = (key and _for_test(key) for key in (self.label, self.group))
            parts.append((file, _for_test(name), self.test_label or label, group))
        for option, place in (("label", 2), ("group", 3)) if len(parts) > 1 else ():
            ours, theirs = (part[place] for part in parts)
            if ours and ours == theirs and (parts[1][0] is file or _is_file(str(ours))):
                cure = "Set dataset.test_label" if option == "label" else "Store them as arrays"
                raise LowdimError(
                    f"dataset.{option}='{ours}' covers the training rows, and the test rows need "
                    f"their own. {cure}."
                )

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
        used = {key for part in parts for key in part[1:]}
        spare = [key for key, sides in file.shapes.items() if len(sides) > 1 and key not in used]
        return Dataset(
            rows,
            Layout("array", rows.shape[1], image_shape=shape if len(shape) > 1 else None),
            labels=as_labels(np.concatenate(labels)) if self.label else None,
            groups=as_groups(np.concatenate(groups)) if self.group else None,
            ids=read_ids(file, rows.shape[0]),
            is_test=last_as_test(rows.shape[0], rows.shape[0] - first.shape[0]),
            notes=[f"Not used: the array {listing(spare)}."] if spare else [],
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
                return as_text(file.read(name))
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
    return name if _is_file(name) else name.replace("train", "test")


def _is_file(source: str) -> bool:
    """The project makes the path of every file that it tracks absolute."""
    return Path(source).is_absolute()


def _read_lines(path: Path, n_rows: int, ids: np.ndarray | None) -> np.ndarray:
    """The lines of a text file, or a table's last column that is no ID, in the order of `ids`."""
    from lowdim.datasets.tables.cells import Cells

    cells = Cells(path, delimiter=None if path.suffix.lower() in _TABLE_SUFFIXES else "\t")
    columns = [
        np.strings.strip(column) for column in zip_longest(*(row for _, row in cells), fillvalue="")
    ]
    repeating = [column for column in columns if len(set(column)) < len(column)] or columns
    values = repeating[-1] if repeating else np.empty(0, str)
    skip = int(len(values) == n_rows + 1 and (values[0] == "0" or values[0] not in values[1:]))
    for column in columns if ids is not None else ():
        place = {name: row for row, name in enumerate(column[skip:], skip)}
        if len(place) == n_rows and place.keys() == set(np.asarray(ids)):
            return values[[place[name] for name in np.asarray(ids)]]
    return values[skip:]


def _per_row(file: ArrayFile, source: str | None, n_rows: int, option: str) -> np.ndarray:
    """One value per row, from an array beside the rows or from a file of its own."""
    if source is None:
        return np.empty(0)
    if not _is_file(source):
        values = file.read(source, option)
    elif source.lower().endswith(".npy"):
        values = ArrayFile(Path(source)).read("X")
    else:
        values = _read_lines(Path(source), n_rows, read_ids(file, n_rows))
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise LowdimError(
            f"{option}='{source}' has the shape {values.shape}, and the data has {n_rows:,} rows. "
            "Give one value per row; for one-hot labels, save their argmax."
        )
    blank = np.flatnonzero(np.isnan(values) if values.dtype.kind == "f" else as_text(values) == "")
    if len(blank) and option == "dataset.label":
        row = blank[0]
        raise LowdimError(f"{option}='{source}' is missing in row {row} (from 0). Fill it in.")
    return values.ravel()
