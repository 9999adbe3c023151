"""The labels, groups and IDs of an array's rows: other arrays, files of their own, or given."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lowdim.datasets import formats, groups
from lowdim.datasets.arrays.base import ArrayFile
from lowdim.datasets.arrays.opening import open_arrays
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import LABEL_NAMES, as_text, per_row
from lowdim.datasets.names import names_subjects
from lowdim.errors import Cure, LowdimError

_ID_NAMES = ("id", "ids", "names")


@dataclass(frozen=True)
class Found:
    """A value for each row. With `known`, only for those rows, which a table matched by ID."""

    values: np.ndarray
    known: np.ndarray | None = None
    others: dict[str, np.ndarray] = field(default_factory=dict)  # that table's columns
    notes: list[str] = field(default_factory=list)


def label_name(file: ArrayFile) -> str | None:
    return next((name for name in file.shapes if name.lower() in (*LABEL_NAMES, "gnd")), None)


def ids_in(file: ArrayFile, n_rows: int) -> np.ndarray | None:
    named = _texts(file, n_rows, [name for name in file.shapes if name.lower() in _ID_NAMES])
    return next(iter(named.values()), None)


def subjects_in(file: ArrayFile, n_rows: int) -> dict[str, np.ndarray]:
    """The arrays whose names say that their rows belong together."""
    names = [
        n for n in file.shapes if names_subjects(n.removesuffix("s")) or n.lower() in groups.NAMES
    ]
    return _texts(file, n_rows, names)


def find(
    file: ArrayFile,
    source: str | Path,
    shape: tuple[int, ...],
    option: str,
    column: int | str | None = None,
) -> Found:
    """`source` names an array of `file`, or is a file or values. `shape` is that of the rows."""
    if isinstance(source, InMemory):
        values = source.values
    elif isinstance(source, str):
        values = file.read(source, option)
    elif formats.suffix_of(source) in formats.ARRAYS:
        other = open_arrays(source)
        values = other.read(
            str(column or label_name(other) or next(iter(other.shapes), "")), option
        )
    else:
        return _in_a_table(file, source, shape[0], option, column)
    if len(shape) == 2 and values.size == shape[1] != shape[0]:
        raise LowdimError(
            f"There are {values.size:,} values of {source}, one for each column of {file.path}.",
            Cure("if the samples are in columns, use {}", "dataset.transpose", True),
        )
    return Found(per_row(values, shape[0], option, source))


def _in_a_table(
    file: ArrayFile, path: Path, n_rows: int, option: str, column: int | str | None
) -> Found:
    """By ID. Only rows that have no IDs, or a file that is just a list, go by their order."""
    from lowdim.datasets.tables.label_file import LabelFile, lines_of

    ids = ids_in(file, n_rows)
    if (lines := lines_of(path, whole=ids is None and column is None)) is not None:
        has_title = len(lines) == n_rows + 1 and (lines[0] == "0" or lines[0] not in lines[1:])
        return Found(per_row(lines[int(has_title) :], n_rows, option, path))
    labels = LabelFile.read(path, column)
    sheet, known, notes = labels.table, None, list[str]()
    if ids is None:
        label = labels.label_column(key=None)
    elif match := labels.match({"ids": ids.tolist()}):
        known, sheet, label, notes = labels.aligned(match, file.path)
        notes += labels.unused_notes([match])
    else:
        raise labels.unmatched(file.path, ids.tolist())
    values = sheet.labels(label)
    values = per_row(
        np.where(values == "", "nan", values),
        len(sheet) if ids is not None else n_rows,
        option,
        path,
    )
    others = {name: sheet.strings(c) for c, name in enumerate(sheet.names) if c != label}
    return Found(values, known, others, notes)


def _texts(file: ArrayFile, n_rows: int, names: list[str]) -> dict[str, np.ndarray]:
    found = {}
    for name in names:
        if file.shapes[name] in ((n_rows,), (n_rows, 1)):
            try:
                found[name] = as_text(file.read(name)).ravel()
            except LowdimError:
                continue  # objects; nobody asked for them
    return found
