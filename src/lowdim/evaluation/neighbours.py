"""Each row's nearest rows, and how many of them a map keeps."""

import numpy as np

from lowdim.numerics.blocks import Rows, dense, is_sparse, map_rows

COUNT = 10
_MOST_ASKED = 500


def nearest(X: Rows, count: int, asked: np.ndarray | None = None) -> np.ndarray:
    """Exact, and in no order. A row is not its own neighbour."""
    X = X if is_sparse(X) else (X - X.mean(axis=0, dtype=float)).astype(np.float32)
    half_squares, turned = np.ravel((X * X).sum(axis=1)) / 2, X.T.tocsr() if is_sparse(X) else X.T

    def of_block(rows: np.ndarray) -> np.ndarray:
        distances = half_squares - dense(X[rows] @ turned)
        distances[np.arange(len(rows)), rows] = np.inf
        return np.argpartition(distances, count - 1)[:, :count].copy()

    return map_rows(of_block, np.arange(X.shape[0]) if asked is None else asked, X.shape[0])


def kept(X: Rows, points: np.ndarray, count: int) -> float:
    """Of a row's nearest in `X`, how many are on average also its nearest among `points`."""
    asked = np.arange(0, len(points), -(-len(points) // _MOST_ASKED))
    true, shown = nearest(X, count, asked), nearest(points, count, asked)
    return float((true[:, :, None] == shown[:, None, :]).sum() / len(asked))
