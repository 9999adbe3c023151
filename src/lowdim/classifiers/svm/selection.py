"""Which points to optimise next.

A point's urgency is how far its gradient is from the intercept, which it must meet at the optimum.
It is negative if the point's bound rightly keeps it away.
"""

import numpy as np

from lowdim.numerics.compiled import compiled, inlined

_FREE, _RISING, _FALLING = range(3)
_BINS = 256


@compiled()
def urgencies(
    gradient: np.ndarray, beta: np.ndarray, limits: np.ndarray, intercept: float
) -> np.ndarray:
    found = np.empty(len(beta))
    for k in range(len(beta)):
        up = gradient[k] - intercept if beta[k] < max(limits[k], 0.0) else -np.inf
        down = intercept - gradient[k] if beta[k] > min(limits[k], 0.0) else -np.inf
        found[k] = up if up > down else down
    return found


@compiled()
def working_set(
    urgency: np.ndarray,
    beta: np.ndarray,
    limits: np.ndarray,
    most: float,
    n_free: int,
    n_worst: int,
    n_spread: int,
) -> np.ndarray:
    """Up to `n_free` free points, and three kinds of those that could rise, and that could fall.

    The worst lie close together, so in few dimensions mending one mends them all. A spread of the
    other violators gives the round more to do, and a spread of the points that are nearly
    violators can make up for their moves. No urgency is above `most`.
    """
    near = max(0.1 * most, 0.02)
    found, cells = np.empty(len(beta), np.int64), np.empty(len(beta), np.int64)
    n_found = 0
    for k in range(len(beta)):
        found[n_found] = k
        n_found += urgency[k] > -near
    # Bin zero holds the near ones. Each bin gets a share to take, and ties are taken evenly.
    counts, scale = np.zeros((3, _BINS)), (_BINS - 2) / most
    for i in range(n_found):
        k = found[i]
        kind = _RISING * (beta[k] == min(limits[k], 0.0))
        kind += _FALLING * (beta[k] == max(limits[k], 0.0))
        level = int(min(urgency[k] * scale, _BINS - 2)) + 1 if urgency[k] > 0 else 0
        counts[kind, level] += 1
        cells[i] = kind * _BINS + level
    shares = np.zeros(3 * _BINS)
    _share_out(shares, _FREE, counts, n_free, 0, 0)
    for kind in (_RISING, _FALLING):
        _share_out(shares, kind, counts, n_worst, n_spread, n_spread)

    owed, n_chosen = np.full(3, 0.5), 0
    for i in range(n_found):
        kind = cells[i] // _BINS
        due = owed[kind] + shares[cells[i]]
        found[n_chosen], owed[kind] = found[i], due - (due >= 1)
        n_chosen += due >= 1
    return found[:n_chosen]


@inlined
def _share_out(
    shares: np.ndarray, kind: int, counts: np.ndarray, n_worst: float, n_spread: int, n_near: int
) -> None:
    n_violators = 0.0
    for level in range(1, _BINS):
        n_violators += counts[kind, level]
    spread = n_spread / max(n_violators, 1)
    for level in range(_BINS - 1, -1, -1):
        count = max(counts[kind, level], 1)
        least = spread if level else n_near / count
        shares[kind * _BINS + level] = min(n_worst / count + least, 1)
        n_worst = max(n_worst - counts[kind, level], 0)
