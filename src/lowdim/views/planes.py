"""Rows and decision regions in two dimensions."""

from dataclasses import replace
from typing import Any

import numpy as np

from lowdim.estimators import fitting
from lowdim.estimators.traits import traits
from lowdim.numerics.blocks import Rows, dense, sample_of
from lowdim.views.exhibits import Plane

_MOST_POINTS = 3000
_GRID = 240
_MOST_CLASSES_WITH_MARGINS = 4


def scatter(
    title: str,
    reduced: Rows,
    labels: np.ndarray | None,
    classes: np.ndarray,
    shades: np.ndarray | None = None,
) -> Plane:
    rows = np.random.default_rng(0).permutation(sample_of(reduced.shape[0], _MOST_POINTS, 0))
    return Plane(
        title,
        dense(reduced[:, :2][rows]),
        codes=None
        if labels is None or not len(classes)
        else np.searchsorted(classes, labels[rows]),
        shades=None if shades is None else shades[rows],
    )


def decision_planes(
    classifier: Any, classes: np.ndarray, **sets: tuple[Rows, np.ndarray]
) -> list[Plane]:
    """One plane for each named set of rows. The first set is the one the classifier learned."""
    planes = [scatter(name, X, y, classes) for name, (X, y) in sets.items() if len(y)]
    points = np.vstack([plane.points for plane in planes]).astype(float)
    low, high = points.min(axis=0), points.max(axis=0)
    padding = 0.06 * np.where(high > low, high - low, np.maximum(np.abs(high), 1))
    xs, ys = np.linspace(low - padding, high + padding, _GRID).T
    grid = np.column_stack([axis.ravel() for axis in np.meshgrid(xs, ys)])
    regions = np.searchsorted(classes, fitting.predict(classifier, grid)).astype(np.int16)
    margins = support = None
    if traits(classifier).has_margin and len(classes) <= _MOST_CLASSES_WITH_MARGINS:
        margins = _margins(classifier, grid).reshape(_GRID, _GRID).astype(np.float32)
        support = _support_vectors(classifier, *next(iter(sets.values())))[:_MOST_POINTS]
    shared: dict[str, Any] = {
        "extent": (xs[0], xs[-1], ys[0], ys[-1]),
        "regions": regions.reshape(_GRID, _GRID),
    }
    return [
        replace(plane, margins=margins, support=None if number else support, **shared)
        for number, plane in enumerate(planes)
    ]


def _margins(classifier: Any, grid: np.ndarray) -> np.ndarray:
    if hasattr(classifier, "margin"):
        return classifier.margin(grid)
    if hasattr(classifier, "decision_function_shape") and len(classifier.classes_) > 2:
        return np.zeros(len(grid))  # libsvm reports votes, which have no margin
    values = classifier.decision_function(grid)
    return np.abs(values) if values.ndim == 1 else values.max(axis=1)


def _support_vectors(classifier: Any, X: Rows, y: np.ndarray) -> np.ndarray:
    if hasattr(classifier, "support_"):
        return dense(X[classifier.support_])
    values = classifier.decision_function(X).reshape(len(y), -1)
    signs = np.where(y[:, None] == classifier.classes_[-values.shape[1] :], 1, -1)
    return dense(X[np.flatnonzero((signs * values <= 1).any(axis=1))])
