"""Intervals and tests, as formulas. Rows of one group count as dependent."""

from dataclasses import dataclass
from math import erfc, hypot, sqrt

import numpy as np

_MOST_EXACT_GROUPS = 1000
Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float
    standard_error: float

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def differs_from(self, other: "Estimate") -> bool:
        """By more than luck, if the two rest on different rows (Newcombe's interval of a gap)."""
        lower, upper = sorted((self, other), key=lambda estimate: estimate.value)
        return upper.value - lower.value > hypot(upper.value - upper.low, lower.high - lower.value)


def wilson(p: float, n: float) -> Estimate:
    pull = Z_95**2 / n
    middle = (p + pull / 2) / (1 + pull)
    half = sqrt(pull * p * (1 - p) + pull**2 / 4) / (1 + pull)
    return Estimate(p, max(middle - half, 0.0), min(middle + half, 1.0), sqrt(p * (1 - p) / n))


def of_mean(values: np.ndarray, lowest: float, highest: float) -> Estimate:
    """Student's interval, within the range that the values can have."""
    from scipy.special import stdtrit

    mean, error = float(values.mean()), float(values.std(ddof=1)) / sqrt(len(values))
    half = float(stdtrit(len(values) - 1, 0.975)) * error
    return Estimate(mean, max(mean - half, lowest), min(mean + half, highest), error)


def mcnemar(a: np.ndarray, b: np.ndarray, groups: np.ndarray | None = None) -> float:
    """McNemar's exact test of two models on the same rows. Groups flip their signs whole."""
    from scipy.special import bdtr

    gaps = a.astype(int) - b.astype(int)
    if groups is not None:
        gaps = np.bincount(np.unique(groups, return_inverse=True)[1], gaps).astype(int)
    sizes, behind = np.abs(gaps[gaps != 0]), int(min(gaps[gaps > 0].sum(), -gaps[gaps < 0].sum()))
    if np.all(sizes == 1):
        return min(2 * float(bdtr(behind, len(sizes), 0.5)), 1.0)
    if len(sizes) > _MOST_EXACT_GROUPS:
        return erfc(abs(gaps.sum()) / sqrt(2 * np.square(gaps).sum()))
    chances = np.zeros(behind + 1)  # of each total, up to the one seen, on the losing side
    chances[0] = 1
    for size in sizes:
        chances = (chances + np.r_[np.zeros(size), chances][: behind + 1]) / 2
    return min(2 * float(chances.sum()), 1.0)


def holm(p_values: list[float], comparisons: int) -> list[float]:
    """Holm's correction. Comparisons beyond those given are assumed to have come out later."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(
        np.array(p_values)[order] * (comparisons - np.arange(len(order)))
    )
    return list(np.minimum(corrected, 1.0).tolist())


def effective_rows(
    p: float, variance: float, n_rows: float, n_groups: float, n_informative: int
) -> float:
    """Korn and Graubard's number of independent rows that a share is worth.

    Its variance rests on the informative groups: those that hold the rarer outcome.
    """
    from scipy.special import stdtrit

    if n_groups <= 1 or p in (0, 1):
        return n_groups
    rows = min(p * (1 - p) / variance if variance else n_rows, n_rows)
    if n_groups >= n_rows:
        return rows
    rows = min(rows, n_groups * max(n_informative / 3, 1))
    return float(rows * (stdtrit(n_rows - 1, 0.975) / stdtrit(max(n_groups - 1, 1), 0.975)) ** 2)
