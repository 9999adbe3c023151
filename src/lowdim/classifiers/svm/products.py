"""The compiled arithmetic of a kernel matrix: a product and an exponential, a tile at a time.

A tile is six rows of one panel of columns, and stays in registers from its first product to its
use. Only the panel's width follows the processor. So every sum is taken in one fixed order, and
neither the vector width, the threads nor the cache can change a model.

Points are a `Kernel`'s left factors: scaled features, the point's own term, and a one.
"""

import math
from typing import Any

import numpy as np

from lowdim.numerics import simd
from lowdim.numerics.compiled import compiled, inlined
from lowdim.numerics.simd import larger, load, multiply_add, smaller, store, widened

TILE_ROWS = 6
# A tile fills 24 of AVX-512's 32 registers, 12 of AVX2's 16, and 24 of NEON's 32.
PANEL_BYTES = 256 if simd.HAS_AVX512 else 64
_GROUP_BYTES = 2**17  # of panels that all rows pass over, while they are in the second cache
_LOG2_E = 1 / math.log(2)  # a power of two is quicker than one of e

# 2**r for |r| <= 1/2, highest power first: within 1e-7 by a minimax fit, and Taylor's series.
_SINGLE = (0.001326473, 0.009671513, 0.055507336, 0.24022242, 0.693147, 1.0)
_DOUBLE = tuple(math.log(2) ** k / math.factorial(k) for k in range(12, -1, -1))


@compiled()
def pack(points: np.ndarray, columns: np.ndarray, gaussian: bool) -> np.ndarray:
    """Panels of (feature, column), which start on a cache line. The last column pads them."""
    depth, lanes = points.shape[1] - 1, PANEL_BYTES // points.itemsize
    n_panels = -(-len(columns) // lanes)
    room = np.empty((n_panels * depth + 1) * lanes, points.dtype)
    skip = -np.int64(room.ctypes.data) % 64 // points.itemsize
    panels = room[skip : skip + n_panels * depth * lanes].reshape(n_panels, depth, lanes)
    scale = points.dtype.type(_LOG2_E if gaussian else 1)
    for panel in range(n_panels):
        for lane in range(0, lanes, 4):  # four points at a time, as each must come from memory
            a, b, c, d, _, _ = _six(columns, min(panel * lanes + lane, len(columns) - 1))
            for k in range(depth):
                for i, point in enumerate((a, b, c, d)):
                    panels[panel, k, lane + i] = scale * points[point, k]
    return panels


@compiled()
def fill(
    out: np.ndarray,
    slots: np.ndarray,
    offset: int,
    points: np.ndarray,
    rows: np.ndarray,
    panels: np.ndarray,
    gaussian: bool,
) -> None:
    """`out[slots, offset:] = K[rows, panels]`."""
    lanes, step = panels.shape[2], _GROUP_BYTES // panels.strides[0] + 1
    for group in range(0, len(panels), step):
        for first in range(0, len(rows), TILE_ROWS):
            six, targets = _six(rows, first), _six(slots, first)
            for panel in range(group, min(group + step, len(panels))):
                tile = _tile(points, six, panels, panel, gaussian)
                for i in range(TILE_ROWS):
                    store(out, (targets[i], offset + panel * lanes), tile[i])


@compiled()
def accumulate(
    totals: np.ndarray,
    weights: np.ndarray,
    points: np.ndarray,
    rows: np.ndarray,
    panels: np.ndarray,
    gaussian: bool,
) -> None:
    """`totals += weights @ K[rows, panels]`. Zeros pad `weights` to whole tiles."""
    lanes, step = panels.shape[2], _GROUP_BYTES // panels.strides[0] + 1
    for group in range(0, len(panels), step):
        for first in range(0, len(rows), TILE_ROWS):
            six = _six(rows, first)
            for panel in range(group, min(group + step, len(panels))):
                tile = _tile(points, six, panels, panel, gaussian)
                _add_tile(totals, panel * lanes, weights, first, tile)


@compiled()
def accumulate_stored(
    totals: np.ndarray, weights: np.ndarray, stored: np.ndarray, slots: np.ndarray, offset: int
) -> None:
    """`totals += weights @ stored[slots, offset:]`, bit for bit as `accumulate` does it."""
    like, lanes = simd.zeros(stored, PANEL_BYTES), PANEL_BYTES // stored.itemsize
    for first in range(0, len(slots), TILE_ROWS):
        a, b, c, d, e, f = _six(slots, first)
        for column in range(0, len(totals), lanes):
            at = offset + column
            upper = load(stored, (a, at), like), load(stored, (b, at), like)
            middle = load(stored, (c, at), like), load(stored, (d, at), like)
            lower = load(stored, (e, at), like), load(stored, (f, at), like)
            _add_tile(totals, column, weights, first, upper + middle + lower)


@inlined
def _six(rows: np.ndarray, first: int) -> Any:
    """Rows past the end repeat the last one, which saves an edge case."""
    last = len(rows) - 1
    upper = rows[first], rows[min(first + 1, last)], rows[min(first + 2, last)]
    lower = rows[min(first + 3, last)], rows[min(first + 4, last)], rows[min(first + 5, last)]
    return upper + lower


@inlined
def _tile(points: np.ndarray, six: Any, panels: np.ndarray, panel: int, gaussian: bool) -> Any:
    i, j, k, m, n, o = six
    own, scale = points.shape[1] - 2, points.dtype.type(_LOG2_E if gaussian else 1)
    line = load(panels, (panel, own, 0), simd.zeros(points, PANEL_BYTES))
    a, b = line + scale * points[i, own], line + scale * points[j, own]
    c, d = line + scale * points[k, own], line + scale * points[m, own]
    e, f = line + scale * points[n, own], line + scale * points[o, own]
    for feature in range(own):
        line = load(panels, (panel, feature, 0), line)
        a = multiply_add(points[i, feature], line, a)
        b = multiply_add(points[j, feature], line, b)
        c = multiply_add(points[k, feature], line, c)
        d = multiply_add(points[m, feature], line, d)
        e = multiply_add(points[n, feature], line, e)
        f = multiply_add(points[o, feature], line, f)
    if gaussian:
        return _exp2(a), _exp2(b), _exp2(c), _exp2(d), _exp2(e), _exp2(f)
    return a, b, c, d, e, f


@inlined
def _add_tile(totals: np.ndarray, column: int, weights: np.ndarray, first: int, tile: Any) -> None:
    """Six terms are summed in the kernel's precision, and the total is float64."""
    part = weights[first] * tile[0]
    for i in range(1, TILE_ROWS):
        part = multiply_add(weights[first + i], tile[i], part)
    store(totals, (column,), load(totals, (column,), part) + widened(part))


@inlined
def _exp2(x: Any) -> Any:
    """For x <= 0. float32 is used only where rounding cannot lift x far above that."""
    if simd.is_single(x):  # its floor keeps later products clear of subnormals, which are slow
        return _power_of_two(larger(x, -87), 1.5 * 2**23 + 127, _SINGLE)
    return _power_of_two(smaller(larger(x, -1023), 0), 1.5 * 2**52 + 1023, _DOUBLE)


@inlined
def _power_of_two(x: Any, rounder: float, series: Any) -> Any:
    """Adding `rounder` leaves the nearest whole number and the exponent's bias in the low bits."""
    shifted = x + rounder
    rest = x - (shifted - rounder)
    power = multiply_add(rest, series[0], series[1])
    for k in range(2, len(series)):
        power = multiply_add(power, rest, series[k])
    return power * simd.as_exponent(shifted)
