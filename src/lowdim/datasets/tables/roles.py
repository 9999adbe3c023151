"""Decide what each column of a table is, from its name and values. Labels play no part."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from lowdim.datasets.tables.grid import Grid
from lowdim.datasets.tables.values import Chunk
from lowdim.errors import Cure, LowdimError

NUMBER, CATEGORY = "number", "category"
# The other roles are reasons to set a column aside.
EMPTY, ROW_NUMBER, ID, DATES, TEXT = "empty", "row number", "ID", "dates", "free text"

_MOST_LEVELS = 1000
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](Id|ID)$")
_SUBJECT_NAME = re.compile(
    r"(?i)(subject|subj|patient|participant|person|individual|donor|animal|mouse|speaker|customer"
    r"|user)[\W_]*(id|no|nr|num|number|code|name)?\.?"
)
LEAST_SUBJECTS = 10  # fewer values are a category, such as a school subject
_INDEX_NAME = re.compile(r"(?i)unnamed: \d+|index|idx|row|#|no\.?|nr\.?|__index_level_\d+__")
_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}(\s|$)")


class Survey:
    """What one pass over the rows shows of every column."""

    def __init__(self, grid: Grid, chunks: Iterable[Chunk], decimal: str | None) -> None:
        self._grid, self._decimal = grid, decimal
        self.n_rows = 0
        self._filled, self._commas, self._dots, self._rises, self._falls = np.zeros(
            (5, grid.width), int
        )
        self._numbers = {mark: np.zeros(grid.width, int) for mark in ".,"}
        self._whole = np.ones(grid.width, bool)
        self._low, self._high = np.full(grid.width, np.inf), np.full(grid.width, -np.inf)
        self._total, self._last = np.zeros(grid.width), np.full(grid.width, np.nan)
        self._texts: defaultdict[int, set[str]] = defaultdict(set)
        with np.errstate(invalid="ignore"):
            for chunk in chunks:
                self._add(chunk)
        if not self.n_rows:
            raise LowdimError(f"{grid.path} has no rows of data. Give one row per sample.")

    def role(self, column: int, keep: bool) -> str:
        """`keep` allows only the roles of a feature."""
        filled, name = self._filled[column], self._grid.names[column]
        numbers = max(counts[column] for counts in self._numbers.values())
        texts = self._texts.get(column, set())
        if not keep:
            if not filled:
                return EMPTY
            countable = numbers < filled or self._whole[column]
            if countable and _INDEX_NAME.fullmatch(name) and (column == 0 or name[0] == "_"):
                return ROW_NUMBER
            if countable and (_ID_NAME.search(name) or self.names_subjects(column)):
                return ID
            if self._counts_rows(column):
                return ROW_NUMBER
        # A few words among numbers are mistakes, to be reported when the column is read.
        words = filled - numbers
        if words <= filled / 10 or (words < numbers and (words <= 2 or len(texts) > 20)):
            return NUMBER
        if sum(text.startswith("[") and len(text) > 40 for text in texts) > len(texts) / 2:
            raise LowdimError(
                f"{self._grid.path}: the column '{name}' holds lists as text.",
                "save the table as Parquet",
                "the lists as an array (.npy)",
                Cure("name the column in {}", "dataset.drop"),
            )
        if keep:
            return CATEGORY
        if sum(bool(_DATE.match(text)) for text in texts) > len(texts) / 2:
            return DATES
        if len(texts) > _MOST_LEVELS or len(texts) > max(filled / 2, 5):
            return TEXT if np.mean([" " in text for text in texts]) > 0.5 else ID
        return CATEGORY

    def names_subjects(self, column: int) -> bool:
        named = _SUBJECT_NAME.fullmatch(self._grid.names[column])
        return bool(named) and self.variety(column) >= LEAST_SUBJECTS

    def variety(self, column: int) -> float:
        """Roughly how many rows a column tells apart, up to a thousand."""
        if column in self._texts:
            return min(len(self._texts[column]), _MOST_LEVELS)
        return float(min(self._high[column] - self._low[column] + 1, self.n_rows, _MOST_LEVELS))

    def n_missing(self, columns: list[int]) -> int:
        return int((self.n_rows - self._filled[columns]).sum())

    def decimal_marks(self, columns: list[int], otherwise: str | None = None) -> dict[int, str]:
        """Each column's mark: by its own cells, or else by those of the other columns."""
        if self._decimal:
            return dict.fromkeys(columns, self._decimal)
        lead = np.sign(self._numbers["."] - self._numbers[","])
        marks = {1: ".", -1: ",", 0: otherwise}
        usual = marks[int(np.sign(lead[columns].sum()))]
        for column in columns:
            some_dots = 0 < self._dots[column] < self._filled[column]
            if not lead[column] and usual is None and (self._commas[column] or some_dots):
                raise LowdimError(
                    f"{self._grid.path}, column '{self._grid.names[column]}': a number such as "
                    f"1{'.' if some_dots else ','}234 can mean a thousand or about one.",
                    Cure("name the decimal mark with {}", "dataset.decimal", ","),
                    Cure("{}", "dataset.decimal", "."),
                )
        return {c: (marks[int(lead[c])] if lead[c] else usual) or "." for c in columns}

    def _counts_rows(self, column: int) -> bool:
        """Whole numbers that only rise or fall, or that are a shuffled run such as 1 to n."""
        n, low, high = self.n_rows, self._low[column], self._high[column]
        if n < 8 or not self._whole[column] or self._numbers["."][column] < n:
            return False
        shuffled_run = high - low == n - 1 and self._total[column] == n * (low + high) / 2
        return bool(shuffled_run or max(self._rises[column], self._falls[column]) == n - 1)

    def _add(self, chunk: Chunk) -> None:
        self.n_rows += chunk.shape[0]
        self._filled += (~chunk.missing).sum(axis=0)
        self._commas += (chunk.holds(",") & chunk.is_number(".")).sum(axis=0)
        if self._grid.cells.delimiter_used == ";":  # where a dot is as likely to group thousands
            self._dots += (chunk.holds(".") & chunk.is_number(",")).sum(axis=0)
        for mark, counts in self._numbers.items():
            counts += chunk.is_number(mark).sum(axis=0)
        values = chunk.numbers(".")
        self._whole &= ((values == np.rint(values)) | chunk.missing).all(axis=0)
        self._low = np.fmin(self._low, np.fmin.reduce(values))
        self._high = np.fmax(self._high, np.fmax.reduce(values))
        self._total += values.sum(axis=0)
        steps = np.diff(values, axis=0, prepend=self._last[None])
        self._rises += (steps > 0).sum(axis=0)
        self._falls += (steps < 0).sum(axis=0)
        self._last = values[-1]
        has_text = ~(chunk.is_number(".") | chunk.is_number(",") | chunk.missing).all(axis=0)
        for column in np.flatnonzero(has_text).tolist():
            if len(self._texts[column]) <= _MOST_LEVELS:
                self._texts[column].update(text[:80] for text in chunk.column(column) if text)
