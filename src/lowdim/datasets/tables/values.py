"""Read cells of text as numbers or categories. Cells that have a type never come here."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.datasets.labels import one_spelling

Array: TypeAlias = Any  # of Arrow, chunked or not
Mark: TypeAlias = Literal[".", ","]  # the decimal mark

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nil", "missing"),
    *("?", ".", "-", "--", "\u2013", "\u2014", "#n/a", "#na", "#div/0!", "#value!", "#num!", "\\n"),
)
_IS_MISSING = f"(?i)^({'|'.join(map(re.escape, MISSING))})$"
_INVISIBLE = dict.fromkeys([0, 0x200B, 0xFEFF])
_SPACES = " \u00a0\u202f\u2009"


def _number_pattern(mark: Mark) -> str:
    grouping = ("," if mark == "." else ".") + _SPACES + "'\u2019"
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping}]\d{{3}})+)"
    digits = rf"({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    money = rf"([$€£¥][{_SPACES}]?)?"
    amount = rf"{money}{digits}([{_SPACES}]?[%€£])?"
    signed = "[-+\u2212]?" + amount
    return rf"^({signed}|{money}-{digits}|\({amount}\)|[-+]?((?i:inf|infinity)|∞))$"


_IS_NUMBER = {".": _number_pattern("."), ",": _number_pattern(",")}


class Texts:
    """Cells of text, as their distinct `values` and each cell's code among them.

    All else here describes the values. Indexing that by `codes` gives it for the cells.
    """

    def __init__(self, cells: Array | Sequence[str]) -> None:
        if not isinstance(cells, pa.Array | pa.ChunkedArray):
            cells = pa.array(cells, pa.large_string())
        encoded = pc.dictionary_encode(pc.utf8_trim_whitespace(cells))
        encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
        self.values, self.codes = encoded.dictionary, encoded.indices.to_numpy()

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def missing(self) -> np.ndarray:
        return self.match(_IS_MISSING)

    @cached_property
    def number_under(self) -> dict[str, np.ndarray]:
        return {mark: self.match(pattern) for mark, pattern in _IS_NUMBER.items()}

    @property
    def is_number(self) -> np.ndarray:
        return self.number_under["."] | self.number_under[","]

    @property
    def is_word(self) -> np.ndarray:
        return ~(self.is_number | self.missing)

    @property
    def mark(self) -> Mark | None:
        """The one under which more cells are numbers."""
        dots, commas = (self.counts[self.number_under[mark]].sum() for mark in ".,")
        return None if dots == commas else "." if dots > commas else ","

    def numbers(self, mark: Mark) -> np.ndarray:
        """NaN for what is no number."""
        cells = self.values.filter(readable := self.number_under[mark])
        percent = matches(cells, "%")
        cells = pc.replace_substring(cells, "∞", "inf")
        cells = pc.replace_substring_regex(cells, "[(\u2212]", "-")
        cells = pc.replace_substring_regex(cells, rf"[^-\dA-Za-z{mark}]", "")
        plain = pc.replace_substring(cells, mark, ".").cast(pa.float64()).to_numpy()
        numbers = np.full(len(self.values), np.nan)
        numbers[readable] = np.where(percent, plain / 100, plain)
        return numbers

    def match(self, pattern: str) -> np.ndarray:
        return matches(self.values, pattern)

    def cleaned(self) -> list[str]:
        return [clean_text(value) for value in self.values.to_pylist()]


def matches(cells: Array, pattern: str) -> np.ndarray:
    if len(cells) < 100:  # Arrow compiles the pattern at each call, which wide tables would feel
        return np.array([bool(re.search(pattern, c, re.ASCII)) for c in cells.to_pylist()], bool)
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def nulled(cells: Array, mask: Array) -> Array:
    """Up to pyarrow 23 at least, `if_else` with a scalar garbles a slice of texts."""
    return cells.filter(pc.if_else(mask, None, True), null_selection_behavior="emit_null")


def plain_numbers(cells: Array, mark: Mark | None) -> Array | None:
    """The cells as floats, if each is missing or a bare number. With no mark, a whole one."""
    if mark != ".":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, mark, ".") if mark else cells
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.float64())
    cells = pc.utf8_trim_whitespace(cells)
    missing = pc.is_in(pc.ascii_lower(cells), pa.array(MISSING))
    with suppress(pa.ArrowInvalid):
        return nulled(cells, missing).cast(pa.float64())
    return None


def are_plain(cells: Array, mark: Mark | None) -> np.ndarray:
    """Which cells `plain_numbers` would take."""
    digits = rf"(\d+[{mark}]?\d*|[{mark}]\d+)" if mark else r"\d+"
    cells = pc.utf8_trim_whitespace(cells)
    return matches(cells, rf"(?i)^[-+]?({digits}(e[-+]?\d+)?|inf)$") | matches(cells, _IS_MISSING)


def typed_numbers(cells: Array, in_seconds: bool) -> np.ndarray | None:
    """None for a type that is no number."""
    kind = cells.type
    if cells.null_count == len(cells):
        return np.full(len(cells), np.nan)
    if pa.types.is_duration(kind):
        return cells.to_numpy(zero_copy_only=False) / np.timedelta64(
            1, "s" if in_seconds else kind.unit
        )
    if pa.types.is_decimal(kind):  # Arrow's direct cast can be a bit off
        cells = cells.cast(pa.string()).cast(pa.float64())
    elif not (pa.types.is_floating(kind) or pa.types.is_integer(kind)):
        return None
    return cells.to_numpy(zero_copy_only=False)


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def as_strings(cells: Array) -> Array:
    """Typed cells as a CSV file would hold them."""
    if cells.type == pa.large_string() and not cells.null_count:
        return cells
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
        with suppress(pa.ArrowInvalid):  # or a long ID would get an exponent
            cells = cells.cast(pa.int64())
    try:
        return cells.cast(pa.large_string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.array([cell_text(cell) for cell in cells.to_pylist()], pa.large_string())


def cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None else str(value)


def clean_text(text: str) -> str:
    """One spelling for text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


def level_name(text: str) -> str:
    return "missing" if text.lower() in MISSING else one_spelling(text)


def level_code(name: str) -> float:
    """It comes from the name alone, so nothing is fitted."""
    key = name.lower() if name in ("True", "False") else name
    return float(int.from_bytes(hashlib.blake2b(key.encode(), digest_size=6).digest()))
