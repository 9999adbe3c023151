"""Solve the dual problem of one pair of classes, a working set at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lowdim.classifiers.svm import smo
from lowdim.classifiers.svm.evaluators import Evaluator
from lowdim.classifiers.svm.row_cache import RowCache
from lowdim.numerics.threads import stop_if_abandoned

LEAST_VIOLATORS, MOST_VIOLATORS = 64, 256  # per side and round
MOST_FREE = 1536
_ROUND_STEPS = 20_000  # short enough for Ctrl-C to feel immediate
_CHEAP_ROW = 64  # with fewer features, a row is quicker to compute again than to store


class NeedsFloat64(Exception):
    """Rounding in the float32 kernel could move the solution by a noticeable part of `tol`."""


@dataclass(frozen=True)
class Problem:
    points: np.ndarray  # of all classes
    members: np.ndarray  # this pair's rows of `points`
    signs: np.ndarray
    costs: np.ndarray
    evaluator: Evaluator
    kernel_errors: np.ndarray  # of the members; zero in float64


@dataclass(frozen=True)
class Solution:
    support: np.ndarray  # rows of `points`
    beta: np.ndarray
    intercept: float
    steps: int
    converged: bool


def solve(
    problem: Problem,
    cache: RowCache,
    tol: float,
    most_steps: int,
    report: Callable[[float], None],
) -> Solution:
    """Stops by libsvm's rule. `report` hears the remaining violation after each round."""
    signs, points, members = problem.signs, problem.points, problem.members
    lower, upper = np.minimum(signs * problem.costs, 0), np.maximum(signs * problem.costs, 0)
    beta, gradient = np.zeros(len(signs)), signs.copy()
    working = _WorkingSet(problem)
    costly_rows = points.ndim == 1 or points.shape[1] > _CHEAP_ROW
    steps = 0
    while True:
        stop_if_abandoned()
        highest, lowest = smo.extremes(gradient, beta, lower, upper)
        if highest - lowest < tol or steps >= most_steps:
            break
        report(highest - lowest)
        candidates = smo.violators(gradient, beta, lower, upper, lowest + tol, highest - tol)
        # Every round moves every free point, and passes over all the others. So the more support
        # vectors there are, the more a round should achieve.
        count = max(len(candidates[0]) // 2, int(np.count_nonzero(beta)) // 16, LEAST_VIOLATORS)
        count = min(count, MOST_VIOLATORS)
        rows = working.become(_worst(gradient, (highest + lowest) / 2, count, *candidates))

        # Early working sets are far from the final one, so solving them finely is wasted.
        round_tol = max(0.03 * (highest - lowest), 0.5 * tol)
        after, limit = beta[rows], min(_ROUND_STEPS, most_steps - steps)
        taken = smo.optimise(
            working.gram, gradient[rows], after, lower[rows], upper[rows], round_tol, limit
        )
        steps += max(taken, 1)
        changed = after != beta[rows]
        moved, after = rows[changed], after[changed]
        moves = after - beta[moved]
        beta[moved] = after
        if np.linalg.norm(problem.kernel_errors * beta) > 0.25 * tol:
            raise NeedsFloat64
        keep = costly_rows | ((after > lower[moved]) & (after < upper[moved]))
        cache.update_gradient(
            gradient, moved, moves, points[members[moved[cache.missing(moved)]]], keep
        )

    free = (beta > lower) & (beta < upper)
    intercept = gradient[free].mean() if free.any() else (highest + lowest) / 2
    support = np.flatnonzero(beta)
    return Solution(members[support], beta[support], intercept, steps, highest - lowest < tol)


def _worst(
    gradient: np.ndarray,
    middle: float,
    count: int,
    free: np.ndarray,
    rising: np.ndarray,
    falling: np.ndarray,
) -> np.ndarray:
    def top(rows: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
        if len(rows) <= count:
            return rows
        # Not argpartition: its choice among ties differs between processors.
        cut = np.partition(scores, -count)[-count]
        return np.concatenate([rows[scores > cut], rows[scores == cut]])[:count]

    def mixed(rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        # The worst violators lie close together, so in few dimensions mending one mends them all.
        # A spread of the others gives the round something more to do.
        clear = rows[scores > 0]
        spread = clear[:: len(clear) // count + 1]
        return np.union1d(top(rows, scores, count), spread)

    return np.concatenate(
        [
            top(free, np.abs(gradient[free] - middle), MOST_FREE),
            mixed(rising, gradient[rising] - middle),
            mixed(falling, middle - gradient[falling]),
        ]
    )


class _WorkingSet:
    """The points being optimised and the kernel among them, of which most carries over."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._rows = np.empty(0, np.int64)
        self._position = np.full(len(problem.members), -1)
        self.gram: np.ndarray = np.empty((0, 0))

    def become(self, rows: np.ndarray) -> np.ndarray:
        positions = self._position[rows]
        kept, new = np.sort(positions[positions >= 0]), rows[positions < 0]
        rows = np.concatenate([self._rows[kept], new])
        points = self._problem.points[self._problem.members[rows]]
        if len(new):
            added = self._problem.evaluator(points[len(kept) :])(points)
        else:
            added = np.empty((len(rows), 0), self.gram.dtype)
        self.gram = smo.merge_gram(self.gram.astype(added.dtype, copy=False), kept, added)
        self._position[self._rows] = -1
        self._position[rows] = np.arange(len(rows))
        self._rows = rows
        return rows
