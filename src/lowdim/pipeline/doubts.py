"""Which new rows are unlike the training rows, and what is wrong with their columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from scipy.special import bdtrc

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.recipe import Recipe
from lowdim.errors import listing
from lowdim.evaluation.familiarity import FAINT, OUTSIDE, REASONS, Familiar, Survey
from lowdim.numerics.blocks import Rows, dense, map_blocks, rows_per_block, stored_width
from lowdim.pipeline.preprocessor import Preprocessor

_LEEWAY = 0.2  # of a column's range, beyond which a value counts as outside it
_BY_LUCK = 1e-3  # the chance of naming any ordinary column
_MOST_NAMED = 3


@dataclass(frozen=True)
class Doubts:
    unfamiliar: np.ndarray | None  # None for a model from before format 4
    notes: list[str]


def doubts(prepare: Preprocessor, dataset: Dataset) -> Doubts:
    recipe = Recipe(**prepare.recipe_)
    own = replace(dataset, rows=recipe.apart(dataset.rows)[0])
    notes = _new_categories(recipe, own)
    if not hasattr(prepare, "familiar_"):
        old = "This model is too old to tell unfamiliar rows. Fit it again to have them marked."
        return Doubts(None, [*notes, old])
    familiar, everyone = Familiar(**prepare.familiar_), np.arange(len(dataset))
    beyond = familiar.measure(dataset.rows, recipe, everyone) > familiar.limits
    if len(marked := np.flatnonzero(unfamiliar := np.any(beyond, axis=1))):
        heading, names = dataset.row_names(marked)
        notes.append(
            f"{len(marked):,} of {len(dataset):,} row(s) are unlike the training rows, so do not "
            f"trust their results ({heading} {listing(names, 5)}). The commonest sign: "
            f"{REASONS[beyond.sum(axis=0).argmax()]}."
        )
    if dataset.layout.encoder and not dataset.layout.n_own:
        return Doubts(unfamiliar, notes)
    survey = Survey.of(dataset.rows, everyone, recipe)
    notes += _scale(familiar, survey) or _ranges(familiar, survey, own)
    return Doubts(unfamiliar, notes + _gaps(familiar, survey, own))


def _new_categories(recipe: Recipe, dataset: Dataset) -> list[str]:
    notes, name = [], _namer(dataset)
    for column, known in zip(recipe.categorical, recipe.levels, strict=True):
        if len(new := np.setdiff1d(dataset.rows[:, column], known)):
            values = listing((dataset.level_names[code] for code in new), 3)
            notes.append(f"The model knows no such values of {name(column)}: {values}.")
    return notes


def _scale(familiar: Familiar, survey: Survey) -> list[str]:
    ends = [np.r_[side.low, side.high].astype(float) for side in (survey, familiar)]
    new, known = (np.fmax.reduce(np.abs(values), initial=0) for values in ends)
    if not familiar.one_scale or (new * familiar.limits[FAINT] > 1 and new < 4 * known):
        return []
    return [f"The values reach {new:.4g} here, and {known:.4g} in training. Check their scale."]


def _ranges(familiar: Familiar, survey: Survey, dataset: Dataset) -> list[str]:
    """The columns that are outside their range too often, or once by far too much."""
    if dataset.layout.image_shape:
        return []

    def count(block: Rows) -> np.ndarray:
        far = familiar.beyond(block)
        return np.array([dense((far > most).sum(axis=0)).ravel() for most in (_LEEWAY, gross)])

    gross, rows = 2 * familiar.limits[OUTSIDE], dataset.rows
    outside, far = reduce(np.add, map_blocks(count, rows, rows_per_block(stored_width(rows))))
    usual = min(2 / (familiar.n_independent + 1), 1)
    columns = np.flatnonzero((far > 0) | _too_many(outside, len(dataset), usual))
    columns = columns[np.argsort(-outside[columns], kind="stable")]
    if not len(columns):
        return []
    name = _namer(dataset)
    found = (
        f"{name(c)} in {outside[c]:,} row(s) ({survey.low[c]:.5g} to "
        f"{survey.high[c]:.5g}, against {familiar.low[c]:.5g} to {familiar.high[c]:.5g})"
        for c in columns
    )
    return [
        f"Far outside the training range: {listing(found, _MOST_NAMED)}. Check the units, and "
        "codes for a missing value."
    ]


def _gaps(familiar: Familiar, survey: Survey, dataset: Dataset) -> list[str]:
    shares, known, n = survey.gaps / survey.n_rows, familiar.gap_shares, familiar.n_independent
    is_odd = _too_many(survey.gaps, survey.n_rows, (known * n + 1) / (n + 2)) | (known == 0)
    name = _namer(dataset)
    found = [
        f"{name(c)} ({shares[c]:.0%} of the rows, against {known[c]:.0%})"
        for c in np.flatnonzero(is_odd & (shares > known + 0.1))
    ]
    note = f"Empty more often than in training: {listing(found, _MOST_NAMED)}."
    return [f"{note} Gaps are filled with the training means."] * bool(found)


def _too_many(counts: np.ndarray, n_rows: int, usual: np.ndarray | float) -> np.ndarray:
    return bdtrc(counts - 1, n_rows, usual) < _BY_LUCK / len(counts)


def _namer(dataset: Dataset) -> Callable[[Any], str]:
    names = dataset.layout.column_names(dataset.rows.shape[1])
    return lambda column: f"column {names[column]}" if names[column].isdecimal() else names[column]
