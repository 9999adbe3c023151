"""A column that holds a vector in each cell, such as an embedding: a list, a tensor, or text."""

from collections.abc import Collection, Sequence
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.datasets.tables.cells import Batch
from lowdim.datasets.tables.values import (
    Array,
    as_strings,
    is_text,
    matches,
    nulled,
    plain_numbers,
    typed_numbers,
)

_ITEMS = r"[-+\w.,\s\[\]]*"
_BARE = r"[-+\d.eE]+([ ,]+[-+\d.eE]+){7,}"
# As JSON, NumPy, torch, PostgreSQL and tuples have it. `(1,234)` is a loss, and `(0, 1]` a range.
_FORMS = (
    rf"\[{_ITEMS}\]",
    rf"\w+\(\[{_ITEMS}\]\)",
    rf"\{{{_ITEMS}\}}",
    r"\([-+\w., ]*, [-+\w., ]*\)",
)
_WRITTEN = rf"^\s*({'|'.join((*_FORMS, _BARE))})\s*$"


def widths_in(batch: Batch, columns: Sequence[int]) -> dict[int, int]:
    """Those that hold vectors, with the longest. Records and lists of words have a width of 0."""
    widths = {}
    for span, cells in batch.cut(columns):
        if is_nested(cells.type):
            widths[span.start] = _longest(cells)
        elif is_text(cells.type):
            written = matches(as_strings(cells), _WRITTEN).reshape(len(span), -1).any(axis=1)
            found = {c: _longest(batch.column(c)) for c in np.array(span)[written].tolist()}
            widths |= {column: width for column, width in found.items() if width > 1}
    return widths


def expected_widths(names: Sequence[str], known: Collection[str]) -> dict[int, int]:
    """The columns whose places are `known`, so that even empty cells have a width."""
    known = set(known)
    spread = (c for c, name in enumerate(names) if name not in known and f"{name}_0" in known)
    return {c: next(i for i in count() if f"{names[c]}_{i}" not in known) for c in spread}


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
    is_sparks = pa.types.is_struct(cells.type) and {"indices", "values"} <= set(cells.type.names)
    if is_sparks and cells.field("indices").null_count == len(cells):  # and dense
        cells = pc.struct_field(cells, "values")
    if is_text(cells.type):
        cells = nulled(cells, pc.equal(cells, ""))
        if not pc.all(pc.match_substring_regex(cells, _WRITTEN)).as_py():
            return None
        inside = pc.replace_substring_regex(cells, r"^\s*[a-zA-Z]+|[\[\]{}()]", "")
        spaced = pc.ascii_trim_whitespace(pc.replace_substring(inside, ",", " "))
        cells = pc.ascii_split_whitespace(nulled(spaced, pc.equal(spaced, "")))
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
    if values is not None and pa.types.is_boolean(values.type):
        values = values.cast(pa.int8())
    numbers = None if values is None or is_text(values.type) else typed_numbers(values, True)
    return None if numbers is None else (numbers, lengths)
