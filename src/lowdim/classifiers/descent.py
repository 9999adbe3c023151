"""The epochs of a linear classifier that learns from mini-batches, which it reads as needed."""

import warnings
from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from lowdim.classifiers.base import LinearClassifier
from lowdim.numerics.blocks import spans
from lowdim.numerics.moments import column_moments
from lowdim.numerics.progress import progress


class DescentClassifier(LinearClassifier):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "batch_size": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left"), None],
        "random_state": ["random_state"],
    }
    _patience: ClassVar[tuple[int, int]]  # the steps, or the epochs if longer, to judge the loss by

    max_iter: int
    batch_size: int
    tol: float | None
    random_state: Any

    def _descend(
        self,
        n_rows: int,
        epoch: Callable[[Iterator[np.ndarray]], float],
        is_done: Callable[[list[float], int, float], bool],
    ) -> None:
        """`epoch` learns from each batch's rows and gives the loss.

        `is_done` gets the losses so far, the number of them to judge by, and the tolerance.
        """
        rng, batches = check_random_state(self.random_state), spans(n_rows, self.batch_size)
        patience = max(self._patience[0] // len(batches), self._patience[1])
        self.loss_curve_: list[float] = []
        for _ in progress(range(self.max_iter), "Epochs"):
            order = rng.permutation(n_rows)
            self.loss_curve_.append(epoch(np.sort(order[batch]) for batch in batches))
            if self.tol is not None and is_done(self.loss_curve_, patience, self.tol):
                break
        else:
            if self.tol is not None:
                message = f"The loss was still falling after {self.max_iter} epochs."
                warnings.warn(message, ConvergenceWarning, stacklevel=4)
        self.n_iter_ = len(self.loss_curve_)


def centre_and_radius(X: np.ndarray) -> tuple[np.ndarray, float]:
    """Training on rows of radius one makes a step size mean the same on any data."""
    columns = column_moments(X)
    return columns.mean, float(np.sqrt(columns.scatter.sum() / columns.count)) or 1.0
