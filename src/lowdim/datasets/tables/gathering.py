"""Gather a table's batches into its columns.

The head shows which columns hold numbers. If a later cell proves one wrong, the table is read once
more, with that column as text.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.datasets.tables import roles, vectors
from lowdim.datasets.tables.cells import Batch, Cells, Piece, Reading
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.text_spool import TextSpool
from lowdim.datasets.tables.values import (
    Array,
    Mark,
    Texts,
    are_plain,
    as_text,
    is_text,
    plain_numbers,
    typed_numbers,
)
from lowdim.errors import LowdimError, listing
from lowdim.numerics.blocks import Spool
from lowdim.numerics.progress import progress
from lowdim.numerics.resources import MB
from lowdim.numerics.threads import thread_map


def gather(
    cells: Cells, reading: Reading, keeps_spelling: Callable[[str], bool] = lambda _: False
) -> Columns:
    """`keeps_spelling` tells by its name a column in which `007` is not 7."""
    plan = _Plan.of(cells, reading, keeps_spelling)
    while isinstance(found := plan.gather(cells.pieces(plan.scalars, plan.mark)), set):
        plan = plan.without(found)
    return found


def preview(cells: Cells, reading: Reading) -> Columns:
    """The first rows alone."""
    return gather(replace(cells, pieces=lambda *_: iter([lambda: cells.head])), reading)


@dataclass(frozen=True)
class _Converted:
    numbers: np.ndarray
    text: Array  # the other columns, one after the other
    lines: np.ndarray
    remarks: list[int]
    misfits: set[int]  # the columns that are no numbers after all


@dataclass(frozen=True)
class _Plan:
    """A column is one of `scalars`, a vector of one of `widths`, or else text."""

    cells: Cells
    missing: list[str]
    mark: Mark | None
    is_sure: bool  # of the mark
    scalars: list[int]
    widths: dict[int, int]
    typed: dict[int, str]

    @classmethod
    def of(cls, cells: Cells, reading: Reading, keeps_spelling: Callable[[str], bool]) -> Self:
        head, names = cells.head, cells.names or map(str, range(cells.head.width))
        typed = roles.by_type(head, cells.is_typed) | dict.fromkeys(cells.index, roles.INDEX)
        free = [c for c, name in enumerate(names) if c not in typed and not keeps_spelling(name)]
        written = [as_text(part) for _, part in head.cut(free) if is_text(part.type)]
        shown = Texts(pa.concat_arrays(written)).mark if written else None
        stated = reading.decimal or shown
        mark = stated or (reading.usual_decimal if cells.dots_may_group else ".")
        plan = cls(cells, list(reading.missing), mark, bool(stated), free, {}, typed)
        misfits = plan._convert(head).misfits
        found = vectors.widths_in(head, sorted(misfits))
        nested = {column: roles.NESTED for column, width in found.items() if not width}
        widths = {column: width for column, width in found.items() if width}
        return replace(plan.without(misfits), widths=widths, typed=typed | nested)

    def without(self, misfits: set[int]) -> Self:
        return replace(
            self,
            scalars=[column for column in self.scalars if column not in misfits],
            widths={c: width for c, width in self.widths.items() if c not in misfits},
            typed=self.typed | dict.fromkeys(misfits & self.widths.keys(), roles.NESTED),
        )

    def gather(self, pieces: Iterable[Piece]) -> Columns | set[int]:
        """The table, or else the columns that are no numbers after all."""
        numbers, texts = Spool(self._dtype), TextSpool()
        misfits, empty = set[int](), np.ones(self._places[-1], bool)
        lines, filled, remarks = [np.empty(0, int)], [np.empty(0, bool)], []
        converted = thread_map(lambda piece: self._convert(piece()), pieces, 64 * MB)
        for batch in progress(converted, "Reading"):
            misfits |= batch.misfits
            if misfits or not len(batch.lines):
                continue
            numbers.append(batch.numbers)
            texts.append(batch.text, len(batch.lines))
            gaps, lengths = np.isnan(batch.numbers), pc.binary_length(batch.text).to_numpy()
            empty &= gaps.all(axis=0)
            has_text = lengths.reshape(-1, len(batch.lines)).any(axis=0)
            filled.append(has_text | ~gaps.all(axis=1) | self.cells.is_typed)
            lines.append(batch.lines)
            remarks += batch.remarks
        if misfits:
            return misfits
        all_lines, rows = np.concatenate(lines), np.flatnonzero(np.concatenate(filled))
        if not len(rows):
            raise LowdimError(f"{self.cells.path} has no rows of data. Give one row per sample.")

        headings, spread, first = self._spread()
        numeric = sorted([*self.scalars, *self.widths])
        places = [first[c] + i for c in numeric for i in range(self.widths.get(c, 1))]
        return Columns(
            path=self.cells.path,
            headings=headings,
            numbers=numbers.finish().reshape(len(all_lines), len(places)),
            places={column: place for place, column in enumerate(places)},
            texts=texts.finish([first[column] for column in self._others]),
            empty={places[place] for place in np.flatnonzero(empty)},
            typed={first[column]: role for column, role in self.typed.items()},
            vectors=spread,
            rows=rows,
            locate=lambda row: f"row {all_lines[row]}",
            decimal=self.mark if self.is_sure else None,
            dots_may_group=self.cells.dots_may_group,
            notes=self.cells.notes
            + [f"Skipped text on row {listing(remarks, 5)}."] * bool(remarks),
        )

    @cached_property
    def _places(self) -> np.ndarray:
        """Where each column begins in the matrix of numbers, and then its width."""
        widths = np.zeros(self.cells.head.width + 1, int)
        widths[1:][self.scalars], widths[1:][list(self.widths)] = 1, list(self.widths.values())
        return widths.cumsum()

    @cached_property
    def _others(self) -> list[int]:
        return np.flatnonzero(np.diff(self._places) == 0).tolist()

    @cached_property
    def _dtype(self) -> type:
        parts = self.cells.head.cut(sorted([*self.scalars, *self.widths]))
        kinds = {vectors.number_type(part.type) for _, part in parts}
        return np.float32 if kinds <= {pa.float16(), pa.float32()} else np.float64

    @cached_property
    def _missing_numbers(self) -> np.ndarray:
        numbers = Texts(self.missing).numbers(".") if self.missing else np.empty(0)
        return numbers[~np.isnan(numbers)].astype(self._dtype)

    def _spread(self) -> tuple[list[str] | None, dict[str, range], list[int]]:
        """Each place of a vector is a column: their names and ranges, and where each began."""
        headings, spread, first = list[str](), {}, []
        for column, name in enumerate(self.cells.names or [""] * self.cells.head.width):
            first.append(start := len(headings))
            if width := self.widths.get(column):
                spread[name] = range(start, start + width)
            headings += [f"{name}_{place}" for place in range(width)] if width else [name]
        return (headings, spread, first) if self.cells.names else (None, {}, first)

    def _convert(self, batch: Batch) -> _Converted:
        places, n_rows, misfits = self._places, len(batch.lines), set[int]()
        numbers = np.empty((n_rows, places[-1]), self._dtype)
        for span, part in batch.cut(self.scalars):
            if (found := self._floats(part)) is not None:
                numbers[:, places[span.start] : places[span.stop]] = found.reshape(
                    len(span), n_rows
                ).T
            elif is_text(part.type):
                plain = are_plain(self._blanked(part), self.mark).reshape(len(span), n_rows)
                misfits.update(np.array(span)[~plain.all(axis=1)].tolist() or span)
            else:
                misfits.update(span)
        for column, width in self.widths.items():
            if (matrix := vectors.as_matrix(batch.column(column), width)) is None:
                misfits.add(column)
            else:
                numbers[:, places[column] : places[column + 1]] = matrix
        if len(self._missing_numbers):
            numbers[np.isin(numbers, self._missing_numbers)] = np.nan
        text = [pa.array([], pa.large_string())]
        for span, part in batch.cut(self._others):
            is_unread = len(span) == 1 and self.typed.get(span.start) == roles.NESTED
            text.append(self._blanked(pa.nulls(n_rows) if is_unread else part))
        trimmed = pc.utf8_trim_whitespace(pa.concat_arrays(text))
        return _Converted(numbers, trimmed, batch.lines, batch.remarks, misfits)

    def _floats(self, cells: Array) -> np.ndarray | None:
        if not is_text(cells.type):
            return typed_numbers(cells)
        found = plain_numbers(self._blanked(cells), self.mark)
        return None if found is None else found.to_numpy(zero_copy_only=False)

    def _blanked(self, cells: Array) -> Array:
        """As text, without the words that the user calls missing."""
        cells = as_text(cells)
        if not self.missing:
            return cells
        return pc.if_else(
            pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(self.missing)), "", cells
        )
