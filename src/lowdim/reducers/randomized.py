"""The leading directions of data that is large both ways, by subspace iteration."""

import warnings
from functools import partial, reduce

import numpy as np
from scipy import linalg

from lowdim.errors import Cure, LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, is_sparse, map_blocks, rows_per_block, stored_width
from lowdim.numerics.devices import matmul
from lowdim.numerics.moments import Moments, column_moments
from lowdim.numerics.progress import progress
from lowdim.reducers.components import count_for_share
from lowdim.reducers.spectrum import Spectrum

MOST_FOR_A_SHARE = 2048  # the search for a variance share gives up beyond this many components
_TOLERANCE = 1e-6
_MOST_PASSES = 40
_FIRST_GUESS = 64


def leading_spectrum(X: Rows, wanted: int | float, rng: np.random.RandomState) -> Spectrum:
    """At least `wanted` components, or enough for the share `wanted`."""
    columns = column_moments(X)
    if wanted >= 1:
        return _iterate(X, columns, int(wanted), rng)
    limit = min(X.shape[0] - 1, X.shape[1])
    count = min(_FIRST_GUESS, limit)
    while True:
        rough = _iterate(X, columns, count, rng, passes=3)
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
    X: Rows, columns: Moments, count: int, rng: np.random.RandomState, passes: int = _MOST_PASSES
) -> Spectrum:
    n, width = X.shape
    size = min(count + max(20, count // 2), width)
    resources.require_memory(
        7 * 8 * width * size,
        f"Finding {count:,} directions among {width:,} features",
        Cure("lower {}", "reducer.n_components"),
    )
    step = max(4 * rows_per_block(stored_width(X) + size), 256)
    basis = _orthonormal(rng.standard_normal((width, size)))
    squares = np.zeros(size)
    for number in progress(range(1, passes + 1), "PCA passes"):
        work = partial(_scatter_times, mean=columns.mean, basis=basis)
        images = map_blocks(work, X, step, workspace=4 * basis.nbytes, distribute=True)
        image = reduce(np.add, images)
        before = squares
        squares, rotation = (part[..., ::-1] for part in linalg.eigh(basis.T @ image))
        floor = 1e-12 * squares[0]
        change = (np.abs(squares - before) / np.maximum(squares, floor))[:count].max()
        if change <= _TOLERANCE or number == passes:
            break
        basis = _orthonormal(image)
    if change > 1e-3 and passes == _MOST_PASSES:
        warnings.warn(
            f"the spectrum is almost flat, and the variances still moved by {change:.1%} in the "
            "last pass, so the later components are approximate.",
            stacklevel=2,
        )
    variances = np.where(squares > floor, squares, 0.0)[:count] / (n - 1)
    axes = (basis @ rotation[:, :count]).T
    return Spectrum(n, columns.mean, columns.scatter / (n - 1), variances, axes)


def _scatter_times(block: Rows, mean: np.ndarray, basis: np.ndarray) -> np.ndarray:
    if not is_sparse(block):
        centred = block - mean
        return matmul(centred.T, matmul(centred, basis))
    scores = block @ basis - mean @ basis
    image = block.T @ scores
    image -= np.outer(mean, scores.sum(axis=0))
    return image


def _orthonormal(vectors: np.ndarray) -> np.ndarray:
    basis = linalg.qr(vectors, mode="economic", overwrite_a=True, check_finite=False)[0]
    return np.ascontiguousarray(basis)
