"""Partial least squares as a reducer."""

from collections.abc import Callable
from functools import reduce
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg
from sklearn.utils.validation import check_array, check_is_fitted

from lowdim.errors import LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import (
    Rows,
    float_type,
    is_sparse,
    map_blocks,
    map_rows,
    rows_per_block,
    stored_width,
)
from lowdim.numerics.moments import column_moments
from lowdim.numerics.threads import serial_blas
from lowdim.reducers import components, spectrum
from lowdim.reducers.pca import project_rows
from lowdim.reducers.supervised import SupervisedReducer, cross_products, target_columns

_MOST_SQUARED_FEATURES = 1024
_SPENT = 1e-12  # of the first covariance, or of the whole variance: only rounding is left


class PLS(SupervisedReducer):
    """The directions that covary most with a quantity, or with the classes.

    The scores are those of scikit-learn's `PLSRegression(scale=False)`, up to their signs. They
    come from Dayal and MacGregor's kernel algorithm (1997), which never copies or changes the rows.

    Parameters
    ----------
    n_components : int or None
        None keeps ten, or as many as the data allows. Once the labels are fitted exactly, there
        are no further components.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {}
    _per_component = ("components_", "loadings_", "explained_variance_ratio_")
    _usual_count = 10

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def most_components(self, n_rows: int, n_features: int, n_classes: int = 0) -> int:
        return min(n_rows - 1, n_features)

    @serial_blas
    def fit(self, X: Any, y: Any) -> Self:
        X, y, count = self._training_rows(X, y)
        resources.require_memory(24 * count * X.shape[1], f"PLS with {count:,} components")
        columns = column_moments(X)
        cross = cross_products(X, columns.mean, target_columns(y))
        total = columns.scatter.sum()
        rotations, loadings, spreads = covarying(cross, _scatter_of(X, columns.mean), total, count)
        signs = components.signs(loadings)[:, None]
        self.components_, self.loadings_ = rotations * signs, loadings * signs
        self.explained_variance_ratio_ = spreads * np.square(self.loadings_).sum(axis=1) / total
        self.mean_, self.n_components_ = columns.mean, len(spreads)
        return self

    def transform(self, X: Any) -> np.ndarray:
        return project_rows(self._rows(X), self.mean_, self.components_)

    def inverse_transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        dtype = float_type(X := check_array(X))
        return map_rows(
            lambda Z: (Z @ self.loadings_ + self.mean_).astype(dtype), X, len(self.mean_)
        )


def covarying(
    cross: np.ndarray, scatter_times: Callable[[np.ndarray], np.ndarray], total: float, count: int
) -> tuple[np.ndarray, np.ndarray, list[float]]:
    """Up to `count` rotations, their loadings, and their scores' sums of squares.

    `cross` relates the labels to the features, and is used up. `total` is the features' own sum.
    """
    rotations, loadings = np.empty((2, count, cross.shape[1]))
    spreads, first = list[float](), linalg.norm(cross)
    while (n := len(spreads)) < count and linalg.norm(cross) > _SPENT * first:
        weights = _strongest_direction(cross)
        rotation = weights - (loadings[:n] @ weights) @ rotations[:n]
        covariances = scatter_times(rotation)
        if (spread := rotation @ covariances) <= _SPENT * total:
            break
        rotations[n], loadings[n] = rotation, covariances / spread
        cross -= np.outer(cross @ rotation, loadings[n])
        spreads.append(spread)
    if not (n := len(spreads)):
        raise LowdimError("No feature varies with the labels. Check both.")
    return rotations[:n], loadings[:n], spreads


def _strongest_direction(cross: np.ndarray) -> np.ndarray:
    last = [len(cross) - 1] * 2
    direction = linalg.eigh(cross @ cross.T, subset_by_index=last)[1][:, 0] @ cross
    return direction / linalg.norm(direction)


def _scatter_of(X: Rows, mean: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Multiplies by the centred `X.T @ X`. Tall data is read once for all components."""
    if not is_sparse(X) and X.shape[1] <= min(X.shape[0], _MOST_SQUARED_FEATURES):
        return spectrum.sum_scatter(X, np.float64).scatter.__matmul__

    def times(vector: np.ndarray) -> np.ndarray:
        def of_block(block: Rows) -> np.ndarray:
            if not is_sparse(block):
                return (centred := block - mean) @ vector @ centred
            scores = block @ vector - mean @ vector
            return scores @ block - scores.sum() * mean

        return reduce(np.add, map_blocks(of_block, X, rows_per_block(stored_width(X))))

    return times
