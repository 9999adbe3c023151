"""Which terms of a text are features, and how much each weighs: TF-IDF, from the training rows."""

import numpy as np

from lowdim.datasets.treatments import nonzero
from lowdim.errors import LowdimError
from lowdim.numerics.blocks import Rows, dense

LEAST_ROWS = 2  # that hold a term


def learn_terms(n_holding: np.ndarray, n_rows: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of the commonest terms, and their inverse document frequencies."""
    commonest = np.argsort(-n_holding, kind="stable")[:most]
    if not len(kept := np.sort(commonest[n_holding[commonest] >= LEAST_ROWS])):
        raise LowdimError("No two training texts share a word. Give more texts.")
    return kept, (np.log((1 + n_rows) / (1 + n_holding[kept])) + 1).astype(np.float32)


def weighted(counts: Rows, weights: np.ndarray) -> Rows:
    """Each row gets unit length, and a term's repeats count by their logarithm."""
    found = counts.astype(np.float32)
    found.data = (1 + np.log(found.data)) * weights[found.indices]
    lengths = nonzero(np.sqrt(found.power(2).sum(axis=1)))
    found.data /= np.repeat(lengths, np.diff(found.indptr))
    return found


def unknown_share(counts: Rows, kept: np.ndarray) -> np.ndarray:
    """Of each text's terms. An empty text is wholly unknown."""
    return 1 - dense(counts[:, kept].sum(axis=1)) / nonzero(dense(counts.sum(axis=1)))
