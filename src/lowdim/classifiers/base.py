"""The scikit-learn face that lowdim's classifiers share."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim.errors import LowdimError
from lowdim.numerics.blocks import map_rows

_FLOATS = (np.float64, np.float32)


def _is_plain(X: Any) -> bool:
    """Whether scikit-learn's checks would pass it as it is. They take longer than a small fit."""
    if type(X) is not np.ndarray or X.ndim != 2 or X.dtype not in _FLOATS or not X.size:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.isfinite(X.sum()))


class Classifier(ClassifierMixin, BaseEstimator):
    """Reads float memmaps without copying them, and takes labels of any kind."""

    _traits: ClassVar = {"minds_memory": True}

    def _training_rows(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The rows, and each one's index into `classes_`."""
        self._validate_params()
        plain_labels = type(y) is np.ndarray and y.dtype.kind in "iubU" and y.ndim == 1
        plain = plain_labels and _is_plain(X) and len(X) == len(y)
        X, y = validate_data(self, X, y, skip_check_array=plain, dtype=_FLOATS)
        if not plain:
            check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if plain and 2 * len(self.classes_) > len(y):
            check_classification_targets(y)  # for its warning
        if len(self.classes_) < 2:
            raise LowdimError("The training rows hold only one class. Give at least two.")
        return X, codes

    def _rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, skip_check_array=_is_plain(X), dtype=_FLOATS, reset=False)


class LinearClassifier(Classifier):
    """Scores rows by `coef_` and `intercept_`: one line for two classes, else one per class."""

    coef_: np.ndarray
    intercept_: np.ndarray

    def decision_function(self, X: Any) -> np.ndarray:
        scores = map_rows(lambda block: block @ self.coef_.T + self.intercept_, self._rows(X))
        return scores[:, 0] if len(self.coef_) == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]
