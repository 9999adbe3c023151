"""Match rows to those of another table, by the IDs that the two share."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lowdim.datasets.labels import one_spelling
from lowdim.datasets.names import is_index_name, names_rows
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.values import Texts, clean_text


@dataclass(frozen=True)
class Match:
    """`rows` has, for each row of the data, its row in the label file or -1."""

    by: str  # the data's column
    key: int  # and the label file's
    rows: np.ndarray
    ids: Sequence[str]

    def collides_with(self, other: Self) -> bool:
        """Whether two tables each count their own rows, and so claim the same labels."""
        shared = np.isin(self.rows[self.rows >= 0], other.rows)
        return bool(_is_counter(self.ids) and shared.mean() > 0.5)


def best_match(
    candidates: Mapping[str, Sequence[str]], table: Columns, unless: int | None
) -> Match | None:
    """Of the data's `candidates` and the table's columns but one, the pair that shares most."""
    best, most = None, 0.0
    usable = {name: ids for name, ids in candidates.items() if not _gives_the_order(name, ids)}
    for key, heading in enumerate(table.names):
        theirs = table.strings(key).tolist()
        if (
            key == unless
            or len(set(theirs)) <= len(theirs) / 4
            or _gives_the_order(heading, theirs)
        ):
            continue
        for name, ours in usable.items():
            rows = _rows_of(ours, theirs)
            n_shared = len(np.unique(rows[rows >= 0]))
            # Any two counters share their values, so they say less than other IDs.
            score = n_shared * (1.0 if _is_counter(ours) else 4.0)
            score *= 1 + (name.lower() == heading.lower()) / 2 + names_rows(heading) / 4
            if n_shared > 1 and score > most:
                best, most = Match(name, key, rows, ours), score
    return best


def _rows_of(ours: Sequence[str], theirs: Sequence[str]) -> np.ndarray:
    """An ID is found as written, or else as a program may have changed it, if that is clear."""
    exact = {name: row for row, name in reversed(list(enumerate(theirs))) if name}
    rows = np.array([exact.get(name, -1) for name in ours], int)
    if (rows < 0).any():
        taken, loose = set(ours), dict[str, int]()
        for name, row in exact.items():
            key = _loose(name)
            loose[key] = -1 if key in loose or name in taken else row
        keys = {ours[index]: _loose(ours[index]) for index in np.flatnonzero(rows < 0).tolist()}
        uses = Counter(keys.values())
        found = {name: loose.get(key, -1) for name, key in keys.items() if uses[key] == 1}
        rows = np.where(rows < 0, [found.get(name, -1) for name in ours], rows)
    return rows


def _loose(name: str) -> str:
    """Without case, padding, a file's folder and suffix, and R's changes to a heading."""
    name = re.sub(r"^.*[/\\](?=.*\.[a-z]{2,4}$)|\.[a-z]{2,4}$", "", clean_text(name).casefold())
    return re.sub(r"[\W_]", ".", re.sub(r"^0+(?=\d+$)|^x(?=\d)", "", one_spelling(name)))


def _is_counter(ids: Sequence[str]) -> bool:
    """Whole numbers from about 1 to about their count, in any order."""
    return all(name.isdecimal() and int(name) < 2 * len(ids) for name in ids if name)


def _gives_the_order(name: str, ids: Sequence[str]) -> bool:
    """A saved index that only counts the rows would match them by their order."""
    if not is_index_name(name):
        return False
    text = Texts(ids)
    return bool((np.diff(text.numbers(".")[text.codes]) == 1).all())
