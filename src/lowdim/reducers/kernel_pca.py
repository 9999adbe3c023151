"""Kernel PCA: exact on few rows, and through landmarks (Nyström) on many."""

from functools import reduce
from numbers import Integral, Real
from typing import Any, ClassVar, Self, cast

import numpy as np
from scipy import linalg
from sklearn.utils import check_array, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from lowdim.errors import Cure, LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, dense, float_type, map_blocks, map_rows, rows_per_block
from lowdim.numerics.devices import matmul
from lowdim.numerics.kernels import Kernel
from lowdim.numerics.moments import Moments, column_moments
from lowdim.numerics.threads import serial_blas
from lowdim.reducers import components
from lowdim.reducers.base import NestedReducer
from lowdim.reducers.components import Wanted

_SMALLEST = 1e-10  # eigenvalues below this share of the largest are rounding


class KernelPCA(NestedReducer):
    """PCA in the feature space of a kernel.

    Parameters
    ----------
    n_components : int, float or None
        A count, a share of the variance in feature space, or all. Only directions with a
        positive eigenvalue are kept, so `n_components_` can be smaller.
    kernel : {"rbf", "linear", "poly", "sigmoid", "cosine"}
    gamma : float or "scale"
        "scale" follows the data: one over its total variance for "rbf", and one over its mean
        squared norm for the kernels that see an offset.
    degree, coef0 : as in scikit-learn.
    max_exact_rows : int
        Up to this many rows, the whole kernel matrix is decomposed.
    n_landmarks : int
        Beyond that, the components lie in the span of this many sampled rows, and a variance
        share counts the variance within that span.
    preimage : {"rbf", "same"}
        `inverse_transform` is a kernel ridge regression from the components to the features.
        "rbf" scales its kernel to the components, and keeps the mean; "same" reuses the forward
        kernel and shrinks toward zero, as scikit-learn does. The linear kernel is inverted exactly.
    alpha : float
        The ridge penalty of that regression.
    random_state : int, RandomState or None
        Picks the landmarks.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "kernel": [StrOptions({"rbf", "linear", "poly", "sigmoid", "cosine"})],
        "gamma": [Interval(Real, 0, None, closed="neither"), StrOptions({"scale"})],
        "degree": [Interval(Integral, 1, None, closed="left")],
        "coef0": [Interval(Real, None, None, closed="neither")],
        "max_exact_rows": [Interval(Integral, 2, None, closed="left")],
        "n_landmarks": [Interval(Integral, 2, None, closed="left")],
        "preimage": [StrOptions({"rbf", "same"})],
        "alpha": [Interval(Real, 0, None, closed="neither")],
        "random_state": ["random_state"],
    }
    _traits: ClassVar = {"takes_shares": True}
    _per_component = ("weights_", "eigenvalues_", "explained_variance_ratio_", "landmark_scores_")

    def __init__(
        self,
        n_components: Wanted = None,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        max_exact_rows: int = 3000,
        n_landmarks: int = 1500,
        preimage: str = "rbf",
        alpha: float = 0.1,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.max_exact_rows = max_exact_rows
        self.n_landmarks = n_landmarks
        self.preimage = preimage
        self.alpha = alpha
        self.random_state = random_state

    def most_components(self, n_rows: int, n_features: int, n_classes: int = 0) -> int:
        most = self._landmark_count(n_rows) - 1
        return min(most, n_features) if self.kernel in ("linear", "cosine") else most

    @serial_blas
    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        X = self._rows(X, fitting=True)
        n, width = X.shape
        size = self._landmark_count(n)
        self.solver_ = "exact" if size == n else f"{size:,} landmarks"
        self.check_components(self.most_components(n, width), f"{n:,} rows ({self.solver_})")
        resources.require_memory(
            8 * size * (7 * size + 3 * width),
            f"Kernel PCA ({self.solver_})",
            Cure("lower {}", "reducer.max_exact_rows" if size == n else "reducer.n_landmarks"),
        )
        columns = column_moments(X)
        self.mean_ = columns.mean
        self.gamma_ = self._choose_gamma(columns)
        chosen = check_random_state(self.random_state).permutation(n)[:size]
        self.landmarks_: np.ndarray = dense(X[np.sort(chosen)]).astype(float_type(X))
        among = self._kernel()(self.landmarks_, self.landmarks_)
        if not np.isfinite(among).all():
            raise LowdimError(
                "The kernel overflows.",
                Cure("lower {}", "reducer.gamma"),
                Cure("lower {}", "reducer.degree"),
            )
        values, weights = self._solve_exactly(among) if size == n else self._solve_in_span(X, among)
        self._adopt(values, weights, among)
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = self._rows(X)
        to_landmarks = self._to_landmarks()

        def project(block: Rows) -> np.ndarray:
            scores = matmul(to_landmarks(block) - self.kernel_mean_, self.weights_.T)
            return scores.astype(float_type(block))

        return map_rows(project, X, max(self.landmarks_.shape), title="Projecting")

    @serial_blas
    def inverse_transform(self, X: Any) -> np.ndarray:
        """The pre-image: the features that best explain these components."""
        check_is_fitted(self)
        X = check_array(X)
        if self.kernel == "linear":
            axes = self.weights_ @ (self.landmarks_ - self.mean_)
            return (X @ axes + self.mean_).astype(float_type(X))
        known = self.landmark_scores_.T
        kernel, origin = Kernel("rbf", 1 / known.var(axis=0).sum()), self.mean_
        if self.preimage == "same":
            kernel, origin = Kernel(self.kernel, self.gamma_, self.degree, self.coef0), 0 * origin
        system = kernel(known, known)
        system[np.diag_indices_from(system)] += self.alpha
        coefficients = linalg.solve(system, self.landmarks_ - origin, overwrite_a=True)
        return map_rows(
            lambda Z: (kernel(Z, known) @ coefficients + origin).astype(float_type(Z)),
            X,
            max(self.landmarks_.shape),
        )

    def remarks(self) -> list[str]:
        how = "is exact" if self.solver_ == "exact" else f"is approximate, through {self.solver_}"
        return [f"Kernel PCA {how}.", *super().remarks()]

    def _landmark_count(self, n_rows: int) -> int:
        return n_rows if n_rows <= self.max_exact_rows else min(self.n_landmarks, n_rows)

    def _choose_gamma(self, columns: Moments) -> float:
        if self.gamma != "scale":
            return float(self.gamma)
        spread = columns.scatter.sum() / columns.count
        if self.kernel != "rbf":
            spread += columns.mean @ columns.mean
        return float(1 / spread) if spread > 0 else 1.0

    def _kernel(self) -> Kernel:
        centre = self.mean_ if self.kernel in ("rbf", "linear") else 0.0
        return Kernel(self.kernel, self.gamma_, self.degree, self.coef0, centre)

    def _to_landmarks(self) -> Any:
        kernel = self._kernel()
        right = kernel.right(self.landmarks_, np.float64).T
        return lambda block: kernel.finish(matmul(kernel.left(dense(block), np.float64), right))

    def _solve_exactly(self, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.kernel_mean_ = among.mean(axis=0)
        centred = among - self.kernel_mean_
        centred -= centred.mean(axis=1, keepdims=True)
        values, vectors = _positive_eigen(centred, np.abs(among).max())
        vectors -= vectors.mean(axis=0)  # so that centring a new row needs no term of its own
        return values, vectors / np.sqrt(values)

    def _solve_in_span(self, X: Rows, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        to_landmarks, size = self._to_landmarks(), len(among)
        sums = map_blocks(
            lambda block: Moments.with_products(to_landmarks(block)),
            X,
            2 * rows_per_block(max(self.landmarks_.shape)),
            workspace=32 * size**2,
            title="Kernel PCA",
        )
        moments = reduce(Moments.absorb, sums)
        self.kernel_mean_ = moments.mean
        norms, basis = _positive_eigen(among.copy(), np.abs(among).max())
        basis /= np.sqrt(norms)  # now orthonormal in feature space
        values, vectors = _positive_eigen(basis.T @ moments.scatter @ basis, 0.0)
        return values, basis @ vectors

    def _adopt(self, values: np.ndarray, weights: np.ndarray, among: np.ndarray) -> None:
        self.spectrum_ = values / values.sum()
        count = len(values)
        if components.is_share(self.n_components):
            count = components.count_for_share(self.spectrum_, cast(float, self.n_components))
        elif self.n_components is not None:
            count = min(count, cast(int, self.n_components))
        weights = weights[:, :count].T
        scores = weights @ (among - self.kernel_mean_).T
        along = weights if self.kernel == "linear" else scores  # gives PCA's loadings exactly
        signs = components.signs(along @ (self.landmarks_ - self.mean_))[:, None]
        self.weights_ = np.ascontiguousarray(weights * signs)
        self.landmark_scores_ = scores * signs
        self.eigenvalues_ = values[:count].copy()
        self.explained_variance_ratio_ = self.spectrum_[:count].copy()
        self.n_components_ = count


def _positive_eigen(matrix: np.ndarray, entry_size: float) -> tuple[np.ndarray, np.ndarray]:
    """Descending eigenpairs, without those that rounding or an indefinite kernel makes."""
    values, vectors = linalg.eigh(matrix.T, overwrite_a=True, driver="evd")
    floor = max(_SMALLEST * values[-1], len(values) * np.finfo(float).eps * entry_size)
    keep = np.flatnonzero(values > floor)[::-1]
    if not len(keep):
        raise LowdimError(
            "The kernel gives every pair of rows the same value, so there is no direction to find.",
            Cure("use {}", "reducer.gamma", "scale"),
            "choose another kernel",
        )
    return values[keep], vectors[:, keep]
