"""Keep the original features that tell most about the labels."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from lowdim.estimators import fitting
from lowdim.numerics.blocks import Rows, dense, map_rows, stored_width
from lowdim.numerics.moments import column_moments
from lowdim.numerics.threads import serial_blas
from lowdim.reducers.supervised import SupervisedReducer, cross_products, target_columns


class Select(SupervisedReducer):
    """The best features, best first. `columns_` lists them, and `scores_` has their scores.

    Parameters
    ----------
    n_components : int or None
        None keeps twenty, or all if there are fewer.
    ranking : {"f", "forest"}
        Each feature's own F statistic, or its importance in a forest of extra trees, which also
        sees features that tell only together. A config calls this `score`, a name that
        scikit-learn keeps for a method.
    n_estimators : int
        The trees of that forest.
    random_state : int, RandomState or None
        Seeds it.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "ranking": [StrOptions({"f", "forest"})],
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }
    _config_names: ClassVar = {"score": "ranking"}
    _traits: ClassVar = {"keeps_features": True, "selects": True}
    _per_component = ("columns_", "scores_")
    _usual_count = 20

    def __init__(
        self,
        n_components: int | None = None,
        *,
        ranking: str = "f",
        n_estimators: int = 200,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.ranking = ranking
        self.n_estimators = n_estimators
        self.random_state = random_state

    def most_components(self, n_rows: int, n_features: int, n_classes: int = 0) -> int:
        return n_features

    @serial_blas
    def fit(self, X: Any, y: Any) -> Self:
        X, y, self.n_components_ = self._training_rows(X, y)
        scores = _f_statistics(X, y) if self.ranking == "f" else self._importances(X, y)
        self.columns_ = np.argsort(-scores, kind="stable")[: self.n_components_]
        self.scores_ = scores[self.columns_]
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = self._rows(X)
        width = max(stored_width(X), self.n_components_)
        return map_rows(lambda block: dense(block[:, self.columns_]), X, width)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return _check_feature_names_in(self, input_features)[self.columns_]

    def _importances(self, X: Rows, y: np.ndarray) -> np.ndarray:
        from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

        Forest = ExtraTreesClassifier
        if y.dtype.kind == "f":
            Forest, y = ExtraTreesRegressor, target_columns(y).toarray()[:, 0]
        forest = Forest(self.n_estimators, max_features="sqrt", random_state=self.random_state)
        return fitting.fit(forest, X, y).estimator.feature_importances_


def _f_statistics(X: Rows, y: np.ndarray) -> np.ndarray:
    """Of an analysis of variance for classes, and of a straight line for a quantity."""
    columns, targets = column_moments(X), target_columns(y)
    sizes = np.maximum(targets.power(2).sum(axis=0), 1)
    explained = np.square(cross_products(X, columns.mean, targets)).T @ (1 / sizes)
    varies = columns.scatter > len(y) * (1e-14 * columns.mean) ** 2
    share = np.divide(explained, columns.scatter, out=np.zeros(X.shape[1]), where=varies)
    n_fitted = max(targets.shape[1], 2)
    return share / np.maximum(1 - share, 1e-15) * max(len(y) - n_fitted, 1) / (n_fitted - 1)
