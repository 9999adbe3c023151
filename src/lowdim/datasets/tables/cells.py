"""What every format gives: the names of its columns, and its rows as typed Arrow batches."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pyarrow as pa

from lowdim.datasets.tables.values import Array, Mark, cell_text, is_text
from lowdim.errors import LowdimError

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
    in_seconds: bool = True  # durations


@dataclass(frozen=True)
class Batch:
    """Some rows. A column's type may differ between batches.

    Neighbours of one type form a run: one array with each column after the last. An array for each
    column would cost a wide table far more than its cells do.
    """

    runs: list[tuple[range, Array]]
    lines: np.ndarray  # each row's number, as its owner sees it
    skipped: list[int] = field(default_factory=list)  # lines that hold no sample, as empty cells
    remarks: list[int] = field(default_factory=list)  # those of them that hold some text

    @classmethod
    def of(cls, columns: Iterable[Array], lines: np.ndarray) -> Self:
        """An array may hold several columns already."""
        runs, start = [], 0
        for _, run in groupby(columns, lambda c: c.type if _can_join(c.type) else object()):
            cells = arrays[0] if len(arrays := list(run)) == 1 else pa.concat_arrays(arrays)
            runs.append((range(start, start := start + len(cells) // len(lines)), cells))
        return cls(runs, lines)

    @classmethod
    def of_text(cls, rows: list[list[str]], lines: np.ndarray) -> Self:
        cells = pa.array(list(chain.from_iterable(rows)), pa.large_string())
        return cls.of([cells.take(np.arange(len(cells)).reshape(len(rows), -1).T.ravel())], lines)

    @property
    def width(self) -> int:
        return self.runs[-1][0].stop

    def column(self, column: int) -> Array:
        return next(self.cut([column]))[1]

    def cut(self, columns: Sequence[int]) -> Iterator[tuple[range, Array]]:
        """These columns, which are in order, as runs."""
        starts, n_rows = [span.start for span, _ in self.runs], len(self.lines)
        wanted = np.array(columns, int)
        run = np.searchsorted(starts, wanted, "right") - 1
        edges = np.flatnonzero((np.diff(wanted, prepend=-2) > 1) | (np.diff(run, prepend=-1) > 0))
        for first, last in pairwise([*edges.tolist(), len(wanted)]):
            span, (whole, cells) = (
                range(columns[first], columns[last - 1] + 1),
                self.runs[run[first]],
            )
            yield span, cells.slice((span.start - whole.start) * n_rows, len(span) * n_rows)


# The work that gives a batch, so that any thread can do it.
Piece: TypeAlias = Callable[[], Batch]


@dataclass(frozen=True)
class Cells:
    path: Path
    names: list[str] | None  # as written, or None without a header
    head: Batch  # the first rows
    # Takes the columns that are expected to hold bare numbers, and their decimal mark.
    pieces: Callable[[list[int], Mark | None], Iterator[Piece]]
    is_typed: bool = False  # its program chose each column's type
    index: Collection[int] = ()  # columns that are known to name the rows
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)


def _can_join(kind: pa.DataType) -> bool:
    return is_text(kind) or pa.types.is_floating(kind) or pa.types.is_integer(kind)


def no_rows(path: Path) -> LowdimError:
    return LowdimError(f"{path} has no rows of data. Give one row per sample.")


def array_of(values: Sequence[Any]) -> Array:
    """A column of Python's values: typed if they agree, and else text."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return pa.array([_among_text(value) for value in values], pa.large_string())


def _among_text(value: object) -> str:
    """A fourth decimal keeps a typed 5.653 from being read as thousands."""
    text = cell_text(value)
    return text + "0" * (isinstance(value, float) and text[-4:-3] == "." and "e" not in text)
