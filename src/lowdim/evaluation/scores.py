"""Scores of predictions and of reconstructions."""

from typing import Any

import numpy as np

from lowdim.estimators.traits import traits
from lowdim.numerics.blocks import Rows, dense, rows_per_block, spans
from lowdim.storage.tables import Table

MOST_SCORED_ROWS = 5000  # of training rows, whose score is only a hint of overfitting


def confusion(actual: np.ndarray, predicted: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Counts by (actual, predicted). `classes` is sorted."""
    cells = np.searchsorted(classes, actual) * len(classes) + np.searchsorted(classes, predicted)
    return np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)


def class_report(counts: np.ndarray, classes: np.ndarray) -> Table:
    """A row for each class that occurs or is predicted."""
    hits, support, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    return [
        {
            "class": classes[i].item(),
            "precision": hits[i] / max(predicted[i], 1),
            "recall": hits[i] / max(support[i], 1),
            "f1": 2 * hits[i] / (support[i] + predicted[i]),
            "support": int(support[i]),
        }
        for i in np.flatnonzero(support + predicted)
    ]


def variance_kept(reducer: Any) -> float | None:
    shares = getattr(reducer, "explained_variance_ratio_", None)
    return None if shares is None else float(np.sum(shares))


def reconstruction_mse(reducer: Any, reduced: np.ndarray, originals: Rows) -> float | None:
    """The mean squared error per feature, on evenly spaced rows if the data is very large."""
    if not traits(reducer).invertible:
        return None
    n, width = originals.shape
    rows = np.arange(0, n, -(-n // (64 * rows_per_block(width))))

    def error(part: np.ndarray) -> float:
        restored, steps = (
            reducer.inverse_transform(reduced[part]),
            spans(len(part), rows_per_block(width)),
        )
        gaps = (restored[step] - dense(originals[part[step]]) for step in steps)
        return sum(float(np.square(gap).sum(dtype=np.float64)) for gap in gaps)

    # Large parts, because kernel PCA solves for its pre-images on every call.
    parts = spans(len(rows), 8 * rows_per_block(width))
    return sum(error(rows[part]) for part in parts) / (len(rows) * width)
