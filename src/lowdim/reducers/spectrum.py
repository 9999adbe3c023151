"""The principal directions of a data set, by the method that suits its shape."""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
from scipy import linalg
from sklearn.utils import assert_all_finite

from lowdim.errors import Cure, LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, dense, map_blocks, rows_per_block, spans
from lowdim.numerics.devices import matmul
from lowdim.numerics.moments import Moments
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import thread_map

EXACT_SIDE = 4096  # the largest matrix that `solver="auto"` decomposes whole
_ITERATE = Cure("use {} with a count of components", "reducer", "randomized_pca")
_EPS = np.finfo(np.float64).eps


@dataclass(frozen=True)
class Spectrum:
    n_samples: int
    mean: np.ndarray
    feature_variances: np.ndarray
    variances: np.ndarray  # descending; zero where rounding alone could explain the value
    axes: np.ndarray  # one row per variance
    rounding: np.ndarray | float = 0.0  # a bound on each variance's error

    @property
    def shares(self) -> np.ndarray:
        total = self.feature_variances.sum()
        return self.variances / total if total > 0 else self.variances

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.variances))

    def moments(self) -> Moments:
        """The sums that a whole spectrum came from."""
        scatter = (self.axes.T * (self.variances * (self.n_samples - 1))) @ self.axes
        return Moments(self.n_samples, self.mean, scatter)


def require_square(side: int, method: str) -> None:
    resources.require_memory(
        6 * 8 * side**2,
        f"{method} decomposes a {side:,} x {side:,} matrix, which",
        _ITERATE,
    )


def scatter_step(width: int) -> int:
    """Rows per block. Wide data gets more, so that adding up the matrices stays a small cost."""
    return max(4 * rows_per_block(width), 1024)


def even_step(n_rows: int, width: int) -> int:
    """About `scatter_step` rows, in blocks that threads can share evenly."""
    n_blocks = -(-n_rows // scatter_step(width))
    return -(-n_rows // (n_blocks + -n_blocks % 4)) if n_blocks > 1 else n_rows


def sum_scatter(X: Rows, dtype: type, step: int | None = None) -> Moments:
    width = X.shape[1]
    require_square(width, "Exact PCA")
    step = step or even_step(*X.shape)
    sums = map_blocks(
        partial(Moments.with_products, dtype=dtype),
        X,
        step,
        workspace=32 * width**2 + 12 * step * width,
        title="PCA",
        distribute=True,
        merge=Moments.absorb,
    )
    with np.errstate(invalid="ignore"):
        moments = reduce(Moments.absorb, sums)
    assert_all_finite(moments.mean, input_name="X")
    return moments


def from_scatter(moments: Moments, data_type: type, product_type: type) -> Spectrum:
    covariance = moments.scatter / max(moments.count - 1, 1)
    feature_variances = covariance.diagonal().copy()
    # With the large columns first, LAPACK resolves the small ones as well.
    order = np.argsort(-feature_variances, kind="stable")
    varying = order[: np.count_nonzero(feature_variances)]
    covariance = covariance.take(varying, axis=0).take(varying, axis=1)
    values, vectors = np.linalg.eigh(covariance)  # unlike SciPy's, it lets other threads run
    variances, axes = np.zeros(len(order)), np.eye(len(order))
    variances[: len(varying)], axes[: len(varying), : len(varying)] = values[::-1], vectors.T[::-1]
    axes = axes.take(np.argsort(order), axis=1)
    by_feature = _stored_rounding(moments.mean, feature_variances, data_type)
    by_feature += 16 * np.finfo(product_type).eps * feature_variances
    rounding = np.square(axes) @ by_feature + 8 * _EPS * variances[0]
    variances = np.minimum.accumulate(np.where(variances > rounding, variances, 0.0))
    return Spectrum(moments.count, moments.mean, feature_variances, variances, axes, rounding)


def from_gram(X: Rows, columns: Moments, data_type: type) -> Spectrum:
    """For wide data: decompose the products of the rows, in blocks of columns."""
    n, width = X.shape
    require_square(n, "Exact PCA")
    resources.require_memory(
        24 * n * width,
        f"Exact PCA keeps {n:,} directions of {width:,} features, which",
        _ITERATE,
    )
    parts = spans(width, scatter_step(n) // 4)

    def centred(part: slice) -> np.ndarray:
        return dense(X[:, part]) - columns.mean[part]

    def products(part: slice) -> np.ndarray:
        block = centred(part)
        return matmul(block, block.T)

    gram = reduce(np.add, progress(thread_map(products, parts, 32 * n * n), "PCA", len(parts)))
    squares, weights = row_weights(gram, columns, data_type)
    axes = np.hstack(list(thread_map(lambda part: matmul(weights, centred(part)), parts)))
    return Spectrum(n, columns.mean, columns.scatter / (n - 1), squares / (n - 1), axes)


def row_weights(
    gram: np.ndarray, columns: Moments, data_type: type
) -> tuple[np.ndarray, np.ndarray]:
    """Each real direction's sum of squares, and the weights of the centred rows that make it."""
    n = len(gram)
    squares, vectors = np.linalg.eigh(gram)
    rounding = _stored_rounding(columns.mean, columns.scatter / (n - 1), data_type).sum()
    real = np.flatnonzero(squares > max(n * _EPS * squares[-1], rounding))[::-1]
    real = real[: n - columns.mean.any()]  # centring takes one direction
    return squares[real], np.ascontiguousarray((vectors[:, real] / np.sqrt(squares[real])).T)


def extend_sketch(sketch: Spectrum | None, batch: Rows, moments: Moments, size: int) -> Spectrum:
    """One step of a truncated incremental SVD (Ross et al., 2008) that keeps `size` directions."""
    batch = dense(batch)
    stacked = batch - moments.mean
    if sketch is not None:
        seen = sketch.n_samples
        shift = np.sqrt(seen * len(batch) / (seen + len(batch))) * (moments.mean - sketch.mean)
        earlier = np.sqrt(sketch.variances * (seen - 1))[:, None] * sketch.axes
        stacked = np.vstack([earlier, stacked, shift])
        moments.absorb(Moments(seen, sketch.mean, sketch.feature_variances * (seen - 1)))
    squares, vectors = linalg.eigh(matmul(stacked, stacked.T), driver="evd")
    real = np.flatnonzero(squares > len(squares) * _EPS * squares[-1])[::-1][:size]
    axes = matmul((vectors[:, real] / np.sqrt(squares[real])).T, stacked)
    dof = max(moments.count - 1, 1)
    return Spectrum(moments.count, moments.mean, moments.scatter / dof, squares[real] / dof, axes)


def require_variance(rank: int) -> None:
    if rank == 0:
        raise LowdimError("All training rows are the same, so there is no direction to find.")


def _stored_rounding(mean: np.ndarray, variances: np.ndarray, data_type: type) -> np.ndarray:
    """The variance that storing each feature in `data_type` adds to it."""
    return (np.finfo(data_type).eps / 2) ** 2 * (mean**2 + variances) * (variances > 0)
