"""A DataFrame as a table, and the table's rows in the frame's terms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.tables.cells import Cells, array_of, no_rows
from lowdim.datasets.tables.typed import LEAST_ROWS, Chunk, typed_cells
from lowdim.datasets.tables.values import Array, cell_text, clean_text
from lowdim.numerics.blocks import spans


def open_frame(path: Path, frame: Any) -> Cells:
    """The index comes first, as in a saved file, unless it is only 0, 1, 2... Rows count from 0."""
    if not frame.size:
        raise no_rows(path)
    counts = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    levels = [] if counts else list(enumerate(frame.index.names))
    levels = [(level, name) for level, name in levels if name is None or name not in frame.columns]

    def batches(n_rows: int) -> Iterator[Chunk]:
        for rows in (frame.iloc[part] for part in spans(len(frame), n_rows)):
            index = [_array(rows.index.get_level_values(level)) for level, _ in levels]
            yield len(rows), [*index, *_columns(rows)]

    names = [f"__index_level_{level}__" if name is None else name for level, name in levels]
    head = next(batches(LEAST_ROWS))
    return typed_cells(path, [*names, *frame.columns], range(len(levels)), head, batches, 0)


def column_called(frame: Any, name: str | None) -> Any:
    names = [clean_text(cell_text(heading)) for heading in frame.columns]
    return frame.iloc[:, names.index(name)] if name in names else None


def named_by_index(dataset: Dataset, frames: Sequence[Any]) -> Dataset:
    """So that `frame.loc` finds a row. An ID column says more than 0, 1, 2..., though."""
    index = frames[0].index
    if dataset.ids is not None and index.equals(pd.RangeIndex(len(index))):
        return dataset
    n_test = 0 if dataset.is_test is None else dataset.is_test.sum()
    rows = np.split(np.asarray(dataset.numbers) - 1, [len(dataset) - n_test])
    ids = [frame.index[part].to_numpy(object) for frame, part in zip(frames, rows, strict=False)]
    layout = replace(dataset.layout, id_column=str(index.name or "index"))
    return replace(dataset, ids=np.concatenate(ids), layout=layout)


def _columns(rows: Any) -> Iterator[Array]:
    start = 0
    for kind, run in groupby(rows.dtypes):
        part = rows.iloc[:, start : (start := start + len(list(run)))]
        if isinstance(kind, np.dtype) and kind.kind in "fiu":
            yield pa.array(part.to_numpy(f"{kind.kind}{min(kind.itemsize, 8)}").T.ravel())
        else:
            yield from (_array(values) for _, values in part.items())


def _array(values: Any) -> Array:
    if isinstance(values.dtype, pd.CategoricalDtype | pd.IntervalDtype):
        cells = values.astype(object)
        texts = [None if gap else cell_text(c) for c, gap in zip(cells, cells.isna(), strict=True)]
        return pa.array(texts, pa.string()).dictionary_encode()
    if values.dtype == object:  # rows of a tensor, and the many kinds of a missing value
        cells = np.where(values.isna(), None, values.to_numpy())
        return array_of([cell.ravel() if isinstance(cell, np.ndarray) else cell for cell in cells])
    cells = array_of(values.array)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
