"""Softmax regression trained by Adam in torch."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from lowdim.classifiers.base import LinearClassifier
from lowdim.errors import require_extra
from lowdim.numerics.blocks import spans
from lowdim.numerics.devices import exact_torch, torch_device
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import serial_blas

_PLATEAUS = 3  # the first ones shrink the step, since its noise may be what holds the loss up
_PATIENCE_STEPS = 200  # the loss is judged over this many steps, or three epochs if that is longer


class SoftmaxClassifier(LinearClassifier):
    """Multinomial logistic regression from zero weights, in mini-batches read as needed.

    Only fitting needs torch.

    Parameters
    ----------
    C : float
        The inverse of the L2 penalty, as in `LogisticRegression`.
    learning_rate : float
        Adam's first step, on features that are centred and share one scale of unit variance.
    max_iter : int
        The most epochs.
    batch_size : int
    tol : float or None
        Stop once the loss has fallen by less than this lately. None runs every epoch.
    random_state : int, RandomState or None

    `loss_curve_` holds each epoch's mean loss per row.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "batch_size": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left"), None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        learning_rate: float = 0.005,
        max_iter: int = 5000,
        batch_size: int = 256,
        tol: float | None = 1e-3,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.tol = tol
        self.random_state = random_state

    @serial_blas
    def fit(self, X: Any, y: Any) -> Self:
        require_extra("torch", "torch", "The classifier softmax")
        with exact_torch:
            return self._descend(X, y)

    def _descend(self, X: Any, y: Any) -> Self:
        import torch

        X, codes = self._training_rows(X, y)
        (n, width), rng, device = X.shape, check_random_state(self.random_state), torch_device()
        centre, radius = self._centre_and_radius(X)
        scale = radius / np.sqrt(width)
        weights = torch.zeros(len(self.classes_), width, device=device, requires_grad=True)
        bias = torch.zeros(len(self.classes_), device=device, requires_grad=True)
        adam = torch.optim.Adam([weights, bias], lr=self.learning_rate)
        penalty = 1 / (2 * self.C * n * scale**2)
        batches = spans(n, self.batch_size)
        patience = max(3, _PATIENCE_STEPS // len(batches))

        self.loss_curve_: list[float] = []
        since, drops = 0, _PLATEAUS
        for _ in progress(range(self.max_iter), "Epochs"):
            order, total = rng.permutation(n), 0.0
            for batch in batches:
                rows = np.sort(order[batch])
                features = torch.from_numpy(((X[rows] - centre) / scale).astype(np.float32))
                scores = torch.nn.functional.linear(features.to(device), weights, bias)
                labels = torch.from_numpy(codes[rows]).to(device)
                loss = torch.nn.functional.cross_entropy(scores, labels)
                loss = loss + penalty * weights.square().sum()
                adam.zero_grad()
                (loss * (len(rows) / min(n, self.batch_size))).backward()
                adam.step()
                total += loss.item() * len(rows)
            self.loss_curve_.append(total / n)
            if self._settled(self.loss_curve_[since:], patience):
                if not (drops := drops - 1):
                    break
                since, adam.param_groups[0]["lr"] = (
                    len(self.loss_curve_),
                    adam.param_groups[0]["lr"] / 5,
                )
        else:
            if self.tol is not None:
                message = f"The loss was still falling after {self.max_iter} epochs."
                warnings.warn(message, ConvergenceWarning, stacklevel=4)

        self.n_iter_ = len(self.loss_curve_)
        self.coef_ = weights.detach().cpu().numpy().astype(np.float64) / scale
        self.intercept_ = bias.detach().cpu().numpy() - self.coef_ @ centre
        if len(self.classes_) == 2:
            self.coef_, self.intercept_ = np.diff(self.coef_, axis=0), np.diff(self.intercept_)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros(len(scores)), scores])
        return softmax(scores, axis=1)

    def _settled(self, losses: list[float], patience: int) -> bool:
        if self.tol is None or len(losses) <= patience:
            return False
        return min(losses[:-patience]) - min(losses[-patience:]) < self.tol
