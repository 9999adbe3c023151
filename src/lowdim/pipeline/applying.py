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

_FAR_OUT = 30  # standard deviations


def read_input(model: Pipeline, path: Path, **options: Any) -> Dataset:
    """`options` are those of the table reader, or `array`."""
    layout, kind = Layout(**model["prepare"].layout), kind_of(path)
    array = options.pop("array", None)
    if kind == "images":
        return _read_images(path, layout)
    if kind == "arrays":
        return _read_arrays(path, layout, array)
    from lowdim.datasets.tables.table import Table

    if layout.names is None or layout.selected:  # the model picks its columns from all of them
        positions = [str(i) for i in range(layout.n_source_features)]
        layout = replace(layout, names=positions, has_header=False, file_columns=None)
    return Table(path=path, **options).read_like(layout)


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
        scaled = np.abs(model["prepare"].transform(dataset.rows[:1000]))
        if np.mean(scaled.max(axis=1) > _FAR_OUT) > 0.5:
            name = recipe.feature_names(layout, defaultdict(str))[
                np.median(scaled, axis=0).argmax()
            ]
            notes.append(
                f"Most rows lie far outside the training rows, as in {name}. Check the units."
            )
    return notes


def reduce_rows(model: Pipeline, dataset: Dataset) -> Rows:
    return fitting.transform(model["reducer"], model["prepare"].transform(dataset.rows))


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


def _read_images(path: Path, layout: Layout) -> Dataset:
    from lowdim.datasets.images import DEEP_WHITE, decode_all, find_images

    if not layout.image_shape or not layout.pixel_max:
        raise LowdimError(f"The model was not fitted on image files. Give {layout.kind} data.")
    files = find_images(path)
    white = DEEP_WHITE if layout.pixel_max == DEEP_WHITE else 255
    rows = decode_all(files, layout.image_shape, white).reshape(len(files), -1)
    if layout.pixel_max != white:
        rows = rows * np.float32(layout.pixel_max / 255)
    ids = [file.relative_to(path).as_posix() if path.is_dir() else file.name for file in files]
    return Dataset(rows, layout, ids=np.array(ids))


def _read_arrays(path: Path, layout: Layout, name: str | None) -> Dataset:
    from lowdim.datasets.arrays import ArrayFile, as_rows, read_ids, rows_name

    if layout.categorical:
        raise LowdimError(
            "The model needs columns of categories, which no array holds. Give a table."
        )
    file = ArrayFile(path)
    one_row = list(file.shapes.values()) in (
        [(layout.n_source_features,)],
        [tuple(layout.image_shape or [0])],
    )
    array = file.read(*file.shapes)[None] if one_row else file.read(name or rows_name(file))
    sides = [side for side in array.shape[1:] if side > 1]
    if layout.image_shape and len(sides) > 1 and sides != layout.image_shape:
        raise LowdimError(
            f"The model was fitted on images of shape {layout.image_shape}, and {path} holds "
            f"{sides}. Resize them, or move their colour axis last."
        )
    rows = as_rows([array], path)
    return Dataset(
        rows, replace(layout, kind="array", id_column=None), ids=read_ids(file, rows.shape[0])
    )
