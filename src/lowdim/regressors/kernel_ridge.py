"""Ridge regression through a kernel."""

from functools import reduce
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim.errors import Cure
from lowdim.estimators import gamma as gamma_rules
from lowdim.numerics import resources
from lowdim.numerics.blocks import map_blocks, map_rows, rows_per_block
from lowdim.numerics.kernels import Kernel
from lowdim.numerics.moments import column_moments
from lowdim.numerics.threads import serial_blas

_POSITIVE = Interval(Real, 0, None, closed="neither")
_ROUNDING = 1e-12


class KernelRidge(RegressorMixin, BaseEstimator):
    """`sklearn.kernel_ridge.KernelRidge` about the target's mean, where that one pulls toward zero.

    `gamma` may follow the data, as for the `SVC`. With `n_landmarks`, only so many random rows get
    a weight (Nyström's method). All rows still count, and the time grows only in step with them.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "alpha": [_POSITIVE],
        "kernel": [StrOptions({"rbf", "linear", "poly"})],
        "gamma": gamma_rules.constraints(),
        "degree": [Interval(Integral, 1, None, closed="left")],
        "coef0": [Interval(Real, 0, None, closed="left")],
        "n_landmarks": [Interval(Integral, 1, None, closed="left"), None],
        "random_state": ["random_state"],
    }
    _traits: ClassVar = {"minds_memory": True}

    def __init__(
        self,
        alpha: float = 0.1,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        n_landmarks: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    @serial_blas
    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        is_exact = (size := min(self.n_landmarks or len(X), len(X))) == len(X)
        resources.require_memory(
            (16 if is_exact else 48) * size**2 + 32 * size * X.shape[1],
            f"Kernel ridge holds a {size:,} x {size:,} matrix, which",
            Cure("use {}", "regressor.n_landmarks", min(1000, size // 2)),
            Cure("lower {}", "prepare.max_train"),
        )
        columns = column_moments(X)
        self.gamma_ = gamma_rules.resolved(self.gamma, columns)
        self.centre_ = columns.mean if self.kernel == "rbf" else np.zeros(X.shape[1])
        self.intercept_ = float(y.mean())
        if is_exact:
            self.X_fit_ = X.copy()
            self.dual_coef_ = penalised_solution(self._kernel()(X, X), y - y.mean(), self.alpha)
        else:
            drawn = X[check_random_state(self.random_state).permutation(len(X))[:size]]
            self.X_fit_, self.dual_coef_ = self._through_landmarks(drawn, X, y - y.mean())
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X, kernel = validate_data(self, X, reset=False), self._kernel()
        right = kernel.right(self.X_fit_, np.float64)

        def of_block(block: np.ndarray) -> np.ndarray:
            return kernel.finish(kernel.left(block, np.float64) @ right.T) @ self.dual_coef_

        return map_rows(of_block, X, max(right.shape)) + self.intercept_

    def _through_landmarks(
        self, drawn: np.ndarray, X: np.ndarray, y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Those of the drawn rows that add something, and their weights.

        It is a plain ridge, in coordinates in which their own kernel is the identity.
        """
        among = (kernel := self._kernel())(drawn, drawn)
        factor, order, rank, _ = linalg.lapack.dpstrf(among, tol=_ROUNDING * among.max())
        landmarks = drawn[order[: max(rank, 1)] - 1]
        basis = np.linalg.inv(np.triu(factor[:rank, :rank])) if rank else np.zeros((1, 1))

        def products(rows: np.ndarray) -> np.ndarray:
            block = np.column_stack([kernel(X[rows], landmarks) @ basis, y[rows]])
            return block.T @ block

        step = rows_per_block(len(landmarks))
        sums = reduce(np.add, map_blocks(products, np.arange(len(X)), step))
        return landmarks, basis @ penalised_solution(sums[:-1, :-1], sums[-1, :-1], self.alpha)

    def _kernel(self) -> Kernel:
        return Kernel(self.kernel, self.gamma_, self.degree, self.coef0, self.centre_)


def penalised_solution(products: np.ndarray, target: np.ndarray, alpha: float) -> np.ndarray:
    """Solves `(products + alpha I) x = target`, and spoils `products`."""
    products[np.diag_indices(len(products))] += alpha
    return np.linalg.solve(products, target)
