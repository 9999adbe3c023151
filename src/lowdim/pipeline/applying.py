"""Apply a model to new input of any kind."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.kinds import kind_of
from lowdim.datasets.recipe import Recipe
from lowdim.errors import LowdimError, listing
from lowdim.estimators import fitting
from lowdim.numerics.blocks import Rows, dense, rows_per_block, spans
from lowdim.pipeline.preprocessor import table_rows

_FAR_OUT = 30  # standard deviations


def read_input(model: Pipeline, path: Path, **options: Any) -> Dataset:
    """`options` are those of the table reader, or `array`."""
    layout, kind = Layout(**model["prepare"].layout), kind_of(path)
    array = options.pop("array", None)
    if kind == "images":
        from lowdim.datasets.images import source as images

        return images.read_like(path, layout)
    if kind == "arrays":
        from lowdim.datasets.arrays import matching as arrays

        dataset = arrays.read_like(path, layout, array)
        if layout.recodes_numbers:
            return replace(table_rows(dataset.rows, layout), ids=dataset.ids)
        return dataset
    from lowdim.datasets.tables import matching as tables
    from lowdim.datasets.tables.cells import Reading

    if layout.selected or layout.names is None:  # the model picks its columns from all of them
        names = layout.file_columns or [str(i) for i in range(layout.n_source_features)]
        layout = replace(
            layout, names=names, has_header=bool(layout.file_columns), file_columns=None
        )
    return tables.read_like(path, layout, Reading(**options))


def surprises(model: Pipeline, dataset: Dataset) -> list[str]:
    """What in a table is unlike the training rows, so that its predictions deserve doubt."""
    recipe, layout, notes = Recipe(**model["prepare"].recipe_), dataset.layout, []
    if layout.kind != "table":
        return []
    for column, known in zip(recipe.categorical, recipe.levels, strict=True):
        if len(new := np.setdiff1d(dataset.rows[:, column], known)):
            values = listing((dataset.level_names[code] for code in new), 3)
            notes.append(
                f"The model knows no such values of {(layout.names or [])[column]}: {values}."
            )
    if model["prepare"].scale in ("auto", "standard"):
        scaled = np.abs(recipe.transform(dataset.rows[:1000]))
        if np.mean(scaled.max(axis=1) > _FAR_OUT) > 0.5:
            name = recipe.feature_names(layout, defaultdict(str))[
                np.median(scaled, axis=0).argmax()
            ]
            notes.append(
                f"Most rows lie far outside the training rows, as in {name}. Check the units."
            )
    return notes


def reduce_rows(model: Pipeline, dataset: Dataset) -> Rows:
    return fitting.transform(model["reducer"], model["prepare"].transform_read(dataset.rows))


def predictions(model: Pipeline, dataset: Dataset) -> Iterator[dict[str, Any]]:
    if "classifier" not in model.named_steps:
        raise LowdimError(
            "This model was fitted without labels, so it cannot predict. "
            "Use `lowdim transform`, or fit one with labels."
        )
    reduced = reduce_rows(model, dataset)
    heading, names = dataset.row_names(np.arange(len(dataset)))
    columns = {heading: names, "prediction": fitting.predict(model["classifier"], reduced).tolist()}
    if rated := fitting.confidence(model["classifier"], reduced):
        columns[rated[0]] = rated[1].tolist()
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def coordinates(dataset: Dataset, reduced: Rows) -> Iterator[dict[str, Any]]:
    heading, names = dataset.row_names(np.arange(len(dataset)))
    columns = [f"component_{number + 1}" for number in range(reduced.shape[1])]
    for part in spans(len(dataset), rows_per_block(16 * len(columns))):
        for name, values in zip(names[part], dense(reduced[part]), strict=True):
            yield {heading: name} | dict(zip(columns, values, strict=True))
