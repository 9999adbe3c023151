"""Linear discriminant analysis as a classifier."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.class_weight import compute_class_weight

from lowdim.classifiers.base import LinearClassifier
from lowdim.numerics.threads import serial_blas
from lowdim.reducers.lda import LDA
from lowdim.reducers.supervised import cross_products, target_columns


class Discriminant(LinearClassifier):
    """Gaussian classes with one covariance, which is shrunk as `LDA` shrinks it.

    It weighs a faint component as it does a strong one, which suits spectra.

    Parameters
    ----------
    shrinkage : float or "auto"
        As for `LDA`. "auto" shrinks components too far, since they look like a sphere already.
    class_weight : "balanced", dict or None
        Multiplies each class's share of the rows. "balanced" makes all equally common.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = LDA._parameter_constraints | {
        "class_weight": [StrOptions({"balanced"}), dict, None]
    }

    def __init__(self, *, shrinkage: float | str = 0.01, class_weight: Any = None) -> None:
        self.shrinkage = shrinkage
        self.class_weight = class_weight

    @serial_blas
    def fit(self, X: Any, y: Any) -> Self:
        X, codes = self._training_rows(X, y)
        lda, sizes = LDA(shrinkage=self.shrinkage).fit(X, codes), np.bincount(codes)
        means = cross_products(X, lda.mean_, target_columns(codes)) / sizes[:, None]
        centres = means @ lda.components_.T  # where each class is a sphere of radius one
        coef = centres @ lda.components_
        intercept = -np.square(centres).sum(axis=1) / 2 - coef @ lda.mean_
        weights = compute_class_weight(
            self.class_weight, classes=self.classes_, y=self.classes_[codes]
        )
        intercept += np.log(weights * sizes / len(codes))
        if len(sizes) == 2:
            coef, intercept = np.diff(coef, axis=0), np.diff(intercept)
        self.coef_, self.intercept_ = coef, intercept
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return softmax(np.outer(scores, [0, 1]) if scores.ndim == 1 else scores, axis=1)
