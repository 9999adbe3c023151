"""The first step of a model: from the user's columns or pixels to the reducer's features."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.items import are_paths, given_items
from lowdim.datasets.recipe import WINDOW, Recipe
from lowdim.datasets.scaling import fit_recipe
from lowdim.datasets.splitting import Split
from lowdim.encoders.base import encoded_alike
from lowdim.errors import LowdimError, spell
from lowdim.evaluation.familiarity import Familiar, learn_familiar
from lowdim.numerics.blocks import Rows, dense, is_sparse, taken_columns
from lowdim.pipeline.inputs import encodings
from lowdim.pipeline.narrowing import (
    narrowed_layout,
    narrowed_reducer,
    needed_columns,
    with_known_terms,
)
from lowdim.pipeline.spec import Method


class Preprocessor(TransformerMixin, BaseEstimator):
    """Takes a DataFrame with the training table's columns, raw rows or images, or a list of items.

    Its state is plain dicts and arrays, so that an exported model depends on few classes. After
    a selection, `layout_` has only the columns that it needs. A clone takes all, and selects anew.
    """

    def __init__(self, layout: dict[str, Any], scale: str = "auto", window: int = WINDOW) -> None:
        self.layout = layout
        self.scale = scale
        self.window = window

    @property
    def needed_layout(self) -> Layout:
        return Layout(**getattr(self, "layout_", self.layout))

    def move_encoder(self, folder: Path) -> None:
        if not Path((self.layout.get("encoder") or {}).get("model", "")).is_absolute():
            raise LowdimError(
                f"This model has no encoder in a folder. Leave out {spell('encoder_folder')}."
            )
        self.layout = self.layout | {"encoder": self.layout["encoder"] | {"model": str(folder)}}
        self.layout_ = self.layout

    def fit(self, X: Any, y: Any = None) -> Self:
        def learn(train: np.ndarray) -> Recipe:
            return fit_recipe(dataset.rows, train, dataset.layout, self.scale, self.window)

        self.layout_ = self.layout
        dataset = self.read(X)
        recipe = learn(everyone := np.arange(len(dataset)))
        familiar, _ = learn_familiar(dataset, Split(everyone, everyone[:0]), recipe, learn, seed=0)
        layout, recipe = with_known_terms(dataset.layout, recipe)
        self.layout_ = self.layout | {"terms": layout.terms}
        self.recipe_, self.familiar_ = vars(recipe), vars(familiar)
        return self

    def transform(self, X: Any) -> Rows:
        check_is_fitted(self)
        return Recipe(**self.recipe_).transform(self.read(X).rows)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        from lowdim.datasets.tables.values import level_code

        check_is_fitted(self)
        layout = self.needed_layout
        levels = {level_code(name): name for names in layout.levels for name in names}
        names = Recipe(**self.recipe_).feature_names(layout, defaultdict(str, levels))
        return np.array(names, object)

    def embed(self, X: Any, are_queries: bool = False) -> Rows:
        """A pretrained encoder's own vectors, as the indexes of `study=compress` take them."""
        if not self.needed_layout.encoder or self.needed_layout.terms:
            raise LowdimError("This model has no pretrained encoder. Use `transform`.")
        layout = replace(self.needed_layout, names=[], categorical=[], levels=[])
        return encoded_alike(self._source_rows(X, layout), encodings(Path.cwd()), are_queries).rows

    def read(self, X: Any) -> Dataset:
        """The raw rows, with only the model's columns, and each category as its code."""
        return encoded_alike(self._source_rows(X, self.needed_layout))

    @staticmethod
    def _source_rows(X: Any, layout: Layout) -> Dataset:
        if (items := given_items(X, layout)) is not None:
            return Dataset(np.empty((len(items), 0)), layout, items=items)
        if layout.image_shape and layout.pixel_max and are_paths(X):
            from lowdim.datasets.images.source import rows_like

            X = rows_like([Path(file).expanduser() for file in X], layout)
        if np.ndim(X) < 2:
            raise LowdimError(
                "A model takes a DataFrame or an array, with one row per sample. Give one row as "
                "frame.iloc[[0]] or X[[0]], and a file to `lowdim predict`."
            )
        is_named = layout.names and set(layout.names) <= set(map(str, getattr(X, "columns", ())))
        if is_named or (hasattr(X, "columns") and layout.kind == "table"):
            return table_rows(X, layout)
        rows = X.tocsr() if is_sparse(X) else np.asarray(X).reshape(len(X), -1)
        are_numbers = rows.dtype.kind in "fiub"
        if layout.kind == "table" and (
            layout.recodes_numbers or layout.text_columns or not are_numbers
        ):
            return table_rows(rows, layout)
        if not are_numbers:
            raise LowdimError("Give an array of numbers, with one row per sample.")
        return Dataset(selected_columns(rows, layout), layout)


def selected_columns(rows: Rows, layout: Layout) -> Rows:
    if layout.selected and rows.shape[1] == layout.n_source_features:
        return taken_columns(rows, layout.selected)
    if rows.shape[1] != (width := len(layout.selected or []) or layout.n_source_features):
        raise LowdimError(
            f"The model was fitted on {width:,} features, and these rows have "
            f"{rows.shape[1]:,}. Give the same features, one row per sample."
        )
    return rows


def assemble(
    layout: Layout, method: Method, recipe: Recipe, familiar: Familiar, reducer: Any, model: Any
) -> Pipeline:
    """The fitted steps as one scikit-learn pipeline. Without labels there is no model."""
    preprocessor = Preprocessor(vars(layout) | {"terms": ""}, method.scale, method.window)
    if layout.terms:
        layout, recipe = with_known_terms(layout, recipe)
        preprocessor.layout_ = dict(vars(layout))
    if (columns := needed_columns(layout, recipe, reducer)) is not None:
        reducer = narrowed_reducer(reducer, recipe, columns)
        layout, recipe = narrowed_layout(layout, columns), recipe.narrowed(columns)
        preprocessor.layout_ = dict(vars(layout))
    preprocessor.recipe_, preprocessor.familiar_ = dict(vars(recipe)), dict(vars(familiar))
    steps = [("prepare", preprocessor), ("reducer", reducer), (method.role, model)]
    return Pipeline([(name, step) for name, step in steps if step is not None])


def table_rows(X: Any, layout: Layout) -> Dataset:
    """A DataFrame, or an array of a table's cells, read as the table's file would be."""
    import pandas as pd

    from lowdim.datasets.tables.cells import Reading
    from lowdim.datasets.tables.matching import read_like

    if hasattr(X, "columns"):
        frame = X.to_pandas() if hasattr(X, "to_pandas") else X
        return read_like(InMemory("The DataFrame", frame), layout, Reading())
    if layout.selected and X.shape[1] == layout.n_source_features:
        X = X[:, layout.selected]
    if X.shape[1] == len(layout.names or []):  # just the features, in their own order
        layout = replace(layout, file_columns=None)
    source = InMemory("The array", pd.DataFrame(dense(X)))
    return read_like(source, replace(layout, has_header=False), Reading())
