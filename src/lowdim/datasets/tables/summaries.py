"""Rows such as Total and Mean under a table. With a number for a label, they look like samples."""

import re

import numpy as np

from lowdim.datasets.tables.columns import Columns
from lowdim.errors import listing

_MOST_ROWS, _LEAST_ABOVE, _MOST_TEXTS = 8, 5, 5
_WORD = re.compile(
    r"(?i)((grand )?totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|count|variance"
    r"|sd|sem|st(an)?d(ard)?\W*(dev(iation)?)?|stdev|summe|gesamt|mittelwert|moyenne)\W*"
)


def without_summaries(table: Columns) -> Columns:
    """They begin with a row that alone has such a word, or that holds every column's sum."""
    for start in range(max(len(table) - _MOST_ROWS, _LEAST_ABOVE), len(table)):
        is_named = any(_is_named_so(table, c, start) for c in sorted(table.texts)[:_MOST_TEXTS])
        if is_named or (start == len(table) - 1 and _holds_the_sums(table)):
            places = listing(map(table.locate, table.rows[start:]))
            note = f"Left out the summary at the end of {table.path.name}: {places}."
            return table.where(np.arange(len(table)) < start, note)
    return table


def _is_named_so(table: Columns, column: int, start: int) -> bool:
    """As is each row below it."""
    words = [table.texts[column][row].as_py().strip() for row in table.rows[start:].tolist()]
    if not all(map(_WORD.fullmatch, words)) or len(set(words)) < len(words):
        return False
    if len(words) == 1 and len(words[0]) < 4 and words[0].lower() not in ("sum", "avg"):
        return False  # Max may be a name, and SD a state
    return set(words).isdisjoint(table.strings(column)[:start].tolist())


def _holds_the_sums(table: Columns) -> bool:
    last = table.numbers[table.rows[-1]]
    places = np.flatnonzero(np.isfinite(last) & (last != 0))[:20].tolist()
    sums = (np.nansum(table.numbers[table.rows[:-1], place], dtype=float) for place in places)
    return len(places) > 1 and all(
        np.isclose(s, last[p], 1e-3, 0) for s, p in zip(sums, places, strict=True)
    )
