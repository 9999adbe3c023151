"""Ridge regression through a kernel."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim.errors import Cure
from lowdim.numerics import resources
from lowdim.numerics.blocks import map_rows
from lowdim.numerics.kernels import Kernel, scale_gamma
from lowdim.numerics.moments import column_moments
from lowdim.numerics.threads import serial_blas

_POSITIVE = Interval(Real, 0, None, closed="neither")


class KernelRidge(RegressorMixin, BaseEstimator):
    """`sklearn.kernel_ridge.KernelRidge` about the target's mean, where that one pulls toward zero.

    `gamma="scale"` follows the data, as for the `SVC`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "alpha": [_POSITIVE],
        "kernel": [StrOptions({"rbf", "linear", "poly"})],
        "gamma": [_POSITIVE, StrOptions({"scale"})],
        "degree": [Interval(Integral, 1, None, closed="left")],
        "coef0": [Interval(Real, 0, None, closed="left")],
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
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    @serial_blas
    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        resources.require_memory(
            16 * len(X) ** 2 + 32 * X.size,
            f"Kernel ridge holds a {len(X):,} x {len(X):,} matrix, which",
            Cure("use {}", "regressor", "svr"),
            Cure("lower {}", "prepare.max_train"),
        )
        columns = column_moments(X)
        self.gamma_ = scale_gamma(columns) if self.gamma == "scale" else float(self.gamma)
        self.centre_ = columns.mean if self.kernel == "rbf" else np.zeros(X.shape[1])
        self.X_fit_, self.intercept_ = X.copy(), float(y.mean())
        matrix = self._kernel()(X, X)
        matrix[np.diag_indices(len(X))] += self.alpha
        self.dual_coef_ = linalg.solve(matrix.T, y - y.mean(), overwrite_a=True, assume_a="sym")
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X, kernel = validate_data(self, X, reset=False), self._kernel()
        right = kernel.right(self.X_fit_, np.float64)

        def of_block(block: np.ndarray) -> np.ndarray:
            return kernel.finish(kernel.left(block, np.float64) @ right.T) @ self.dual_coef_

        return map_rows(of_block, X, max(right.shape)) + self.intercept_

    def _kernel(self) -> Kernel:
        return Kernel(self.kernel, self.gamma_, self.degree, self.coef0, self.centre_)
