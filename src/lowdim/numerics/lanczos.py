"""The leading eigenpairs of a positive semidefinite matrix, from its products with vectors.

Block Lanczos with full reorthogonalisation and thick restarts. SciPy's ARPACK takes one vector at
a time, so it would read the data hundreds of times. Vectors are rows here.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from lowdim.numerics.blocks import spans
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import thread_map

_MOST_PRODUCTS = 1000
_CHECK_EVERY = 48  # vectors
_COLUMNS = 4096  # of the basis, for one thread at a time


@dataclass(frozen=True)
class Matrix:
    times: Callable[[np.ndarray], np.ndarray]  # of a moderate size, as its results are squared
    side: int
    dtype: type
    rounding: float  # of a product, as a share of the largest eigenvalue


@dataclass(frozen=True)
class Eigenpairs:
    values: np.ndarray  # descending; zero where rounding alone could explain one
    vectors: np.ndarray
    error: float  # the largest residual beyond rounding, as a share of its eigenvalue


def basis_size(count: int, block: int) -> tuple[int, int]:
    """The vectors that a restart keeps, and the most that there are."""
    kept = count + max(block, count // 3)
    return kept, kept + block * max(4, 3 * count // 2 // block)


def leading(
    matrix: Matrix, count: int, block: int, tolerance: float, rng: np.random.RandomState
) -> Eigenpairs:
    """It multiplies `block` vectors at once, and may find no more copies of one eigenvalue."""
    kept, capacity = basis_size(count, block)
    if capacity + block > matrix.side:
        values, vectors = _descending(matrix.times(np.eye(matrix.side, dtype=matrix.dtype)))
        return Eigenpairs(_beyond_rounding(values[:count], matrix), vectors[:count], 0.0)

    basis: np.ndarray = np.empty((capacity, matrix.side), matrix.dtype)
    small = np.zeros((capacity, capacity))
    rest: np.ndarray = rng.standard_normal((block, matrix.side)).astype(matrix.dtype)
    size = coupled = unchecked = 0
    for number in progress(itertools.count(1), "PCA passes"):
        new = slice(size, size + block)
        basis[new] = _extension(rest, basis[:size], rng)
        # But for rounding, a block's image lies in that block and its two neighbours.
        rest = matrix.times(basis[new])
        small[new, coupled : new.stop] = _project_out(rest, basis[coupled : new.stop])
        coupled, size, unchecked = size, new.stop, unchecked + block
        full = size + block > capacity
        if not full and (size < 2 * count or unchecked < _CHECK_EVERY):
            continue
        values, rotation = _descending(small[:size, :size])
        tails, unchecked = rotation[:count, -block:], 0
        residuals = np.sqrt(np.abs(np.sum(tails @ _products(rest) * tails, axis=1)))
        beyond = residuals > 4 * np.finfo(matrix.dtype).eps * values[0]
        beyond &= values[:count] + residuals > matrix.rounding * values[0]
        error = float(np.max(residuals[beyond] / np.abs(values[:count][beyond]), initial=0))
        if error <= tolerance or number >= _MOST_PRODUCTS:
            break
        if full:
            _rotate(basis, rotation[:kept])
            small[:] = 0
            small[:kept, :kept], size, coupled = np.diag(values[:kept]), kept, 0
    _rotate(basis, rotation[:count])
    return Eigenpairs(_beyond_rounding(values[:count], matrix), basis[:count].copy(), error)


def _descending(symmetric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the lower triangle."""
    values, vectors = np.linalg.eigh(symmetric.astype(np.float64, copy=False))
    return values[::-1], np.ascontiguousarray(vectors.T[::-1])


def _beyond_rounding(values: np.ndarray, matrix: Matrix) -> np.ndarray:
    return np.where(values > matrix.rounding * values[0], values, 0.0)


def _products(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float64, copy=False)
    return vectors @ vectors.T


def _extension(vectors: np.ndarray, basis: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """As many orthonormal vectors outside the basis, which span what `vectors` add to it."""
    while True:
        vectors = _orthonormal(vectors, rng)
        if np.square(_project_out(vectors, basis)).sum() < 0.5:  # else what is left lost digits
            return _orthonormal(vectors, rng)


def _orthonormal(vectors: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    squares, rotation = np.linalg.eigh(_products(vectors))
    eps = np.finfo(vectors.dtype).eps
    if squares[0] > eps**0.5 * squares[-1]:
        return (rotation / np.sqrt(squares)).T.astype(vectors.dtype) @ vectors
    # Some directions are missing, or nearly so. Noise at the level of rounding stands in for them.
    noise = rng.standard_normal(vectors.shape) * (eps * np.abs(vectors).max() or 1.0)
    return np.ascontiguousarray(np.linalg.qr((vectors + noise).T).Q.T, vectors.dtype)


def _project_out(vectors: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Take away the vectors' parts along the basis, in place, and return their sizes."""

    def measure(part: slice) -> np.ndarray:
        return vectors[:, part] @ basis[:, part].T

    def subtract(part: slice) -> None:
        vectors[:, part] -= along @ basis[:, part]

    parts = spans(basis.shape[1], _COLUMNS if basis.size > 2**20 else basis.shape[1])
    along = reduce(np.add, thread_map(measure, parts))
    list(thread_map(subtract, parts))
    return along


def _rotate(basis: np.ndarray, rotation: np.ndarray) -> None:
    def rotate(part: slice) -> None:
        basis[: len(rotation), part] = rotation @ basis[: rotation.shape[1], part]

    rotation = rotation.astype(basis.dtype)
    list(thread_map(rotate, spans(basis.shape[1], _COLUMNS)))
