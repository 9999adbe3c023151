"""A sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import python_calamine as calamine

from lowdim.datasets.limits import check_unpacked
from lowdim.datasets.tables.cells import BATCH_CELLS, Cells, Piece, Reading
from lowdim.datasets.tables.header import Line, find_header, head_of
from lowdim.datasets.unpacking import checked_size, unpacked, unreadable
from lowdim.errors import Cure, LowdimError, listing, suggest
from lowdim.numerics import resources


def open_workbook(path: Path, reading: Reading) -> Cells:
    sheet = _sheet(path, reading.sheet)
    head = head_of(_lines(sheet)) if sheet.height else []
    header = find_header(head, path, reading)

    def pieces(*_: object) -> Iterator[Piece]:
        lines = _lines(sheet)
        while part := list(islice(lines, BATCH_CELLS // 4 // header.width + 1)):
            yield partial(header.batch, part)

    return Cells(path, header.names, header.batch(head), pieces, notes=header.notes)


def _sheet(path: Path, name: str | None) -> calamine.CalamineSheet:
    size = checked_size(path)
    with unpacked(path) as file:
        content = io.BytesIO(file.read())
        if zipfile.is_zipfile(content):
            size = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
    check_unpacked(path, size)
    resources.require_memory(3 * size, f"Opening {path}", "save it as CSV or Parquet")
    content.seek(0)
    try:
        book = calamine.CalamineWorkbook.from_filelike(content)
        if name is not None and name not in book.sheet_names:
            raise LowdimError(f"{path} has no sheet '{name}'. {suggest(name, book.sheet_names)}")
        shown = [
            s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible
        ]
        sheets = [
            book.get_sheet_by_name(n, load_merged_cells=True)
            for n in ([name] if name else shown or book.sheet_names)
        ]
    except calamine.CalamineError as error:
        raise unreadable(path, error) from error
    tables = [sheet for sheet in sheets if sheet.height > 5 and sheet.width > 1]
    if len(tables) > 1:
        raise LowdimError(
            f"{path} has tables on several sheets: {listing(s.name for s in tables)}.",
            Cure("choose one, as in {}", "dataset.sheet", tables[0].name),
        )
    return max(tables or sheets, key=lambda sheet: sheet.height * sheet.width)


def _lines(sheet: calamine.CalamineSheet) -> Iterator[Line]:
    """A merged value stands in all of its cells, except a title that spans the table."""
    left, merges = (sheet.start or (0, 0))[1], defaultdict(list)
    with suppress(calamine.MergedCellsNotSupported):  # OpenDocument
        for (top, first), (bottom, last) in sheet.merged_cell_ranges:
            if first >= left and (first > left or last - first < sheet.width / 2):
                merges[top].append((bottom, slice(first - left, min(last - left + 1, sheet.width))))
    running: list[tuple[int, slice, Any]] = []
    for index, row in enumerate(sheet.iter_rows(empty_as_none=True)):
        running = [merge for merge in running if merge[0] >= index]
        running += [(end, span, row[span][0]) for end, span in merges[index] if row[span]]
        for _, span, value in running:
            row[span] = [value] * len(row[span])
        yield index + 1, row
