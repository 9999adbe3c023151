"""What a fitted reducer and model do with each feature. Only training rows are looked at."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.base import clone

from lowdim.estimators import fitting
from lowdim.estimators.traits import traits
from lowdim.evaluation.probing import Probe
from lowdim.numerics.blocks import Rows, dense, is_sparse, sample_of, stored_width, taken
from lowdim.numerics.moments import column_moments
from lowdim.numerics.resources import MB
from lowdim.numerics.threads import serial_blas, thread_map
from lowdim.reducers.pls import PLS
from lowdim.reducers.select import f_statistics
from lowdim.reducers.supervised import cross_products, target_columns

Measure: TypeAlias = Literal[
    "coefficient", "slope", "permutation", "shortlist", "splits", "vip", "even_vip", "kept"
]

_MOST_PERMUTED = 64  # columns
_MOST_ROWS, _MOST_RANKED = 2000, 30


@dataclass(frozen=True)
class Importance:
    """A column of categories that was permuted whole has its value at its first level."""

    measure: Measure
    values: np.ndarray
    tiebreak: np.ndarray | None = None
    beside: dict[str, np.ndarray] = field(default_factory=dict)  # further columns of its table

    @cached_property
    def order(self) -> np.ndarray:
        """Of the features that play any part, the strongest first."""
        second = self.values if self.tiebreak is None else self.tiebreak
        ranked = np.lexsort((-second, -self.values))
        return ranked[second[ranked] > 0]


@serial_blas
def of_model(
    reducer: Any,
    model: Any,
    X: Rows,
    y: np.ndarray,
    columns: np.ndarray | None = None,
    is_smooth: bool = False,
) -> Importance:
    """With no `reducer`, the model takes `X`. `columns` are equal for the levels of a category.

    Rows that are smooth, as spectra and pictures are, vary in few directions.
    """
    probe = Probe(
        None if reducer is None or traits(reducer).keeps_features else reducer, model, X, y
    )
    columns = np.arange(X.shape[1]) if columns is None else columns
    names, weights = np.unique(columns), probe.weights()
    is_linear = hasattr(model, "coef_") and (probe.reducer is None or weights is not None)
    if len(names) <= _MOST_PERMUTED and (not is_linear or len(names) < X.shape[1]):
        return Importance("permutation", probe.permuted(columns, names))
    if probe.reducer is None and hasattr(model, "feature_importances_"):
        return Importance("splits", model.feature_importances_)
    if is_linear:
        return Importance("coefficient", probe.effects(np.atleast_2d(dense(model.coef_)), weights))
    if weights is not None:
        return Importance("slope", probe.effects(probe.slopes_in_reduced(), weights))
    leads = [] if is_sparse(X) else [probe.effects(*probe.slopes_in_sketch())]
    if leads and is_smooth:
        return Importance("slope", leads[0])
    ranked = np.argsort(-np.array([*leads, f_statistics(X, y)]), kind="stable")
    shortlist = list(dict.fromkeys(ranked.T.ravel().tolist()))[:_MOST_PERMUTED]
    return Importance("shortlist", probe.permuted(np.arange(X.shape[1]), np.array(shortlist)))


@serial_blas
def of_pls(pls: PLS, X: Rows, scores: np.ndarray, y: np.ndarray, evenly: bool) -> Importance:
    """Wold's variable importance in projection, whose mean square is one. `scores` are of `X`.

    Unless the features are standardised, it favours those that vary most, whatever they tell. So
    `evenly` takes each weight per standard deviation, though no feature rises from below one.
    """
    weights = np.linalg.qr(pls.components_.T)[0]  # they span what the rotations span, one by one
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

    n_targets = target_columns(y).shape[1]
    fold_bytes = (
        32 * min(len(y), _MOST_ROWS) * stored_width(X)
        + 32 * (n_targets + n_ranked) * X.shape[1]
        + 32 * MB
    )
    kept, nearness = np.zeros((2, X.shape[1]))
    for columns in thread_map(ranked, folds, fold_bytes):
        kept[columns[:count]] += 1
        nearness[columns] += 1 / np.arange(1, n_ranked + 1)
    nearness[select.columns_] += 1 / np.arange(1, count + 1)
    return Importance("kept", kept / len(folds), nearness)
