"""The leading directions of data that is large both ways, by iterating from a random start."""

import warnings
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import iadd
from typing import Self

import numpy as np

from lowdim.errors import Cure, LowdimError
from lowdim.numerics import lanczos, resources
from lowdim.numerics.blocks import BLOCK_CELLS, Rows, is_sparse, map_blocks, stored_width
from lowdim.numerics.devices import matmul
from lowdim.numerics.moments import Moments
from lowdim.reducers.components import count_for_share
from lowdim.reducers.spectrum import Spectrum, require_variance

MOST_FOR_A_SHARE = 2048  # the search for a variance share gives up beyond this many components
_TOLERANCE, _ROUGH = 1e-4, 0.1  # for residuals; a variance is off by about the square
_FIRST_GUESS = 64
_TAME = 1e-20, 1e20  # sums of squares whose products float32 can hold
_ROUNDING: dict[type, float] = {np.float32: 1e-6, np.float64: 1e-12}  # of a product


def leading_spectrum(
    X: Rows, columns: Moments, wanted: int | float, rng: np.random.RandomState
) -> Spectrum:
    """At least `wanted` components, or enough for the share `wanted`."""
    if wanted >= 1:
        return _iterate(X, columns, int(wanted), rng)
    limit = min(X.shape[0] - 1, X.shape[1])
    count = min(_FIRST_GUESS, limit)
    while True:
        rough = _iterate(X, columns, count, rng, _ROUGH)
        require_variance(rough.rank)
        missing = wanted - rough.shares.sum()
        if missing <= 0 or count == limit or rough.rank < count:
            needed = count_for_share(rough.shares, wanted)
            return _iterate(X, columns, needed, rng)
        # No later component holds more than the last one found, which bounds the count below.
        at_least = count + missing / rough.shares[-1]
        hopeless = count > _FIRST_GUESS and _hoped_for(rough.shares) < missing
        if limit > MOST_FOR_A_SHARE and (at_least > MOST_FOR_A_SHARE or hopeless):
            raise LowdimError(
                f"Keeping {wanted:.0%} of the variance would take more than {MOST_FOR_A_SHARE:,} "
                f"components here: the first {count} keep {rough.shares.sum():.0%}.",
                Cure("give a count, such as {}", "reducer.n_components", 100),
            )
        count = min(2 * count, limit, MOST_FOR_A_SHARE)


def _hoped_for(shares: np.ndarray) -> float:
    """What the components up to the limit would add, if they decay no faster than those found."""
    count = len(shares)
    power = np.log2(shares[count // 2 - 1] / shares[-1])
    return float(
        shares[-1] * np.sum((np.arange(count + 1, MOST_FOR_A_SHARE + 1) / count) ** -power)
    )


def _iterate(
    X: Rows, columns: Moments, count: int, rng: np.random.RandomState, tolerance: float = _TOLERANCE
) -> Spectrum:
    def attempt(block: int, dtype: type) -> Spectrum:
        scatter = _Scatter.for_finding(count, block, X, columns.mean.astype(dtype))
        side = scatter.rows.shape[1]
        matrix = lanczos.Matrix(lambda v: scatter.times(v) / total, side, dtype, _ROUNDING[dtype])
        found = lanczos.leading(matrix, count, block, tolerance, rng)
        found = replace(found, values=found.values * total)
        if found.error > max(tolerance, 1e-3):
            warnings.warn(
                f"the spectrum is almost flat, and the variances may be off by {found.error:.1%}, "
                "so the later components are approximate.",
                stacklevel=2,
            )
        axes = scatter.axes(found)
        variances = found.values[: len(axes)] / (n - 1)
        return Spectrum(n, columns.mean, columns.scatter / (n - 1), variances, axes)

    n, block, found = X.shape[0], max(16 if is_sparse(X) else 32, count // 8), None
    total = float(columns.scatter.sum()) or 1.0
    # Sparse products wait for memory, so float32 halves their time. It stands only if it can tell
    # the last variance from its rounding, which follows the first variance and the offset.
    if is_sparse(X) and X.dtype == np.float32 and _TAME[0] < total < _TAME[1]:
        quick = attempt(block, np.float32)
        rounding = _ROUNDING[np.float32] * (
            quick.variances.max(initial=0) + columns.mean @ columns.mean
        )
        found = quick if quick.rank == count and rounding < 1e-3 * quick.variances[-1] else None
    found = found or attempt(block, np.float64)
    return attempt(count, np.float64) if _may_lack_copies(found.variances, block) else found


def _may_lack_copies(variances: np.ndarray, block: int) -> bool:
    """Whether a variance before the last came up once for every vector of a block."""
    alike = variances * (1 + 3 * _TOLERANCE)
    last_of_run = np.arange(block - 1, len(variances))
    repeated = variances[last_of_run - block + 1] < alike[last_of_run]
    return bool(np.any(repeated & (variances[last_of_run] > alike[-1:])))


@dataclass(frozen=True)
class _Scatter:
    """The centred products of the data's columns, or of its rows if it has been turned."""

    rows: Rows
    mean: np.ndarray | None  # None centres each row of turned data
    is_turned: bool = False

    @classmethod
    def for_finding(cls, count: int, block: int, X: Rows, mean: np.ndarray) -> Self:
        """Turned, if that takes less memory."""
        (n, width), sparse = X.shape, is_sparse(X)
        per_entry = 8 * (lanczos.basis_size(count, block)[1] + 8 * block)
        as_it_is, turned = per_entry * width, per_entry * n + (12 * X.nnz if sparse else 0)
        resources.require_memory(
            min(as_it_is, turned) + 24 * count * width,
            f"Finding {count:,} directions among {width:,} features",
            Cure("lower {}", "reducer.n_components"),
        )
        if as_it_is <= turned:
            return cls(X, mean)
        origin = None if mean.any() else np.zeros(n, mean.dtype)
        return cls(X.T.tocsr() if sparse else X.T, origin, is_turned=True)

    def times(self, vectors: np.ndarray) -> np.ndarray:
        work = partial(_scatter_times, mean=self.mean, basis=self._as_columns(vectors))
        images = map_blocks(
            work, self.rows, self._step, workspace=2 * vectors.nbytes, distribute=True
        )
        return self._levelled(np.ascontiguousarray(reduce(iadd, images).T))

    def axes(self, found: lanczos.Eigenpairs) -> np.ndarray:
        if not self.is_turned:
            return found.vectors.astype(np.float64, copy=False)
        real = found.values > 0  # the others have no direction among the features
        weights = self._as_columns(found.vectors[real] / np.sqrt(found.values[real])[:, None])
        blocks = map_blocks(
            partial(_centred_times, mean=self.mean, basis=weights), self.rows, self._step
        )
        return np.concatenate([block.T for block in blocks], axis=1)

    @property
    def _step(self) -> int:
        """Each block's image has to be added up, so a block holds many more values than that."""
        return max(max(BLOCK_CELLS // 4, 16 * self.rows.shape[1]) // stored_width(self.rows), 256)

    def _as_columns(self, vectors: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self._levelled(vectors).T)

    def _levelled(self, vectors: np.ndarray) -> np.ndarray:
        """Where the data is turned, to centre the vectors is to centre the features."""
        return vectors - vectors.mean(axis=1, keepdims=True) if self.mean is None else vectors


def _scatter_times(block: Rows, mean: np.ndarray | None, basis: np.ndarray) -> np.ndarray:
    if not is_sparse(block):
        centred = _centred(block, mean)
        return matmul(centred.T, matmul(centred, basis))
    scores = _centred_times(block, mean, basis)
    image = block.T @ scores
    if mean is not None:
        image -= np.outer(mean, scores.sum(axis=0))
    return image


def _centred_times(block: Rows, mean: np.ndarray | None, basis: np.ndarray) -> np.ndarray:
    if not is_sparse(block):
        return matmul(_centred(block, mean), basis)
    return block @ basis if mean is None else block @ basis - mean @ basis


def _centred(block: np.ndarray, mean: np.ndarray | None) -> np.ndarray:
    return block - (block.mean(axis=1, keepdims=True, dtype=np.float64) if mean is None else mean)
