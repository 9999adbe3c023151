"""The user's arrays: dense or sparse, in `.npy` and `.npz` files or in memory."""

from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
from scipy import sparse

from lowdim.datasets.array_files import ArrayFile, open_arrays
from lowdim.datasets.dataset import Dataset, Layout, last_as_test
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import as_groups, as_labels, as_text, in_type_of, per_row
from lowdim.datasets.source import Source
from lowdim.errors import Cure, LowdimError, listing, spell
from lowdim.numerics.blocks import Rows, is_sparse, rows_per_block, spans, stack, stored_width

_ROW_NAMES = ("x", "x_train", "data", "features", "embeddings", "images")
_LABEL_NAMES = ("y", "y_train", "label", "labels", "target", "targets")
_TABLE_SUFFIXES = (".csv", ".gz", ".xlsx", ".parquet")
_ID_NAMES = ("id", "ids", "names")


@dataclass(frozen=True, kw_only=True)
class Arrays(Source):
    """A label or a group is the name of an array beside the rows, a file, or given in memory."""

    path: str | Path
    test_path: str | Path | None = None
    array: str | None = None
    label: str | Path | None = None
    test_label: str | Path | None = None
    group: str | Path | None = None

    def label_origin(self) -> str:
        return f"The label '{self.label}'"

    def read(self, downloads: Path) -> Dataset:
        file = open_arrays(self.path)
        name = self.array or rows_name(file)
        parts = [(file, name, self.label, self.group)]
        if self.test_path:
            other = open_arrays(self.test_path)
            other_name = name if name in other.shapes else rows_name(other)
            parts.append((other, other_name, self.test_label or self.label, self.group))
        elif "train" in name and str(_for_test(name)) in file.shapes:
            label, group = (key and _for_test(key) for key in (self.label, self.group))
            parts.append((file, str(_for_test(name)), self.test_label or label, group))
        for option, ours, theirs in zip(
            ("label", "group"), parts[0][2:], parts[-1][2:], strict=True
        ):
            shared = len(parts) > 1 and _same(ours, theirs)
            if ours and shared and (parts[1][0] is file or not _is_name(ours)):
                raise LowdimError(
                    f"{spell(f'dataset.{option}')} ({ours}) covers the training rows, and the "
                    "test rows need their own.",
                    Cure("give them as {}", "dataset.test_label")
                    if option == "label"
                    else "store the groups as an array in each file",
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
        classes = as_labels(np.concatenate(labels)) if self.label else None
        if classes is not None and isinstance(self.label, InMemory):
            classes = in_type_of(self.label.values, classes)
        layout = Layout("array", rows.shape[1], image_shape=shape if len(shape) > 1 else None)
        ids = read_ids(file, rows.shape[0])
        if isinstance(self.path, InMemory):  # so that `X[index]` finds a row
            layout = replace(layout, id_column="index")
            ids = np.concatenate([np.arange(array.shape[0]) for array in arrays])
        return Dataset(
            rows,
            layout,
            labels=classes,
            groups=as_groups(np.concatenate(groups)) if self.group else None,
            ids=ids,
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
    choose = Cure("choose one with {}", "dataset.array")
    cure: Cure | str = choose if tables else "give an array of shape (rows, features)"
    raise LowdimError(f"Which are the rows? {file.path} holds {held}.", cure)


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
            "Give real numbers, with at least one row."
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


def _for_test(source: str | Path) -> str | Path:
    return str(source).replace("train", "test") if _is_name(source) else source


def _same(ours: object, theirs: object) -> bool:
    return ours is theirs if isinstance(ours, InMemory) else ours == theirs


def _is_name(source: str | Path) -> bool:
    return not isinstance(source, Path | InMemory)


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


def _per_row(file: ArrayFile, source: str | Path | None, n_rows: int, option: str) -> np.ndarray:
    if source is None:
        return np.empty(0)
    if isinstance(source, InMemory):
        values = source.values
    elif isinstance(source, str):
        values = file.read(source, option)
    elif source.suffix.lower() == ".npy":
        values = ArrayFile(source).read("X")
    else:
        values = _read_lines(source, n_rows, read_ids(file, n_rows))
    return per_row(values, n_rows, option, source)
