"""The scikit-learn face of the SVM."""

import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import _check_sample_weight

from lowdim.classifiers.base import Classifier
from lowdim.classifiers.svm import evaluators, pairs
from lowdim.classifiers.svm.dual import NeedsFloat64, Solution
from lowdim.errors import LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import map_rows, rows_per_block, spans
from lowdim.numerics.kernels import Kernel, scale_gamma
from lowdim.numerics.moments import column_moments
from lowdim.numerics.threads import serial_blas

_FLOAT32_FROM = 1000  # rows; below this, float64 costs no time worth saving
_PREDICT_ROWS = 496
_PREDICT_VECTORS = 384


class SVC(Classifier):
    """A support vector classifier that reaches libsvm's optimum, on all cores.

    The parameters and fitted attributes are those of `sklearn.svm.SVC`, with two differences:
    `lowdim.compute` sets the threads and the cache's memory, and `max_iter=-1` stops a pair after
    ten million steps (or 100 per row), with a `ConvergenceWarning`.

    The kernel is float32 where its rounding is far below `tol`, and float64 elsewhere;
    `precision_` says which.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "kernel": [StrOptions({"rbf", "linear", "poly", "sigmoid", "precomputed"}), callable],
        "degree": [Interval(Integral, 0, None, closed="left")],
        "gamma": [StrOptions({"scale", "auto"}), Interval(Real, 0, None, closed="left")],
        "coef0": [Interval(Real, None, None, closed="neither")],
        "tol": [Interval(Real, 0, None, closed="neither")],
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "max_iter": [Interval(Integral, -1, None, closed="left")],
        "decision_function_shape": [StrOptions({"ovr", "ovo"})],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        class_weight: dict[Any, float] | str | None = None,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape

    @serial_blas
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, codes = self._training_rows(X, y)
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise LowdimError(f"A precomputed kernel must be a square matrix, not {X.shape}.")
        self.class_weight_ = compute_class_weight(
            self.class_weight, classes=self.classes_, y=self.classes_[codes]
        )
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        costs = self.C * weights * self.class_weight_[codes]
        order = np.argsort(codes, kind="stable")
        order = order[costs[order] > 0]
        counts = np.bincount(codes[order], minlength=len(self.classes_))
        if not counts.all():
            raise LowdimError(
                f"Every row of class {self.classes_[counts.argmin()]} has zero weight. "
                "Give it some weight, or leave its rows out."
            )
        solutions = self._solve(X, order, counts, costs[order])

        support, coefficients = pairs.dual_coefficients(solutions, codes[order], len(counts))
        self.support_ = order[support].astype(np.int32)
        self.support_vectors_ = (
            np.empty((0, 0)) if self.kernel == "precomputed" else X[self.support_]
        )
        self.n_support_ = np.bincount(codes[self.support_], minlength=len(counts)).astype(np.int32)
        self.dual_coef_ = self._sign * coefficients
        self.intercept_ = self._sign * np.array([solution.intercept for solution in solutions])
        if self.kernel == "linear":
            self.intercept_ -= self.coef_ @ self.centre_
        self.n_iter_ = np.array([solution.steps for solution in solutions])
        if not all(solution.converged for solution in solutions):
            warnings.warn(
                f"The solver stopped after {self.n_iter_.max():,} steps, before it converged. "
                "Scale the features, lower C, or raise max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self

    def predict(self, X: Any) -> np.ndarray:
        winners = self._decide(X, lambda pair: pairs.votes(self._tournament(pair)).argmax(axis=1))
        return self.classes_[winners]

    def decision_function(self, X: Any) -> np.ndarray:
        def shaped(decisions: np.ndarray) -> np.ndarray:
            if len(self.classes_) == 2:
                return -decisions[:, 0]
            if self.decision_function_shape == "ovo":
                return decisions
            table = self._tournament(decisions)
            totals = table.sum(axis=2)
            return pairs.votes(table) + totals / (3 * (np.abs(totals) + 1))

        return self._decide(X, shaped)

    def margin(self, X: Any) -> np.ndarray:
        """The predicted class's decision value against its strongest rival; 1 is on the margin."""

        def narrowest(decisions: np.ndarray) -> np.ndarray:
            table = self._tournament(decisions)
            rows, winners = np.arange(len(table)), pairs.votes(table).argmax(axis=1)
            table[rows, winners, winners] = np.inf
            return table[rows, winners].min(axis=1)

        return self._decide(X, narrowest)

    @property
    def coef_(self) -> np.ndarray:
        if self.kernel != "linear":
            raise AttributeError("coef_ exists only for the linear kernel")
        centred = self.support_vectors_ - self.centre_
        classes = pairs.class_spans(self.n_support_)
        return pairs.join_pairs(np.array([self.dual_coef_[:, c] @ centred[c] for c in classes]))

    @property
    def _sign(self) -> int:
        """scikit-learn turns libsvm's signs round for two classes."""
        return -1 if len(self.classes_) == 2 else 1

    def _kernel(self) -> Kernel:
        coef0 = self.coef0 if self.kernel in ("poly", "sigmoid") else 0.0
        return Kernel(self.kernel, self.gamma_, self.degree, coef0, self.centre_)

    def _solve(
        self, X: np.ndarray, order: np.ndarray, counts: np.ndarray, costs: np.ndarray
    ) -> list[Solution]:
        steps = self.max_iter if self.max_iter > 0 else max(10**7, 100 * len(X))

        def solve(points: np.ndarray, evaluator: Any, errors: Any = None) -> list[Solution]:
            self.precision_ = "float64" if errors is None else "float32"
            errors = np.zeros(len(order)) if errors is None else errors
            return pairs.solve_pairs(points, counts, costs, evaluator, errors, self.tol, steps)

        def factors(dtype: Any) -> np.ndarray:
            resources.require_memory(
                3 * X.size * np.dtype(dtype).itemsize + pairs.workspace(counts, dtype),
                f"The SVC holds all {X.shape[0]:,} x {X.shape[1]:,} values at once, which",
                *resources.STREAMING_CURES,
            )
            return map_rows(lambda rows: kernel.left(X[rows], dtype), order, X.shape[1])

        if self.kernel == "precomputed":
            return solve(order, evaluators.for_matrix(X))
        if callable(self.kernel):
            return solve(X[order], evaluators.for_function(self.kernel))
        # A shift changes neither of these two models, because the coefficients sum to zero.
        shift_free = self.kernel in ("rbf", "linear")
        columns = column_moments(X)
        self.centre_ = columns.mean if shift_free else np.zeros(X.shape[1])
        named = {"scale": scale_gamma(columns), "auto": 1 / X.shape[1]}
        self.gamma_ = named[self.gamma] if isinstance(self.gamma, str) else float(self.gamma)
        kernel = self._kernel()
        if len(X) >= _FLOAT32_FROM:
            with np.errstate(over="ignore", invalid="ignore"):
                points = factors(np.float32)
                errors = evaluators.float32_errors(kernel, points)
            try:
                if 0 < errors.max() < self.tol:
                    return solve(points, evaluators.for_kernel(kernel), errors)
            except NeedsFloat64:
                pass
            del points
        with np.errstate(over="ignore", invalid="ignore"):
            solutions = solve(factors(np.float64), evaluators.for_kernel(kernel))
        if not all(np.isfinite(solution.intercept) for solution in solutions):
            raise LowdimError("The kernel overflows. Scale the features, or lower gamma or degree.")
        return solutions

    def _tournament(self, decisions: np.ndarray) -> np.ndarray:
        return pairs.as_tournament(decisions, len(self.classes_))

    @serial_blas
    def _decide(self, X: Any, summarise: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Summarise each block's pairwise decisions, which are positive for the earlier class."""
        X = self._rows(X)
        sums = self._pair_sums()
        step = min(_PREDICT_ROWS, rows_per_block(len(self.classes_) ** 2))
        return map_rows(
            lambda block: summarise(self._sign * (sums(block) + self.intercept_)),
            X,
            step=step,
            title="Predicting",
        )

    def _pair_sums(self) -> Callable[[np.ndarray], np.ndarray]:
        if self.kernel == "linear":
            weights = self.coef_.T
            return lambda block: block @ weights
        dtype: Any = np.dtype(self.precision_)
        coefficients = self.dual_coef_.astype(dtype)
        vectors, against = self._support_points(dtype)
        n_classes = len(self.classes_)

        def sums(block: np.ndarray) -> np.ndarray:
            kernel_rows = against(block)
            by_class = np.zeros((n_classes, n_classes - 1, len(block)))
            for total, span in zip(by_class, pairs.class_spans(self.n_support_), strict=True):
                for part in spans(span.stop - span.start, _PREDICT_VECTORS):
                    weighted = coefficients[:, span][:, part] @ kernel_rows(vectors[span][part])
                    total += weighted[:, : len(block)]
            return pairs.join_pairs(by_class).T

        return sums

    def _support_points(self, dtype: type) -> tuple[np.ndarray, evaluators.Evaluator]:
        if self.kernel == "precomputed":
            return self.support_, lambda block: lambda support: block[:, support].T
        if callable(self.kernel):
            return self.support_vectors_, evaluators.for_function(self.kernel)
        kernel = self._kernel()
        evaluator = evaluators.for_kernel(kernel)
        vectors = kernel.left(self.support_vectors_, dtype)
        return vectors, lambda block: evaluator(kernel.left(block, dtype))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
