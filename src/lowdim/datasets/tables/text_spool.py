"""Columns of text, kept on disk."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np
import pyarrow as pa

from lowdim.datasets.tables.values import Array
from lowdim.numerics.blocks import Spool


class TextSpool(Mapping[int, Array]):
    """It takes each batch's columns as one array, and a column becomes its own when asked for."""

    def __init__(self) -> None:
        self._spool, self._sizes, self._n_rows = Spool(np.uint8), [0], list[int]()

    def append(self, text: Array, n_rows: int) -> None:
        packed = pa.record_batch([text], names=[""]).serialize()
        self._spool.append(np.frombuffer(packed, np.uint8))
        self._sizes.append(len(packed))
        self._n_rows.append(n_rows)

    def finish(self, columns: list[int]) -> Self:
        content, schema = pa.py_buffer(self._spool.finish()), pa.schema([("", pa.large_string())])
        starts = np.cumsum(self._sizes[:-1]).tolist()
        self._batches = [pa.ipc.read_record_batch(content[start:], schema)[0] for start in starts]
        self._places = {column: place for place, column in enumerate(columns)}
        return self

    def __getitem__(self, column: int) -> Array:
        place, sized = self._places[column], zip(self._batches, self._n_rows, strict=True)
        return pa.chunked_array([text.slice(place * n_rows, n_rows) for text, n_rows in sized])

    def __contains__(self, column: object) -> bool:
        return column in self._places

    def __iter__(self) -> Iterator[int]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
