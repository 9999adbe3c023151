"""Find the columns of numbers that only record the order of a file.

They teach nothing, and they give the class away if the file was written class by class.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from lowdim.errors import Cure, advise, listing
from lowdim.numerics.blocks import rows_per_block, spans

ROW_NUMBER, CLOCK, SERIAL = "row number", "clock", "serial number"

_LEAST_ROWS, _LEAST_YEARS = 8, 10
_TIME_NAME = re.compile(
    r"(?i:(^|[\W_])(t|ts|date|day|week|month|year|hour|min|minute|sec|second|ms|epoch|clock|elapsed"
    r"|frame|tick|order|run|zeit)s?($|[\W_])|(?<![a-z])time|time(?![a-z])|stamp)"
)
_EVEN = 0.45, 2.2  # times the usual step: wide enough for a clock that was rounded
# This century as a spreadsheet counts it, and in seconds and milliseconds since 1970.
_DATES = (36526, 51000), (9.4e8, 2.2e9), (9.4e11, 2.2e12)
_MANY_ROWS = 20_000
_DENSE = 20  # a shuffled count still has one value in so many


def order_columns(
    rows: np.ndarray, candidates: Sequence[int], names: Sequence[str] | None = None
) -> dict[int, str]:
    """Those among the candidates, each with its kind."""
    if len(rows) < _LEAST_ROWS:
        return {}
    timed = [c for c in candidates if names and _is_timed(names[c], rows[:, c])]
    found = {c: kind for c in _suspects(rows, candidates) if (kind := _kind(rows[:, c]))}
    if len(found) > len(candidates) / 2 and (len(found) > 2 or rows.shape[1] == 1):
        found = {}  # then they are the data, such as ranks or curves that grow
    found |= {column: CLOCK for column in timed if _mostly_runs_one_way(rows[:, column])}
    return dict(sorted(found.items()))


def set_aside_note(columns: Iterable[str]) -> str:
    return advise(f"Set aside: {listing(columns)}.", Cure("overrule this with {}", "dataset.keep"))


def _is_timed(name: str, column: np.ndarray) -> bool:
    """Years that span a decade, with many rows in each, describe the samples, as a vintage does."""
    if not (named := _TIME_NAME.search(name)) or "year" not in named[0].lower():
        return bool(named)
    return not _LEAST_YEARS <= len(np.unique(column)) <= len(column) / 5


def _suspects(rows: np.ndarray, candidates: Sequence[int]) -> Iterator[int]:
    """The few that the first rows do not rule out."""
    top = rows[: max(_DENSE * math.isqrt(len(rows)), 400)]
    for part in spans(len(candidates), rows_per_block(4 * len(top))):
        columns = np.array(candidates[part])
        block = np.ascontiguousarray(top[:, columns].T, float)
        steps = np.diff(block)
        rises, falls = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
        one_way = np.minimum(rises, falls) < 0.1 * np.maximum(rises, falls)
        block.sort()
        gaps = np.diff(block)
        dense = np.nansum(gaps, axis=1) < _DENSE * len(rows) * np.fmin.reduce(gaps, axis=1)
        n_levels, tenth = (gaps > 0).sum(axis=1) + 1, len(top) // 10 + 1
        is_common = (block[:, tenth:] == block[:, :-tenth]).any(axis=1)
        repeated = (n_levels < 0.9 * len(top)) & (n_levels > len(top) / 20) & ~is_common
        if len(rows) > _MANY_ROWS:  # then a closer look at every column of counts would be slow
            in_runs, scattered = rises + falls < 0.6 * len(top), gaps.sum(axis=1) > 10 * n_levels
            repeated &= in_runs | scattered
        whole = (block == np.rint(block)).all(axis=1)
        yield from columns[one_way | dense | (repeated & whole)].tolist()


def _kind(column: np.ndarray) -> str | None:
    values = column[~np.isnan(column)].astype(float)
    if len(values) < max(_LEAST_ROWS, len(column) / 2):
        return None
    steps, (levels, counts) = np.diff(values), np.unique(values, return_counts=True)
    whole, distinct = (levels == np.rint(levels)).all(), len(levels) == len(values)
    if distinct and ((whole and _runs_one_way(steps)) or _is_a_shuffled_count(levels)):
        return ROW_NUMBER if whole else CLOCK
    if _runs_one_way(steps) and any(low < levels[0] and levels[-1] < high for low, high in _DATES):
        return CLOCK
    if whole and (_counts_samples(values, steps) or _repeats_like_ids(levels, counts, steps)):
        return SERIAL
    usual = np.median(steps)
    even = usual and np.mean((steps / usual > _EVEN[0]) & (steps / usual < _EVEN[1])) >= 0.9
    # A clock may start again, but a coordinate of a grid does so all the time.
    return CLOCK if even and len(values) >= 10 and len(levels) > len(values) / 4 else None


def _mostly_runs_one_way(column: np.ndarray) -> bool:
    steps = np.diff(column[~np.isnan(column)].astype(float))
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    return bool(min(rises, falls) < 0.05 * max(rises, falls))


def _runs_one_way(steps: np.ndarray) -> bool:
    return bool((steps > 0).any() != (steps < 0).any())


def _is_a_shuffled_count(levels: np.ndarray) -> bool:
    """So many measurements, so close together, would have met by chance."""
    slots = (levels[-1] - levels[0]) / np.diff(levels).min() + 1
    is_full = slots < len(levels) + 0.5
    return bool(is_full or (len(levels) ** 2 / slots > 40 and slots <= _DENSE * len(levels)))


def _counts_samples(values: np.ndarray, steps: np.ndarray) -> bool:
    """As in 1, 1, 1, 2, 2, 2... A file sorted by age differs: it starts later, in uneven runs."""
    if not np.isin(steps, (0, 1)).all() or steps.sum() < 9:
        return False
    runs = np.diff(np.flatnonzero(steps), prepend=-1, append=len(steps))
    return bool(values[0] in (0, 1) or np.mean(runs == np.median(runs)) >= 0.8)


def _repeats_like_ids(levels: np.ndarray, counts: np.ndarray, steps: np.ndarray) -> bool:
    """Scattered numbers that each fill one run or equally many rows, or many neighbours that do."""
    if (
        len(levels) < 10
        or np.mean(counts > 1) < 0.8
        or np.gcd.reduce(np.diff(levels).astype(int)) > 1
    ):
        return False
    equal = np.mean(counts == np.median(counts)) >= 0.9
    if levels[-1] - levels[0] > 10 * len(levels):
        return bool(equal or np.count_nonzero(steps) < len(levels))
    return bool(equal and len(levels) >= 20)
