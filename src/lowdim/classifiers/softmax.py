"""Softmax regression trained by Adam in torch."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils._param_validation import Interval

from lowdim.classifiers.descent import DescentClassifier, centre_and_radius
from lowdim.errors import require_extra
from lowdim.numerics.devices import exact_torch, torch_device
from lowdim.numerics.threads import serial_blas

_PLATEAUS = 3  # the first ones shrink the step, since its noise may be what holds the loss up


class SoftmaxClassifier(DescentClassifier):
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

    _parameter_constraints: ClassVar = DescentClassifier._parameter_constraints | {
        "learning_rate": [Interval(Real, 0, None, closed="neither")]
    }
    _patience = 200, 3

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
        import torch

        X, codes = self._training_rows(X, y)
        (n, width), device, plateaus = X.shape, torch_device(), [0]
        centre, radius = centre_and_radius(X)
        scale = radius / np.sqrt(width)
        penalty = 1 / (2 * self.C * n * scale**2)

        def epoch(batches: Iterator[np.ndarray]) -> float:
            total = 0.0
            for rows in batches:
                features = torch.from_numpy(((X[rows] - centre) / scale).astype(np.float32))
                scores = torch.nn.functional.linear(features.to(device), weights, bias)
                labels = torch.from_numpy(codes[rows]).to(device)
                loss = torch.nn.functional.cross_entropy(scores, labels)
                loss = loss + penalty * weights.square().sum()
                adam.zero_grad()
                (loss * (len(rows) / min(n, self.batch_size))).backward()
                adam.step()
                total += loss.item() * len(rows)
            return total / n

        def is_done(losses: list[float], patience: int, tol: float) -> bool:
            earlier, late = losses[plateaus[-1] : -patience], losses[-patience:]
            if earlier and min(earlier) - min(late) < tol:
                plateaus.append(len(losses))
                adam.param_groups[0]["lr"] /= 5
            return len(plateaus) > _PLATEAUS

        with exact_torch(), torch.inference_mode(False), torch.enable_grad():
            weights, bias = (
                torch.zeros(shape, dtype=torch.float32, device=device, requires_grad=True)
                for shape in ((len(self.classes_), width), len(self.classes_))
            )
            adam = torch.optim.Adam([weights, bias], lr=self.learning_rate)
            self._descend(n, epoch, is_done)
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
