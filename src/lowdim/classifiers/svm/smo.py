"""The compiled steps of the dual solver.

With `beta = y * alpha` the dual is: maximise `y @ beta - beta @ K @ beta / 2`, subject to
`lower <= beta <= upper` and `sum(beta) = 0`. Its gradient is `y - K @ beta`. At the optimum, no
point that can rise has a gradient more than `tol` above a point that can fall.
"""

from typing import Any

import numpy as np

from lowdim.numerics.compiled import compiled

_INDEX_MASK = 2**13 - 1  # so a working set holds at most 8,192 points
_LEAST_CURVATURE = 1e-12  # libsvm's stand-in, for duplicates and indefinite kernels
_FAR = 1e150


@compiled()
def extremes(
    gradient: np.ndarray, beta: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> tuple[float, float]:
    """The highest gradient among points that can rise, and the lowest among those that can fall."""
    highest, lowest = -np.inf, np.inf
    for k in range(len(beta)):
        if gradient[k] > highest and beta[k] < upper[k]:
            highest = gradient[k]
        if gradient[k] < lowest and beta[k] > lower[k]:
            lowest = gradient[k]
    return highest, lowest


@compiled()
def violators(
    gradient: np.ndarray,
    beta: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    rise_above: float,
    fall_below: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The free points, the bound points that should rise, and those that should fall."""
    found = np.empty((3, len(beta)), np.int64)
    free = rising = falling = 0
    for k in range(len(beta)):
        can_rise, can_fall = beta[k] < upper[k], beta[k] > lower[k]
        found[0, free] = found[1, rising] = found[2, falling] = k
        free += can_rise & can_fall
        rising += (not can_fall) & (gradient[k] > rise_above)
        falling += (not can_rise) & (gradient[k] < fall_below)
    return found[0, :free], found[1, :rising], found[2, :falling]


@compiled()
def merge_gram(old: np.ndarray, kept: np.ndarray, added: np.ndarray) -> np.ndarray:
    """The kernel among a working set: `kept` points of the last one, then the new points.

    `added` holds the kernel between the whole new set and the new points.
    """
    size, n_kept = len(added), len(kept)
    gram = np.empty((size, size), added.dtype)
    for i in range(n_kept):
        source, row = old[kept[i]], gram[i]
        for j in range(n_kept):
            row[j] = source[np.uint64(kept[j])]
    for i in range(size):
        source, row = added[i], gram[i, n_kept:]
        for j in range(size - n_kept):
            row[j] = source[j]
    for start in range(0, n_kept, 32):
        for j in range(size - n_kept):
            for i in range(start, min(start + 32, n_kept)):
                gram[n_kept + j, i] = added[i, j]
    return gram


@compiled(inline="always")
def _ranked(value: float, index: int) -> Any:
    """A positive value with its index in the lowest bits, because integer maxima vectorise."""
    return (np.float64(value).view(np.int64) & ~_INDEX_MASK) | index


@compiled(fastmath={"contract", "nnan", "nsz"})
def optimise(
    gram: np.ndarray,
    gradient: np.ndarray,
    beta: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    tol: float,
    most_steps: int,
) -> int:
    """Second-order SMO (Fan, Chen and Lin, 2005) on a working set, in place. Returns its steps."""
    size = len(beta)
    diagonal, rise_penalty, fall_penalty = np.empty(size), np.empty(size), np.empty(size)
    i = 0
    for k in range(size):
        diagonal[k] = gram[k, k]
        rise_penalty[k] = 0.0 if beta[k] < upper[k] else _FAR
        fall_penalty[k] = 0.0 if beta[k] > lower[k] else _FAR
        if gradient[k] - rise_penalty[k] > gradient[i] - rise_penalty[i]:
            i = k
    for step in range(most_steps):
        row_i, highest, own = gram[i], gradient[i] - rise_penalty[i], diagonal[i]
        best = beyond_tol = 0
        for k in range(size):
            gap = highest - gradient[k] - fall_penalty[k]
            curvature = own + diagonal[k] - 2.0 * row_i[k]
            curvature = curvature if curvature > _LEAST_CURVATURE else _LEAST_CURVATURE
            beyond_tol |= gap >= tol
            gap = gap if gap > 0.0 else 0.0
            best = max(best, _ranked(gap * gap / curvature, k))
        if not beyond_tol:
            return step
        j = best & _INDEX_MASK
        row_j = gram[j]

        curvature = max(own + diagonal[j] - 2.0 * row_i[j], _LEAST_CURVATURE)
        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        move = min((highest - gradient[j]) / curvature, room_i, room_j)
        beta[i] = upper[i] if move == room_i else beta[i] + move
        beta[j] = lower[j] if move == room_j else beta[j] - move
        for k in (i, j):
            rise_penalty[k] = 0.0 if beta[k] < upper[k] else _FAR
            fall_penalty[k] = 0.0 if beta[k] > lower[k] else _FAR

        floor = gradient[j] - move * (np.float64(row_i[j]) - row_j[j]) - 1.0  # j can rise now
        best = 0
        for k in range(size):
            gradient[k] -= move * (np.float64(row_i[k]) - row_j[k])
            best = max(best, _ranked(gradient[k] - rise_penalty[k] - floor, k))
        i = best & _INDEX_MASK
    return most_steps


@compiled(fastmath={"contract"})
def update_gradient(
    gradient: np.ndarray,
    moves: np.ndarray,
    cache: np.ndarray,
    start: int,
    slots: np.ndarray,
    fresh: np.ndarray,
    fresh_index: np.ndarray,
) -> None:
    """Subtract `moves @ rows` from a tile of the gradient that begins at column `start`.

    A row comes from `fresh` if it has an index there, and is then stored in its slot, if any.
    """
    width = len(gradient)

    def row(r: int) -> np.ndarray:
        if fresh_index[r] >= 0:
            return fresh[fresh_index[r], :width]
        return cache[slots[r], start : start + width]

    last = len(moves) - 1
    for r in range(0, len(moves), 4):
        a, b, c, d = row(r), row(min(r + 1, last)), row(min(r + 2, last)), row(min(r + 3, last))
        wa, wb = moves[r], moves[r + 1] if r + 1 <= last else 0.0
        wc, wd = moves[r + 2] if r + 2 <= last else 0.0, moves[r + 3] if r + 3 <= last else 0.0
        for k in range(width):
            gradient[k] -= wa * a[k] + wb * b[k] + wc * c[k] + wd * d[k]
        for q in range(r, min(r + 4, len(moves))):
            if fresh_index[q] >= 0 and slots[q] >= 0:
                source, target = fresh[fresh_index[q]], cache[slots[q], start : start + width]
                for k in range(width):
                    target[k] = source[k]
