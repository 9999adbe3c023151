"""Solve one pair of classes. If its rows grow large, finish among the points near the margin.

The other points are then brought up to date in one pass. If that finds violators, the same is done
again with them, so the rule for stopping holds for every point.
"""

from collections.abc import Sequence

import numpy as np

from lowdim.classifiers.svm import dual, smo
from lowdim.classifiers.svm.points import Effort, Points
from lowdim.classifiers.svm.row_cache import RowCache, Segment
from lowdim.numerics.resources import MB

# Of the free points' rows. It cannot follow the budget, or the budget would change the result.
_CROWDED = 256 * MB


def solve(
    points: Points,
    segments: Sequence[Segment],
    squares: np.ndarray,
    storage: np.ndarray,
    effort: Effort,
    may_shrink: bool,
) -> None:
    """In place, from the weights in `points`."""
    cache, beta, gradient = RowCache(segments, storage), points.beta, points.gradient
    matrix, rows = cache.matrix, cache.rows
    gradient[:] = np.sign(points.limits)
    if beta.any():
        smo.make_feasible(beta, points.limits)
        support, free = np.flatnonzero(beta), points.free()
        gradient -= cache.sums(beta[support], support, free[support], int(free.sum()))
        smo.rescale(gradient, beta, points.limits)

    def is_crowded(survey: smo.Survey) -> bool:
        large = may_shrink and survey.n_free * len(rows) * storage.itemsize > _CROWDED
        return large and 4 * int(_near_the_margin(points, survey).sum()) <= len(rows)

    dual.solve(points, cache, squares, effort.tol, effort, is_crowded)
    while effort.goes_on(survey := points.survey(), effort.tol):
        near = _near_the_margin(points, survey)
        part, cache = points[near], RowCache([Segment(matrix.columns(rows[near]))], storage)

        dual.solve(part, cache, squares, 0.9 * effort.tol, effort)
        moves = part.beta - beta[near]
        moved = np.flatnonzero(moves)
        beta[near], gradient[near] = part.beta, part.gradient
        gradient[~near] -= matrix.columns(rows[~near]).sums(moves[moved], cache.rows[moved])


def _near_the_margin(points: Points, survey: smo.Survey) -> np.ndarray:
    """The free points, the violators, and those nearest to being one."""
    urgency = points.urgencies(survey.intercept)
    count = int(np.count_nonzero(urgency >= 0)) + 2 * survey.n_free
    count = min(max(count, len(points) // 8), len(points))
    return urgency >= np.partition(urgency, -count)[-count]
