"""A Parquet file as rows of text. A column of lists, such as embeddings, becomes many columns."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile


def parquet_rows(file: IO[bytes], chunk_cells: int) -> Iterator[list[str]]:
    """The header, then the rows."""
    table = ParquetFile(file, buffer_size=2**16, pre_buffer=False)
    first = next(table.iter_batches(1), None)
    widths = {
        column.name: len(first[column.name][0].values or []) if first else 0
        for column in table.schema_arrow
        if pa.types.is_list(column.type)
        or pa.types.is_large_list(column.type)
        or pa.types.is_fixed_size_list(column.type)
    }
    header = [
        f"{name}_{i}" if name in widths else name
        for name in table.schema_arrow.names
        for i in range(widths.get(name, 1))
    ]
    yield header
    for batch in table.iter_batches(max(chunk_cells // max(len(header), 1), 64)):
        columns = zip(batch.schema.names, batch.columns, strict=True)
        yield from np.hstack([_texts(n, column, widths.get(n)) for n, column in columns]).tolist()


def _texts(name: str, column: pa.Array, width: int | None) -> np.ndarray:
    n_rows = len(column)
    if width is not None:
        if column.null_count or pc.list_value_length(column).unique().to_pylist() != [width]:
            raise ValueError(f"the lists in the column '{name}' differ in length")
        column = column.flatten()
    if pa.types.is_nested(column.type):
        raise ValueError(f"the column '{name}' holds records, which need a column per field")
    texts = column.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False)
    return texts.reshape(n_rows, 1 if width is None else width)
