"""Gather a table's batches into its columns.

The head shows which columns hold numbers. If a later cell says otherwise, the table is read again.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.datasets.tables import roles, vectors
from lowdim.datasets.tables.cells import Batch, Cells, Piece, Reading, no_rows
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.decimals import Decimals
from lowdim.datasets.tables.text_spool import TextSpool
from lowdim.datasets.tables.values import (
    Array,
    Texts,
    are_plain,
    as_strings,
    is_text,
    nulled,
    plain_numbers,
    typed_numbers,
)
from lowdim.errors import listing
from lowdim.numerics.blocks import Spool
from lowdim.numerics.progress import progress
from lowdim.numerics.resources import MB
from lowdim.numerics.threads import thread_map

# The columns that are not as planned, each with the width of its vectors, or None if it has none.
_Misfits: TypeAlias = dict[int, int | None]


def gather(
    cells: Cells, reading: Reading, keeps_spelling: Callable[[str], bool] = lambda _: False
) -> Columns:
    """`keeps_spelling` tells by its name a column in which `007` is not 7."""
    plan = _Plan.of(cells, reading, keeps_spelling)
    while isinstance(found := plan.gather(cells.pieces(plan.scalars, plan.decimals.plain)), dict):
        plan = plan.revised(found)
    return found


def head_alone(cells: Cells) -> Cells:
    return replace(cells, pieces=lambda *_: iter([lambda: cells.head]))


@dataclass(frozen=True)
class _Converted:
    numbers: np.ndarray
    text: Array  # the other columns, one after the other
    batch: Batch  # without its cells
    misfits: _Misfits


@dataclass(frozen=True)
class _Plan:
    """A column is one of `scalars`, a vector of one of `widths`, or else text."""

    cells: Cells
    reading: Reading
    decimals: Decimals
    scalars: list[int]
    widths: dict[int, int]
    typed: dict[int, str]

    @classmethod
    def of(cls, cells: Cells, reading: Reading, keeps_spelling: Callable[[str], bool]) -> Self:
        head, names = cells.head, cells.names or map(str, range(cells.head.width))
        typed = roles.by_type(head, cells.is_typed) | dict.fromkeys(cells.index, roles.INDEX)
        free = [c for c, name in enumerate(names) if c not in typed and not keeps_spelling(name)]
        written = [as_strings(part) for _, part in head.cut(free) if is_text(part.type)]
        shown = Texts(pa.concat_arrays(written)).mark if written else None
        decimals = Decimals(reading.decimal, shown, reading.usual_decimal, cells.delimiter)
        widths = vectors.expected_widths(cells.names or [], reading.known)
        plan = cls(cells, reading, decimals, [c for c in free if c not in widths], widths, typed)
        return plan.revised(plan._convert(head).misfits)

    def revised(self, misfits: _Misfits) -> Self:
        """A number may prove to be a vector, and either may prove to be text or a record."""
        new = {c: width for c, width in misfits.items() if width and c not in self.widths}
        nested = [c for c, width in misfits.items() if width is not None and c not in new]
        return replace(
            self,
            scalars=[column for column in self.scalars if column not in misfits],
            widths={c: width for c, width in self.widths.items() if c not in misfits} | new,
            typed=self.typed | dict.fromkeys(nested, roles.NESTED),
        )

    def gather(self, pieces: Iterable[Piece]) -> Columns | _Misfits:
        numbers, texts = Spool(self._dtype), TextSpool()
        misfits: _Misfits = {}
        empty = np.ones(self._places[-1], bool)
        lines, skipped, remarks = [np.empty(0, int)], [], []
        converted = thread_map(lambda piece: self._convert(piece()), pieces, 64 * MB)
        for part in progress(converted, "Reading"):
            if misfits := part.misfits | misfits:
                continue
            numbers.append(part.numbers)
            texts.append(part.text, len(part.numbers))
            empty &= np.isnan(part.numbers).all(axis=0)
            lines.append(part.batch.lines)
            skipped += part.batch.skipped
            remarks += part.batch.remarks
        if misfits:
            return misfits
        all_lines = np.concatenate(lines)
        if not len(rows := np.flatnonzero(~np.isin(all_lines, skipped))):
            raise no_rows(self.cells.path)

        headings, spread, first = self._spread()
        places = [first[c] + i for c in self._numeric for i in range(self.widths.get(c, 1))]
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
            lines=all_lines,
            locate=lambda row: f"row {all_lines[row]}",
            decimals=self.decimals,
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
    def _numeric(self) -> list[int]:
        return sorted([*self.scalars, *self.widths])

    @cached_property
    def _others(self) -> list[int]:
        return np.flatnonzero(np.diff(self._places) == 0).tolist()

    @cached_property
    def _dtype(self) -> type:
        parts = self.cells.head.cut(self._numeric)
        kinds = {vectors.number_type(part.type) for _, part in parts}
        return np.float32 if kinds <= {pa.float16(), pa.float32()} else np.float64

    @cached_property
    def _missing_numbers(self) -> np.ndarray:
        numbers = Texts(missing).numbers(".") if (missing := self.reading.missing) else np.empty(0)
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
                plain = are_plain(self._blanked(part), self.decimals.plain).reshape(
                    len(span), n_rows
                )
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
        widths = vectors.widths_in(batch, sorted(misfits))
        return _Converted(
            numbers, trimmed, replace(batch, runs=[]), {c: widths.get(c) for c in misfits}
        )

    def _floats(self, cells: Array) -> np.ndarray | None:
        if not is_text(cells.type):
            return typed_numbers(cells, self.reading.in_seconds)
        found = plain_numbers(self._blanked(cells), self.decimals.plain)
        return None if found is None else found.to_numpy(zero_copy_only=False)

    def _blanked(self, cells: Array) -> Array:
        """As text, without the words that the user calls missing."""
        cells = as_strings(cells)
        if not self.reading.missing:
            return cells
        is_missing = pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(self.reading.missing))
        return nulled(cells, is_missing).fill_null("")
