"""Linear discriminant analysis as a reducer."""

from numbers import Real
from typing import Any, ClassVar, Self, cast

import numpy as np
from scipy import sparse
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets

from lowdim.numerics.blocks import (
    Rows,
    float_type,
    is_sparse,
    map_rows,
    stored_width,
)
from lowdim.numerics.moments import column_moments
from lowdim.numerics.threads import serial_blas
from lowdim.reducers import components
from lowdim.reducers.pca import PCA, project_rows
from lowdim.reducers.spectrum import EXACT_SIDE
from lowdim.reducers.supervised import SupervisedReducer, cross_products, target_columns

_LARGE_DATA_DIRECTIONS = 256
_LEAST_SHRINKAGE = 1e-6  # a feature with no spread inside its classes is the best, not singular
_ROUNDING = 1e-12


class LDA(SupervisedReducer):
    """The directions that best separate the classes, scaled to unit spread within a class.

    Parameters
    ----------
    n_components : int or None
        None keeps the classes less one, or as many as the features allow.
    shrinkage : float or "auto"
        Pulls the within-class covariance of the standardised features toward a sphere, which
        wide data needs. "auto" is the oracle approximating estimate (Chen et al., 2010).

    With more than 4,096 rows and features, it works in the leading 256 principal directions.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "shrinkage": [Interval(Real, 0, 1, closed="both"), StrOptions({"auto"})],
    }
    _traits: ClassVar = {"needs_classes": True}
    _per_component = ("components_",)

    def __init__(self, n_components: int | None = None, *, shrinkage: float | str = "auto") -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def most_components(self, n_rows: int, n_features: int, n_classes: int = 0) -> int:
        return min(n_classes - 1, n_features)

    @serial_blas
    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._labelled_rows(X, y)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        n, width = X.shape
        limit = self.most_components(n, width, len(classes))
        self.check_components(limit, f"{len(classes)} classes and {width:,} features")

        columns = column_moments(X)
        spread = np.sqrt(columns.scatter / n)
        inverse = np.divide(1, spread, out=np.zeros(width), where=spread > 0)
        standard = scaled_columns(X, inverse)
        count = _LARGE_DATA_DIRECTIONS if min(n, width) > EXACT_SIDE else None
        pca = PCA(count, whiten=True).fit(standard)  # which keeps only directions with variance
        sums = cross_products(standard, pca.mean_, target_columns(codes)) @ pca.components_.T
        between = sums / np.sqrt(np.bincount(codes) * n)[:, None]
        variances, n_varying = pca.explained_variance_ * (n - 1) / n, int(np.count_nonzero(spread))
        directions = separating(variances, between, self.shrinkage, n, n_varying)
        directions = directions[: self.n_components or limit]
        self.n_components_ = len(directions)
        covariances = (directions * pca.explained_variance_) @ pca.components_ * spread
        directions = directions * components.signs(covariances)[:, None]
        self.components_ = directions @ pca.components_ * inverse
        self.mean_ = columns.mean
        return self

    def transform(self, X: Any) -> np.ndarray:
        return project_rows(self._rows(X), self.mean_, self.components_)


def separating(
    variances: np.ndarray, between: np.ndarray, shrinkage: float | str, n: int, width: int
) -> np.ndarray:
    """The directions, best first, in the principal coordinates of `n` rows of `width` features.

    There the covariance is diagonal, and the classes explain a part of low rank, which is
    `between.T @ between`. So a matrix with a row for each class is all that has to be decomposed.
    """
    amount, mean_variance = shrinking(variances, between, shrinkage, n, width)
    pulled = between / ((1 - amount) * variances + amount * mean_variance)
    shares, mixtures = np.linalg.eigh(pulled @ between.T)
    n_real = max(np.count_nonzero(shares > _ROUNDING * shares[-1]), 1)
    shares, mixtures = shares[::-1][:n_real], mixtures.T[::-1][:n_real]
    spreads = shares * np.maximum(1 - (1 - amount) * shares, _ROUNDING)
    return mixtures @ pulled / np.sqrt(np.where(spreads > 0, spreads, 1))[:, None]


def shrinking(
    variances: np.ndarray, between: np.ndarray, shrinkage: float | str, n: int, width: int
) -> tuple[float, float]:
    """How far the within-class covariance is pulled, and toward which variance."""
    explained = np.square(between).sum(axis=0)
    mean_variance = max((variances - explained).sum() / width, _LEAST_SHRINKAGE)
    amount = cast(float, shrinkage)
    if shrinkage == "auto":
        squares = variances @ (variances - 2 * explained) + np.square(between @ between.T).sum()
        mean_square = squares / width**2
        excess = (n + 1) * (mean_square - mean_variance**2 / width)
        amount = min((mean_square + mean_variance**2) / excess, 1.0) if excess > 0 else 1.0
    return max(amount, _LEAST_SHRINKAGE), mean_variance


def scaled_columns(X: Rows, factors: np.ndarray) -> Rows:
    def of_block(block: Rows) -> Rows:
        scaled = block @ sparse.diags_array(factors) if is_sparse(block) else block * factors
        return scaled.astype(float_type(block))

    return map_rows(of_block, X, stored_width(X))
