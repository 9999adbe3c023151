"""From raw rows to float32 features: impute, encode and scale, as learned from training rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from lowdim.datasets.dataset import Layout
from lowdim.errors import Cure, LowdimError
from lowdim.numerics.blocks import (
    Rows,
    is_sparse,
    map_blocks,
    map_rows,
    rows_per_block,
    stored_width,
)

MOST_LEVELS = 100  # per column; rarer categories share the all-zero code with unseen ones
_AUTO = {"pixels": "unit", "table": "standard", "array": "none"}


@dataclass(frozen=True)
class Recipe:
    """Numeric columns become `(x - offset) / divisor`; one 0-or-1 column per level follows.

    An exported model stores these fields, so a new one needs a default.
    """

    offset: np.ndarray
    divisor: np.ndarray
    fill: np.ndarray | None = None
    per_row: str | None = None
    categorical: list[int] = field(default_factory=list)
    levels: list[np.ndarray] = field(default_factory=list)

    @property
    def n_features(self) -> int:
        return len(self.offset) + sum(map(len, self.levels))

    def transform(self, rows: Rows, index: np.ndarray | None = None) -> Rows:
        index = np.arange(rows.shape[0]) if index is None else index
        width = stored_width(rows) if is_sparse(rows) else self.n_features
        return map_rows(lambda part: self._apply(rows[part]), index, width, title="Preparing")

    def restore(self, features: np.ndarray) -> np.ndarray:
        """Undo the scaling of the numeric columns, to show features as the user knows them."""
        return features[:, : len(self.offset)] * self.divisor + self.offset

    def feature_names(self, layout: Layout, level_names: dict[float, str]) -> list[str]:
        names = layout.names or [str(i) for i in range(len(self.offset))]
        encoded = [
            f"{names[column]} = {level_names[code]}"
            for column, codes in zip(self.categorical, self.levels, strict=True)
            for code in codes
        ]
        return [*np.delete(np.array(names, object), self.categorical), *encoded]

    def _apply(self, block: Rows) -> Rows:
        with np.errstate(over="ignore"):
            features = self._apply_sparse(block) if is_sparse(block) else self._apply_dense(block)
        values = features.data if is_sparse(features) else features
        if block.dtype.kind == "f" and not np.isfinite(values).all():
            raise LowdimError(
                "Some values are missing, infinite or beyond float32's 3e38 after scaling.",
                "correct them",
                Cure("use {}", "prepare.scale", "standard"),
            )
        return features

    def _apply_dense(self, block: np.ndarray) -> np.ndarray:
        exact_in_float32 = block.dtype.itemsize <= 2 and not self.offset.any()
        dtype = np.float32 if exact_in_float32 else np.float64
        values: Any = _numeric(block, self.categorical).astype(dtype)
        if self.fill is not None and block.dtype.kind == "f":
            np.copyto(values, self.fill, where=np.isnan(values), casting="same_kind")
        if self.offset.any():
            values -= self.offset
        values /= self.divisor.astype(dtype)
        if self.per_row == "snv":
            values -= values.mean(axis=1, keepdims=True)
            values /= _nonzero(values.std(axis=1, keepdims=True))
        elif self.per_row == "l2":
            values /= _nonzero(np.linalg.norm(values, axis=1, keepdims=True))
        if not self.categorical:
            return values.astype(np.float32, copy=False)
        encoded = [
            block[:, [c]] == codes for c, codes in zip(self.categorical, self.levels, strict=True)
        ]
        return np.hstack([values, *encoded], dtype=np.float32)

    def _apply_sparse(self, block: Rows) -> Rows:
        if self.offset.any() or self.per_row == "snv":
            return self._apply_dense(block.toarray())  # fitted on dense rows
        block = block.astype(np.float64)
        block.data /= self.divisor[block.indices]
        if self.per_row == "l2":
            norms = _nonzero(np.sqrt(np.asarray(block.power(2).sum(axis=1)).ravel()))
            block.data /= np.repeat(norms, np.diff(block.indptr))
        return block.astype(np.float32)


def fit_recipe(rows: Rows, train: np.ndarray, layout: Layout, scale: str) -> Recipe:
    scale = _AUTO[layout.kind] if scale == "auto" else scale
    width = rows.shape[1] - len(layout.categorical)
    plain = Recipe(
        np.zeros(width), np.ones(width), per_row=scale if scale in ("l2", "snv") else None
    )
    if is_sparse(rows):
        return _fit_sparse(rows, train, scale, plain)
    if layout.pixel_max and scale != "standard":
        return (
            replace(plain, divisor=np.full(width, layout.pixel_max)) if scale == "unit" else plain
        )

    def over_blocks(work: Callable[[np.ndarray], Any]) -> Iterator[Any]:
        return map_blocks(
            lambda part: work(_numeric(rows[part], layout.categorical).astype(np.float64)),
            train,
            rows_per_block(rows.shape[1]),
        )

    count, total, low, high = reduce(_merge_ranges, over_blocks(_ranges))
    mean = total / np.maximum(count, 1)
    span = np.where(count > 0, high - low, 0)
    levels = [_frequent(rows[train, column]) for column in layout.categorical]
    recipe = replace(plain, fill=mean, categorical=layout.categorical, levels=levels)
    # A column that no training row fills can teach nothing, so it stays zero for every row.
    unused = np.where(count > 0, 1, np.inf)
    if scale == "standard":
        squares = sum(over_blocks(lambda block: np.nansum(np.square(block - mean), axis=0)))
        deviation = np.where(span > 0, np.sqrt(squares / np.maximum(count, 1)), 1)
        return replace(recipe, offset=mean, divisor=deviation * unused)
    if scale == "unit":
        return replace(recipe, offset=np.where(count > 0, low, 0), divisor=_nonzero(span) * unused)
    if scale == "none" and rows.dtype != np.float32:
        # float32 would round away a small spread on a large offset, such as that of timestamps.
        return replace(recipe, offset=np.where((span > 0) & (span < 1e-3 * np.abs(mean)), mean, 0))
    return recipe


def _fit_sparse(rows: Rows, train: np.ndarray, scale: str, plain: Recipe) -> Recipe:
    """Zeros stay zeros, so columns are scaled and never shifted."""
    from lowdim.numerics.moments import Moments

    if scale == "snv":
        raise LowdimError(
            "The scaling snv would fill in every zero of sparse data.",
            Cure("use {}", "prepare.scale", "l2"),
        )
    step = rows_per_block(stored_width(rows))
    if scale == "standard":
        sums = reduce(
            Moments.absorb, map_blocks(lambda p: Moments.of_columns(rows[p]), train, step)
        )
        return replace(plain, divisor=_nonzero(np.sqrt(sums.scatter / sums.count)))
    if scale == "unit":
        peaks = map_blocks(lambda part: abs(rows[part]).max(axis=0).toarray().ravel(), train, step)
        return replace(plain, divisor=_nonzero(reduce(np.maximum, peaks)))
    return plain


def _numeric(block: np.ndarray, categorical: list[int]) -> np.ndarray:
    return np.delete(block, categorical, axis=1) if categorical else block


def _nonzero(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, 1.0)


def _ranges(block: np.ndarray) -> tuple[np.ndarray, ...]:
    count = np.sum(~np.isnan(block), axis=0)
    return count, np.nansum(block, axis=0), np.fmin.reduce(block), np.fmax.reduce(block)


def _merge_ranges(a: tuple[np.ndarray, ...], b: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
    return a[0] + b[0], a[1] + b[1], np.fmin(a[2], b[2]), np.fmax(a[3], b[3])


def _frequent(codes: np.ndarray) -> np.ndarray:
    """The commonest levels. Their order follows the rows, not the spelling."""
    levels, first, counts = np.unique(codes, return_index=True, return_counts=True)
    return levels[np.lexsort((first, -counts))[:MOST_LEVELS]]
