"""k-means over any number of rows, a block at a time."""

import numpy as np
from sklearn.cluster import KMeans

from lowdim.numerics.blocks import Rows, dense, map_blocks, rows_per_block, sample_of, stored_width
from lowdim.numerics.overhearing import overheard
from lowdim.numerics.threads import serial_openmp

_MOST_SEED_ROWS = 10_000
_MOST_PASSES = 30
_SETTLED = 1e-4


def fit_centres(X: Rows, k: int, n_init: int, seed: int) -> np.ndarray:
    """scikit-learn's best of `n_init` starts on a sample, then Lloyd's passes over all rows."""
    size = max(min(_MOST_SEED_ROWS, 2 * rows_per_block(X.shape[1])), 10 * k)
    sample = dense(X[sample_of(X.shape[0], size, seed)]).astype(np.float64)
    with serial_openmp(), overheard():  # it warns of fewer distinct rows than centres
        centres = KMeans(k, n_init=n_init, random_state=seed).fit(sample).cluster_centers_
    for _ in range(_MOST_PASSES if len(sample) < X.shape[0] else 0):
        before, centres = centres, _lloyd_pass(X, centres)
        if np.square(centres - before).sum() <= _SETTLED * sample.var(axis=0).sum():
            break
    return centres


def assign(X: Rows, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest centre, and its distance to it."""
    blocks = map_blocks(lambda block: _nearest(dense(block), centres), X, _step(X, centres))
    nearest, distances = zip(*blocks, strict=True)
    return np.concatenate(nearest), np.concatenate(distances)


def mean_rows(X: Rows, members: np.ndarray, k: int) -> np.ndarray:
    def total(rows: np.ndarray) -> np.ndarray:
        return np.eye(k)[members[rows]].T @ X[rows]

    sums = sum(map_blocks(total, np.arange(len(members)), rows_per_block(max(stored_width(X), k))))
    return sums / np.maximum(np.bincount(members, minlength=k), 1)[:, None]


def _lloyd_pass(X: Rows, centres: np.ndarray) -> np.ndarray:
    members = assign(X, centres)[0]
    occupied = np.bincount(members, minlength=len(centres)) > 0
    return np.where(occupied[:, None], mean_rows(X, members, len(centres)), centres)


def _nearest(block: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    origin = centres.mean(axis=0)
    block, centres = block - origin, centres - origin
    partial = np.square(centres).sum(axis=1) - 2 * block @ centres.T
    squares = partial.min(axis=1) + np.einsum("ij,ij->i", block, block)
    return partial.argmin(axis=1), np.sqrt(np.maximum(squares, 0))


def _step(X: Rows, centres: np.ndarray) -> int:
    return rows_per_block(max(X.shape[1], len(centres)))
