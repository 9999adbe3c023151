"""What the reducers that learn from a class or a number share."""

from functools import reduce
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from lowdim.errors import Cure, LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, dense, is_sparse, map_blocks, rows_per_block, stored_width
from lowdim.reducers.base import NestedReducer


class SupervisedReducer(NestedReducer):
    _usual_count: ClassVar[int]  # for `n_components=None`, if the data allows as many
    n_components: int | None

    def most_components(self, n_rows: int, n_features: int, n_classes: int = 0) -> int:
        raise NotImplementedError

    def _labelled_rows(self, X: Any, y: Any) -> tuple[Rows, np.ndarray]:
        self._validate_params()
        if y is None:
            raise LowdimError(
                f"{type(self).__name__} requires y to be passed, but the target y is None.",
                "give labels",
                Cure("use {}", "reducer", "pca"),
            )
        X, y = self._rows(X, fitting=True), column_or_1d(y)
        check_consistent_length(X, y)
        return X, y

    def _training_rows(self, X: Any, y: Any) -> tuple[Rows, np.ndarray, int]:
        """The rows, their labels (floats are a quantity), and the components to find."""
        X, y = self._labelled_rows(X, y)
        if y.dtype.kind == "f":
            y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        limit = self.most_components(*X.shape)
        self.check_components(limit, "{:,} rows of {:,} features".format(*X.shape))
        return X, y, self.n_components or min(self._usual_count, limit)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def target_columns(y: np.ndarray) -> sparse.csr_array:
    """One standardised column for a quantity, or a 0-or-1 column for each class."""
    if y.dtype.kind == "f":
        return sparse.csr_array(((y - y.mean()) / (y.std() or 1))[:, None])
    codes = np.unique(y, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), codes)))


def cross_products(
    X: Rows, mean: np.ndarray, targets: sparse.csr_array, columns: np.ndarray | None = None
) -> np.ndarray:
    """`targets.T @ (X - mean)`, a block of rows at a time, for all columns or for these."""
    mean = mean if columns is None else mean[columns]
    size = 8 * targets.shape[1] * len(mean)
    resources.require_memory(3 * size, "Relating every feature to every class")

    def of_block(rows: np.ndarray) -> np.ndarray:
        block, weights = X[rows] if columns is None else X[rows][:, columns], targets[rows].T
        if is_sparse(block):
            return dense(weights @ block) - np.outer(weights.sum(axis=1), mean)
        return weights @ (block - mean)

    step = rows_per_block(stored_width(X))
    return reduce(np.add, map_blocks(of_block, np.arange(X.shape[0]), step, workspace=2 * size))
