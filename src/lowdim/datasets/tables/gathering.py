"""Gather a table's batches into its columns.

The head shows which columns hold numbers. If a later cell proves one wrong, the table is read once
more, with that column as text.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.datasets.tables import roles, vectors
from lowdim.datasets.tables.cells import Batch, Cells, Piece, Reading
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.values import Array, Mark, Texts, as_text, is_text, plain_numbers
from lowdim.errors import LowdimError, listing
from lowdim.numerics.blocks import Spool
from lowdim.numerics.progress import progress
from lowdim.numerics.resources import MB
from lowdim.numerics.threads import thread_map

_SCALAR = 0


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
class _Plan:
    cells: Cells
    missing: list[str]
    mark: Mark | None
    is_sure: bool  # of the mark
    widths: dict[int, int]  # of the columns of numbers: `_SCALAR`, or the length of each vector
    typed: dict[int, str]

    @classmethod
    def of(cls, cells: Cells, reading: Reading, keeps_spelling: Callable[[str], bool]) -> "_Plan":
        head = cells.head.columns
        typed = {c: role for c, column in enumerate(head) if (role := roles.by_type(column, cells))}
        typed |= dict.fromkeys(cells.index, roles.INDEX)
        names = cells.names or map(str, range(len(head)))
        free = [c for c, name in enumerate(names) if c not in typed and not keeps_spelling(name)]
        widths = {c: vectors.width_of(head[c]) for c in free}
        typed |= {
            c: roles.NESTED for c in free if not widths[c] and vectors.is_nested(head[c].type)
        }
        written = [as_text(head[c]) for c in free if is_text(head[c].type)]
        shown = Texts(pa.concat_arrays(written)).mark if written else None
        otherwise = reading.usual_decimal if cells.dots_may_group else "."
        mark = reading.decimal or shown or otherwise
        widths = {c: width for c, width in widths.items() if c not in typed}
        plan = cls(
            cells, list(reading.missing), mark, bool(reading.decimal or shown), widths, typed
        )
        return plan.without(plan._numbers(cells.head)[1])

    def without(self, misfits: set[int]) -> "_Plan":
        ragged = {column: roles.NESTED for column in misfits if self.widths[column]}
        widths = {column: width for column, width in self.widths.items() if column not in misfits}
        return replace(self, widths=widths, typed=self.typed | ragged)

    @cached_property
    def scalars(self) -> list[int]:
        return [column for column, width in self.widths.items() if width == _SCALAR]

    @cached_property
    def _others(self) -> list[int]:
        return [c for c in range(len(self.cells.head.columns)) if c not in self.widths]

    @cached_property
    def _dtype(self) -> type:
        kinds = (vectors.number_type(self.cells.head.columns[c].type) for c in self.widths)
        single = all(kind in (pa.float16(), pa.float32()) for kind in kinds)
        return np.float32 if single else np.float64

    def gather(self, pieces: Iterable[Piece]) -> Columns | set[int]:
        """The table, or else the columns that are no numbers after all."""
        width = sum(width or 1 for width in self.widths.values())
        numbers, texts = Spool(self._dtype), _TextSpool(len(self._others))
        misfits, empty = set[int](), np.ones(width, bool)
        lines, filled, remarks = [np.empty(0, int)], [np.empty(0, bool)], []
        converted = thread_map(lambda piece: self._convert(piece()), pieces, 32 * MB)
        for batch, block, text, wrong in progress(converted, "Reading"):
            misfits |= wrong
            if not misfits:
                numbers.append(block)
                texts.append(text)
                gaps = np.isnan(block)
                empty &= gaps.all(axis=0)
                has_value = ~gaps.all(axis=1) | self.cells.is_typed
                for column in () if has_value.all() else text:
                    has_value |= pc.binary_length(column).to_numpy() > 0
                lines.append(batch.lines)
                filled.append(has_value)
                remarks += batch.remarks
        if misfits:
            return misfits
        all_lines, rows = np.concatenate(lines), np.flatnonzero(np.concatenate(filled))
        if not len(rows):
            raise LowdimError(f"{self.cells.path} has no rows of data. Give one row per sample.")

        headings, spread, first = self._spread()
        places = [first[c] + i for c, length in self.widths.items() for i in range(length or 1)]
        notes = [f"Skipped text on row {listing(remarks, 5)}."] * bool(remarks)
        return Columns(
            path=self.cells.path,
            headings=headings,
            numbers=numbers.finish().reshape(len(all_lines), width),
            places={column: place for place, column in enumerate(places)},
            texts=dict(zip((first[c] for c in self._others), texts.finish(), strict=True)),
            empty={places[place] for place in np.flatnonzero(empty)},
            typed={first[column]: role for column, role in self.typed.items()},
            vectors=spread,
            rows=rows,
            locate=lambda row: f"row {all_lines[row]}",
            decimal=self.mark if self.is_sure else None,
            dots_may_group=self.cells.dots_may_group,
            notes=self.cells.notes + notes,
        )

    def _spread(self) -> tuple[list[str] | None, dict[str, range], list[int]]:
        """Each place of a vector is a column: their names and ranges, and where each began."""
        headings, spread, first = list[str](), {}, []
        for column in range(len(self.cells.head.columns)):
            name = self.cells.names[column] if self.cells.names else str(column)
            first.append(start := len(headings))
            if width := self.widths.get(column):
                spread[name] = range(start, start + width)
            headings += [f"{name}_{place}" for place in range(width)] if width else [name]
        return (headings, spread, first) if self.cells.names else (None, {}, first)

    def _convert(self, batch: Batch) -> tuple[Batch, np.ndarray, list[Array], set[int]]:
        block, misfits = self._numbers(batch)
        unread = pa.repeat(pa.scalar("", pa.large_string()), len(batch.lines))
        texts = [
            unread
            if self.typed.get(column) == roles.NESTED
            else self._blanked(pc.utf8_trim_whitespace(as_text(batch.columns[column])))
            for column in self._others
        ]
        return replace(batch, columns=[]), block, texts, misfits

    def _blanked(self, cells: Array) -> Array:
        if not self.missing:
            return cells
        listed = pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(self.missing))
        return pc.if_else(listed, "", cells)

    def _numbers(self, batch: Batch) -> tuple[np.ndarray, set[int]]:
        blocks: list[np.ndarray] = [np.empty((len(batch.lines), 0), self._dtype)]
        misfits = set[int]()
        for width, run in groupby(self.widths, self.widths.__getitem__):
            if width == _SCALAR:
                found = dict(self._scalars({column: batch.columns[column] for column in run}))
                misfits |= {column for column, cells in found.items() if cells is None}
                if not misfits and len(batch.lines):
                    arrays = [found[column] for column in sorted(found)]
                    table = pa.record_batch(arrays, names=[""] * len(arrays))
                    blocks.append(table.to_tensor(null_to_nan=True).to_numpy())
                continue
            for column in run:
                if (matrix := vectors.as_matrix(batch.columns[column], width)) is None:
                    misfits.add(column)
                else:
                    blocks.append(matrix)
        block = blocks[1] if len(blocks) == 2 else np.hstack(blocks)
        block = block.astype(self._dtype, copy=False)
        if len(self._missing_numbers):
            block = np.where(np.isin(block, self._missing_numbers), np.nan, block)
        return block, misfits

    @cached_property
    def _missing_numbers(self) -> np.ndarray:
        numbers = Texts(self.missing).numbers(".")
        return numbers[~np.isnan(numbers)].astype(self._dtype)

    def _scalars(self, columns: dict[int, Array]) -> Iterator[tuple[int, Array | None]]:
        """Each as floats, or None if it is not all numbers."""
        written = {}
        for column, cells in columns.items():
            if cells.type == pa.float64():
                yield column, cells
            elif pa.types.is_duration(cells.type):
                yield (
                    column,
                    pa.array(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")),
                )
            elif pa.types.is_decimal(cells.type):  # Arrow's own cast can be off by a bit
                yield column, cells.cast(pa.string()).cast(pa.float64())
            elif pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
                yield column, cells.cast(pa.float64(), safe=False)
            else:
                written[column] = as_text(cells)
        yield from self._parsed(list(written.items()))

    def _parsed(self, written: list[tuple[int, Array]]) -> Iterator[tuple[int, Array | None]]:
        """Many columns in one call, and in parts if some fail: a wide table has few rows."""
        if not written:
            return
        joined = self._blanked(pa.concat_arrays([cells for _, cells in written]))
        numbers, n_rows = plain_numbers(joined, self.mark), len(written[0][1])
        if numbers is not None:
            yield from ((c, numbers.slice(i * n_rows, n_rows)) for i, (c, _) in enumerate(written))
        elif len(written) == 1:
            yield written[0][0], None
        else:
            step = -(-len(written) // 32)
            for start in range(0, len(written), step):
                yield from self._parsed(written[start : start + step])


class _TextSpool:
    """Columns of text, kept on disk."""

    def __init__(self, n_columns: int) -> None:
        self._n_columns, self._spool = n_columns, Spool(np.uint8)
        self._sizes: list[int] = []

    def append(self, columns: list[Array]) -> None:
        if columns:
            packed = pa.record_batch([pa.concat_arrays(columns)], names=[""]).serialize()
            self._spool.append(np.frombuffer(packed, np.uint8))
            self._sizes.append(len(packed))

    def finish(self) -> list[Array]:
        content, schema = pa.py_buffer(self._spool.finish()), pa.schema([("", pa.large_string())])
        starts = np.cumsum([0, *self._sizes]).tolist()
        joined = [pa.ipc.read_record_batch(content[start:], schema)[0] for start in starts[:-1]]
        sized = [(cells, len(cells) // self._n_columns) for cells in joined]
        return [
            pa.chunked_array([cells.slice(column * n, n) for cells, n in sized])
            for column in range(self._n_columns)
        ]
