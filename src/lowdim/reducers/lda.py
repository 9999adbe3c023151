"""Linear discriminant analysis as a reducer."""

from numbers import Real
from typing import Any, ClassVar, Self, cast

import numpy as np
from scipy import linalg, sparse
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets

from lowdim.numerics.blocks import (
    Rows,
    float_type,
    is_sparse,
    map_rows,
    rows_per_block,
    spans,
    stored_width,
)
from lowdim.numerics.moments import column_moments
from lowdim.numerics.threads import serial_blas
from lowdim.reducers import components
from lowdim.reducers.pca import PCA, project_rows
from lowdim.reducers.spectrum import EXACT_SIDE
from lowdim.reducers.supervised import SupervisedReducer

_LARGE_DATA_DIRECTIONS = 256
_LEAST_SHRINKAGE = 1e-6  # a feature with no spread inside its classes is the best, not singular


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
        standard = map_rows(lambda block: _scaled(block, inverse), X, stored_width(X))
        count = _LARGE_DATA_DIRECTIONS if min(n, width) > EXACT_SIDE else None
        pca = PCA(count, whiten=True).fit(standard)
        deviations = np.sqrt(pca.explained_variance_)
        between = _between_classes(pca.transform(standard), codes) * deviations
        between = between.T @ between
        within = np.diag(pca.explained_variance_ * (n - 1) / n) - between
        shrunk = self._shrunk(within, n, int(np.count_nonzero(spread)))
        ratios, vectors = linalg.eigh(between, shrunk)

        self.n_components_ = min(self.n_components or limit, len(ratios))
        directions = vectors[:, ::-1][:, : self.n_components_].T
        covariances = (directions * pca.explained_variance_) @ pca.components_ * spread
        directions = directions * components.signs(covariances)[:, None]
        self.components_ = directions @ pca.components_ * inverse
        self.mean_ = columns.mean
        return self

    def transform(self, X: Any) -> np.ndarray:
        return project_rows(self._rows(X), self.mean_, self.components_)

    def _shrunk(self, within: np.ndarray, n: int, width: int) -> np.ndarray:
        mean_variance = max(np.trace(within) / width, _LEAST_SHRINKAGE)
        amount = cast(float, self.shrinkage)
        if self.shrinkage == "auto":
            mean_square = np.square(within).sum() / width**2
            excess = (n + 1) * (mean_square - mean_variance**2 / width)
            amount = min((mean_square + mean_variance**2) / excess, 1.0) if excess > 0 else 1.0
        amount = max(amount, _LEAST_SHRINKAGE)
        return (1 - amount) * within + amount * mean_variance * np.eye(len(within))


def _scaled(block: Rows, factors: np.ndarray) -> Rows:
    scaled = block @ sparse.diags_array(factors) if is_sparse(block) else block * factors
    return scaled.astype(float_type(block))


def _between_classes(scores: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Class means of centred scores, weighted so that `M.T @ M` is the between-class covariance."""
    n = len(codes)
    membership = sparse.csc_array((np.ones(n), (codes, np.arange(n))))
    parts = spans(n, rows_per_block(scores.shape[1]))
    sums = sum(membership[:, part] @ scores[part] for part in parts)
    return sums / np.sqrt(np.bincount(codes) * n)[:, None]
