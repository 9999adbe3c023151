"""A linear SVM trained by subgradient descent on the hinge loss."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from lowdim.classifiers.descent import DescentClassifier, centre_and_radius
from lowdim.numerics.blocks import map_blocks
from lowdim.numerics.threads import serial_blas


class SubgradientSVM(DescentClassifier):
    """Minimise `|w|^2 / 2 + C * sum(hinge)` for each class against the rest, in mini-batches.

    Parameters
    ----------
    C : float
    step : float or "auto"
        A fixed step size, or one that follows the data's scale and shrinks over time. With
        "auto" the model is a running average of the iterates.
    max_iter : int
        The most epochs.
    batch_size : int
    tol : float or None
        Stop once the loss has fallen by less than this share lately. None runs every epoch.
    random_state : int, RandomState or None

    `loss_curve_` holds the loss after each epoch, and `support_` the rows on or inside a margin.
    """

    _parameter_constraints: ClassVar = DescentClassifier._parameter_constraints | {
        "step": [Interval(Real, 0, None, closed="neither"), StrOptions({"auto"})]
    }
    _patience = 500, 5

    def __init__(
        self,
        *,
        C: float = 1.0,
        step: float | str = "auto",
        max_iter: int = 5000,
        batch_size: int = 256,
        tol: float | None = 2e-3,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.step = step
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.tol = tol
        self.random_state = random_state

    @serial_blas
    def fit(self, X: Any, y: Any) -> Self:
        X, codes = self._training_rows(X, y)
        positives = np.arange(len(self.classes_))[1 if len(self.classes_) == 2 else 0 :]
        n, (centre, radius) = len(X), centre_and_radius(X)
        # The last column is the intercept, as the weight of a constant feature of size `radius`.
        weights = np.zeros((len(positives), X.shape[1] + 1))
        average, steps = weights.copy(), 0

        def epoch(batches: Iterator[np.ndarray]) -> float:
            nonlocal weights, average, steps
            for rows in batches:
                features = np.column_stack([X[rows] - centre, np.full(len(rows), radius)])
                signs = np.where(codes[rows, None] == positives, 1.0, -1.0)
                inside = signs * (signs * (features @ weights.T) < 1)
                steps += 1
                size = self._step_size(steps, n, radius)
                weights[:, :-1] *= 1 - size
                weights += size * self.C * n / len(rows) * (inside.T @ features)
                average += (weights - average) * (4 / (steps + 3) if self.step == "auto" else 1)
            self.coef_ = average[:, :-1].copy()
            self.intercept_ = average[:, -1] * radius - self.coef_ @ centre
            hinges = self._hinges(X, codes, positives)
            self.support_ = np.flatnonzero(hinges > 0)
            return float(np.square(self.coef_).sum() / 2 + self.C * hinges.sum())

        self._descend(n, epoch, _has_settled)
        return self

    def _step_size(self, steps: int, n: int, radius: float) -> float:
        if self.step != "auto":
            return float(self.step)
        # The first rate suits the hinge term; the second, the penalty once that dominates.
        return min(20 / (self.C * n * radius**2 * steps**0.25), 2 / (steps + 1))

    def _hinges(self, X: np.ndarray, codes: np.ndarray, positives: np.ndarray) -> np.ndarray:
        """Each row's hinge loss, summed over the classes."""
        hinges, start = np.empty(len(X)), 0
        for scores in map_blocks(lambda block: block @ self.coef_.T + self.intercept_, X):
            part = slice(start, start := start + len(scores))
            signs = np.where(codes[part, None] == positives, 1.0, -1.0)
            hinges[part] = np.maximum(1 - signs * scores, 0).sum(axis=1)
        return hinges


def _has_settled(losses: list[float], patience: int, tol: float) -> bool:
    return len(losses) > patience and abs(losses[-1 - patience] - losses[-1]) <= tol * losses[-1]
