"""The principal components of a sample, at a cost that the data's size hardly changes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from lowdim.numerics.blocks import (
    Rows,
    dense,
    is_sparse,
    map_rows,
    rows_per_block,
    sample_of,
    stored_width,
)
from lowdim.numerics.threads import serial_blas

_LEAST_ROWS, _MOST_ROWS, _MOST_COMPONENTS = 60, 1000, 100
_MOST_COLUMNS = 50_000  # of sparse rows: the fullest


@dataclass(frozen=True)
class Sketch:
    """It has fewer components than were asked for, if the sample has no more."""

    columns: np.ndarray | slice
    centre: np.ndarray  # the mean, on the axes
    axes: np.ndarray
    variances: np.ndarray
    shares: np.ndarray

    @classmethod
    @serial_blas
    def of(cls, X: Rows, count: int) -> Self:
        rows, columns = _sample(X)
        mean = np.ravel(rows.mean(axis=0))
        spreads, scores, total = _decomposed(rows, count)
        axes = np.asarray(scores.T @ rows) / np.sqrt(spreads)[:, None]
        return cls(
            columns, axes @ mean, axes, spreads / (rows.shape[0] - 1), spreads / (total or 1)
        )

    def transform(self, X: Rows) -> np.ndarray:
        def project(block: Rows) -> np.ndarray:
            return (block[:, self.columns] @ self.axes.T - self.centre).astype(np.float32)

        return map_rows(project, X, stored_width(X))


@serial_blas
def count_above_noise(X: Rows, seed: int) -> int:
    """Horn's parallel analysis (1965): the components, up to 100, that have more variance than
    they do once each column is shuffled.
    """
    rows = _sample(X)[0]
    both = rows, _shuffled(rows, np.random.default_rng(seed))
    true, noise = (_decomposed(version, _MOST_COMPONENTS)[0] for version in both)
    return int(np.cumprod(true > np.pad(noise, (0, len(true)))[: len(true)]).sum())


def _sample(X: Rows) -> tuple[Rows, np.ndarray | slice]:
    most = np.clip(2 * rows_per_block(stored_width(X)), _LEAST_ROWS, _MOST_ROWS)
    rows = X[sample_of(X.shape[0], most, 0)].astype(float)
    if not is_sparse(rows):
        return rows, slice(None)
    columns, counts = np.unique(rows.indices, return_counts=True)
    columns = np.sort(columns[np.argsort(-counts, kind="stable")[:_MOST_COLUMNS]])
    return rows[:, columns], columns


def _decomposed(rows: Rows, count: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The leading sums of squares, their scores of unit length, and the whole sum."""
    near = rows if is_sparse(rows) else rows - rows.mean(axis=0)
    gram, n = dense(near @ near.T), rows.shape[0]
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    spreads, scores = linalg.eigh(gram, subset_by_index=[max(n - count, 0), n - 1])
    kept = np.flatnonzero(spreads > max(1e-10 * spreads[-1], 0))[::-1]
    return spreads[kept], scores[:, kept], float(gram.trace())


def _shuffled(sample: Rows, rng: np.random.Generator) -> Rows:
    if not is_sparse(sample):
        return rng.permuted(sample, axis=0)
    cells, (n_rows, width) = sample.tocoo(copy=True), sample.shape
    # Each column's values move along one random order of the rows, from a start of its own.
    starts = rng.integers(n_rows, size=width)
    cells.row = (rng.permutation(n_rows)[cells.row] + starts[cells.col]) % n_rows
    return cells.tocsr()
