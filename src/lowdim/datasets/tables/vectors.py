"""A column that holds a vector in each cell, such as an embedding: a list, a tensor, or text."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.datasets.tables.cells import Batch
from lowdim.datasets.tables.values import Array, as_text, is_text, matches, plain_numbers

_WRITTEN = r"^\s*(\w*\(?[\[{]|\()[-+\w.,\s\[\]]*[\]})]+\s*$"


def widths_in(batch: Batch, columns: Sequence[int]) -> dict[int, int]:
    """Those that hold vectors, with the longest. Records and lists of words have a width of 0."""
    widths = {}
    for span, cells in batch.cut(columns):
        if is_nested(cells.type):
            widths[span.start] = _longest(cells)
        elif is_text(cells.type):
            closed = matches(as_text(cells), r"[\]})]\s*$").reshape(len(span), -1).any(axis=1)
            found = {c: _longest(batch.column(c)) for c in np.array(span)[closed].tolist()}
            widths |= {column: width for column, width in found.items() if width}
    return widths


def _longest(cells: Array) -> int:
    return int(found[1].max(initial=0)) if (found := _flat(cells)) else 0


def as_matrix(cells: Array, width: int) -> np.ndarray | None:
    """None unless every cell is a vector of that width, or is empty."""
    if pa.types.is_null(cells.type):
        return np.full((len(cells), width), np.nan, np.float32)
    if (found := _flat(cells)) is None or not np.isin(found[1], (0, width)).all():
        return None
    values, filled = found[0].reshape(-1, width), found[1] > 0
    if filled.all():
        return values
    matrix = np.full((len(cells), width), np.nan, np.result_type(values, np.float32))
    matrix[filled] = values
    return matrix


def is_nested(kind: pa.DataType) -> bool:
    return pa.types.is_nested(getattr(kind, "storage_type", kind))


def number_type(kind: pa.DataType) -> pa.DataType:
    """That of the values at the bottom of a list or a tensor."""
    kind = getattr(kind, "storage_type", kind)
    return number_type(kind.value_type) if hasattr(kind, "value_field") else kind


def _flat(cells: Array) -> tuple[np.ndarray, np.ndarray] | None:
    """All the numbers in one array, and how many each cell has."""
    cells = getattr(cells, "storage", cells)
    if is_text(cells.type):
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
        if not pc.all(pc.match_substring_regex(cells, _WRITTEN)).as_py():
            return None
        inside = pc.replace_substring_regex(cells, r"^\s*\w+|[\[\]{}()]", "")
        spaced = pc.ascii_trim_whitespace(pc.replace_substring(inside, ",", " "))
        cells = pc.ascii_split_whitespace(pc.if_else(pc.equal(spaced, ""), None, spaced))
        values = plain_numbers(cells.flatten(), ".")
    elif hasattr(cells.type, "value_field"):
        values = cells.flatten()
    else:
        return None
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    if values is not None and is_nested(values.type):
        if (inner := _flat(values)) is None:
            return None
        return inner[0], np.diff(np.r_[0, inner[1].cumsum()][np.r_[0, lengths.cumsum()]])
    if values is None or not (
        pa.types.is_floating(values.type) or pa.types.is_integer(values.type)
    ):
        return None
    return values.to_numpy(zero_copy_only=False), lengths
