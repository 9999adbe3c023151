"""Apply a model to new input of any kind."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.kinds import kind_of
from lowdim.datasets.recipe import Recipe
from lowdim.encoders.base import encoded_alike
from lowdim.errors import LowdimError
from lowdim.estimators import fitting
from lowdim.numerics.blocks import Rows, dense, rows_per_block, spans
from lowdim.pipeline.inputs import encodings
from lowdim.pipeline.modelling import with_interval
from lowdim.pipeline.preprocessor import selected_columns, table_rows

MOST_CLASS_COLUMNS = 20
_CLEARLY = 0.2  # in probability


def read_input(model: Pipeline, path: Path, **options: Any) -> Dataset:
    """With only the model's columns. `options` are those of the table reader, or `array`."""
    return encoded_alike(
        read_like(model["prepare"].needed_layout, path, **options), encodings(Path.cwd())
    )


def read_like(layout: Layout, path: Path, **options: Any) -> Dataset:
    """Before any encoder."""
    kind, array = kind_of(path), options.pop("array", None)
    if kind == "arrays" and layout.text_columns:
        raise LowdimError(f"The model takes text, and {path} holds numbers. Give a table.")
    if kind == "images":
        from lowdim.datasets.images import source as images

        dataset = images.read_like(path, layout)
        return replace(dataset, rows=selected_columns(dataset.rows, layout))
    if kind == "arrays":
        from lowdim.datasets.arrays import matching as arrays

        dataset = arrays.read_like(path, layout, array)
        if layout.recodes_numbers:
            return replace(table_rows(dataset.rows, layout), ids=dataset.ids)
        return replace(dataset, rows=selected_columns(dataset.rows, layout))
    from lowdim.datasets.tables import matching as tables
    from lowdim.datasets.tables.cells import Reading

    if layout.names is None or (layout.selected and not layout.file_columns):  # by their order
        positions = [str(column) for column in range(layout.n_source_features)]
        names = layout.names or positions
        layout = replace(layout, names=names, file_columns=positions, has_header=False)
    if layout.text_columns and not layout.n_own and path.suffix.lower() == ".txt":
        options["delimiter"] = options.get("delimiter") or "\t"  # a line's commas are its own
    return tables.read_like(path, layout, Reading(**options))


def reduce_rows(model: Pipeline, dataset: Dataset) -> Rows:
    features = Recipe(**model["prepare"].recipe_).transform(dataset.rows)
    return fitting.transform(model["reducer"], features)


def predictions(
    model: Pipeline, dataset: Dataset, unfamiliar: np.ndarray | None
) -> tuple[dict[str, np.ndarray], list[str]]:
    """The columns of `predict`, after the rows' names, and notes on them."""
    if model.steps[-1][0] == "reducer":
        raise LowdimError(
            "This model was fitted without labels, so it cannot predict. "
            "Use `lowdim transform`, or fit one with labels."
        )
    last, reduced, notes = model[-1], reduce_rows(model, dataset), []
    columns = {"prediction": (predicted := fitting.predict(last, reduced))}
    if "regressor" in model.named_steps:
        columns = with_interval(last, predicted)
    elif (shares := fitting.probabilities(last, reduced)) is not None:
        columns["probability"] = fitting.of_predicted(last, shares, predicted)
        if n_rivalled := np.count_nonzero(shares.max(axis=1) > columns["probability"] + _CLEARLY):
            notes.append(
                f"In {n_rivalled:,} row(s) the predicted class is clearly not the likeliest, as "
                "when rare classes are favoured. Go by `prediction` to find those, and by the "
                "probabilities to be right most often."
            )
        if len(last.classes_) <= MOST_CLASS_COLUMNS:
            columns |= {f"probability_{name}": shares[:, i] for i, name in enumerate(last.classes_)}
    elif (margins := fitting.margins(last, reduced)) is not None:
        columns["margin"] = margins
    return columns | ({} if unfamiliar is None else {"unfamiliar": unfamiliar}), notes


def named_rows(dataset: Dataset, columns: dict[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    heading, names = dataset.row_names(np.arange(len(dataset)))
    heading = "id" if heading in columns else heading
    for part in spans(len(dataset), rows_per_block(16 * len(columns))):
        for row in zip(names[part], *(v[part].tolist() for v in columns.values()), strict=True):
            yield dict(zip([heading, *columns], row, strict=True))


def coordinates(dataset: Dataset, reduced: Rows) -> Iterator[dict[str, Any]]:
    heading, names = dataset.row_names(np.arange(len(dataset)))
    columns = [f"component_{number + 1}" for number in range(reduced.shape[1])]
    for part in spans(len(dataset), rows_per_block(16 * len(columns))):
        for name, values in zip(names[part], dense(reduced[part]), strict=True):
            yield {heading: name} | dict(zip(columns, values, strict=True))
