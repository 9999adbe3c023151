"""Keep the original features that tell most about the labels."""

from functools import reduce
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from lowdim.estimators import fitting
from lowdim.numerics import resources
from lowdim.numerics.blocks import (
    Rows,
    dense,
    float_type,
    map_rows,
    rows_per_block,
    spans,
    stored_width,
)
from lowdim.numerics.moments import column_moments
from lowdim.numerics.threads import serial_blas
from lowdim.reducers.supervised import SupervisedReducer, cross_products, target_columns

_SPENT = 1e-4  # of a column's sum of squares: the rest may be float32's rounding


class Select(SupervisedReducer):
    """The best features, best first. `columns_` lists them, and `scores_` has their scores.

    Parameters
    ----------
    n_components : int or None
        None keeps twenty, or all if there are fewer.
    ranking : {"f", "forward", "forest"}
        Each feature's own F statistic; what it adds to a linear fit on those before it; or its
        importance in a forest of extra trees, which also sees features that tell only together. A
        config calls this `score`, a name that scikit-learn keeps for a method.
    n_estimators : int
        The trees of that forest.
    random_state : int, RandomState or None
        Seeds it.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "ranking": [StrOptions({"f", "forward", "forest"})],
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
        if self.ranking == "forward":
            self.columns_, self.scores_ = _forward(X, y, self.n_components_)
            return self
        scores = f_statistics(X, y) if self.ranking == "f" else self._importances(X, y)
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


def f_statistics(X: Rows, y: np.ndarray) -> np.ndarray:
    """Of an analysis of variance for classes, and of a straight line for a quantity."""
    columns, targets = column_moments(X), target_columns(y)
    sizes = np.maximum(targets.power(2).sum(axis=0), 1)
    explained = np.square(cross_products(X, columns.mean, targets)).T @ (1 / sizes)
    varies = columns.scatter > len(y) * (1e-14 * columns.mean) ** 2
    share = np.divide(explained, columns.scatter, out=np.zeros(X.shape[1]), where=varies)
    n_fitted = max(targets.shape[1], 2)
    return share / np.maximum(1 - share, 1e-15) * max(len(y) - n_fitted, 1) / (n_fitted - 1)


def _forward(X: Rows, y: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each next column lowers the least squares most. Its score is the share that it explains.

    Once no column adds anything, the rest follow by what each explains alone.
    """
    n_steps, step = min(count, X.shape[0] - 1), rows_per_block(stored_width(X))
    resources.require_memory(8 * n_steps * X.shape[1], f"Forward selection of {count:,} features")
    columns, targets = column_moments(X), target_columns(y)
    cross, left = cross_products(X, columns.mean, targets), columns.scatter.copy()
    total = targets.power(2).sum() - np.square(targets.sum(axis=0)).sum() / len(y) or 1
    # Each row relates every column to one chosen column, less what those before it explain.
    basis, chosen, shares = np.empty((n_steps, X.shape[1])), list[int](), np.zeros(count)

    def gains() -> np.ndarray:
        is_left = left > _SPENT * columns.scatter + len(y) * (1e-14 * columns.mean) ** 2
        return np.divide(np.square(cross).sum(axis=0), left, out=np.zeros(len(left)), where=is_left)

    def products(column: np.ndarray) -> np.ndarray:
        centred = (column - column.mean()).astype(float_type(X))
        blocks = spans(len(y), step)
        sums = reduce(np.add, ((centred[part] @ X[part]).astype(float) for part in blocks))
        return sums - centred.sum(dtype=float) * columns.mean

    alone = gain = gains()
    while (k := len(chosen)) < n_steps and gain.max() > 1e-12 * total:
        chosen.append(best := int(gain.argmax()))
        shares[k], length = gain[best] / total, np.sqrt(left[best])
        related = products(dense(X[:, [best]]).ravel().astype(float))
        basis[k] = (related - basis[:k, best] @ basis[:k]) / length
        cross -= np.outer(cross[:, best] / length, basis[k])
        left -= np.square(basis[k])
        left[best] = 0
        gain = gains()
    rest = np.argsort(-alone, kind="stable")
    return np.concatenate([np.array(chosen, int), rest[~np.isin(rest, chosen)]])[:count], shares
