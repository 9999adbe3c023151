"""Names that say which rows show one thing, such as S01_rep1 and S01_rep2."""

import re
from collections.abc import Sequence

_SUFFIX = re.compile(r"\.[A-Za-z]{2,4}$")  # of a file
_ENDING = re.compile(
    r"(?i)(?:[\W_]+|(?<=\d))(?:rep(?:licate|eat)?|scan|aug(?:mented)?|dup|copy)[\W_]*\d*\)?$"
    r"|\.rf\.[0-9a-f]+$"
)
# A name up to the end of its first number, and up to its last part.
_STEMS = re.compile(r"\D*\d+|.*"), re.compile(r".*\d(?=[\W_]+[^\W_]+\)?$)|.*")
_LEAST_STEMS, _MOST_TAILS = 10, 50
_SAMPLE = 1000


def stems_of(names: Sequence[str], n_classes: int) -> list[str] | None:
    """What the replicates' names share, or None if these are no such names."""
    sample = [_SUFFIX.sub("", name) for name in names[:: len(names) // _SAMPLE + 1]]
    least = max(2 * n_classes + 1, 5)  # fewer are conditions, as in control_rep2
    if any(map(_ENDING.search, sample)):
        stems = [_ENDING.sub("", _SUFFIX.sub("", name)) for name in names]
        if len(set(stems)) >= least:
            return stems
    # Without such a word, many stems share a few tails, as in S01_1, S01a and P7 (2).
    for pattern in _STEMS:
        if 1 < len({pattern.sub("", name, 1) for name in sample}) <= _MOST_TAILS:
            stems = [match[0] for name in names if (match := pattern.match(_SUFFIX.sub("", name)))]
            if max(least, _LEAST_STEMS) <= len(set(stems)) <= len(set(names)) / 1.5:
                return stems
    return None
