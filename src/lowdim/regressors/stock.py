"""scikit-learn's regressors, on a standardised target."""

from typing import Any, Self

import numpy as np
from sklearn import ensemble, svm
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d


class _OnStandardTarget:
    def fit(self, X: Any, y: Any) -> Self:
        if y is not None:
            y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64)
            self.target_mean_, self.target_scale_ = float(y.mean()), float(y.std()) or 1.0
            y = (y - self.target_mean_) / self.target_scale_
        return super().fit(X, y)  # type: ignore[misc]

    def predict(self: Any, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return super().predict(X) * self.target_scale_ + self.target_mean_  # type: ignore[misc]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.target_tags.multi_output = False
        return tags


class SVR(_OnStandardTarget, svm.SVR):
    """`sklearn.svm.SVR`, with `C` and `epsilon` in standard deviations of the target."""


class ForestRegressor(_OnStandardTarget, ensemble.RandomForestRegressor):
    """scikit-learn's random forest, whose trees stop splitting on a tiny or far-off target."""
