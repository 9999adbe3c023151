"""Open a table with the reader for its format."""

from pathlib import Path

from lowdim.datasets import formats
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.tables.cells import Cells, Reading
from lowdim.datasets.tables.frames import open_frame
from lowdim.registry import reader_for


def open_cells(source: str | Path, reading: Reading) -> Cells:
    path = Path(source)
    if isinstance(source, InMemory):
        return open_frame(path, source.values)
    formats.refuse_by_name(path)
    return reader_for(__package__, formats.suffix_of(path))(path, reading)
