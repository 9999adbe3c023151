"""What every format gives: the names of its columns, and its rows as typed Arrow batches."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from lowdim.datasets.tables.values import Array, Mark, cell_text

BATCH_CELLS = 2**19
HEAD_ROWS = 100


@dataclass(frozen=True)
class Reading:
    """What the user said of a file. None leaves it to the file."""

    header: bool | None = None
    delimiter: str | None = None
    decimal: Mark | None = None
    encoding: str | None = None
    sheet: str | None = None
    transpose: bool | None = None
    missing: Sequence[str] = ()
    known: Collection[str] = ()  # names that its header is expected to hold
    usual_decimal: Mark | None = None  # for a file that shows none


@dataclass(frozen=True)
class Batch:
    """A column's type may differ between batches. A remark is a row of empty cells."""

    columns: list[Array]
    lines: np.ndarray  # each row's number, as its owner sees it
    remarks: list[int] = field(default_factory=list)


# The work that gives a batch, so that any thread can do it.
Piece: TypeAlias = Callable[[], Batch]


@dataclass(frozen=True)
class Cells:
    path: Path
    names: list[str] | None  # as written, or None without a header
    head: Batch  # the first rows
    # Takes the columns that are expected to hold bare numbers, and their decimal mark.
    pieces: Callable[[list[int], Mark | None], Iterator[Piece]]
    is_typed: bool = False  # its program chose each column's type, and every row is a sample
    index: Collection[int] = ()  # columns that are known to name the rows
    dots_may_group: bool = False  # so that 1.234 can be a thousand
    notes: list[str] = field(default_factory=list)


def array_of(values: Sequence[Any]) -> Array:
    """A column of Python's values: typed if they agree, and else text."""
    try:
        is_text = isinstance(values, tuple) and all(type(value) is str for value in values)
        return pa.array(values, pa.large_string() if is_text else None, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return pa.array([_among_text(value) for value in values], pa.large_string())


def _among_text(value: object) -> str:
    """A fourth decimal keeps a typed 5.653 from being read as thousands."""
    text = cell_text(value)
    return text + "0" * (isinstance(value, float) and text[-4:-3] == "." and "e" not in text)
