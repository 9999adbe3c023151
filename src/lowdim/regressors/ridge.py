"""Ridge regression with a penalty that follows the data."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim.estimators import fitting
from lowdim.numerics.blocks import Rows, map_rows, rows_per_block, stored_width, taken
from lowdim.numerics.threads import serial_blas
from lowdim.reducers.pca import PCA
from lowdim.reducers.supervised import cross_products, target_columns

_PENALTIES = np.logspace(-10, 1, 45)  # times the features' sum of squares
_MOST_DECOMPOSED = 1500  # rows or features, whichever are fewer
_FOLDS, _LEAST_TUNING_ROWS = 10, 1000
_FLOATS = (np.float64, np.float32)


class Ridge(RegressorMixin, BaseEstimator):
    """The model of `sklearn.linear_model.Ridge`, fitted a block of rows at a time.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" has the least error over ten folds, of a sample if the data is large. It is kept in
        `alpha_`. Give `fit` the rows' `groups`, or replicates make it far too small.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "alpha": [Interval(Real, 0, None, closed="neither"), StrOptions({"auto"})]
    }
    _traits: ClassVar = {"minds_memory": True, "takes_groups": True}

    def __init__(self, alpha: float | str = "auto") -> None:
        self.alpha = alpha

    @serial_blas
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._validate_params()
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=_FLOATS, y_numeric=True, ensure_min_samples=2
        )
        y = y.astype(float)
        self.alpha_ = _tuned(X, y, groups) if self.alpha == "auto" else float(self.alpha)
        if min(X.shape) > _MOST_DECOMPOSED:
            from sklearn import linear_model

            stock = linear_model.Ridge(self.alpha_, solver="lsqr", tol=1e-8)
            self.coef_ = fitting.fit(stock, X, y - y.mean()).estimator.coef_
            self.intercept_ = stock.intercept_ + y.mean()
            return self
        pca = PCA().fit(X)
        covariances = pca.components_ @ cross_products(X, pca.mean_, target_columns(y))[0]
        self.coef_ = (
            y.std() * covariances / (pca.singular_values_**2 + self.alpha_) @ pca.components_
        )
        self.intercept_ = y.mean() - self.coef_ @ pca.mean_
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=_FLOATS, reset=False)
        return map_rows(lambda block: block @ self.coef_ + self.intercept_, X, stored_width(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _tuned(X: Rows, y: np.ndarray, groups: Any) -> float:
    rng, (n, width) = np.random.default_rng(0), X.shape
    most = max(2 * rows_per_block(width), _LEAST_TUNING_ROWS)
    rows = np.sort(rng.permutation(n)[:most])
    members = np.unique(rows if groups is None else np.asarray(groups)[rows], return_inverse=True)[
        1
    ]
    members = members if members.any() else np.arange(len(rows))
    folds = (rng.permutation(members.max() + 1) % _FOLDS)[members]
    # Turning the rows changes no ridge, and leaves at most as many columns as rows.
    Z, y = PCA().fit_transform(taken(X, rows)).astype(float), y[rows] - y[rows].mean()
    penalties, errors = _PENALTIES * np.vdot(Z, Z), np.zeros(len(_PENALTIES))
    for held in (folds == fold for fold in np.unique(folds)):
        centred, target = Z - Z[~held].mean(axis=0), y - y[~held].mean()
        spreads, axes = linalg.eigh(centred[~held].T @ centred[~held])
        covariances = target[~held] @ centred[~held] @ axes
        weights = covariances[:, None] / (np.maximum(spreads, 0)[:, None] + penalties)
        errors += np.square(centred[held] @ axes @ weights - target[held, None]).sum(axis=0)
    return float(penalties[errors.argmin()])
