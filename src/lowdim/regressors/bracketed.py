"""An interval for any regressor, learned from its errors on rows that it had not seen."""

from typing import Any, Self

import numpy as np
from scipy.special import stdtrit
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim.estimators.traits import traits

COVERAGE = 0.9


class Bracketed(RegressorMixin, BaseEstimator):
    """Predicts as `estimator` does. Nine in ten true values lie within `half_width_` of that.

    A run makes one from folds that respect the groups and refit the reducer. `fit` has neither, and
    uses five shuffled folds.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @classmethod
    def of(cls, fitted: Any, errors: np.ndarray, n_independent: int) -> Self:
        """`errors` are of held-out rows, among which so many are independent."""
        bracketed = cls(fitted)
        bracketed.estimator_, bracketed.half_width_ = fitted, _half_width(errors, n_independent)
        return bracketed

    def fit(self, X: Any, y: Any) -> Self:
        from sklearn.model_selection import KFold, cross_val_predict

        X, y = validate_data(self, X, y, accept_sparse="csr", y_numeric=True)
        folds = KFold(shuffle=True, random_state=0)
        errors = cross_val_predict(self.estimator, X, y, cv=folds) - y
        self.estimator_ = clone(self.estimator).fit(X, y)
        self.half_width_ = _half_width(errors, len(errors))
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.predict(validate_data(self, X, accept_sparse="csr", reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = traits(self.estimator).takes_sparse
        return tags


def _half_width(errors: np.ndarray, n: int) -> float:
    """The conformal quantile. Too few rows have none, so their errors are taken to be normal."""
    if (level := COVERAGE * (n + 1) / n) <= 1:
        return float(np.quantile(np.abs(errors), level, method="inverted_cdf"))
    return float(stdtrit(n, (1 + COVERAGE) / 2) * np.sqrt(np.square(errors).mean()))
