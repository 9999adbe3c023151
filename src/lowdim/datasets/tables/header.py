"""Find the table in rows of cells: its header, among titles, notes and units, and then its body."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lowdim.datasets.limits import check_width
from lowdim.datasets.tables.cells import BATCH_CELLS, HEAD_ROWS, Batch, Reading, array_of
from lowdim.datasets.tables.values import Texts, cell_text, clean_text
from lowdim.errors import Cure, LowdimError, listing

Line: TypeAlias = tuple[int, list[Any]]  # a row's number, and its cells

_SENTENCE = re.compile(r"(\S+\s+){3}\S|\s\S+[.?!]$")
_UNIT = (
    r"^([\[(].*[\])]|[-%°µμ].{0,4}|[mkcdnup][gmlLsVAW]|[gmsLKV]|[a-zA-Z]{1,4}/\w{1,4}"
    r"|deg.?|pp[mb]|a\.?u\.?)$"
)


@dataclass(frozen=True)
class Header:
    path: Path
    width: int
    names: list[str] | None
    row: list[Any] | None  # as written
    end: int  # the number of the last line before the body
    notes: list[str]

    def batch(self, lines: Iterable[Line], is_text: bool = False) -> Batch:
        """The lines of the body among these. With `is_text`, every cell is."""
        empty = ["" if is_text else None] * self.width
        numbers, rows, remarks = [], [], []
        for number, row in lines:
            if number <= self.end:
                continue
            if row == self.row or _is_blank(row):
                row = empty
            elif len(row) != self.width and (row[0][:1] == "#" or len(row) == 1 < self.width - 1):
                remarks.append(number)
                row = empty
            elif len(row) < self.width or not _is_blank(row[self.width :]):
                raise LowdimError(
                    f"{self.path}, row {number}: it has {len(row)} values, and the others have "
                    f"{self.width}. Complete the row, or put quotes round text that holds the "
                    "delimiter."
                )
            numbers.append(number)
            rows.append(row if len(row) == self.width else row[: self.width])
        rows, found = rows or [empty], np.array(numbers or [self.end])
        batch = (
            Batch.of_text(rows, found)
            if is_text
            else Batch.of(map(array_of, zip(*rows, strict=True)), found)
        )
        skipped = [number for number, row in zip(found.tolist(), rows, strict=True) if row is empty]
        return replace(batch, skipped=skipped, remarks=remarks)


def head_of(lines: Iterator[Line]) -> list[Line]:
    """Enough rows that are not empty to find the header in: fewer if they are long."""
    filled = (line for line in lines if not _is_blank(line[1]))
    head = list(islice(filled, 12))
    longest = max((len(row) for _, row in head), default=1)
    return head + list(islice(filled, min(HEAD_ROWS - 12, BATCH_CELLS // 4 // longest)))


def find_header(head: list[Line], path: Path, reading: Reading) -> Header:
    if not head:
        raise LowdimError(f"{path} is empty. Give a table with one row per sample.")
    rows = _Head([[cell_text(cell) for cell in row] for _, row in head], path, reading)
    start = rows.start()
    named = rows.is_header(start) if reading.header is None else reading.header
    body = start + named
    while named and not reading.transpose and body < len(head) - 1 and rows.is_units(body):
        body += 1
    notes = [f"Skipped {start} line(s) above the table."] * bool(start)
    notes += [
        f"Skipped row {head[row][0]}, which holds words under the header, such as units: "
        f"{listing(filter(None, rows.cells[row]), 5)}."
        for row in range(start + named, body)
    ]
    if not named:
        notes += ["There is no header, so columns go by position, from 0."] * (rows.width > 1)
        return Header(path, rows.width, None, None, head[start][0] - 1, notes)
    names = [clean_text(cell) for cell in rows.cells[start]]
    names[0] = names[0].removeprefix("# ")
    return Header(path, rows.width, names, head[start][1], head[body - 1][0], notes)


class _Head:
    """The top rows as a grid of text. Their lower half shows what the body is like."""

    def __init__(self, rows: list[list[str]], path: Path, reading: Reading) -> None:
        self._path, self._reading = path, reading
        lengths = Counter(map(len, rows))
        self.width = width = max(lengths, key=lambda length: length * lengths[length])
        check_width(path, width)
        lower = slice(len(rows) // 2, None)
        is_remark = np.array([len(row) == 1 < width and row[0].startswith("# ") for row in rows])
        # R gives its row names no header. Other programs end each row with a delimiter.
        ends_empty = all(not row[-1].strip() for row in rows[lower])
        rows = [["", *row] if len(row) == width - 1 and not ends_empty else row for row in rows]
        rows = [row[1:] if row[0] == "#" and len(row) > width else row for row in rows]  # NumPy's
        self.cells = [(row + [""] * width)[:width] for row in rows]

        cells, missing = (cell for row in self.cells for cell in row), set(reading.missing)
        texts = Texts(["NA" if cell.strip() in missing else cell for cell in cells])
        self._codes = codes = texts.codes.reshape(len(rows), width)
        self._values = texts.numbers(texts.mark or ".")[codes]
        self._is_word, self._is_number = texts.is_word[codes], texts.is_number[codes]
        self._is_name = ~(texts.missing | texts.match(_UNIT))[codes]
        self._numeric = self._is_number[lower].sum(axis=0) > self._is_word[lower].sum(axis=0)
        known = {name.casefold() for name in reading.known}
        is_known = np.array([text.casefold() in known for text in texts.cleaned()])
        self._names_a_row = is_known[codes[:, 0]]
        self._is_known = (is_known & texts.is_word)[codes]

        filled = (~texts.match("^$"))[codes].sum(axis=1)
        usual = np.median(filled[lower])
        short = np.array([len(row) < width - 1 or "sep=" in row[:2] for row in rows])
        unnamed = texts.match("^$")[codes[:, 0]]  # as a saved index is
        scant = (filled + unnamed < min(usual, 2)) | (filled < usual / 2)
        named = self._is_known.any(axis=1) & (filled > 1)
        self._is_title = (short | (scant & ~named)) & ~self._is_number[:, 0]
        self._is_title |= np.array([2 * len(row) < width - 1 for row in rows]) | is_remark

    def start(self) -> int:
        """The row that is most like a header among those above the data, or else the first row."""
        above: list[int] = []
        for row in np.flatnonzero(~self._is_title).tolist():
            if self._reading.transpose:
                return row
            if self._holds_labels(row) or not self._is_wordy(row) or (above and self._recurs(row)):
                # A header of wavelengths looks like data, so no row above it names the numbers.
                names_numbers = any(self._is_word[r, self._numeric].mean() > 0.5 for r in above)
                if not names_numbers or (self._is_known[row].any() and self._is_scale(row)):
                    above.append(row)
                break
            above.append(row)
        return max(above, key=self._likeness, default=len(self.cells) - 1)

    def is_header(self, row: int) -> bool:
        if self._holds_labels(row):
            return False
        if self._reading.transpose:  # unless it is the first of the known features
            return not (self._names_a_row[row : row + 2].all() and self._is_number[row, 1:].all())
        if self._is_known[row].any():
            return True
        is_a_list = self.width == 1 and self._is_word[row:].sum() > self._is_number[row:].sum()
        if is_a_list:  # of texts
            return self._path.suffix.lower() != ".txt" and not _SENTENCE.search(self.cells[row][0])
        if row == len(self.cells) - 1:
            return not self._is_number[row].any()
        if not self._numeric.any() or not (self._is_number[row].any() or self._is_wordy(row)):
            return not self._recurs(row)
        # A word over a column of a few other words names it. One alone may be a rare class.
        below = np.sort(self._codes[row + 1 :], axis=0)
        few = (np.diff(below, axis=0) > 0).sum(axis=0) < len(below) / 4
        new = self._is_word[row] & ~self._numeric & (below != self._codes[row]).all(axis=0)
        names_words = (few & new).sum() > max(2, few.sum() / 2)
        tops_an_index = not self.cells[row][0] and self._values[row + 1, 0] == 0 and self.width == 2
        if self._is_wordy(row) or self._is_scale(row) or names_words or tops_an_index:
            return True
        if (words := self._is_word[row] & self._numeric).any():
            raise LowdimError(
                f"The first row of {self._path} mixes numbers with the text "
                f"'{self.cells[row][words.argmax()]}', so it may or may not be a header.",
                Cure("say which with {}", "dataset.header", True),
                Cure("{}", "dataset.header", False),
            )
        return False

    def is_units(self, row: int) -> bool:
        words, numbers = self._counts(row)
        described = words > 2 * numbers and (words > 1 or not self._is_name[row].any())
        return described and not self._recurs(row) and not self._holds_labels(row)

    def _counts(self, row: int) -> tuple[int, int]:
        return self._is_word[row, self._numeric].sum(), self._is_number[row, self._numeric].sum()

    def _is_wordy(self, row: int) -> bool:
        words, numbers = self._counts(row)
        return words >= max(numbers, 1)

    def _recurs(self, row: int) -> bool:
        """Whether a word of the row is also a value below it. A repeated header is none."""
        same = self._codes[row + 1 :] == self._codes[row]
        return bool((same[~same.all(axis=1)] & self._is_word[row]).any())

    def _likeness(self, row: int) -> tuple[int, int, int]:
        names = self._codes[row, self._is_name[row]]
        return len(set(self._codes[row, self._is_known[row]])), len(set(names)), row

    def _holds_labels(self, row: int) -> bool:
        """Whether it is the label's row, in a table whose first column names the rows."""
        repeats = len(set(self._codes[row, 1:])) <= (self.width - 1) / 2
        names_rows = len(set(self._codes[:, 0])) > 0.9 * len(self.cells)
        return bool(self._is_known[row, 0] and repeats and names_rows and self.width > 4)

    def _is_scale(self, row: int) -> bool:
        """Wavelengths, years or positions run one way, and are unlike the values below them."""
        columns = self._is_number[row] & self._numeric
        top, body = self._values[row, columns], self._values[row + 1 :, columns]
        steps = np.diff(top)
        if len(top) < 2 or not len(body) or max(np.mean(steps > 0), np.mean(steps < 0)) < 0.9:
            return False
        low, high = np.fmin.reduce(body), np.fmax.reduce(body)
        margin = 2 * (high - low) if len(body) > 3 else 10 * np.maximum(np.abs(low), np.abs(high))
        apart = np.mean((top < low - margin) | (top > high + margin)) > 0.75
        even = len(top) > 2 and np.allclose(steps, steps[0])
        counting = even and steps[0] == 1 and top[0] == 0
        uneven_below = not np.isclose(np.diff(body, axis=1), steps).all(axis=1).any()
        return bool(apart or (uneven_below and (counting or (even and len(top) > 5))))


def _is_blank(cells: list[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)
