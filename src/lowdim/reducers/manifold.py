"""scikit-learn's manifold learners, made repeatable and guarded against sizes they cannot take."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import manifold
from sklearn.utils._param_validation import Interval

from lowdim.errors import Cure, LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import dense, float_type, map_rows
from lowdim.numerics.threads import serial_blas
from lowdim.reducers import components
from lowdim.reducers.base import Reducer

MOST_ROWS = 10_000  # both decompose a matrix of rows by rows, in time that grows as its cube


class _Manifold(Reducer):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
        "reg": [Interval(Real, 0, None, closed="left")],
    }
    n_components: int
    n_neighbors: int

    def _learner(self, n_components: int) -> Any:
        raise NotImplementedError

    def most_components(self, n_rows: int, n_features: int, n_classes: int = 0) -> int:
        return min(n_rows - 2, n_features)

    @serial_blas
    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        X = self._rows(X, fitting=True)
        (n, width), name = X.shape, type(self).__name__
        cures = Cure("take a sample with {}", "prepare.max_train", 5000), "use kernel PCA"
        if n > MOST_ROWS:
            raise LowdimError(
                f"{name} takes at most {MOST_ROWS:,} training rows, not {n:,}.", *cures
            )
        resources.require_memory(8 * n * (5 * n + 2 * width), f"{name} on {n:,} rows", *cures)
        if self.n_neighbors >= n:
            raise LowdimError(
                f"There are only {n} training rows.", Cure("lower {}", "reducer.n_neighbors")
            )
        limit = self.most_components(n, width)
        self.check_components(limit, f"{n:,} rows of n_features={width}")
        self.n_components_ = self.n_components or limit
        rows = dense(X).astype(np.float64)
        self.learner_ = self._learner(self.n_components_).fit(rows)
        self.factors_ = components.signs(self.learner_.embedding_.T @ (rows - rows.mean(axis=0)))
        self.n_samples_ = n
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = self._rows(X)

        def embed(block: Any) -> np.ndarray:
            embedded = self.learner_.transform(dense(block).astype(np.float64))
            return (embedded * self.factors_).astype(float_type(block))

        return map_rows(embed, X, max(self.n_samples_, X.shape[1]), title="Projecting")


class Isomap(_Manifold):
    """Keep the distances along the graph of nearest neighbours."""

    def __init__(self, n_components: int = 2, *, n_neighbors: int = 10) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors

    def _learner(self, n_components: int) -> Any:
        # The default solver starts from an unseeded vector.
        return manifold.Isomap(
            n_components=n_components, n_neighbors=self.n_neighbors, eigen_solver="dense"
        )


class LLE(_Manifold):
    """Locally linear embedding: keep how each row is made from its neighbours."""

    def __init__(self, n_components: int = 2, *, n_neighbors: int = 10, reg: float = 1e-3) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.reg = reg

    def fit(self, X: Any, y: Any = None) -> Self:
        super().fit(X)
        # Unit variance, not unit norm: a linear classifier underfits coordinates near 0.01.
        self.factors_ *= np.sqrt(self.n_samples_)
        return self

    def _learner(self, n_components: int) -> Any:
        # The default solver fails when the graph of neighbours falls into pieces.
        return manifold.LocallyLinearEmbedding(
            n_components=n_components,
            n_neighbors=self.n_neighbors,
            reg=self.reg,
            eigen_solver="dense",
        )
