"""Solve the dual problem among some points, a working set at a time."""

from collections.abc import Callable

import numpy as np

from lowdim.classifiers.svm import copies, selection, smo
from lowdim.classifiers.svm.matrices import CHEAP, KernelMatrix, padded
from lowdim.classifiers.svm.points import Effort, Points
from lowdim.classifiers.svm.row_cache import RowCache
from lowdim.numerics.threads import stop_if_abandoned

_MOST_FREE = 1536
# Of the points that could rise, and of those that could fall: the worst, and each kind of spread.
_WHEN_MOVING, _WHEN_STUCK = (128, 16), (32, 208)
MOST_WORKING = _MOST_FREE + 2 * (_WHEN_STUCK[0] + 2 * _WHEN_STUCK[1]) + 3  # shares round up
_ROUND_WORK = 2**24  # steps times points: short enough for Ctrl-C to feel immediate


def solve(
    points: Points,
    cache: RowCache,
    squares: np.ndarray,
    tol: float,
    effort: Effort,
    leaves: Callable[[smo.Survey], bool] = lambda _: False,
) -> None:
    """In place, unless it `leaves` early. `squares` is room for two kernels of a working set."""
    working, beta, gradient = _WorkingSet(cache, squares), points.beta, points.gradient
    entrants = _WHEN_MOVING
    while effort.goes_on(survey := points.survey(), tol) and not leaves(survey):
        stop_if_abandoned()
        urgency = points.urgencies(survey.intercept)
        if survey.n_free > _MOST_FREE:
            # With no overlap, each working set would undo much of what the last one did.
            recent = working.members[-_MOST_FREE // 2 :]
            urgency[recent[points[recent].free()]] = survey.worst
        counts = _MOST_FREE, *entrants
        chosen = selection.working_set(urgency, beta, points.limits, survey.worst, *counts)
        # Early working sets are far from the final one, so solving them finely is wasted.
        round_tol = max(0.15 * survey.violation, 0.5 * tol)
        chosen = working.become(chosen)
        part = points[chosen]
        violators = (urgency[chosen] > 0) & ~part.free()

        allowed = min(_ROUND_WORK // len(chosen), effort.most_steps - effort.steps)
        levelled = part.gradient - survey.intercept  # near zero, float32 has digits to spare
        steps = smo.optimise(working.gram, levelled, part.beta, part.limits, round_tol, allowed)
        effort.steps += steps or allowed  # no step at all means that the digits have run out
        if not np.isfinite(levelled).all():
            gradient.fill(np.nan)  # the kernel has overflowed
            return
        moves = part.beta - beta[chosen]
        beta[chosen], moved = part.beta, np.flatnonzero(moves)
        gradient -= cache.sums(moves[moved], chosen[moved], part.free()[moved], survey.n_free)
        entrants = _entrants_after(moves[violators], cache.matrix)


def _entrants_after(violators_moves: np.ndarray, matrix: KernelMatrix) -> tuple[int, int]:
    """A spread of points costs rows that are mostly in vain. It pays where the worst are stuck."""
    stuck = 1 - np.count_nonzero(violators_moves) / max(len(violators_moves), 1)
    share = min(stuck**2 * 2 * CHEAP / matrix.cost, 1)
    n_worst, n_spread = (
        int(a + share * (b - a)) for a, b in zip(_WHEN_MOVING, _WHEN_STUCK, strict=True)
    )
    return n_worst, n_spread


class _WorkingSet:
    """The points being optimised and the kernel among them, of which most carries over."""

    def __init__(self, cache: RowCache, squares: np.ndarray) -> None:
        self._cache, self._squares = cache, squares
        self._position = np.full(len(cache.rows), -1)
        self.members = np.empty(0, np.int64)
        self.gram = squares[:0]

    def become(self, members: np.ndarray) -> np.ndarray:
        """Returns the members in the order of `gram`."""
        matrix, positions = self._cache.matrix, self._position[members]
        size, width = len(members), padded(len(members), matrix.dtype)
        self._squares = self._squares[::-1]
        gram = self._squares[0, : size * width].reshape(size, width)
        kept = np.sort(positions[positions >= 0])
        members = np.concatenate([self.members[kept], members[positions < 0]])
        if matrix.cost <= CHEAP or not len(self.members):
            matrix.square(self._cache.rows[members], gram)
        else:
            copies.gather(gram, np.arange(len(kept)), self.gram, kept, kept)
            self._cache.fill(gram, len(kept), members)
            copies.mirror(gram, len(kept), size)
            gram[:, size:] = 0
        self._position[self.members] = -1
        self._position[members] = np.arange(size)
        self.members, self.gram = members, gram
        return members
