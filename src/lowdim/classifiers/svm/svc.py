"""The scikit-learn face of the SVM."""

import warnings
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from lowdim.classifiers.base import Classifier
from lowdim.errors import LowdimError
from lowdim.estimators import gamma as gamma_rules
from lowdim.numerics.kernels import Kernel
from lowdim.numerics.moments import column_moments
from lowdim.numerics.resources import MB
from lowdim.numerics.threads import serial_blas


class SVC(Classifier):
    """A support vector classifier that reaches libsvm's optimum, on all cores.

    The parameters and fitted attributes are those of `sklearn.svm.SVC`, with these differences:

    - `lowdim.compute` sets the threads, and the cache's memory unless `cache_size` (MB) is lower.
    - `gamma` may be a multiple such as "3*scale".
    - `max_iter=-1` stops a pair after ten million steps (or 100 per row), with a warning.
    - There is no `probability`; `lowdim.Calibrated` adds that. So `random_state` changes nothing.

    With `warm_start`, a fit on the same rows starts from the last one's solution. That saves time
    after a change of `C` or of the kernel, and the optimum is the same within `tol`.

    The kernel is float32 where its rounding is far below `tol`, and float64 elsewhere;
    `precision_` says which.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "kernel": [StrOptions({"rbf", "linear", "poly", "sigmoid", "precomputed"}), callable],
        "degree": [Interval(Integral, 0, None, closed="left")],
        "gamma": gamma_rules.constraints("auto", closed="left"),
        "coef0": [Interval(Real, None, None, closed="neither")],
        "tol": [Interval(Real, 0, None, closed="neither")],
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "max_iter": [Interval(Integral, -1, None, closed="left")],
        "decision_function_shape": [StrOptions({"ovr", "ovo"})],
        "cache_size": [Interval(Real, 0, None, closed="neither"), None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
        **{name: ["boolean"] for name in ("shrinking", "break_ties", "warm_start")},
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        warm_start: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.warm_start = warm_start

    @serial_blas
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        # Late, because Numba is slow to import, and a check of the options does not need it.
        from lowdim.classifiers.svm.pairs import Rules
        from lowdim.classifiers.svm.training import Training

        X, codes = self._training_rows(X, y)
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise LowdimError(f"A precomputed kernel must be a square matrix, not {X.shape}.")
        costs = self._costs(X, codes, sample_weight)
        order = np.argsort(codes, kind="stable")
        order = order[costs[order] > 0]
        counts = np.bincount(codes[order], minlength=len(self.classes_))
        if not counts.all():
            raise LowdimError(
                f"Every row of class {self.classes_[counts.argmin()]} has zero weight. "
                "Give it some weight, or leave its rows out."
            )
        steps = min(int(self.max_iter), 2**62) if self.max_iter > 0 else max(10**7, 100 * len(X))
        start = self._start(codes, order)
        cache = None if self.cache_size is None else int(self.cache_size * MB)
        rules = Rules(float(self.tol), steps, cache, bool(self.shrinking))
        training = Training(order, counts, costs[order], rules, start)

        if self.kernel == "precomputed":
            solution, self.precision_ = training.on_matrix(X), "float64"
        elif callable(self.kernel):
            solution, self.precision_ = training.on_function(self.kernel, X), "float64"
        else:
            # A shift changes neither of these two models, because the coefficients sum to zero.
            shift_free, columns = self.kernel in ("rbf", "linear"), column_moments(X)
            self.centre_ = columns.mean if shift_free else np.zeros(X.shape[1])
            self.gamma_ = gamma_rules.resolved(self.gamma, columns)
            solution, self.precision_ = training.on_kernel(self._kernel(), X)

        is_support = solution.coefficients.any(axis=0)
        self.support_ = order[is_support].astype(np.int32)
        self.support_vectors_ = (
            np.empty((0, 0)) if self.kernel == "precomputed" else X[self.support_]
        )
        self.n_support_ = np.bincount(codes[self.support_], minlength=len(counts)).astype(np.int32)
        self.dual_coef_ = self._sign * solution.coefficients.compress(is_support, axis=1)
        self.intercept_ = self._sign * solution.intercepts
        if self.kernel == "linear":
            self.intercept_ -= self.coef_ @ self.centre_
        self.n_iter_ = solution.steps
        if self.verbose:
            steps, size = self.n_iter_.sum(), len(self.support_)
            print(f"[SVC] {steps:,} steps in {self.precision_}; {size:,} support vectors")
        if not solution.converged.all():
            warnings.warn(
                f"The solver stopped after {self.n_iter_.max():,} steps, before it converged. "
                "Scale the features, lower C, or raise max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self

    @serial_blas
    def predict(self, X: Any) -> np.ndarray:
        from lowdim.classifiers.svm.deciding import Electorate
        from lowdim.classifiers.svm.winners import winners

        X = self._rows(X)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise LowdimError("break_ties needs decision_function_shape='ovr'. Change one of them.")
        if self.break_ties and len(self.classes_) > 2:
            return self.classes_[self._poll(X, lambda tally: _ranks(tally).argmax(1), "totals")]
        return self.classes_[winners(Electorate.of(self), X)]

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return self._poll(X, lambda tally: -tally.decisions[0], "decisions")
        if self.decision_function_shape == "ovo":
            return self._poll(X, lambda tally: tally.decisions.T, "decisions")
        return self._poll(X, _ranks, "totals")

    def margin(self, X: Any) -> np.ndarray:
        """The predicted class's decision value against its strongest rival; 1 is on the margin."""

        def narrowest(tally: Any) -> np.ndarray:
            return np.take_along_axis(tally.weakest, tally.votes.argmax(axis=0)[None], axis=0)[0]

        return self._poll(X, narrowest, "weakest")

    def class_margins(self, X: Any) -> np.ndarray:
        """For each class, its decision value against its strongest rival."""
        return self._poll(X, lambda tally: tally.weakest.T, "weakest")

    @property
    @serial_blas
    def coef_(self) -> np.ndarray:
        if self.kernel != "linear":
            raise AttributeError("coef_ exists only for the linear kernel")
        ends, centred = np.cumsum(self.n_support_), self.support_vectors_ - self.centre_
        classes = map(slice, ends - self.n_support_, ends)
        by_class = np.array([self.dual_coef_[:, own] @ centred[own] for own in classes])
        a, b = np.triu_indices(len(by_class), 1)
        return by_class[a, b - 1] + by_class[b, a]

    @property
    def _sign(self) -> int:
        """scikit-learn turns libsvm's signs round for two classes."""
        return -1 if len(self.classes_) == 2 else 1

    def _kernel(self) -> Kernel:
        coef0 = self.coef0 if self.kernel in ("poly", "sigmoid") else 0.0
        return Kernel(self.kernel, self.gamma_, self.degree, coef0, self.centre_)

    def _costs(self, X: np.ndarray, codes: np.ndarray, sample_weight: Any) -> np.ndarray:
        self.class_weight_ = np.ones(len(self.classes_))
        if self.class_weight is not None:
            labels = self.classes_[codes]
            self.class_weight_ = compute_class_weight(
                self.class_weight, classes=self.classes_, y=labels
            )
        costs = self.C * self.class_weight_[codes]
        if sample_weight is not None:
            costs *= _check_sample_weight(
                sample_weight, X, dtype=np.float64, ensure_non_negative=True
            )
        return costs

    def _start(self, codes: np.ndarray, order: np.ndarray) -> np.ndarray | None:
        """The last fit's coefficients, if its support vectors are still rows of their classes."""
        if not self.warm_start or len(getattr(self, "n_support_", ())) != len(self.classes_):
            return None
        owners = np.repeat(np.arange(len(self.classes_)), self.n_support_)
        if self.support_.max(initial=0) >= len(codes) or np.any(codes[self.support_] != owners):
            return None
        start = np.zeros((len(self.classes_) - 1, len(codes)))
        start[:, self.support_] = self._sign * self.dual_coef_
        return start[:, order]

    @serial_blas
    def _poll(self, X: Any, summarise: Callable[[Any], np.ndarray], wanted: str) -> np.ndarray:
        from lowdim.classifiers.svm.deciding import Electorate

        X = self._rows(X)
        return Electorate.of(self).poll(X, summarise, wanted)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


def _ranks(tally: Any) -> np.ndarray:
    """The votes, plus less than half of one for how clear they were."""
    return (tally.votes + tally.totals / (3 * (np.abs(tally.totals) + 1))).T
