"""Intervals and tests for accuracies. Rows of one group count as dependent."""

from dataclasses import dataclass
from math import erfc, sqrt
from typing import Self

import numpy as np

_MOST_EXACT_GROUPS = 1000
Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Accuracy:
    value: float
    low: float
    high: float
    standard_error: float

    @classmethod
    def of(cls, correct: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """With Wilson's 95% interval, on as many rows as the groups are worth."""
        p, n = float(correct.mean()), _effective_rows(correct, groups)
        pull = Z_95**2 / n
        middle = (p + pull / 2) / (1 + pull)
        half = sqrt(pull * p * (1 - p) + pull**2 / 4) / (1 + pull)
        return cls(p, max(middle - half, 0.0), min(middle + half, 1.0), sqrt(p * (1 - p) / n))

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def __str__(self) -> str:
        return f"{self.value:.4f} (95% interval {self.low:.4f} to {self.high:.4f})"


def paired_p_value(a: np.ndarray, b: np.ndarray, groups: np.ndarray | None = None) -> float:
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


def _effective_rows(correct: np.ndarray, groups: np.ndarray | None) -> float:
    """Korn and Graubard's effective sample size, at most the number of rows."""
    from scipy.special import stdtrit

    n = len(correct)
    member = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
    n_groups, p = int(member.max()) + 1, correct.mean()
    if n_groups == n or n_groups == 1 or p in (0, 1):
        return n_groups
    variance = np.square(np.bincount(member, correct - p)).sum() / n**2 * n_groups / (n_groups - 1)
    rows = min(p * (1 - p) / variance, n) if variance else n
    # The variance rests on the groups that hold the rarer outcome. With few, it cannot be trusted.
    informative = len(np.unique(member[correct == (p < 0.5)]))
    rows = min(rows, n_groups * max(informative / 3, 1))
    return float(rows * (stdtrit(n - 1, 0.975) / stdtrit(n_groups - 1, 0.975)) ** 2)
