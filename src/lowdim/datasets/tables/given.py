"""A table with parts that were given in Python: a DataFrame, or labels and groups as arrays."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import as_groups, as_labels, as_text, in_type_of, per_row
from lowdim.datasets.tables.values import Chunk, clean_text, level
from lowdim.errors import Cure, LowdimError, spell


def read_given(table: Any) -> Dataset:
    given = {o: v for o in ("label", "group") if isinstance(v := getattr(table, o), InMemory)}
    dataset, lines = replace(table, **dict.fromkeys(given)).read_columns()
    n_train = len(dataset) - (0 if dataset.is_test is None else int(dataset.is_test.sum()))
    for option, source in given.items():
        n_rows = n_train if source.values.shape[:1] == (n_train,) else len(dataset)
        values = per_row(source.values, n_rows, f"dataset.{option}", source)
        if twin := _column_holding(values, dataset):  # as a feature, it would give them away
            return read_given(replace(table, **{option: twin}))
        if n_rows < len(dataset):
            raise LowdimError(
                f"{spell(f'dataset.{option}')} covers the training rows, and not the test rows.",
                "make it a column of both tables",
                *[Cure("give theirs as {}", "dataset.test_label")] * (option == "label"),
            )
        if option == "label":
            dataset = replace(dataset, labels=in_type_of(source.values, as_labels(values)))
        else:
            dataset = replace(dataset, groups=as_groups(values))

    parts = [part for part in (table.path, table.test_path) if part]
    if all(isinstance(part, InMemory) for part in parts):
        kept = np.split(lines, [n_train])
        dataset = _in_the_frames_terms(dataset, [part.values for part in parts], kept)
    return dataset


def _in_the_frames_terms(dataset: Dataset, frames: list[Any], kept: list[np.ndarray]) -> Dataset:
    """Labels keep their type, and rows go by their index, so that `frame.loc` finds them."""
    first, layout = frames[0], dataset.layout
    columns = {clean_text(str(name)): i for i, name in enumerate(first.columns)}
    if dataset.labels is not None and layout.label_column in columns:
        given = first.iloc[:, columns[layout.label_column]]
        dataset = replace(dataset, labels=in_type_of(given, dataset.labels))
    if layout.id_column in columns and first.index.equals(pd.RangeIndex(len(first))):
        return dataset  # an ID column says more than 0, 1, 2...
    ids = [frame.index[rows].to_numpy(object) for frame, rows in zip(frames, kept, strict=False)]
    layout = replace(layout, id_column=str(first.index.name or "index"))
    return replace(dataset, ids=np.concatenate(ids), layout=layout)


def _column_holding(values: np.ndarray, dataset: Dataset) -> str | None:
    layout, texts = dataset.layout, as_text(values).tolist()
    numbers = Chunk([], [texts]).numbers(".")[0]
    codes = np.array([level(text)[0] for text in texts])
    for column, name in enumerate(layout.names or []):
        wanted = codes if column in layout.categorical else numbers
        first_agrees = dataset.rows[0, column] == wanted[0]
        if first_agrees and np.array_equal(dataset.rows[: len(wanted), column], wanted):
            return name
    return None
