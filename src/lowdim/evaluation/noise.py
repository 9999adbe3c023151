"""How many principal components stand above noise, by Horn's parallel analysis (1965)."""

import numpy as np

from lowdim.evaluation.scores import sample_of
from lowdim.numerics.blocks import Rows, is_sparse, rows_per_block, stored_width
from lowdim.reducers.pca import PCA

_MOST_ROWS, _LEAST_ROWS, _MOST_COMPONENTS = 1500, 100, 100


def count_above_noise(X: Rows, seed: int) -> int:
    """Those with more variance than the same component has once each column is shuffled."""
    most = np.clip(4 * rows_per_block(stored_width(X)), _LEAST_ROWS, _MOST_ROWS)
    sample, rng = X[sample_of(X.shape[0], most, seed)], np.random.default_rng(seed)
    count = min(_MOST_COMPONENTS, sample.shape[0] - 1, sample.shape[1])
    true, noise = (
        PCA(count).fit(rows).explained_variance_ for rows in (sample, _shuffled(sample, rng))
    )
    n_both = min(len(true), len(noise))
    return int(np.cumprod(true[:n_both] > noise[:n_both]).sum())


def _shuffled(sample: Rows, rng: np.random.Generator) -> Rows:
    if not is_sparse(sample):
        return rng.permuted(sample, axis=0)
    cells, (n_rows, width) = sample.tocoo(copy=True), sample.shape
    # Each column's values move along one random order of the rows, from a start of its own.
    cells.row = (
        rng.permutation(n_rows)[cells.row] + rng.integers(n_rows, size=width)[cells.col]
    ) % n_rows
    return cells.tocsr()
