"""Draw a set's groups again, with replacement. The draws are fixed, so that a score repeats."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from lowdim.evaluation.predictions import Predictions
from lowdim.numerics.blocks import rows_per_block, spans

_DRAWS = 2000
_DRAWS_FOR_A_SPREAD = 400
_MOST_BUNDLES = 1000


def bundles(predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """Each row's bundle, and how often each draw holds each bundle.

    A bundle is one group, or several at random if there are very many.
    """
    n_groups = predictions.n_groups
    bundle = np.random.default_rng(0).permutation(n_groups) % _MOST_BUNDLES
    return bundle[predictions.members], _counts(min(n_groups, _MOST_BUNDLES))


def row_weights(predictions: Predictions) -> Iterator[np.ndarray]:
    """How often each draw holds each row, for a few draws at a time."""
    bundle, counts = bundles(predictions)
    parts = spans(_DRAWS_FOR_A_SPREAD, rows_per_block(len(bundle)))
    return (counts[part].take(bundle, axis=1) for part in parts)


def standard_error(replicates: np.ndarray, freedom: float) -> float:
    """With so many degrees of freedom. A draw in which the metric has no value does not count."""
    replicates = replicates[np.isfinite(replicates)]
    if len(replicates) < 2 or freedom <= 0:
        return np.inf
    return float(replicates.std() * np.sqrt((freedom + 1) / freedom))


@lru_cache(maxsize=2)
def _counts(n: int) -> np.ndarray:
    drawn = np.random.default_rng(1).integers(n, size=(_DRAWS, n)) + n * np.arange(_DRAWS)[:, None]
    return np.bincount(drawn.ravel(), minlength=_DRAWS * n).reshape(_DRAWS, n).astype(float)
