"""A whole table, by its columns. It may be larger than memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.datasets.dataset import as_texts
from lowdim.datasets.limits import MOST_COLUMNS
from lowdim.datasets.names import Names, distinct_names
from lowdim.datasets.tables.decimals import Decimals
from lowdim.datasets.tables.values import Array, Texts, as_strings
from lowdim.numerics import resources
from lowdim.numerics.blocks import spans

_MUCH_TEXT = 8 * resources.MB


@dataclass(frozen=True, kw_only=True)
class Columns:
    """A column is in `numbers` if its cells are bare numbers or missing, and else in `texts`.

    Both hold every row of the file, and `rows` are the positions of those that count.
    """

    path: Path
    headings: list[str] | None  # as written, or None without a header
    numbers: np.ndarray
    places: dict[int, int]  # of columns in `numbers`
    texts: Mapping[int, Array]
    empty: set[int]  # of the columns in `numbers`
    typed: dict[int, str]  # the roles that the file's own types give
    vectors: dict[str, range] = field(default_factory=dict)  # the columns that each one became
    is_turned: bool = False
    dropped: Sequence[str] = ()  # names of `dataset.drop` that were used up in turning it
    rows: np.ndarray
    lines: np.ndarray | None = None  # each row's number in its file
    locate: Callable[[int], str]  # words a row's position for its owner
    decimals: Decimals
    notes: list[str]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def names(self) -> Names:
        """The header's, or the positions from 0."""
        width = len(self.places) + len(self.texts)
        names = distinct_names(self.headings) if self.headings else map(str, range(width))
        return Names(names, self.vectors)

    def cells(self, column: int) -> Array:
        """Any column as text."""
        if column in self.places:
            return as_strings(pa.array(self.number(column)))
        whole = np.array_equal(self.rows, np.arange(len(self.numbers)))
        return self.texts[column] if whole else self.texts[column].take(self.rows)

    def text(self, column: int) -> Texts:
        return Texts(self.cells(column))

    def strings(self, column: int, longest: int | None = None) -> np.ndarray:
        """For IDs and texts."""
        cells = self.cells(column)
        parts = (cells[part] for part in spans(len(cells), 2**16))
        cut = (pc.utf8_slice_codeunits(part, 0, longest) for part in parts)
        return np.concatenate([as_texts(part.to_pylist()) for part in cut])

    def labels(self, column: int) -> np.ndarray:
        text = self.text(column)
        names = text.cleaned()
        longest = max(names, key=len)
        what = f"A label such as '{longest[:40]}' in {self.path}"
        resources.require_memory(8 * len(longest) * len(self), what, "shorten it")
        return np.array(names, str)[text.codes]

    def is_prose(self, column: int) -> bool:
        """Whether it is so much text, in such long cells, that they are not worth comparing."""
        size = self.texts[column].nbytes if column in self.texts else 0
        return size > max(_MUCH_TEXT, 100 * len(self.numbers))

    def number(self, column: int) -> np.ndarray:
        return self.numbers[self.rows, self.places[column]]

    def where(self, keep: np.ndarray, *notes: str) -> Self:
        return replace(self, rows=self.rows[keep], notes=[*self.notes, *notes])

    def holding(self, names: Iterable[str]) -> int | None:
        """The column that names the rows by some of these, if the header has none."""
        wanted = {name.casefold() for name in names}
        if len(self) > MOST_COLUMNS or wanted.intersection(name.casefold() for name in self.names):
            return None
        for column in dict.fromkeys([*list(self.texts)[:10], 0]):
            text = self.text(column)
            found = np.array([name.casefold() in wanted for name in text.cleaned()])
            if len(found) > 0.8 * len(self) and found.sum() > min(len(wanted), len(found)) / 2:
                return column
        return None
