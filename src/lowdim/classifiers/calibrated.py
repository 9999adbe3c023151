"""Probabilities for any classifier, learned from its scores on rows that it had not seen."""

from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim.estimators import fitting
from lowdim.estimators.traits import traits
from lowdim.numerics.threads import serial_blas

_MOST_SCORES = 2**21  # beyond which rows add nothing to so few parameters


class Calibrated(ClassifierMixin, BaseEstimator):
    """Predicts as `estimator` does. Its probabilities are `softmax(slope_ * scores + offsets_)`.

    A run makes one from folds that respect the groups and refit the reducer. `fit` has neither, and
    uses five stratified folds.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @classmethod
    def of(cls, fitted: Any, scores: np.ndarray, codes: np.ndarray, rounds: int = 1) -> Self:
        """`scores` are of held-out rows, each of which was scored so many `rounds`."""
        return cls(fitted)._adopt(fitted, scores, codes, rounds)

    def fit(self, X: Any, y: Any) -> Self:
        from sklearn.model_selection import StratifiedKFold

        X, y = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        scores = np.empty((len(y), len(classes)))
        for train, held in StratifiedKFold().split(X, y):
            model = clone(self.estimator).fit(X[train], y[train])
            scores[held] = fitting.class_scores(model, X[held])
        return self._adopt(clone(self.estimator).fit(X, y), scores, codes, 1)

    def predict(self, X: Any) -> np.ndarray:
        X = self._rows(X)
        return self.estimator_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._rows(X)
        scores = fitting.class_scores(self.estimator_, X)
        return probabilities(scores, self.slope_, self.offsets_)

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", reset=False)

    def _adopt(self, fitted: Any, scores: np.ndarray, codes: np.ndarray, rounds: int) -> Self:
        self.estimator_, self.classes_ = fitted, fitted.classes_
        self.slope_, self.offsets_ = fit_calibration(scores, codes, rounds)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = traits(self.estimator).takes_sparse
        return tags


def probabilities(scores: np.ndarray, slope: float, offsets: np.ndarray) -> np.ndarray:
    return softmax(slope * scores.astype(float) + offsets, axis=1)


@serial_blas
def fit_calibration(scores: np.ndarray, codes: np.ndarray, rounds: int) -> tuple[float, np.ndarray]:
    """The likeliest slope and offsets. For two classes, this is Platt's scaling.

    No row counts as certain, and the offsets lean toward the classes' shares. So a few rows that
    are all right do not give probabilities of one.
    """
    from scipy.optimize import minimize

    rows = np.random.default_rng(0).permutation(len(codes))[: _MOST_SCORES // scores.shape[1]]
    scores, codes = scores[rows].astype(float), codes[rows]
    scores -= scores.mean(axis=1, keepdims=True)
    scores /= (unit := scores.std() or 1.0)
    n_classes, n_rows = scores.shape[1], len(codes) / rounds
    sizes = np.bincount(codes, minlength=n_classes) / rounds
    prior = np.log((sizes + 1) / (n_rows + n_classes))
    truth = np.full(scores.shape, (doubt := 2 / (n_rows + 2)) / n_classes)
    truth[np.arange(len(codes)), codes] += 1 - doubt

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        slope, shifts = values[0], values[1:]
        logs = log_softmax(slope * scores + prior + shifts, axis=1)
        excess = (np.exp(logs) - truth) / rounds
        gradient = np.r_[np.vdot(excess, scores), excess.sum(axis=0) + shifts]
        return shifts @ shifts / 2 - np.vdot(truth, logs) / rounds, gradient

    bounds = [(0, None)] + [(None, None)] * n_classes
    found = minimize(loss, np.zeros(1 + n_classes), jac=True, bounds=bounds).x
    return float(found[0] / unit), prior + found[1:]
