"""Learn what a familiar row is, and screen the run's own rows by that."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lowdim.datasets.scaling import fit_recipe
from lowdim.evaluation.familiarity import Familiar, learn_familiar
from lowdim.numerics.blocks import taken_columns
from lowdim.pipeline.narrowing import narrowed_layout, needed_columns
from lowdim.pipeline.preparing import Prepared, Sides
from lowdim.pipeline.spec import Method


@dataclass(frozen=True)
class Screening:
    familiar: Familiar
    measures: Sides


def screen(prepared: Prepared, reducer: Any, method: Method) -> Screening:
    """By the columns that the model needs."""
    dataset, recipe, split = prepared.dataset, prepared.recipe, prepared.split
    if (columns := needed_columns(dataset.layout, recipe, reducer)) is not None:
        rows, recipe = taken_columns(dataset.rows, columns.tolist()), recipe.narrowed(columns)
        dataset = replace(dataset, rows=rows, layout=narrowed_layout(dataset.layout, columns))

    def refit(train: np.ndarray) -> Any:
        return fit_recipe(dataset.rows, train, dataset.layout, method.scale, method.window)

    familiar, train = learn_familiar(dataset, split, recipe, refit, method.seed)
    test = familiar.measure(dataset.rows, recipe, split.test) if len(split.test) else train[:0]
    return Screening(familiar, Sides(train, test))
