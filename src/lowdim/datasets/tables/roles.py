"""Decide what each column of a table is, from its name, type and values. Labels play no part."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.datasets.grouping import LEAST_IDS, LEAST_SUBJECTS
from lowdim.datasets.names import is_id_name, is_index_name, names_dates, names_rows, names_subjects
from lowdim.datasets.order import ROW_NUMBER, SERIAL
from lowdim.datasets.tables.cells import Batch
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.values import Array, Texts, as_strings, is_text, matches

NUMBER, CATEGORY = "number", "category"
# The other roles are reasons to set a column aside.
EMPTY, INDEX, ID, DATES, TEXT = "empty", "index", "ID", "dates", "free text"
ANNOTATION, QUANTITY, CONSTANT = "annotation", "numbers with text", "constant"
NESTED = "bytes, records or uneven lists"

REPEATING = (ID, SERIAL, TEXT)  # rows that share such a value belong together

_MOST_LEVELS = 1000
_ENOUGH_ROWS = 5000  # to know a column with more values than that for an ID or the like

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}\b|\d\d?:\d\d:\d\d"
    rf"|\d\d?\.?[- ]{_MONTH}[- ]\d\d|{_MONTH} \d\d?,? \d{{4}})"
)
# Thai, Lao, Burmese, Khmer, Japanese and Chinese, which put no space between words.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_SENTENCE = rf"(\S+\s+){{3}}\S|{_UNSPACED}{{8}}"
# A measurement that is no bare number, as in `<0.05` and `12 kg`.
_QUANTITY = r"^([<>≤≥~]|[-+]?\d[\d.,]*( [^ 0-9]\S{0,7}|\W| ?(±|\+/-).*|[dD][-+]\d+)$)"


def by_type(head: Batch, is_typed: bool) -> dict[int, str]:
    """The roles that the columns' types settle."""
    found: dict[int, str] = {}
    for span, cells in head.runs:
        if is_typed and is_text(cells.type):  # then 02134 is text on purpose
            padded = matches(as_strings(cells), r"^0\d+$").reshape(len(span), -1).any(axis=1)
            found |= dict.fromkeys(np.array(span)[padded].tolist(), CATEGORY)
        elif role := _role_of_type(cells):
            found |= dict.fromkeys(span, role)
    return found


def _role_of_type(head: Array) -> str | None:
    kind = head.type
    if pa.types.is_dictionary(kind) or pa.types.is_boolean(kind):
        return CATEGORY
    if pa.types.is_duration(kind):
        return None
    if pa.types.is_temporal(kind) or getattr(kind, "extension_name", "") == "pandas.period":
        return DATES
    kinds = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary)
    return NESTED if any(test(kind) for test in kinds) and not _is_utf8(head) else None


def naming(table: Columns, found: dict[int, str]) -> list[int]:
    """The columns that can name a row. IDs that tell most rows apart come first."""
    columns = [column for column, role in found.items() if role in (ID, SERIAL, ROW_NUMBER)]
    if len(columns) < 2:
        return columns
    share = {column: len(pc.unique(table.cells(column))) / len(table) for column in columns}
    return sorted(columns, key=lambda c: (share[c] < 0.9, found[c] != ID, -share[c]))


def role_of(table: Columns, column: int) -> str:
    """Among rows of measurements, words and remarks describe the samples, as a label does."""
    role, name = _role_of(table, column), table.names[column]
    is_word = role == CATEGORY and len(table.places) > len(table.texts)
    is_remark = name.startswith(("!", "#")) and role != ID
    return ANNOTATION if table.is_turned and (is_word or is_remark) else role


def _role_of(table: Columns, column: int) -> str:
    typed, name = table.typed.get(column), table.names[column]
    if typed in (DATES, NESTED):
        return typed
    if column in table.places:
        if column in table.empty:
            return EMPTY
        if names_dates(name):
            return DATES
        if not (names_rows(name) or is_index_name(name)):
            return NUMBER
    elif table.is_prose(column):
        return TEXT
    if len(table) > _ENOUGH_ROWS:
        top = replace(table, rows=table.rows[:_ENOUGH_ROWS])
        is_varied = len(top.text(column).values) > _MOST_LEVELS
        if is_varied and (role := _role_of(top, column)) != NUMBER:
            return role
    survey = _Survey(table.text(column))
    if not survey.n_filled:
        return EMPTY
    if survey.are_dates:
        return DATES
    if survey.are_whole and _is_saved_index(table, column, survey):
        return ROW_NUMBER
    if typed == INDEX or (not survey.are_fractions and survey.are_ids_called(name)):
        return ID
    if typed != CATEGORY and survey.are_numbers:
        return NUMBER
    if survey.n_values >= LEAST_IDS and survey.text.match(_QUANTITY).mean() > 0.9:
        return QUANTITY
    if survey.n_values > min(max(survey.n_filled / 2, 5), _MOST_LEVELS):
        return TEXT if survey.are_phrases else ID
    return ID if survey.are_repeated_ids else CATEGORY


def holds_text(table: Columns, column: int) -> bool:
    """Sentences that repeat pass for IDs, or for categories."""
    if (role := role_of(table, column)) not in (ID, CATEGORY) or names_rows(table.names[column]):
        return role == TEXT
    return bool(table.text(column).match(_SENTENCE).mean() > 0.5)


def feature_role(table: Columns, column: int) -> str:
    """For a column that the user chose."""
    if column in table.places:
        return NUMBER
    if (typed := table.typed.get(column)) == NESTED:
        return NESTED
    return NUMBER if typed != CATEGORY and _Survey(table.text(column)).are_numbers else CATEGORY


class _Survey:
    def __init__(self, text: Texts) -> None:
        self.text, self._filled = text, ~text.missing
        self.n_values, self.n_filled = self._filled.sum(), text.counts[self._filled].sum()

    @property
    def are_whole(self) -> bool:
        return bool(self.text.match(r"^-?\d+(\.0+)?$")[self._filled].all())

    @property
    def are_fractions(self) -> bool:
        return not (self.text.is_word.any() or self.are_whole)

    @property
    def are_phrases(self) -> bool:
        return bool(self.text.match(rf" |{_UNSPACED}{{5}}").mean() > 0.5)

    @property
    def are_dates(self) -> bool:
        return bool(self.text.match(_DATE).sum() > self.n_values / 2)

    @property
    def are_numbers(self) -> bool:
        """A few kinds of words among numbers are mistakes, which stop the run later."""
        text = self.text
        n_words, n_numbers = text.counts[text.is_word].sum(), text.counts[text.is_number].sum()
        if not n_words or not n_numbers:
            return not n_words
        quantities = text.is_word & text.match(_QUANTITY)
        kinds = (text.is_word & ~quantities).sum() + quantities.any()
        if kinds > 5:
            return bool(n_words < n_numbers and text.match(r"^-?\d*[.,]\d+$").sum() > kinds)
        varied = text.is_number.sum() > min(max(n_numbers / 2, kinds), 10)
        return bool(varied or n_words <= self.n_filled / 10 or n_words <= 2 < n_numbers)

    def are_ids_called(self, name: str) -> bool:
        """A `subject` with a few words is one at school."""
        coded = self.text.match(r"\d")[self._filled].all()
        enough = self.n_values >= (LEAST_SUBJECTS if coded else LEAST_IDS)
        return bool(is_id_name(name) or (names_subjects(name) and enough))

    @property
    def are_repeated_ids(self) -> bool:
        """Serial names such as S01, many values with a few rows each, or equal runs of rows."""
        if self.n_values < LEAST_IDS:
            return False
        values, counts = self.text.values.filter(self._filled), self.text.counts[self._filled]
        forms = pc.unique(pc.replace_substring_regex(values, r"\d+", "0")).to_pylist()
        serial = len(forms) == 1 and forms[0][0].isalpha()
        in_runs = np.count_nonzero(np.diff(self.text.codes)) < len(self.text.values)
        few_each = counts.mean() <= min(10, self.n_values / 3)
        return bool(serial or few_each or (in_runs and counts.min() == counts.max()))


def _is_saved_index(table: Columns, column: int, survey: _Survey) -> bool:
    """Under an index's name: the first column, or any that tells most rows apart."""
    name = table.names[column]
    if not is_index_name(name):
        return False
    if name[0] == "X":  # R's name for it, and also a coordinate's
        return "Y" not in table.names and survey.n_values == len(table) > LEAST_IDS
    saved = column == 0 or name.startswith(("Unnamed: 0", "__", "level_"))
    return bool(saved or survey.n_values > len(table) / 2)


def _is_utf8(cells: Array) -> bool:
    try:
        return not matches(cells.cast(pa.string()).fill_null(""), r"[\x00-\x08]").any()
    except pa.ArrowInvalid:
        return False
