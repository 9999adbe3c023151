"""What a fitted reducer and model do with each feature. Only training rows are looked at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.base import clone

from lowdim.estimators import fitting
from lowdim.estimators.traits import traits
from lowdim.evaluation.scores import sample_of
from lowdim.numerics.blocks import Rows, dense, map_rows, rows_per_block, stored_width, taken
from lowdim.numerics.moments import column_moments
from lowdim.numerics.threads import serial_blas, thread_map
from lowdim.reducers.pca import PCA
from lowdim.reducers.pls import PLS
from lowdim.reducers.supervised import cross_products, target_columns

Measure: TypeAlias = Literal[
    "coefficient", "slope", "permutation", "splits", "vip", "even_vip", "kept"
]
_Response: TypeAlias = Callable[[np.ndarray], np.ndarray]

_MOST_PERMUTED = 64  # columns
_PROBES, _LEAST_PROBED = 4096, 12  # predictions in all; rows that they start from
_MOST_DIRECTIONS, _MOST_OWN_DIRECTIONS = 512, 48
_MOST_ROWS, _MOST_RANKED = 2000, 30


@dataclass(frozen=True)
class Importance:
    """A column of categories that was permuted whole has its value at its first level."""

    measure: Measure
    values: np.ndarray
    tiebreak: np.ndarray | None = None
    beside: dict[str, np.ndarray] = field(default_factory=dict)  # further columns of its table

    @property
    def order(self) -> np.ndarray:
        """Of the features that play any part, the strongest first."""
        second = self.values if self.tiebreak is None else self.tiebreak
        ranked = np.lexsort((-second, -self.values))
        return ranked[second[ranked] > 0]


@serial_blas
def of_model(
    reducer: Any, model: Any, X: Rows, y: np.ndarray, columns: np.ndarray | None = None
) -> Importance:
    """With no `reducer`, the model takes `X`. `columns` are equal for the levels of a category."""
    reducer = None if reducer is None or traits(reducer).keeps_features else reducer
    step = rows_per_block(stored_width(X))
    sample = X[sample_of(X.shape[0], min(max(2 * step, 50), _MOST_ROWS), 0)]
    reduced = sample if reducer is None else fitting.transform(reducer, sample)
    weights = None if reducer is None else _as_matrix(reducer, sample, reduced)
    is_linear = hasattr(model, "coef_") and (reducer is None or weights is not None)
    columns = np.arange(X.shape[1]) if columns is None else columns
    n_columns = len(np.unique(columns))

    def of_reduced(Z: np.ndarray) -> np.ndarray:
        if fitting.role_of(model) == "regressor" or y.dtype.kind == "f":
            return fitting.predict(model, Z)[:, None]
        scores = fitting.class_scores(model, Z)
        return scores - scores.mean(axis=1, keepdims=True)

    def of_features(rows: np.ndarray) -> np.ndarray:
        return of_reduced(rows if reducer is None else fitting.transform(reducer, rows))

    if n_columns <= _MOST_PERMUTED and (not is_linear or n_columns < X.shape[1]):
        return Importance("permutation", _permuted(of_features, dense(sample), columns))
    if reducer is None and hasattr(model, "feature_importances_"):
        return Importance("splits", model.feature_importances_)
    if is_linear:
        slopes = np.atleast_2d(dense(model.coef_))
    elif weights is not None:
        slopes = _slopes(of_reduced, reduced, np.eye(len(weights)), reduced.std(axis=0))
    else:  # along the directions in which the rows vary most
        own = PCA(min(_MOST_OWN_DIRECTIONS, sample.shape[0] - 1, X.shape[1])).fit(sample)
        weights = own.components_
        slopes = _slopes(of_features, sample, weights, np.sqrt(own.explained_variance_))
    if weights is None:
        squares = np.square(slopes).sum(axis=0)
    else:
        squares = (slopes.T @ slopes @ weights * weights).sum(axis=0).clip(0)
    variances = column_moments(X).scatter / X.shape[0]
    measure: Measure = "coefficient" if is_linear else "slope"
    return Importance(measure, np.sqrt(variances * squares / len(slopes)))


@serial_blas
def of_pls(pls: PLS, X: Rows, y: np.ndarray, evenly: bool) -> Importance:
    """Wold's variable importance in projection, whose mean square is one.

    Unless the features are standardised, it favours those that vary most, whatever they tell. So
    `evenly` takes each weight per standard deviation, though no feature rises from below one.
    """
    weights = np.linalg.qr(pls.components_.T)[0]  # they span what the rotations span, one by one
    scores = pls.transform(X)
    spread = column_moments(scores)
    cross = cross_products(scores, spread.mean, target_columns(y))
    explained = np.square(cross).sum(axis=0) / spread.scatter

    def vip(weights: np.ndarray) -> np.ndarray:
        shares = np.square(weights) / np.square(weights).sum(axis=0)
        return np.sqrt(X.shape[1] * shares @ explained / explained.sum())

    plain, scatter = vip(weights), column_moments(X).scatter
    if not evenly or scatter.max() < 1.01 * scatter[scatter > 0].min():
        return Importance("vip", plain)
    even = vip(weights / np.sqrt(np.where(scatter > 0, scatter, np.inf))[:, None])
    return Importance(
        "even_vip", np.where(plain < 1, np.minimum(plain, even), even), beside={"vip": plain}
    )


def of_selection(select: Any, X: Rows, y: np.ndarray, folds: Sequence[np.ndarray]) -> Importance:
    """How often it keeps each feature when it learns from the rows of a fold."""
    count = select.n_components_
    n_ranked = min(max(count, _MOST_RANKED), X.shape[1])

    def ranked(rows: np.ndarray) -> np.ndarray:
        rows = rows[sample_of(len(rows), _MOST_ROWS, int(rows.sum()))]
        again = clone(select).set_params(n_components=n_ranked)
        return fitting.fit(again, taken(X, rows), y[rows]).estimator.columns_

    kept, nearness = np.zeros((2, X.shape[1]))
    for columns in thread_map(ranked, folds, 32 * min(len(y), _MOST_ROWS) * stored_width(X)):
        kept[columns[:count]] += 1
        nearness[columns] += 1 / np.arange(1, n_ranked + 1)
    nearness[select.columns_] += 1 / np.arange(1, count + 1)
    return Importance("kept", kept / len(folds), nearness)


def _as_matrix(reducer: Any, sample: Rows, reduced: np.ndarray) -> np.ndarray | None:
    """A row of weights for each dimension, if the reducer is linear. Whitening changes them."""
    axes = np.asarray(getattr(reducer, "components_", ()))
    if axes.shape != (reduced.shape[1], sample.shape[1]) or reduced.shape[1] > _MOST_DIRECTIONS:
        return None
    projected = np.asarray(sample @ axes.astype(float).T)
    projected, centred = projected - projected.mean(axis=0), reduced - reduced.mean(axis=0)
    scales = (projected * centred).sum(axis=0) / np.square(projected).sum(axis=0).clip(1e-300)
    fits = np.linalg.norm(projected * scales - centred) <= 0.01 * np.linalg.norm(centred)
    return scales[:, None] * axes if fits else None


def _permuted(respond: _Response, sample: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The root mean square change, when rows take a column's value from other rows."""
    names, firsts = np.unique(columns, return_index=True)
    pairs = np.random.default_rng(0).integers(
        len(sample), size=(2, min(2 * _PROBES // len(names), 1000))
    )
    rows, donors = sample[pairs]
    changed = np.vstack([np.where(columns == name, donors, rows) for name in names])
    changes = respond(changed).reshape(len(names), len(rows), -1) - respond(rows)
    values = np.zeros(len(columns))
    values[firsts] = np.sqrt(np.square(changes, dtype=float).mean(axis=(1, 2)))
    return values


def _slopes(respond: _Response, sample: Rows, axes: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """A column for each axis, and a row for each output at each of a few rows.

    A step is a whole standard deviation, so that trees and neighbours respond too.
    """
    n_rows = min(max(_PROBES // (2 * len(axes)), _LEAST_PROBED), 256)
    rows = dense(sample[sample_of(sample.shape[0], n_rows, 0)])
    spreads = np.where(spreads > 0, spreads, 1)
    halves = (axes * spreads[:, None] / 2).astype(rows.dtype)

    def change(probes: np.ndarray) -> np.ndarray:
        at, step = rows[probes // len(axes)], halves[probes % len(axes)]
        return np.subtract(*np.split(respond(np.vstack([at + step, at - step])), 2))

    changes = map_rows(change, np.arange(len(rows) * len(axes)), 2 * rows.shape[1])
    return changes.reshape(len(rows), len(axes), -1).swapaxes(1, 2).reshape(-1, len(axes)) / spreads
