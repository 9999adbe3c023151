"""Open a table with the reader for its format."""

from pathlib import Path

from lowdim.datasets import formats
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.tables import typed
from lowdim.datasets.tables.cells import Cells, Reading
from lowdim.datasets.tables.delimited import open_delimited
from lowdim.datasets.tables.frames import open_frame
from lowdim.datasets.tables.workbook import open_workbook


def open_cells(source: str | Path, reading: Reading) -> Cells:
    path = Path(source)
    if isinstance(source, InMemory):
        return open_frame(path, source.values)
    formats.refuse_by_name(path)
    suffix = formats.suffix_of(path)
    if suffix in typed.SUFFIXES:
        return typed.open_typed(path)
    return (open_workbook if suffix in formats.WORKBOOK else open_delimited)(path, reading)
