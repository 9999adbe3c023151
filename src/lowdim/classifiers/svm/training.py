"""From rows of features to the solution of every pair, in the precision that the kernel allows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from lowdim.classifiers.svm import matrices, pairs
from lowdim.classifiers.svm.points import NeedsFloat64
from lowdim.classifiers.svm.smo import Solution
from lowdim.errors import LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import map_rows
from lowdim.numerics.kernels import Kernel

_FLOAT32_FROM = 500  # rows; below this, float64 costs no time worth saving


@dataclass(frozen=True)
class Training:
    order: np.ndarray  # the rows that have a cost, by class
    counts: np.ndarray
    costs: np.ndarray
    rules: pairs.Rules
    start: np.ndarray | None

    def on_matrix(self, K: np.ndarray) -> Solution:
        order = self.order
        return self._solve(matrices.of_entries(lambda i, j: K[np.ix_(order[i], order[j])]))

    def on_function(self, function: Callable[..., Any], X: np.ndarray) -> Solution:
        rows = X[self.order]
        return self._solve(matrices.of_entries(lambda i, j: function(rows[i], rows[j])))

    @np.errstate(over="ignore", invalid="ignore")
    def on_kernel(self, kernel: Kernel, X: np.ndarray) -> tuple[Solution, str]:
        """The solution, and the name of the precision that it took."""
        if len(X) >= _FLOAT32_FROM:
            with suppress(NeedsFloat64):
                return self._on_factors(kernel, X, np.float32), "float32"
        return self._on_factors(kernel, X, np.float64), "float64"

    def _on_factors(self, kernel: Kernel, X: np.ndarray, dtype: type) -> Solution:
        held = 3 * X.size * np.dtype(dtype).itemsize
        resources.require_memory(
            held + pairs.workspace(self.counts, dtype),
            f"The SVC holds all {X.shape[0]:,} x {X.shape[1]:,} values at once, which",
            *resources.STREAMING_CURES,
        )
        points = map_rows(lambda rows: kernel.left(X[rows], dtype), self.order, X.shape[1])
        errors = _float32_errors(kernel, points) if dtype is np.float32 else None
        if errors is not None and not 0 < errors.max() < self.rules.tol:  # zero may be an underflow
            raise NeedsFloat64
        with resources.using(memory=resources.current().memory - held):
            return self._solve(matrices.of_factors(kernel, points, points), errors)

    def _solve(self, matrix: matrices.KernelMatrix, errors: np.ndarray | None = None) -> Solution:
        errors = np.zeros(len(self.costs)) if errors is None else errors
        problem = pairs.Problem(matrix, self.counts, self.costs, errors, self.rules)
        solution = pairs.solve(problem, self.start)
        if not np.isfinite(solution.intercepts).all():
            raise LowdimError("The kernel overflows. Scale the features, or lower gamma or degree.")
        return solution


def _float32_errors(kernel: Kernel, factors: np.ndarray) -> np.ndarray:
    """For each point, about the largest error that float32 puts into its kernel values."""
    rows = factors[:, :-2]
    squares = np.einsum("ij,ij->i", rows, rows).astype(np.float64)
    if kernel.name == "rbf":  # only points near this one, and so of its size, have any weight
        return np.finfo(np.float32).eps * (1 + squares)
    sizes = np.sqrt(squares * squares.max()) + abs(kernel.coef0)
    if kernel.name == "poly":
        sizes = kernel.degree * sizes**kernel.degree
    return np.finfo(np.float32).eps * sizes
