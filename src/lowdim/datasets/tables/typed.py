"""Files whose columns have types: Parquet, Feather, JSON Lines and ARFF."""

import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from lowdim.datasets import formats
from lowdim.datasets.limits import MOST_LINE_CHARACTERS, check_width
from lowdim.datasets.tables.cells import BATCH_CELLS, Batch, Cells, Piece, Reading, no_rows
from lowdim.datasets.tables.values import Array, cell_text, clean_text
from lowdim.datasets.tables.vectors import widths_in
from lowdim.datasets.unpacking import checked_size, unpacked, unreadable
from lowdim.errors import LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import spans

Chunk: TypeAlias = tuple[int, list[Array]]  # how many, and their columns
LEAST_ROWS = 64  # in a batch
_NAN = re.compile(rb'("(?:[^"\\]|\\.)*+")|NaN')
_ATTRIBUTE = re.compile(
    r"""(?i)(\s*@attribute\s+(?>'.*?'|".*?"|\S+))\s+(?:(integer|real)|date)\b"""
)


def open_batches(path: Path, read: Callable[[int], Iterable[pa.RecordBatch]]) -> Cells:
    """`read` gives the whole table anew, best in batches of so many rows."""

    def batches(n_rows: int) -> Iterator[pa.RecordBatch]:
        with _explained(path):
            for batch in read(n_rows):
                yield from (batch[part] for part in spans(len(batch), n_rows))

    head = next(batches(LEAST_ROWS), None)
    if head is None:
        raise no_rows(path)
    names, about = head.schema.names, head.schema.pandas_metadata or {}
    index = [column for column, name in enumerate(names) if name in about.get("index_columns", ())]
    # Parquet keeps a category of numbers as plain numbers, and pandas notes what it was.
    coded = {c["field_name"] for c in about.get("columns", ()) if c["pandas_type"] == "categorical"}
    top = [
        c.dictionary_encode() if n in coded else c for n, c in zip(names, head.columns, strict=True)
    ]
    return typed_cells(
        path, names, index, (len(head), top), lambda n: ((len(b), b.columns) for b in batches(n)), 1
    )


def typed_cells(
    path: Path,
    names: list[Any],
    index: Collection[int],
    head: Chunk,
    batches: Callable[[int], Iterable[Chunk]],
    first_line: int,
) -> Cells:
    """`batches` takes the number of rows to put in each."""
    check_width(path, len(names))
    first = Batch.of(head[1], first_line + np.arange(head[0]))
    width = first.width + sum(widths_in(first, range(first.width)).values())
    n_rows = max(BATCH_CELLS // width, LEAST_ROWS)

    def pieces(*_: object) -> Iterator[Piece]:
        start = first_line
        for length, columns in batches(n_rows):
            yield partial(Batch.of, columns, start + np.arange(length))
            start += length

    headings = [clean_text(cell_text(name)) for name in names]
    return Cells(path, headings, first, pieces, is_typed=True, index=index)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise unreadable(path, error) from error


def _parquet(path: Path, n_rows: int) -> Iterator[pa.RecordBatch]:
    """A file, or a folder of them. A folder inside it, such as `year=2024`, gives a column."""
    from pyarrow.parquet import ParquetFile

    names: list[str] = []
    for part in formats.parquet_parts(path):
        partitions = [unquote(name).split("=", 1) for name in part.relative_to(path).parts[:-1]]
        with unpacked(part) as file:
            table = ParquetFile(
                file, buffer_size=2**16, pre_buffer=False, page_checksum_verification=True
            )
            for batch in table.iter_batches(n_rows, use_threads=False):
                for name, value in partitions:
                    known = value.removeprefix("__HIVE_DEFAULT_PARTITION__")
                    batch = batch.append_column(name, pa.repeat(known, len(batch)))
                names = names or batch.schema.names
                if set(names) != set(batch.schema.names):
                    raise LowdimError(
                        f"{part} has other columns than the files beside it. Move it."
                    )
                yield batch if names == batch.schema.names else batch.select(names)


def _feather(path: Path, n_rows: int) -> Iterator[pa.RecordBatch]:
    with unpacked(path) as file:
        is_stream = file.read(4) == b"\xff" * 4  # as Hugging Face saves a data set
        file.seek(0)
        if is_stream:
            yield from pa.ipc.open_stream(file)
        else:
            table = pa.ipc.open_file(file)
            yield from map(table.get_batch, range(table.num_record_batches))


def _json_lines(path: Path) -> pa.Table:
    """At once, since a column's type is known only at the end."""
    from pyarrow import json

    resources.require_memory(3 * checked_size(path), f"Opening {path}", "save it as Parquet")
    with unpacked(path) as file:
        options = json.ReadOptions(use_threads=False, block_size=MOST_LINE_CHARACTERS)
        if b"NaN" in (content := file.read()):  # as Python writes a gap, which is not JSON
            content = _NAN.sub(lambda found: found[1] or b"null", content)
        return json.read_json(pa.BufferReader(content), options)


def _arff(path: Path, n_rows: int) -> Iterator[pa.RecordBatch]:
    import arff

    with unpacked(path) as file:
        try:
            lines = map(_in_plain_types, io.TextIOWrapper(file, "utf-8-sig"))
            content = arff.load(lines, return_type=arff.DENSE_GEN)
            names, kinds = zip(*content["attributes"], strict=True)
            while rows := list(islice(content["data"], n_rows)):
                columns = [
                    pa.array(cells, pa.string()).dictionary_encode()
                    if isinstance(kind, list)
                    else pa.array(cells, pa.string() if kind == "STRING" else pa.float64())
                    for cells, kind in zip(zip(*rows, strict=True), kinds, strict=True)
                ]
                yield pa.record_batch(columns, names=list(names))
        except (arff.ArffException, ValueError) as error:
            raise unreadable(path, error) from error


def _in_plain_types(line: str) -> str:
    """liac-arff knows no dates or ranges, and cuts an `integer`, which to Weka is any number."""
    found = _ATTRIBUTE.match(line)
    return f"{found[1]} {'numeric' if found[2] else 'string'}" if found else line


def open_parquet(path: Path, reading: Reading) -> Cells:
    return open_batches(path, partial(_parquet, path))


def open_feather(path: Path, reading: Reading) -> Cells:
    return open_batches(path, partial(_feather, path))


def open_arff(path: Path, reading: Reading) -> Cells:
    return open_batches(path, partial(_arff, path))


def open_json_lines(path: Path, reading: Reading) -> Cells:
    with _explained(path):
        return open_batches(path, _json_lines(path).to_batches)
