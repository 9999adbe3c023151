"""Choose the rows of the map, and give each its coordinates."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from lowdim.datasets.treatments import nonzero
from lowdim.estimators.traits import traits
from lowdim.evaluation.sketch import Sketch
from lowdim.numerics.blocks import (
    Rows,
    dense,
    is_sparse,
    map_rows,
    rows_per_block,
    sample_of,
    stored_width,
)
from lowdim.numerics.moments import column_moments
from lowdim.numerics.threads import serial_blas
from lowdim.pipeline.preparing import Prepared, Sides
from lowdim.reducers.pca import PCA
from lowdim.reducers.pls import PLS
from lowdim.views.scene import Places
from lowdim.views.viewer import Viewer

MOST_ROWS = 50_000
_MOST_NOTABLE = 1000
_AXIS_CELLS, _SPACE_CELLS = 750_000, 2**22
_MOST_PLAIN_AXES, _OWN_AXES = 10, 30


@serial_blas
def place(prepared: Prepared, reducer: Any, reduced: Sides, notable: np.ndarray) -> Places:
    """The `notable` rows come first, then the test rows, and then the training rows."""
    split, viewer, can = prepared.split, Viewer(prepared.dataset, prepared.recipe), traits(reducer)
    everyone, rng = np.concatenate([split.train, split.test]), np.random.default_rng(0)
    keys = rng.random(len(everyone)) + (np.arange(len(everyone)) < len(split.train))
    keys[rng.permutation(np.flatnonzero(np.isin(everyone, notable)))[:_MOST_NOTABLE]] -= 2
    chosen = np.argsort(keys)[: min(MOST_ROWS, viewer.most_pictures or MOST_ROWS)]

    width, unit = reduced.train.shape[1], "feature" if can.keeps_features else "reduced dimension"
    space_name = f"the {width:,} {unit}s"
    space = axes = _picked(reduced, chosen)
    if can.keeps_features and width > _MOST_PLAIN_AXES:  # any two of so many would show little
        sketch = Sketch.of(reduced.train, _OWN_AXES)
        axes, names = sketch.transform(space), _components(sketch.shares, "principal component")
    elif can.keeps_features:
        columns = getattr(reducer, "columns_", range(width))
        names = [viewer.name_as_scaled(column) for column in columns]
    elif isinstance(reducer, PCA | PLS):
        names = _components(reducer.explained_variance_ratio_[:width], "component")
    else:
        names = _components(_shares(prepared.features.train, reduced.train), "component")
    while len(names) < 2:
        beside, name = _another_axis(prepared.features, chosen, axes := dense(axes))
        axes, names = np.column_stack([axes, beside]), [*names, name]
    if len(chosen) * stored_width(space) > _SPACE_CELLS:
        space = axes[:, : _SPACE_CELLS // len(chosen)]
        space_name = f"the first {space.shape[1]} components of {space_name}"
    n_axes = _AXIS_CELLS // len(chosen)
    axes, space = np.array(dense(axes[:, :n_axes])), space if is_sparse(space) else np.array(space)
    return Places(
        index=everyone[chosen],
        n_rows=len(everyone),
        notable_first=bool(len(notable)),
        axes=axes,
        names=names[:n_axes],
        space=space,
        space_name=space_name,
        knows_labels=can.needs_labels,
    )


def _another_axis(features: Sides, chosen: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, str]:
    """For one dimension: whichever of the features' first two components it says less of."""
    if len((sketch := Sketch.of(features.train, 2)).shares) < 2:
        return np.random.default_rng(axes.shape[1]).random(len(chosen)), "spread at random"
    scores = sketch.transform(_picked(features, chosen))
    overlaps = np.abs((axes - axes.mean(axis=0)).T @ scores).sum(axis=0) / nonzero(
        scores.std(axis=0)
    )
    names = _components(sketch.shares, "not kept: principal component")
    return scores[:, overlaps.argmin()], names[overlaps.argmin()]


def _picked(sides: Sides, chosen: np.ndarray) -> Rows:
    """`chosen` counts the training rows and then the test rows."""
    n_train = sides.train.shape[0]

    def pick(part: np.ndarray) -> Rows:
        is_test = part >= n_train
        both = [sides.train[part[~is_test]], sides.test[part[is_test] - n_train]]
        joined = sparse.vstack(both, "csr") if is_sparse(sides.train) else np.vstack(both)
        return joined[np.argsort(np.argsort(is_test, kind="stable"))]

    return map_rows(pick, chosen, stored_width(sides.train))


def _shares(features: Rows, reduced: np.ndarray) -> np.ndarray:
    """Of the features' variance, what a straight line in each dimension explains."""
    rows = sample_of(len(reduced), max(4 * rows_per_block(stored_width(features)), 100), 0)
    X, Z = features[rows], reduced[rows] - reduced[rows].mean(axis=0, dtype=float)
    explained = [np.square(z @ X).sum() / (z @ z or 1) for z in Z.T[:_OWN_AXES]]
    shares = np.array(explained) / (column_moments(X).scatter.sum() or 1)
    return np.r_[shares, np.full(Z.shape[1] - len(shares), np.nan)]


def _components(shares: Iterable[float], unit: str) -> list[str]:
    return [
        f"{unit} {number}"
        + f" ({100 * share:.{1 + (share < 0.001)}f}% of the variance)" * bool(share >= 0)
        for number, share in enumerate(shares, 1)
    ]
