"""Learn a recipe from the training rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from lowdim.datasets.dataset import Layout
from lowdim.datasets.recipe import WINDOW, Recipe
from lowdim.datasets.treatments import PER_ROW, nonzero
from lowdim.datasets.weighting import learn_terms
from lowdim.errors import Cure, LowdimError, spell
from lowdim.numerics.blocks import (
    Rows,
    is_sparse,
    map_blocks,
    map_rows,
    rows_per_block,
    stored_width,
)
from lowdim.numerics.moments import Moments, has_unit_rows

MOST_LEVELS = 100  # per column; rarer categories share the all-zero code with unseen ones


def usual_scale(rows: Rows, train: np.ndarray, layout: Layout) -> str:
    if layout.kind == "table":
        return "none" if are_embeddings(rows, train, layout) else "standard"
    return "unit" if layout.kind == "pixels" and not layout.encoder else "none"


def are_embeddings(rows: Rows, train: np.ndarray, layout: Layout) -> bool:
    """Scaling their columns would change which rows are neighbours."""
    if layout.encoder:
        return not layout.n_own
    is_plain = not (layout.categorical or layout.spectrum or layout.pixel_max)
    return is_plain and has_unit_rows(rows, train)


def fit_recipe(
    rows: Rows, train: np.ndarray, layout: Layout, scale: str, window: int = WINDOW
) -> Recipe:
    if layout.terms:
        return _fit_with_terms(rows, train, layout, scale, window)
    scale = usual_scale(rows, train, layout) if scale == "auto" else scale
    width = rows.shape[1] - len(layout.categorical)
    plain = Recipe(np.zeros(width), np.ones(width))

    def over_blocks(work: Callable[[Rows], Any]) -> Iterator[Any]:
        return map_blocks(lambda part: work(rows[part]), train, rows_per_block(stored_width(rows)))

    if is_sparse(rows):
        return _fit_sparse(over_blocks, scale, plain)
    if layout.white and scale in ("unit", "none"):
        return replace(plain, divisor=np.full(width, layout.white if scale == "unit" else 1.0))

    levels = [_frequent(rows[train, column]) for column in layout.categorical]
    bare = replace(plain, categorical=layout.categorical, levels=levels)
    count, total, low, high = reduce(
        _merge_ranges, over_blocks(lambda block: _ranges(bare.treated(block)))
    )
    mean = total / np.maximum(count, 1)
    span = np.where(count > 0, high - low, 0)
    recipe = replace(bare, fill=mean)
    # A column that no training row fills can teach nothing, so it stays zero for every row.
    unused = np.where(count > 0, 1, np.inf)
    if scale == "standard":
        squares = sum(over_blocks(lambda b: np.nansum(np.square(bare.treated(b) - mean), axis=0)))
        deviation = np.where(span > 0, np.sqrt(squares / np.maximum(count, 1)), 1)
        return replace(recipe, offset=mean, divisor=deviation * unused)
    if scale == "unit":
        return replace(recipe, offset=np.where(count > 0, low, 0), divisor=nonzero(span) * unused)
    if scale == "center":
        return replace(recipe, offset=mean, divisor=unused)
    if scale == "none":
        # float32 would round away a small spread on a large offset, such as that of timestamps.
        is_lost = (span > 0) & (span < 1e-3 * np.abs(mean)) & (rows.dtype != np.float32)
        return replace(recipe, offset=np.where(is_lost, mean, 0))

    if scale == "log":
        least = reduce(np.minimum, over_blocks(lambda block: _least_positive(bare.treated(block))))
        recipe = replace(recipe, log=np.array([np.where(np.isinf(least), 1, least), low <= 0]))
        if n_negative := (low < 0).sum():
            recipe.notes.append(
                f"The logarithm takes the negatives in {n_negative:,} column(s) as 0."
            )
    else:
        recipe = _with_row_treatment(recipe, layout, scale, window)
    if scale in ("l2", "snv") and not recipe.span:
        return recipe
    treated = reduce(Moments.absorb, over_blocks(lambda b: Moments.of_columns(recipe.treated(b))))
    divisor = np.ones(width)
    if recipe.span:  # a column beside the spectrum weighs as much as one of its points
        variances, spectrum = treated.scatter / treated.count, slice(*recipe.span)
        divisor = nonzero(np.sqrt(variances / nonzero(variances[spectrum].mean())))
        divisor[spectrum] = 1
    return replace(recipe, offset=treated.mean, divisor=divisor * unused)


def _fit_with_terms(
    rows: Rows, train: np.ndarray, layout: Layout, scale: str, window: int
) -> Recipe:
    """`scale` is for the table's own columns."""
    recipe, n_own = Recipe(np.empty(0), np.empty(0)), layout.n_own
    if n_own:
        own = map_rows(lambda block: block[:, :n_own].toarray(), rows, stored_width(rows) + n_own)
        recipe = fit_recipe(own, train, replace(layout, encoder=None, terms=""), scale, window)

    def holding(part: np.ndarray) -> np.ndarray:
        return np.bincount(rows[part].indices, minlength=rows.shape[1])[n_own:-1]

    n_holding = reduce(np.add, map_blocks(holding, train, rows_per_block(stored_width(rows))))
    terms, weights = learn_terms(n_holding, len(train), (layout.encoder or {})["max_terms"])
    return replace(recipe, terms=terms, term_weights=weights)


def _with_row_treatment(recipe: Recipe, layout: Layout, name: str, window: int) -> Recipe:
    assert recipe.fill is not None
    whole = span = [0, len(recipe.fill)]
    if layout.spectrum:
        before = sum(column < layout.spectrum[0] for column in layout.categorical)
        span = [end - before for end in layout.spectrum]
    reference = recipe.fill[slice(*span)]
    if name.startswith("derivative") and len(reference) < window:
        raise LowdimError(
            f"A derivative over {window} points needs as many columns, and there are "
            f"{len(reference)}.",
            Cure("lower {}", "prepare.window"),
            Cure("use {}", "prepare.scale", "standard"),
        )
    doubt = (
        f"{spell('prepare.scale', name)} is for spectra, and these columns do not look like one."
    )
    return replace(
        recipe,
        per_row=name,
        span=None if span == whole else span,
        reference=reference if name == "msc" else None,
        window=window,
        notes=[doubt] * (name not in ("l2", "snv") and not layout.spectrum),
    )


def _fit_sparse(over_blocks: Callable[..., Iterator[Any]], scale: str, plain: Recipe) -> Recipe:
    """Zeros stay zeros, so columns are scaled and never shifted."""
    if scale in PER_ROW and scale != "l2":
        raise LowdimError(
            f"{spell('prepare.scale', scale)} would fill in every zero of sparse data.",
            Cure("use {}", "prepare.scale", "l2"),
        )
    if scale == "standard":
        sums = reduce(Moments.absorb, over_blocks(Moments.of_columns))
        return replace(plain, divisor=nonzero(np.sqrt(sums.scatter / sums.count)))
    if scale == "unit":
        peaks = over_blocks(lambda block: abs(block).max(axis=0).toarray().ravel())
        return replace(plain, divisor=nonzero(reduce(np.maximum, peaks)))
    if scale == "log":
        least = reduce(np.minimum, over_blocks(_least_positive))
        return replace(plain, log=np.array([np.where(np.isinf(least), 1, least), plain.divisor]))
    return replace(plain, per_row="l2" if scale == "l2" else None)


def _least_positive(block: Rows) -> np.ndarray:
    if not is_sparse(block):
        return np.where(block > 0, block, np.inf).min(axis=0)
    least, positive = np.full(block.shape[1], np.inf), block.data > 0
    np.minimum.at(least, block.indices[positive], block.data[positive])
    return least


def _ranges(block: np.ndarray) -> tuple[np.ndarray, ...]:
    count = np.sum(~np.isnan(block), axis=0)
    return count, np.nansum(block, axis=0), np.fmin.reduce(block), np.fmax.reduce(block)


def _merge_ranges(a: tuple[np.ndarray, ...], b: tuple[np.ndarray, ...]) -> tuple[np.ndarray, ...]:
    return a[0] + b[0], a[1] + b[1], np.fmin(a[2], b[2]), np.fmax(a[3], b[3])


def _frequent(codes: np.ndarray) -> np.ndarray:
    """The commonest levels. Their order follows the rows, not the spelling."""
    levels, first, counts = np.unique(codes, return_index=True, return_counts=True)
    return levels[np.lexsort((first, -counts))[:MOST_LEVELS]]
