"""Find the table among a file's cells: skip its title, tell its header, and check its rows."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from lowdim.datasets.limits import MOST_COLUMNS
from lowdim.datasets.tables.cells import CHUNK_CELLS, Cells, head_of
from lowdim.datasets.tables.values import Chunk, clean_text
from lowdim.errors import Cure, LowdimError


@dataclass
class Skipped:
    """The numbers of the lines that gave no row."""

    remarks: list[int] = field(default_factory=list)
    incomplete: list[int] = field(default_factory=list)


class Grid:
    """`names` are the header's, or the positions from 0 if there is none."""

    def __init__(self, cells: Cells, header: bool | None, known_names: Collection[str]) -> None:
        """A first row that holds one of `known_names` is a header."""
        self.cells, self.path = cells, cells.path
        head = [row for _, row in head_of(iter(cells), CHUNK_CELLS)]
        if not head:
            raise LowdimError(f"{self.path} is empty. Give a table with one row per sample.")
        self.width = max(Counter(map(len, head)).items(), key=lambda item: item[::-1])[0]
        if self.width > MOST_COLUMNS:
            raise LowdimError(
                f"{self.path} has {self.width:,} columns, and the limit is {MOST_COLUMNS:,}. "
                "Save data this wide as an array (.npy)."
            )
        self._skip = 0 if cells.is_typed else self._count_titles(head, known_names)
        self._top, *body = head[self._skip :]
        top = [clean_text(cell) for cell in self._top]
        if (
            len(top) == self.width - 1
        ):  # R gives its row names no header; others end rows with a comma
            trailing = sum(not row[-1].strip() for row in body) > 0.9 * len(body)
            top = [*top, ""] if trailing else ["", *top]
        top = (top + [""] * self.width)[: self.width]
        top[0] = top[0].removeprefix("# ")
        if header is None:
            body = [row for row in body if len(row) == self.width]
            named = cells.is_typed or any(name in known_names for name in top)
            header = named or self._looks_like_header(top, body)
        self.has_header = header
        self.names = distinct_names(top) if header else [str(i) for i in range(self.width)]

    def chunks(self, required: int | None, skipped: Skipped | None = None) -> Iterator[Chunk]:
        """The data rows, without those that have nothing in the column `required`."""
        skipped = skipped or Skipped()
        lines, rows = [], []
        for number, row in islice(self.cells, self._skip + self.has_header, None):
            if self.has_header and row == self._top and not self.cells.is_typed:
                continue
            if len(row) != self.width:
                if row[0].startswith("#") or (len(row) == 1 and self.width > 2):
                    skipped.remarks.append(number)
                    continue
                row = self._fitted(number, row)
            if required is not None and not row[required].strip():
                skipped.incomplete.append(number)
                continue
            lines.append(number)
            rows.append(row)
            if len(rows) * self.width >= CHUNK_CELLS:
                yield Chunk(lines, rows)
                lines, rows = [], []
        if rows:
            yield Chunk(lines, rows)

    def notes(self) -> list[str]:
        notes = self.cells.notes()
        notes += [f"Skipped {self._skip} line(s) above the table."] * bool(self._skip)
        return notes + ["There is no header, so columns go by position, from 0."] * (
            not self.has_header
        )

    def _fitted(self, number: int, row: list[str]) -> list[str]:
        if len(row) > self.width and not any(map(str.strip, row[self.width :])):
            return row[: self.width]
        raise LowdimError(
            f"{self.path}, row {number}: it has {len(row)} values, and the others have "
            f"{self.width}. Complete the row, or put quotes round text that holds the delimiter."
        )

    def _count_titles(self, head: list[list[str]], known_names: Collection[str]) -> int:
        filled = [sum(bool(cell.strip()) for cell in row) for row in head]
        usual = np.median(filled[len(filled) // 2 :])
        for count, row in enumerate(head[:-1]):
            short = len(row) < self.width - 1 or row[0] == "sep="
            if not short and filled[count] > 1 and set(map(clean_text, row)) & set(known_names):
                return count
            scant = filled[count] < min(usual, 2) or filled[count] < usual / 2
            has_number = Chunk([0], [row]).is_number(".")[0, 0]
            if not (short or scant) or has_number:
                return count
        return len(head) - 1

    def _looks_like_header(self, top: list[str], body: list[list[str]]) -> bool:
        chunk = Chunk([], [top, *body])
        values = chunk.numbers(
            "." if chunk.is_number(".").sum() >= chunk.is_number(",").sum() else ","
        )
        is_number, is_text = ~np.isnan(values), np.isnan(values) & ~chunk.missing
        if not body:
            return not is_number.any()
        numeric = is_number[1:].sum(axis=0) > is_text[1:].sum(axis=0)
        if not numeric.any():
            return not any(
                cell == name for row in body for cell, name in zip(row, top, strict=True)
            )
        words, numbers = is_text[0] & numeric, is_number[0] & numeric
        if words.sum() >= max(numbers.sum(), 1):
            return True
        if _reads_as_a_scale(values[0, numbers], values[1:, numbers]):
            return True
        if words.any():
            raise LowdimError(
                f"The first row of {self.path} mixes numbers with the text "
                f"'{top[int(words.argmax())]}', so it may or may not be a header.",
                Cure("say which with {}", "dataset.header", True),
                Cure("{}", "dataset.header", False),
            )
        return False


def _reads_as_a_scale(top: np.ndarray, body: np.ndarray) -> bool:
    """Wavelengths, years or positions run one way, and are unlike the values below them."""
    steps = np.diff(top)
    if len(top) < 2 or max(np.mean(steps > 0), np.mean(steps < 0)) < 0.9:
        return False
    low, high = np.nanmin(body, axis=0), np.nanmax(body, axis=0)
    margin = 2 * (high - low) if len(body) > 3 else 10 * np.maximum(np.abs(low), np.abs(high))
    apart = np.mean((top < low - margin) | (top > high + margin)) > 0.75
    even = len(top) > 2 and np.allclose(steps, steps[0])
    counting = even and steps[0] == 1 and top[0] == 0
    uneven_below = not np.isclose(np.diff(body, axis=1), steps).all(axis=1).any()
    return bool(apart or (uneven_below and (counting or (even and len(top) > 5))))


def distinct_names(names: list[str]) -> list[str]:
    """Name blank and repeated headers as pandas does."""
    distinct: dict[str, None] = {}
    repeats = Counter[str]()
    for position, given in enumerate(names):
        name = base = given or f"Unnamed: {position}"
        while name in distinct:
            repeats[base] += 1
            name = f"{base}.{repeats[base]}"
        distinct[name] = None
    return list(distinct)
