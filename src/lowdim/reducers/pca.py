"""Principal component analysis that streams its input and stays exact."""

from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self, cast

import numpy as np
from sklearn.utils import assert_all_finite, check_array, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from lowdim.errors import Cure, LowdimError, spell
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, float_type, is_sparse, map_rows, spans, stored_width
from lowdim.numerics.devices import matmul
from lowdim.numerics.moments import Moments, column_moments, has_unit_rows
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import serial_blas
from lowdim.reducers import components, spectrum
from lowdim.reducers.base import NestedReducer
from lowdim.reducers.components import Wanted, is_count, is_share
from lowdim.reducers.randomized import leading_spectrum
from lowdim.reducers.spectrum import EXACT_SIDE, Spectrum

_FLOAT32_FROM = 1e10  # below this many multiplications, float64 costs no time worth saving
_FLOAT32_ERROR = 1e-3  # float32 products stand only if no kept variance can be off by this much
_SKETCH_FOR_A_SHARE = 512


class PCA(NestedReducer):
    """Principal component analysis over arrays, memmaps and sparse matrices.

    Parameters
    ----------
    n_components : int, float, "mle" or None
        A count, a share of the variance between 0 and 1, Minka's estimate, or all.
    whiten : bool
        Scale each component to unit variance. Directions without variance are dropped, so
        `n_components_` can be below `n_components`.
    center : bool or "auto"
        False gives the truncated SVD, which keeps dot products and cosines best. Its variances
        are mean squares, and its shares are still of the variance around the mean. "auto" is
        False for rows of unit length, such as embeddings.
    solver : {"auto", "covariance", "gram", "randomized", "incremental"}
        "auto" decomposes the smaller of the covariance and Gram matrices, and iterates when both
        sides exceed 4,096. "incremental" reads `batch_size` rows at a time: it is exact up to
        4,096 features, and a truncated incremental SVD beyond.
    batch_size : int or None
        Rows per batch of the incremental solver. None follows the width.
    random_state : int, RandomState or None
        Starts the randomized solver.

    The fitted attributes are scikit-learn's, and also `centered_`, `solver_`, `spectrum_` (the
    variance share of every direction found) and `rank_` (the directions whose variance is more
    than rounding; None unless the whole spectrum was found).
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "whiten": ["boolean"],
        "center": ["boolean", StrOptions({"auto"})],
        "solver": [StrOptions({"auto", "covariance", "gram", "randomized", "incremental"})],
        "batch_size": [Interval(Integral, 2, None, closed="left"), None],
        "random_state": ["random_state"],
    }
    _traits: ClassVar = {"takes_shares": True, "takes_mle": True}
    _per_component = (
        "components_",
        "explained_variance_",
        "explained_variance_ratio_",
        "singular_values_",
    )

    def __init__(
        self,
        n_components: Wanted = None,
        *,
        whiten: bool = False,
        center: bool | str = True,
        solver: str = "auto",
        batch_size: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.center = center
        self.solver = solver
        self.batch_size = batch_size
        self.random_state = random_state

    def most_components(self, n_rows: int, n_features: int, n_classes: int = 0) -> int:
        return min(n_rows - bool(self.center), n_features)

    def centers(self, X: Rows) -> bool:
        return not has_unit_rows(X) if self.center == "auto" else bool(self.center)

    @serial_blas
    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        X = self._rows(X, fitting=True, finite=False)
        n, width = X.shape
        self.check_components(self.most_components(n, width), f"{n:,} rows of {width:,} features")
        self.solver_ = self._choose_solver(X)
        if self.solver_ != "covariance":  # which checks its sums instead, to read the rows once
            assert_all_finite(X, input_name="X")
        self.centered_ = self.centers(X)
        self._survey(X, first=True)
        self._adopt(self._decompose(X))
        return self

    @serial_blas
    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows to those seen so far. Up to 4,096 features, the result is that of one `fit`."""
        self._validate_params()
        first = not hasattr(self, "components_")
        X = self._rows(X, fitting=first)
        width = X.shape[1]
        self.check_components(width, f"{width:,} features")
        seen = None if first else getattr(self, "_seen", None)
        if not first and seen is None:
            raise LowdimError(
                "partial_fit cannot continue a saved `fit`, which keeps only the chosen "
                "components. Call partial_fit for the first rows too."
            )
        self.centered_ = self.centers(X) if first else bool(getattr(self, "centered_", True))
        self._survey(X, first)
        if width > EXACT_SIDE or (seen and self.rank_ is None):
            found = self._sketch(X, seen)
        else:
            sums = self._as_asked(spectrum.sum_scatter(X, np.float64, self.batch_size))
            sums = sums.absorb(seen.moments()) if seen else sums
            found = spectrum.from_scatter(sums, float_type(X), np.float64)
        self.solver_ = "partial_fit"
        self._adopt(found)
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Only a model that is built by `partial_fit` is worth the size of all its directions."""
        state = dict(super().__getstate__())
        if state.get("solver_") != "partial_fit":
            state.pop("_seen", None)
        return state

    def transform(self, X: Any) -> np.ndarray:
        X = self._rows(X)
        weights = np.ascontiguousarray((self.components_ / self._scales()[:, None]).T)
        if not is_sparse(X):
            weights = weights.astype(float_type(X), copy=False)
        work = partial(project, mean=self.mean_, weights=weights)
        width = max(stored_width(X), self.n_components_)
        # The blocks of the fit, where they serve: a cluster's workers still hold them.
        step = spectrum.even_step(X.shape[0], width) if width <= EXACT_SIDE else 0
        return map_rows(work, X, width, step, title="Projecting", distribute=True)

    def inverse_transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = check_array(X)
        axes = self.components_ * self._scales()[:, None]
        dtype = float_type(X)
        return map_rows(lambda Z: (Z @ axes + self.mean_).astype(dtype), X, len(self.mean_))

    def remarks(self) -> list[str]:
        truncated = self.solver_ == "incremental" and self.n_features_in_ > EXACT_SIDE
        remark = f"Beyond {EXACT_SIDE:,} features, incremental PCA is approximate."
        uncentred = "The rows have unit length, so PCA leaves them uncentred, which keeps cosines."
        is_spared = self.center == "auto" and not self.centered_
        return [remark] * truncated + [uncentred] * is_spared + super().remarks()

    def _survey(self, X: Rows, first: bool) -> None:
        """Finds the part of the decomposed squares that is variance, and not the mean's own."""
        self._varying = 1.0
        if not self.centered_:
            sums = column_moments(X) if first else column_moments(X).absorb(Moments(**self._sums))
            assert_all_finite(sums.mean, input_name="X")
            spectrum.require_variance(int(sums.scatter.any()))
            self._sums: dict[str, Any] = vars(sums)
            self._varying = float(sums.scatter.sum() / sums.about_the_origin().scatter.sum())

    @property
    def _wanted(self) -> Any:
        """A share as one of all those squares. Else the mean alone could fill it."""
        wanted: Any = self.n_components
        is_uncentred_share = is_share(wanted) and not self.centered_
        return 1 - (1 - wanted) * self._varying if is_uncentred_share else wanted

    def _columns(self, X: Rows) -> Moments:
        return column_moments(X) if self.centered_ else Moments(**self._sums).about_the_origin()

    def _as_asked(self, sums: Moments) -> Moments:
        return sums if self.centered_ else sums.about_the_origin()

    def _scales(self) -> np.ndarray:
        return np.sqrt(self.explained_variance_) if self.whiten else np.ones(self.n_components_)

    def _choose_solver(self, X: Rows) -> str:
        (n, width), solver = X.shape, self.solver
        # The Gram solver keeps every direction, which is as large as the rows would be if dense.
        is_vast = is_sparse(X) and is_count(self.n_components) and n * width > EXACT_SIDE**2
        if solver == "auto" and (min(n, width) > EXACT_SIDE or (is_vast and width > n)):
            solver = "randomized"
        elif solver == "auto":
            solver = "covariance" if width <= max(n, 256) else "gram"
        truncates = solver == "randomized" or (solver == "incremental" and width > EXACT_SIDE)
        if truncates and self.n_components in (None, "mle"):
            if min(n, width) <= EXACT_SIDE:
                return "covariance" if width <= n else "gram"
            raise LowdimError(
                f"{spell('reducer.n_components', self.n_components)} needs every direction, and "
                f"{n:,} x {width:,} is too large for that. Give a count or a variance share."
            )
        return solver

    def _decompose(self, X: Rows) -> Spectrum:
        (n, width), dtype = X.shape, float_type(X)
        if self.solver_ == "gram":
            return spectrum.from_gram(X, self._columns(X), dtype)
        if self.solver_ == "randomized":
            columns, rng = self._columns(X), check_random_state(self.random_state)
            return leading_spectrum(X, columns, self._wanted, rng)
        if self.solver_ == "incremental" and width > EXACT_SIDE:
            return self._sketch(X, None)
        step = self.batch_size if self.solver_ == "incremental" else None

        def from_products(kind: type) -> Spectrum:
            sums = self._as_asked(spectrum.sum_scatter(X, kind, step))
            return spectrum.from_scatter(sums, dtype, kind)

        needs_all = self.n_components in (None, "mle")
        if dtype is np.float32 and n * width**2 > _FLOAT32_FROM and not needs_all:
            quick = from_products(dtype)
            if np.all((quick.rounding < _FLOAT32_ERROR * quick.variances)[: self._count(quick)]):
                return quick
        return from_products(np.float64)

    def _sketch(self, X: Rows, sketch: Spectrum | None) -> Spectrum:
        # Spare directions let a later batch promote one that an earlier batch ranked low.
        wanted = self.n_components
        size = 2 * cast(int, wanted) + 10 if is_count(wanted) else _SKETCH_FOR_A_SHARE
        step = self.batch_size or max(size, 256)
        resources.require_memory(
            4 * 8 * (size + step) * X.shape[1],
            f"Incremental PCA of {X.shape[1]:,} features",
            Cure("lower {}", "reducer.batch_size"),
            Cure("lower {}", "reducer.n_components"),
        )
        for part in progress(spans(X.shape[0], step), "PCA"):
            columns = self._as_asked(Moments.of_columns(batch := X[part]))
            sketch = spectrum.extend_sketch(sketch, batch, columns, size)
        assert sketch is not None
        if is_share(wanted) and sketch.shares.sum() < self._wanted:
            raise LowdimError(
                f"The {size} directions that incremental PCA follows for a variance share keep "
                f"only {sketch.shares.sum():.0%}.",
                "give a count",
                Cure("use {}", "reducer.solver", "auto"),
            )
        return sketch

    def _count(self, found: Spectrum) -> int:
        wanted = self.n_components
        most = min(len(found.variances), found.n_samples - self.centered_)
        if wanted == "mle":
            return self._count_by_evidence(found)
        if is_share(wanted):
            most = components.count_for_share(found.shares[: found.rank], self._wanted)
        elif wanted is not None:
            most = min(most, cast(int, wanted))
        return min(most, found.rank) if self.whiten else most

    @staticmethod
    def _count_by_evidence(found: Spectrum) -> int:
        if found.n_samples <= len(found.mean):
            raise LowdimError(
                f"n_components=mle needs more rows than features, and the data has "
                f"{found.n_samples:,} rows of {len(found.mean):,}. Give a count or a share."
            )
        return components.count_by_evidence(found.variances[: found.rank], found.n_samples)

    def _adopt(self, found: Spectrum) -> None:
        spectrum.require_variance(found.rank)
        count, n, width = self._count(found), found.n_samples, len(found.mean)
        axes, shares = found.axes[:count], found.shares / self._varying
        shares[0] = max(shares[0] - (1 / self._varying - 1), 0)
        self.components_ = np.ascontiguousarray(axes * components.signs(axes)[:, None])
        self.mean_ = found.mean
        self.n_components_ = count
        self.n_samples_ = self.n_samples_seen_ = n
        self.explained_variance_ = found.variances[:count].copy()
        self.explained_variance_ratio_ = shares[:count].copy()
        self.singular_values_ = np.sqrt(self.explained_variance_ * (n - 1))
        self.spectrum_ = shares[: found.rank].copy()
        whole = self.solver_ == "gram" or len(found.variances) == width
        self.rank_ = found.rank if whole else None
        self._seen = found
        self._total_variance = float(found.feature_variances.sum())

    @property
    def noise_variance_(self) -> float:
        """The mean variance of the directions left out, as in probabilistic PCA."""
        left_out = min(self.n_samples_, self.n_features_in_) - self.n_components_
        rest = max(self._total_variance - float(self.explained_variance_.sum()), 0.0)
        return rest / left_out if left_out > 0 else 0.0


def project_rows(X: Rows, mean: np.ndarray, directions: np.ndarray) -> np.ndarray:
    weights: np.ndarray = np.ascontiguousarray(directions.T, float_type(X))
    return map_rows(lambda block: project(block, mean, weights), X, stored_width(X))


def project(block: Rows, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if is_sparse(block):
        return (block @ weights - mean @ weights).astype(float_type(block))
    centre = mean.astype(weights.dtype)
    scores = matmul(block - centre, weights)
    scores -= ((mean - centre) @ weights).astype(weights.dtype)
    return scores
