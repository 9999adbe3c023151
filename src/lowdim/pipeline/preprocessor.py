"""The first step of a model: from the user's columns or pixels to the reducer's features."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.recipe import Recipe, fit_recipe
from lowdim.errors import LowdimError
from lowdim.numerics.blocks import Rows, dense, is_sparse, taken_columns


class Preprocessor(TransformerMixin, BaseEstimator):
    """Takes a DataFrame with the training table's columns, or an array of raw rows or images.

    Its state is plain dicts and arrays, so that an exported model depends on few classes.
    """

    def __init__(self, layout: dict[str, Any], scale: str = "auto") -> None:
        self.layout = layout
        self.scale = scale

    def fit(self, X: Any, y: Any = None) -> Self:
        rows = self._raw_rows(X)
        everyone = np.arange(rows.shape[0])
        self.recipe_ = vars(fit_recipe(rows, everyone, Layout(**self.layout), self.scale))
        return self

    def transform(self, X: Any) -> Rows:
        check_is_fitted(self)
        return Recipe(**self.recipe_).transform(self._raw_rows(X))

    def transform_read(self, rows: Rows) -> Rows:
        """For rows from lowdim's readers, which have turned each category into its code."""
        return Recipe(**self.recipe_).transform(_selected(rows, Layout(**self.layout)))

    def _raw_rows(self, X: Any) -> Rows:
        layout = Layout(**self.layout)
        if np.ndim(X) < 2:
            raise LowdimError(
                "A model takes a DataFrame or an array, with one row per sample. Give one row as "
                "frame.iloc[[0]] or X[[0]], and a file to `lowdim predict`."
            )
        is_named = bool(layout.names) and set(getattr(X, "columns", ())) >= set(layout.names or ())
        if is_named or (hasattr(X, "columns") and layout.kind == "table"):
            return table_rows(X, layout).rows
        rows = X.tocsr() if is_sparse(X) else np.asarray(X).reshape(len(X), -1)
        are_numbers = rows.dtype.kind in "fiub"
        if layout.kind == "table" and (layout.recodes_numbers or not are_numbers):
            return table_rows(rows, layout).rows
        if not are_numbers:
            raise LowdimError("Give an array of numbers, with one row per sample.")
        return _selected(rows, layout)


def _selected(rows: Rows, layout: Layout) -> Rows:
    if layout.selected and rows.shape[1] == layout.n_source_features:
        return taken_columns(rows, layout.selected)
    if rows.shape[1] != (width := len(layout.selected or []) or layout.n_source_features):
        raise LowdimError(
            f"The model was fitted on {width:,} features, and these rows have "
            f"{rows.shape[1]:,}. Give the same features, one row per sample."
        )
    return rows


def assemble(layout: Layout, scale: str, recipe: Recipe, reducer: Any, classifier: Any) -> Pipeline:
    """The fitted steps as one scikit-learn pipeline. Without labels there is no classifier."""
    preprocessor = Preprocessor(dict(vars(layout)), scale)
    preprocessor.recipe_ = dict(vars(recipe))
    steps = [("prepare", preprocessor), ("reducer", reducer), ("classifier", classifier)]
    return Pipeline([(name, step) for name, step in steps if step is not None])


def table_rows(X: Any, layout: Layout) -> Dataset:
    """A DataFrame, or an array of a table's cells, read as the table's file would be."""
    import pandas as pd

    from lowdim.datasets.tables.cells import Reading
    from lowdim.datasets.tables.matching import read_like

    if hasattr(X, "columns"):
        frame = X.to_pandas() if hasattr(X, "to_pandas") else X
        return read_like(InMemory("The DataFrame", frame), layout, Reading())
    if X.shape[1] == len(layout.names or []):  # just the features, in their own order
        layout = replace(layout, file_columns=None)
    source = InMemory("The array", pd.DataFrame(dense(X)))
    return read_like(source, replace(layout, has_header=False), Reading())
