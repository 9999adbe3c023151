"""How far a row is from the training rows, and how far a held-out one usually is.

It uses principal components of its own, so that it works in one way under every reducer.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.recipe import Recipe
from lowdim.datasets.splitting import Split, count_independent, folds
from lowdim.datasets.weighting import unknown_share
from lowdim.numerics.blocks import (
    BLOCK_CELLS,
    Rows,
    dense,
    is_sparse,
    map_blocks,
    map_rows,
    rows_per_block,
    sample_of,
    stored_width,
)
from lowdim.numerics.threads import serial_blas

# What each measure of a row stands for, if it is beyond its limit.
REASONS = (
    "far out along the leading components",  # the root of Hotelling's T2
    "far off the leading components",  # the root of Q
    "a value far outside its column's range",  # in widths of that range
    "more gaps than usual",
    "much fainter than usual",  # one over its largest value
    "more unknown words than usual",  # their share of its terms; only for counted text
)
OUTSIDE, GAPS, FAINT = 2, 3, 4  # places among those
_MOST_DENSE = 1024  # features. With few, the sparse way to Q is lost in rounding
_MOST_COMPONENTS, _MOST_ROWS, _LEAST_ROWS = 20, 1000, 50
_MOST_CELLS = 4 * BLOCK_CELLS
_STRAY = 1.5  # times a limit. Such a training row would widen the ranges and the spreads
_ROUNDING = 1e-4  # of the rows' radius


@dataclass(frozen=True)
class Survey:
    """Of raw columns, but for terms. A column with no value has no range."""

    n_rows: int
    low: np.ndarray
    high: np.ndarray
    gaps: np.ndarray

    @classmethod
    def of(cls, rows: Rows, index: np.ndarray, recipe: Recipe) -> Self:
        def of_block(part: np.ndarray) -> Any:
            if is_sparse(block := recipe.apart(rows[part])[0]):
                low, high = (dense(end).ravel() for end in (block.min(axis=0), block.max(axis=0)))
                return cls(len(part), low, high, np.zeros(len(low), int))
            gaps = np.isnan(block).sum(axis=0)
            return cls(len(part), np.fmin.reduce(block), np.fmax.reduce(block), gaps)

        def merged(a: Self, b: Self) -> Self:
            low, high = np.fmin(a.low, b.low), np.fmax(a.high, b.high)
            return cls(a.n_rows + b.n_rows, low, high, a.gaps + b.gaps)

        return reduce(merged, map_blocks(of_block, index, rows_per_block(stored_width(rows))))


@dataclass(frozen=True)
class Familiar:
    """An exported model stores these fields, so a new one needs a default."""

    mean: np.ndarray  # of the features, as are the next three
    axes: np.ndarray
    spreads: np.ndarray
    radius: float
    low: np.ndarray  # of the raw columns, as are the next three
    high: np.ndarray
    per_range: np.ndarray  # 0 for a category, or a column that never varied
    gap_shares: np.ndarray
    one_scale: bool  # all columns have the same unit
    n_independent: int
    limits: np.ndarray

    def measure(self, rows: Rows, recipe: Recipe, index: np.ndarray) -> np.ndarray:
        """A column for each of `REASONS` that applies."""

        def of_block(part: np.ndarray) -> np.ndarray:
            block, counts = recipe.apart(whole := rows[part])
            beyond, size = self.beyond(block), abs(block.astype(np.float32))
            if is_sparse(block):
                gaps, peak = np.zeros(len(part)), dense(size.max(axis=1)).ravel()
            else:
                gaps, peak = np.isnan(size).sum(axis=1), np.fmax.reduce(size, axis=1, initial=0)
            distances = self._distances(recipe.transform(whole))
            faintness = self.one_scale / np.maximum(peak, 1e-30)
            outside = dense(beyond.max(axis=1)) if block.shape[1] else np.zeros(len(part))
            unknown = [] if recipe.terms is None else [unknown_share(counts, recipe.terms)]
            return np.column_stack([*distances, outside, gaps, faintness, *unknown])

        is_wide = is_sparse(rows) and recipe.n_features > _MOST_DENSE
        width = stored_width(rows) if is_wide and not recipe.offset.any() else recipe.n_features
        with np.errstate(over="ignore"):
            return map_rows(of_block, index, 2 * width)

    def beyond(self, block: Rows) -> Rows:
        """How far each value is outside its column's range, in widths of that range."""
        if not is_sparse(block):
            return self._beyond(block, slice(None))
        far = self._beyond(block.data, block.indices)
        return type(block)((far, block.indices, block.indptr), block.shape)

    def _beyond(self, values: np.ndarray, columns: slice | np.ndarray) -> np.ndarray:
        far = np.maximum(values - self.high[columns], self.low[columns] - values)
        far *= self.per_range[columns]
        return np.fmax(far, 0, out=far)

    def _distances(self, features: Rows) -> tuple[np.ndarray, np.ndarray]:
        if is_sparse(features) and len(self.mean) > _MOST_DENSE:
            features, mean = features.astype(float), self.mean.astype(float)
            scores = features @ self.axes.T - self.axes @ mean
            squares = dense(features.power(2).sum(axis=1)).ravel() - 2 * (features @ mean)
            off = np.sqrt(np.maximum(squares + mean @ mean - np.square(scores).sum(axis=1), 0))
        else:
            rest = (dense(features) - self.mean) / np.float32(self.radius)
            scores = rest @ self.axes.T
            rest -= scores @ self.axes
            scores, off = self.radius * scores, self.radius * np.sqrt(np.vecdot(rest, rest))
        return np.linalg.norm(scores / self.spreads, axis=1), off


@serial_blas
def learn_familiar(
    dataset: Dataset, split: Split, recipe: Recipe, refit: Callable[[np.ndarray], Recipe], seed: int
) -> tuple[Familiar, np.ndarray]:
    """And each training row's measures, none from components that were fitted to it.

    `refit` learns the recipe again from some rows.
    """
    rows, layout, train = dataset.rows, dataset.layout, split.train
    most = np.clip(_MOST_CELLS // stored_width(rows), _LEAST_ROWS, _MOST_ROWS)
    sampled = sample_of(len(train), int(most), seed)
    sample = Split(train[sampled], train[:0], split.groups)
    if count_independent(sample) < 2:
        sample = replace(sample, groups=None)
    count = min(_MOST_COMPONENTS, len(sampled) // 4, _MOST_CELLS // recipe.n_features + 1)

    def fitted(recipe: Recipe, decomposed: np.ndarray, surveyed: np.ndarray) -> Familiar:
        survey = Survey.of(rows, surveyed, recipe)
        return _fitted(recipe.transform(rows, decomposed), survey, layout, count)

    whole = fitted(recipe, sample.train, train)
    measures = np.empty((len(train), len(REASONS) - (recipe.terms is None)))
    others = np.delete(np.arange(len(train)), sampled)
    if len(others):
        measures[others] = whole.measure(rows, recipe, train[others])
    for fold in folds(replace(dataset, labels=None), sample, 5, seed):
        found = fitted(own := refit(fold.train), fold.train, fold.train)
        measures[sampled[np.isin(sample.train, fold.test)]] = found.measure(rows, own, fold.test)
    limits = _limits(measures[sampled], count_independent(sample), whole.radius)
    if len(strays := train[(measures > _STRAY * limits)[:, :GAPS].any(axis=1)]):
        whole = fitted(recipe, np.setdiff1d(sample.train, strays), np.setdiff1d(train, strays))
    # In wide data, the rows that made the components lie farther along them than new rows do.
    along = whole.measure(rows, recipe, np.setdiff1d(sample.train, strays))[:, 0]
    limits[0] = max(limits[0], 1.05 * np.quantile(along, 0.995, method="higher"))
    return replace(whole, n_independent=count_independent(split), limits=limits), measures


def _fitted(features: Rows, survey: Survey, layout: Layout, count: int) -> Familiar:
    """Any directions give true limits, so a rough decomposition serves."""
    from sklearn.utils.extmath import randomized_svd

    mean = dense(features.mean(axis=0, dtype=np.float64)).ravel().astype(np.float32)
    centred = features if is_sparse(features) else features - mean
    values = centred.data if is_sparse(centred) else centred
    peak = float(np.abs(values).max(initial=0)) or 1.0  # or squares could leave float32's range
    radius = peak * float(np.linalg.norm(values / peak) / np.sqrt(features.shape[0])) or 1.0
    axes = np.empty((0, len(mean)), np.float32)
    if count := min(count, *features.shape):
        axes = randomized_svd(centred / radius, count, n_oversamples=4, n_iter=1, random_state=0)[2]
    spreads = (centred @ axes.T).astype(float).std(axis=0)
    kept, width = spreads > _ROUNDING * radius, survey.high.astype(float) - survey.low
    width[layout.categorical] = 0
    width[layout.n_own :] *= not layout.encoder  # a network's columns have no unit to mistake
    dtype = np.result_type(survey.low, np.float32)
    return Familiar(
        mean=mean,
        axes=axes[kept],
        spreads=spreads[kept],
        radius=radius,
        low=survey.low.astype(dtype),
        high=survey.high.astype(dtype),
        per_range=np.divide(1, width, out=np.zeros(len(width)), where=width > 0).astype(dtype),
        gap_shares=survey.gaps / survey.n_rows,
        one_scale=layout.kind != "table" and not layout.encoder and len(width) > _MOST_COMPONENTS,
        n_independent=survey.n_rows,
        limits=np.empty(0),
    )


def _limits(held_out: np.ndarray, n_independent: int, radius: float) -> np.ndarray:
    """Beyond nearly all held-out rows, by a margin that is wider the fewer those are."""
    ranked, n = np.sort(held_out, axis=0), len(held_out)
    usual, high = ranked[(n - 1) // 2], ranked[-min(max(n // 33, 1) + 1, n)]  # below the top 3%
    top = np.quantile(held_out, 0.995, axis=0, method="higher")
    floors = np.array([0, _ROUNDING * radius, 0.5, 0, 2 * usual[FAINT], 0])[: len(top)]
    # A stray row among the training rows must not make its like familiar.
    strays = np.max([usual + 4 * (high - usual), 1.5 * high, 4 * floors], axis=0)
    top[:GAPS] = np.minimum(top, strays)[:GAPS]
    return np.maximum(top + (top - usual) * (0.15 + 25 / n_independent), floors)
