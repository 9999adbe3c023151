"""The compiled steps of the dual solver.

With `beta = y * alpha` the dual is: maximise `y @ beta - beta @ K @ beta / 2`, subject to
`lower <= beta <= upper` and `sum(beta) = 0`. Its gradient is `y - K @ beta`. At the optimum, no
point that can rise has a gradient more than `tol` above a point that can fall.

A point's `limit` is its cost with the sign of its class: `beta` lies between that and zero.
"""

from typing import NamedTuple

import numpy as np

from lowdim.numerics import simd
from lowdim.numerics.compiled import compiled, inlined
from lowdim.numerics.simd import if_at_least, larger, largest, load, multiply_add, store

_LINE_BYTES = 64
_LEAST_CURVATURE = 1e-12  # libsvm's stand-in, for duplicates and indefinite kernels
_OVERFLOW = 1e140  # a gradient whose square is still finite
# The rows of a working set's state. A point that cannot rise or fall has `_far` there, else zero.
_GRADIENT, _NO_RISE, _NO_FALL, _DIAGONAL, _NUMBER = range(5)
_STEPS_PER_POINT = 100  # a small pair that takes more is left to the solver that can be stopped


class Survey(NamedTuple):
    violation: float  # from the highest gradient that can rise to the lowest that can fall
    intercept: float  # libsvm's: the free points' mean gradient, or else the middle of those two
    worst: float  # the farther of those two from the intercept
    n_free: int
    is_pinned: bool  # some point is free by more than rounding, so only this intercept is right
    rounding: float  # how far the kernel's errors may have moved a gradient


class Solution(NamedTuple):
    coefficients: np.ndarray  # of every row, in libsvm's layout: one line for each rival class
    intercepts: np.ndarray  # by pair, as are the next two
    steps: np.ndarray
    converged: np.ndarray


@compiled()
def survey(
    gradient: np.ndarray, beta: np.ndarray, limits: np.ndarray, kernel_errors: np.ndarray
) -> Survey:
    highest, lowest, total, n_free, rounding = -np.inf, np.inf, 0.0, 0, 0.0
    is_pinned, is_finite = False, True
    for k in range(len(beta)):
        can_rise, can_fall = _can_rise(beta[k], limits[k]), _can_fall(beta[k], limits[k])
        if (gradient[k] > highest) & can_rise:
            highest = gradient[k]
        if (gradient[k] < lowest) & can_fall:
            lowest = gradient[k]
        if can_rise & can_fall:
            total, n_free = total + gradient[k], n_free + 1
            is_pinned |= 1e-9 < beta[k] / limits[k] < 1 - 1e-9
        is_finite &= abs(gradient[k]) < _OVERFLOW
        rounding += (kernel_errors[k] * beta[k]) ** 2
    if not is_finite:
        highest = total = np.nan
    middle = total / n_free if n_free else (highest + lowest) / 2
    worst = max(highest - middle, middle - lowest)
    return Survey(highest - lowest, middle, worst, n_free, is_pinned, rounding**0.5)


@compiled()
def make_feasible(beta: np.ndarray, limits: np.ndarray) -> None:
    """Cut a start down to its limits, and shrink the heavier class until the sum is zero."""
    positive = negative = 0.0
    for k in range(len(beta)):
        beta[k] = min(max(beta[k], min(limits[k], 0.0)), max(limits[k], 0.0))
        positive, negative = positive + max(beta[k], 0.0), negative - min(beta[k], 0.0)
    if abs(positive - negative) > 1e-12 * positive:
        for k in range(len(beta)):
            if beta[k] != 0:
                beta[k] *= min(positive, negative) / (positive if beta[k] > 0 else negative)


@compiled()
def rescale(gradient: np.ndarray, beta: np.ndarray, limits: np.ndarray) -> None:
    """Move a start to its best multiple, which is where a larger `C` wants it."""
    gain, curvature, most = 0.0, 0.0, np.inf
    for k in range(len(beta)):
        if beta[k] != 0:
            gain += abs(beta[k])
            curvature += abs(beta[k]) - beta[k] * gradient[k]
            most = min(most, limits[k] / beta[k])
    if curvature > 0:
        factor = min(gain / curvature, most)
        for k in range(len(beta)):
            sign = 1.0 if limits[k] > 0 else -1.0
            gradient[k] = sign - factor * (sign - gradient[k])
            beta[k] = limits[k] if factor * beta[k] / limits[k] > 1 - 1e-12 else factor * beta[k]


@compiled()
def optimise(
    gram: np.ndarray,
    gradient: np.ndarray,
    beta: np.ndarray,
    limits: np.ndarray,
    tol: float,
    most_steps: int,
) -> int:
    """Second-order SMO (Fan, Chen and Lin, 2005), in place. Returns its steps.

    It works in the precision of `gram`, whose rows have finite padding. Ties go to the later
    point, as in libsvm, so that a small problem takes libsvm's path to libsvm's solution.
    """
    size, lanes = len(beta), _LINE_BYTES // gram.itemsize
    state = np.empty((5, size + -size % lanes), gram.dtype)
    for k in range(state.shape[1]):
        state[_NUMBER, k] = k
        if k < size:
            state[_GRADIENT, k], state[_DIAGONAL, k] = gradient[k], gram[k, k]
            _mark(state, k, beta[k], limits[k])
        else:
            state[_GRADIENT, k] = state[_DIAGONAL, k] = 0
            state[_NO_RISE, k] = state[_NO_FALL, k] = _far(state)
    steps, i = 0, _shift_gradient(state, gram, 0, 0, 0.0)
    while steps < most_steps and i < size:
        j, gap = _best_partner(state, gram, i)
        if not (gap >= tol and j < size):
            break
        curvature = np.float64(gram[i, i]) + gram[j, j] - 2.0 * gram[i, j]
        wanted = (state[_GRADIENT, i] - state[_GRADIENT, j]) / max(curvature, _LEAST_CURVATURE)
        ceiling, floor = max(limits[i], 0.0), min(limits[j], 0.0)
        move = min(wanted, ceiling - beta[i], beta[j] - floor)
        beta[i] = ceiling if move == ceiling - beta[i] else beta[i] + move
        beta[j] = floor if move == beta[j] - floor else beta[j] - move
        _mark(state, i, beta[i], limits[i])
        _mark(state, j, beta[j], limits[j])
        steps, i = steps + 1, _shift_gradient(state, gram, i, j, move)
    for k in range(size):
        gradient[k] = state[_GRADIENT, k]
    return steps


@compiled()
def solve_small_pairs(
    first: tuple[np.ndarray, np.ndarray],
    second: tuple[np.ndarray, np.ndarray],
    between: np.ndarray,
    starts: np.ndarray,
    costs: np.ndarray,
    kernel_errors: np.ndarray,
    tol: float,
    most_steps: int,
    solution: Solution,
) -> float:
    """Solve each class of one band against each later class of another, into `solution`.

    A band is its classes and the kernel among their rows. `starts` has each class's first row.
    Returns the most rounding that a survey found.
    """
    (classes, among_first), (rivals, among_second) = first, second
    n_classes, room = len(starts) - 1, len(among_first) + len(among_second)
    cells, vectors = np.empty(room * (room + 8)), np.empty((4, room))
    top, rounding = 0, 0.0
    for a in classes:
        n_a, left = starts[a + 1] - starts[a], 0
        for b in rivals:
            n_b = starts[b + 1] - starts[b]
            if a < b:
                size, pair = n_a + n_b, a * (2 * n_classes - a - 1) // 2 + b - a - 1
                width = size + -size % 8
                gram = cells[: size * width].reshape(size, width)
                _copy(gram, 0, 0, among_first, top, top, n_a, n_a)
                _copy(gram, 0, n_a, between, top, left, n_a, n_b)
                _copy_turned(gram, n_a, between, top, left, n_a, n_b)
                _copy(gram, n_a, n_a, among_second, left, left, n_b, n_b)
                gradient, beta, limits = vectors[0, :size], vectors[1, :size], vectors[2, :size]
                errors = vectors[3, :size]
                for k in range(size):
                    rival, row = (b - 1, starts[a] + k) if k < n_a else (a, starts[b] + k - n_a)
                    limits[k] = costs[row] if k < n_a else -costs[row]
                    beta[k], errors[k] = solution.coefficients[rival, row], kernel_errors[row]
                    for padding in range(size, width):
                        gram[k, padding] = 0
                allowed = min(most_steps, _STEPS_PER_POINT * size)
                while True:
                    was_warm = _start_from(gram, gradient, beta, limits)
                    solution.steps[pair] = optimise(gram, gradient, beta, limits, tol, allowed)
                    found = survey(gradient, beta, limits, errors)
                    if found.is_pinned or not was_warm:
                        break
                    for k in range(size):  # or the intercept would depend on the start
                        beta[k] = 0
                solution.converged[pair] = found.violation < tol
                solution.intercepts[pair], rounding = found.intercept, max(rounding, found.rounding)
                for k in range(size):
                    rival, row = (b - 1, starts[a] + k) if k < n_a else (a, starts[b] + k - n_a)
                    solution.coefficients[rival, row] = beta[k]
            left += n_b
        top += n_a
    return rounding


@inlined
def _can_rise(beta: float, limit: float) -> bool:
    return beta < max(limit, 0.0)


@inlined
def _can_fall(beta: float, limit: float) -> bool:
    return beta > min(limit, 0.0)


@inlined
def _far(state: np.ndarray) -> float:
    return 1e30 if state.itemsize == 4 else 1e10 * _OVERFLOW


@inlined
def _mark(state: np.ndarray, k: int, beta: float, limit: float) -> None:
    state[_NO_RISE, k] = 0.0 if _can_rise(beta, limit) else _far(state)
    state[_NO_FALL, k] = 0.0 if _can_fall(beta, limit) else _far(state)


@inlined
def _shift_gradient(state: np.ndarray, gram: np.ndarray, i: int, j: int, move: float) -> int:
    """Follow a move from `j` to `i`, and find the highest gradient among points that can rise."""
    where = simd.zeros(state, _LINE_BYTES)
    best = where - _far(state)
    for k in range(0, state.shape[1], _LINE_BYTES // state.itemsize):
        change = load(gram, (j, k), best) - load(gram, (i, k), best)
        gradient = multiply_add(move, change, load(state, (_GRADIENT, k), best))
        store(state, (_GRADIENT, k), gradient)
        height = gradient - load(state, (_NO_RISE, k), best)
        where = if_at_least(height, best, load(state, (_NUMBER, k), best), where)
        best = larger(height, best)
    return int(largest(if_at_least(best, largest(best), where, 0)))


@inlined
def _best_partner(state: np.ndarray, gram: np.ndarray, i: int) -> tuple[int, float]:
    """The point whose fall gains most as `i` rises, and the widest gap below `i`."""
    highest, own = state[_GRADIENT, i] - state[_NO_RISE, i], state[_DIAGONAL, i]
    best = where = widest = simd.zeros(state, _LINE_BYTES)
    for k in range(0, state.shape[1], _LINE_BYTES // state.itemsize):
        gap = highest - load(state, (_GRADIENT, k), best) - load(state, (_NO_FALL, k), best)
        gap, both = larger(gap, 0), own + load(state, (_DIAGONAL, k), best)
        curvature = larger(multiply_add(-2, load(gram, (i, k), best), both), _LEAST_CURVATURE)
        gain = gap * gap / curvature
        where = if_at_least(gain, best, load(state, (_NUMBER, k), best), where)
        best, widest = larger(gain, best), larger(gap, widest)
    return int(largest(if_at_least(best, largest(best), where, 0))), largest(widest)


@inlined
def _start_from(
    gram: np.ndarray, gradient: np.ndarray, beta: np.ndarray, limits: np.ndarray
) -> bool:
    """Set the gradient for the weights in `beta`, and say whether there are any."""
    make_feasible(beta, limits)
    is_warm = False
    for k in range(len(beta)):
        gradient[k] = 1.0 if limits[k] > 0 else -1.0
    for i in range(len(beta)):
        if beta[i] != 0:
            is_warm = True
            for k in range(len(beta)):
                gradient[k] -= beta[i] * gram[i, k]
    rescale(gradient, beta, limits)
    return is_warm


@inlined
def _copy(
    out: np.ndarray, row: int, column: int, source: np.ndarray, top: int, left: int, n: int, m: int
) -> None:
    for i in range(n):
        for j in range(m):
            out[row + i, np.uint64(column + j)] = source[top + i, np.uint64(left + j)]


@inlined
def _copy_turned(
    out: np.ndarray, row: int, source: np.ndarray, top: int, left: int, n: int, m: int
) -> None:
    for start in range(0, n, 16):
        for j in range(m):
            for i in range(start, min(start + 16, n)):
                out[row + j, np.uint64(i)] = source[np.uint64(top + i), left + j]
