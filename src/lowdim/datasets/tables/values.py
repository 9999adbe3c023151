"""Read cells of text as numbers or categories, a whole chunk at a time."""

import hashlib
import unicodedata
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim.datasets.labels import one_spelling

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nil", "missing"),
    *("?", ".", "-", "--", "\u2013", "\u2014", "#n/a", "#na", "#div/0!", "#value!", "#num!", "\\n"),
)
_INFINITE = r"(?i)^[-+]?(inf|infinity|∞)$"
_INVISIBLE = dict.fromkeys([0, 0x200B, 0xFEFF])
_SPACES = " \u00a0\u202f\u2009"


def _number_pattern(decimal: str) -> str:
    grouping = ("," if decimal == "." else ".") + _SPACES + "'\u2019"
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping}]\d{{3}})+)"
    digits = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?"
    money = rf"([$€£¥][{_SPACES}]?)?"
    amount = rf"{money}{digits}([{_SPACES}]?[%€£])?"
    return rf"^([-+\x{{2212}}]?{amount}|{money}-{digits}|\({amount}\))$"


class Chunk:
    """Some rows of a table. `lines` are their numbers in the file."""

    def __init__(self, lines: list[int], rows: list[list[str]]) -> None:
        self.lines = lines
        self.shape = len(rows), len(rows[0])
        self._cells = pc.utf8_trim_whitespace(
            pa.array(list(chain.from_iterable(rows)), pa.string())
        )
        self._readable: dict[str, np.ndarray] = {}

    @cached_property
    def missing(self) -> np.ndarray:
        return self._grid(pc.is_in(pc.ascii_lower(self._cells), pa.array(MISSING)))

    def holds(self, mark: str) -> np.ndarray:
        return self._grid(pc.match_substring(self._cells, mark))

    def is_number(self, decimal: str) -> np.ndarray:
        if decimal not in self._readable:
            pattern = f"{_number_pattern(decimal)}|{_INFINITE}"
            self._readable[decimal] = self._grid(pc.match_substring_regex(self._cells, pattern))
        return self._readable[decimal]

    def numbers(self, decimal: str) -> np.ndarray:
        """Every cell as a number, and NaN where it is none."""
        readable = self.is_number(decimal)
        cells = self._cells.filter(readable.ravel())
        values = np.full(self.shape, np.nan)
        if decimal == ".":
            try:
                values[readable] = cells.cast(pa.float64())
                return values
            except pa.ArrowInvalid:
                pass  # some cells are dressed with separators, currencies or percent signs
        percent = pc.match_substring(cells, "%").to_numpy(zero_copy_only=False)
        cells = pc.replace_substring(cells, "∞", "inf")
        cells = pc.replace_substring_regex(cells, r"[(\x{2212}]", "-")
        cells = pc.replace_substring_regex(cells, rf"[^-\dA-Za-z{decimal}]", "")
        plain = pc.replace_substring(cells, decimal, ".").cast(pa.float64()).to_numpy()
        values[readable] = np.where(percent, plain / 100, plain)
        return values

    def column(self, index: int) -> list[str]:
        cells = self._cells.take(np.arange(index, len(self._cells), self.shape[1])).to_pylist()
        return [clean_text(cell) for cell in cells]

    def _grid(self, flags: pa.Array) -> np.ndarray:
        return flags.to_numpy(zero_copy_only=False).reshape(self.shape)


def clean_text(text: str) -> str:
    """One spelling for text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())


@lru_cache(maxsize=2**16)
def level(text: str) -> tuple[float, str]:
    """A category's code and name. The code comes from the text alone, so nothing is fitted."""
    name = one_spelling(clean_text(text))
    if name.lower() in MISSING:
        name = "missing"
    key = name.lower() if name in ("True", "False") else name
    return float(int.from_bytes(hashlib.blake2b(key.encode(), digest_size=6).digest())), name
