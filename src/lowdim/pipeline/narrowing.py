"""A model on selected features needs only their columns, and one on text only its own terms."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from lowdim.datasets.dataset import Layout
from lowdim.datasets.recipe import Recipe
from lowdim.estimators.traits import traits


def needed_columns(layout: Layout, recipe: Recipe, reducer: Any) -> np.ndarray | None:
    """The raw columns, best first. None if it needs all, as it does to treat a whole row."""
    if not traits(reducer).selects or recipe.per_row or layout.encoder:
        return None
    sources = recipe.source_columns()
    columns = np.array(list(dict.fromkeys(sources[reducer.columns_].tolist())))
    return columns if len(columns) <= sources.max() else None


def narrowed_layout(layout: Layout, columns: np.ndarray) -> Layout:
    names = layout.column_names(layout.n_source_features)
    levels = dict(zip(layout.categorical, layout.levels, strict=True))
    return replace(
        layout,
        selected=np.array(layout.selected or range(len(names)))[columns].tolist(),
        names=[names[column] for column in columns],
        file_columns=layout.file_columns
        if layout.selected
        else layout.file_columns or layout.names,
        categorical=[place for place, column in enumerate(columns) if column in levels],
        levels=[levels[column] for column in columns if column in levels],
        spectrum=None,
        embedding=None,
    )


def narrowed_reducer(reducer: Any, recipe: Recipe, columns: np.ndarray) -> Any:
    """It picks the same features, from among those that these columns make."""
    sources, narrow = recipe.source_columns(), copy.copy(reducer)
    in_order = dict.fromkeys(columns[recipe.narrowed(columns).source_columns()].tolist())
    features = np.concatenate([np.flatnonzero(sources == column) for column in in_order]).tolist()
    narrow.columns_ = np.array([features.index(feature) for feature in reducer.columns_])
    narrow.n_features_in_ = len(features)
    return narrow


def with_known_terms(layout: Layout, recipe: Recipe) -> tuple[Layout, Recipe]:
    """Without the terms that are no features, such as those of the test rows."""
    if recipe.terms is None:
        return layout, recipe
    terms = "\n".join(np.array(layout.terms.split("\n"), object)[recipe.terms])
    return replace(layout, terms=terms), replace(recipe, terms=np.arange(len(recipe.terms)))
