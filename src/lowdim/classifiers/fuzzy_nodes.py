"""The compiled steps of the fuzzy tree: split a node, and send rows down the tree."""

import numpy as np

from lowdim.numerics.compiled import compiled

BINS = 32
CUTOFF = 0.03  # a row leaves a branch in which its membership falls below this
_PREDICT_CUTOFF = 1e-4


@compiled(inline="always")
def _rising(x: float, threshold: float, width: float) -> float:
    """The S-shaped membership: 0 up to `threshold - width`, and 1 from `threshold + width`."""
    if abs(x - threshold) >= width:
        return 1.0 if x > threshold else 0.0
    t = (x - threshold) / width
    return (1 + t) ** 2 / 2 if t < 0 else 1 - (1 - t) ** 2 / 2


@compiled()
def bin_of(column: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Counting has no branches, so it beats a binary search among so few thresholds."""
    bins = np.empty(len(column), np.uint8)
    for r in range(len(column)):
        below = 0
        for t in range(BINS):
            below += thresholds[t] < column[r]
        bins[r] = below
    return bins


@compiled()
def membership_table(values: np.ndarray, thresholds: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """For each (feature, bin, threshold), the share of a row that goes to the upper branch."""
    table = np.empty((len(widths), BINS, BINS), np.float32)
    for f in range(len(widths)):
        for b in range(BINS):
            for t in range(BINS):
                table[f, b, t] = _rising(values[f, b], thresholds[f, t], widths[f])
    return table


@compiled(fastmath=True)
def _add_upper_weights(
    upper: np.ndarray,
    bins: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    masses: np.ndarray,
    histogram: np.ndarray,
) -> None:
    """Fill `upper` with the weight that every (feature, threshold) would send up."""
    n_features, n_thresholds = upper.shape  # LLVM vectorises loops, not ones it has unrolled
    upper[:] = 0
    if len(rows) < BINS:  # fewer rows than bins: a histogram would save nothing
        last, none = len(rows) - 1, np.float32(0)
        for r in range(0, len(rows), 4):
            a, b = bins[rows[r]], bins[rows[min(r + 1, last)]]
            c, d = bins[rows[min(r + 2, last)]], bins[rows[min(r + 3, last)]]
            wa, wb = masses[r], masses[r + 1] if r + 1 <= last else none
            wc, wd = (
                masses[r + 2] if r + 2 <= last else none,
                masses[r + 3] if r + 3 <= last else none,
            )
            for f in range(n_features):
                i, j, k, m = a[f], b[f], c[f], d[f]
                for t in range(n_thresholds):
                    pair = wa * table[f, i, t] + wb * table[f, j, t]
                    upper[f, t] += pair + wc * table[f, k, t] + wd * table[f, m, t]
        return
    histogram[:] = 0
    for r in range(len(rows)):
        row, mass = bins[rows[r]], masses[r]
        for f in range(n_features):
            histogram[f, row[f]] += mass
    for f in range(n_features):
        for t in range(n_thresholds):
            total = np.float32(0)
            for i in range(BINS):
                total += histogram[f, i] * table[f, i, t]
            upper[f, t] = total


@compiled(fastmath=True)
def best_split(
    bins: np.ndarray,
    table: np.ndarray,
    codes: np.ndarray,
    rows: np.ndarray,
    masses: np.ndarray,
    least_leaf: float,
    entropy: bool,
) -> tuple[int, int, float]:
    """The feature, threshold and impurity decrease of the best split. `rows` are in class order."""
    shape = (bins.shape[1], BINS)
    upper, histogram = np.empty(shape, np.float32), np.empty(shape, np.float32)
    cells = upper.reshape(-1)
    upper_mass, upper_purity, lower_purity = np.zeros((3, cells.size), np.float32)
    total = purity = 0.0
    tiny = np.float32(1e-20)
    start = 0
    for stop in range(1, len(rows) + 1):
        if stop < len(rows) and codes[rows[stop]] == codes[rows[start]]:
            continue
        _add_upper_weights(upper, bins, table, rows[start:stop], masses[start:stop], histogram)
        mass = masses[start:stop].sum()
        total, start = total + mass, stop
        purity += mass * np.log(mass) if entropy else mass * mass
        if entropy:
            for k in range(cells.size):
                up, down = max(cells[k], tiny), max(mass - cells[k], tiny)
                upper_mass[k] += up
                upper_purity[k] += up * np.log(up)
                lower_purity[k] += down * np.log(down)
        else:
            for k in range(cells.size):
                up, down = cells[k], mass - cells[k]
                upper_mass[k] += up
                upper_purity[k] += up * up
                lower_purity[k] += down * down

    whole, least = np.float32(total), np.float32(least_leaf)
    for k in range(cells.size):
        up, down = max(upper_mass[k], tiny), max(whole - upper_mass[k], tiny)
        if entropy:
            score = upper_purity[k] + lower_purity[k] - up * np.log(up) - down * np.log(down)
        else:
            score = upper_purity[k] / up + lower_purity[k] / down
        cells[k] = score if min(up, down) >= least else np.float32(-1e30)
    best = int(np.argmax(cells))
    before = purity - total * np.log(total) if entropy else purity / total
    return best // BINS, best % BINS, (cells[best] - before) / total


@compiled()
def divide(
    column: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    masses: np.ndarray,
    threshold: float,
    width: float,
    class_masses: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The rows and masses of the lower and upper branch; `class_masses` gets their totals."""
    branch_rows = np.empty((2, len(rows)), rows.dtype)
    branch_masses = np.empty((2, len(rows)), masses.dtype)
    counts = np.zeros(2, np.int64)
    for r in range(len(rows)):
        row = rows[r]
        up = _rising(column[row], threshold, width)
        for side in range(2):
            mass = masses[r] * (up if side else 1 - up)
            class_masses[side, codes[row]] += mass
            branch_rows[side, counts[side]], branch_masses[side, counts[side]] = row, mass
            counts[side] += mass >= CUTOFF * weights[row]
    return (
        branch_rows[0, : counts[0]].copy(),
        branch_masses[0, : counts[0]].copy(),
        branch_rows[1, : counts[1]].copy(),
        branch_masses[1, : counts[1]].copy(),
    )


@compiled()
def class_shares(
    X: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    widths: np.ndarray,
    lower_children: np.ndarray,
    values: np.ndarray,
    depth: int,
) -> np.ndarray:
    """Each row's leaves, averaged by its membership in them. The upper child follows the lower."""
    shares = np.zeros((len(X), values.shape[1]))
    nodes, memberships = np.empty(depth + 2, np.int64), np.empty(depth + 2)
    for r in range(len(X)):
        nodes[0], memberships[0], pending = 0, 1.0, 1
        while pending:
            pending -= 1
            node, membership = nodes[pending], memberships[pending]
            f = features[node]
            if f < 0 or membership < _PREDICT_CUTOFF:
                for c in range(values.shape[1]):
                    shares[r, c] += membership * values[node, c]
                continue
            up = _rising(X[r, f], thresholds[node], widths[f])
            for side in range(2):
                nodes[pending] = lower_children[node] + side
                memberships[pending] = membership * (up if side else 1 - up)
                pending += memberships[pending] > 0
    return shares
