"""The first step of a model: from the user's columns or pixels to the reducer's features."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from lowdim.datasets.dataset import Layout
from lowdim.datasets.recipe import Recipe, fit_recipe
from lowdim.errors import LowdimError
from lowdim.numerics.blocks import Rows, is_sparse, map_rows, stored_width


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

    def _raw_rows(self, X: Any) -> Rows:
        layout = Layout(**self.layout)
        if hasattr(X, "columns") and layout.kind == "table":
            return _from_frame(X, layout)
        if np.ndim(X) < 2:
            raise LowdimError(
                "A model takes a DataFrame or an array, with one row per sample. Give one row as "
                "frame.iloc[[0]] or X[[0]], and a file to `lowdim predict`."
            )
        rows = X.tocsr() if is_sparse(X) else np.asarray(X).reshape(len(X), -1)
        if rows.dtype.kind not in "fiub":
            raise LowdimError(
                "Give an array of numbers, or for a table a DataFrame with its columns."
            )
        if layout.selected and rows.shape[1] == layout.n_source_features:
            return map_rows(lambda block: block[:, layout.selected], rows, stored_width(rows))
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


def _from_frame(frame: Any, layout: Layout) -> np.ndarray:
    import pandas as pd

    from lowdim.datasets.tables.cells import cell_text
    from lowdim.datasets.tables.frames import with_lists_spread
    from lowdim.datasets.tables.grid import distinct_names
    from lowdim.datasets.tables.matching import match_columns
    from lowdim.datasets.tables.values import Chunk, clean_text, level

    def texts(column: Any) -> list[str]:
        cells = column.astype(str).fillna("")
        return list(cells.mask(cells.str.strip().isin(layout.missing), ""))

    frame, wanted = with_lists_spread(frame), layout.names or []
    names = distinct_names([clean_text(cell_text(name)) for name in frame.columns])
    position = match_columns(names, True, layout, wanted, "The DataFrame")
    rows = np.empty((len(frame), len(wanted)))
    for index, name in enumerate(wanted):
        column = frame.iloc[:, position[name]]
        if index in layout.categorical:
            rows[:, index] = [level(text)[0] for text in texts(column)]
        elif pd.api.types.is_numeric_dtype(column):
            rows[:, index] = column.to_numpy(float, na_value=np.nan)
        else:
            cells = Chunk([], [[text] for text in texts(column)])
            rows[:, index] = cells.numbers(layout.decimal or ".")[:, 0]
            if len(words := column[np.isnan(rows[:, index]) & ~cells.missing[:, 0]]):
                raise LowdimError(f"The column '{name}' must hold numbers, not '{words.iloc[0]}'.")
    return rows
