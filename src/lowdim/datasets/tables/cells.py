"""The cells of a text, Excel or Parquet file, as rows of text with their line numbers."""

import csv
import io
import lzma
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import chardet
import fsspec

from lowdim.datasets.limits import MOST_LINE_CHARACTERS, check_unpacked
from lowdim.errors import Cure, LowdimError, advise, listing, suggest
from lowdim.numerics import resources
from lowdim.numerics.borrowing import Borrowed

EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
CHUNK_CELLS = 2**17
_PACKED = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}
_DELIMITERS = "\t;|, "  # among equals the earlier wins, since commas also serve as decimal marks
_SAMPLE_BYTES = 2**23
# Unicode and the Windows code pages. Among all encodings, a few accents are too little to go on.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"]
_ENCODINGS += ["ascii"]
_ENCODINGS += [f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 932, 949)]
_PRIOR = {"Windows-1252": 2}  # far the commonest, and a few words fit its neighbours as well
_END = "\0end"  # an unclosed quote swallows this last line, which gives it away

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Cells:
    """Iterating reads the file again, and leaves out empty rows."""

    path: Path
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    blanks: frozenset[str] = frozenset()  # further words that stand for an empty cell

    @property
    def is_typed(self) -> bool:
        """Whether the first row is known to be the header, and all others to be data."""
        return self._is_one_of(PARQUET)

    @property
    def n_index(self) -> int:
        """How many of the first columns are known to name the rows."""
        return 0

    def __iter__(self) -> Iterator[Line]:
        if self._is_one_of(PARQUET):
            lines = self._parquet_lines()
        else:
            lines = self._excel_lines() if self._is_one_of(EXCEL) else self._text_lines()
        if self.blanks:
            lines = ((n, ["" if c.strip() in self.blanks else c for c in row]) for n, row in lines)
        return (line for line in lines if any(map(str.strip, line[1])))

    def notes(self) -> list[str]:
        """A code page can only be guessed from the words, so the user should hear the guess."""
        if (
            self.encoding
            or self.is_typed
            or self._is_one_of(EXCEL)
            or "utf" in self._encoding.lower()
        ):
            return []
        return [
            advise(
                f"Read as {self._encoding}.",
                Cure("if accents look wrong, name the encoding with {}", "dataset.encoding"),
            )
        ]

    def _is_one_of(self, suffixes: tuple[str, ...]) -> bool:
        packed = self.path.suffix.lower() in _PACKED
        return (self.path.with_suffix("") if packed else self.path).suffix.lower() in suffixes

    @contextmanager
    def _bytes(self) -> Iterator[IO[bytes]]:
        packing = _PACKED.get(self.path.suffix.lower())
        try:
            if packing == "zip":
                self._check_zip()
            with self.path.open("rb") as raw:
                yield fsspec.compression.compr[packing](raw, mode="rb") if packing else raw
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
            raise self._unreadable(error) from error

    def _check_zip(self) -> None:
        with zipfile.ZipFile(self.path) as archive:
            names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise LowdimError(f"{self.path} holds {len(names)} entries, not one table. Unpack it.")

    @cached_property
    def _sample(self) -> bytes:
        with self._bytes() as file:
            sample, size = file.read(_SAMPLE_BYTES), _SAMPLE_BYTES
            while self.path.suffix.lower() in _PACKED and (chunk := file.read(_SAMPLE_BYTES)):
                check_unpacked(self.path, size := size + len(chunk))
        if len(sample) < _SAMPLE_BYTES:
            return sample
        end = sample.rfind(b"\n") + 1 or len(sample)  # so that no character is cut in two
        return sample[: end + (sample[end : end + 1] == b"\0")]

    @cached_property
    def _encoding(self) -> str:
        if self.encoding:
            return self.encoding
        guesses = chardet.detect_all(
            self._sample,
            ignore_threshold=True,
            max_bytes=_SAMPLE_BYTES,
            include_encodings=_ENCODINGS,
        )
        found = max(guesses, key=lambda g: g["confidence"] * _PRIOR.get(str(g["encoding"]), 1))
        if found["encoding"] is None:
            raise LowdimError(
                f"{self.path} is not text in a known encoding.",
                "save it as CSV in UTF-8",
                Cure("name its encoding with {}", "dataset.encoding"),
            )
        return "utf-8" if found["encoding"] == "ascii" else found["encoding"]

    def _decoded(self) -> Iterator[str]:
        with self._bytes() as file:
            try:
                text = io.TextIOWrapper(file, self._encoding, newline="")
                while line := text.readline(MOST_LINE_CHARACTERS):
                    if len(line) == MOST_LINE_CHARACTERS:
                        raise LowdimError(
                            f"{self.path} has a line of over {MOST_LINE_CHARACTERS:,} characters, "
                            "which is the limit. Save data this wide as an array (.npy)."
                        )
                    yield line.lstrip("\ufeff").rstrip(
                        "\x1a"
                    )  # the marks that begin and end a file
            except (UnicodeError, LookupError) as error:
                raise LowdimError(
                    f"{self.path} cannot be read as {self._encoding} ({error}).",
                    Cure("name its encoding, such as {}", "dataset.encoding", "cp1252"),
                ) from error

    @cached_property
    def delimiter_used(self) -> str | None:
        if self.delimiter or self.is_typed or self._is_one_of(EXCEL):
            return self.delimiter
        head = head_of((line for line in self._decoded() if line.strip()), 2**20)

        def evenness(delimiter: str) -> float:
            widths = Counter(map(len, _split(head, delimiter)))
            width, count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
            return 0 if width < 2 else count / widths.total() / (2 if delimiter == " " else 1)

        best = max(_DELIMITERS, key=evenness)
        return best if evenness(best) else ","

    def _text_lines(self) -> Iterator[Line]:
        delimiter = self.delimiter_used or ","
        reader = _split(chain(self._decoded(), [_END]), delimiter)
        number = 1
        try:
            for cells in reader:
                if cells == [_END]:
                    return
                # Two stray quotes swallow the rows between them, with all of their delimiters.
                swallowed = (reader.line_num - number) * (len(cells) - 1)
                hides_rows = swallowed > 1 and any(c.count(delimiter) == swallowed for c in cells)
                if hides_rows or (cells and cells[-1].endswith(_END)):
                    break
                yield number, cells
                number = reader.line_num + 1
        except csv.Error:
            pass
        raise LowdimError(f'{self.path}, row {number}: a quote (") is not closed there. Close it.')

    def _excel_lines(self) -> Iterator[Line]:
        sheet = self._excel_sheet
        for number, row in enumerate(sheet.iter_rows(), start=1):
            yield number, [cell_text(value) for value in row]

    @cached_property
    def _excel_sheet(self) -> Any:
        from python_calamine import CalamineError, CalamineWorkbook

        size = len(self._sample)
        with self._bytes() as file:
            content = io.BytesIO(file.read())
        if zipfile.is_zipfile(content):
            size = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
        check_unpacked(self.path, size)
        resources.require_memory(3 * size, f"Opening {self.path}", "save it as CSV or Parquet")
        content.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(content)
            if self.sheet is not None and self.sheet not in book.sheet_names:
                raise LowdimError(
                    f"{self.path} has no sheet '{self.sheet}'. "
                    + suggest(self.sheet, book.sheet_names)
                )
            names = [self.sheet] if self.sheet else book.sheet_names
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        except CalamineError as error:
            raise self._unreadable(error) from error
        tables = [sheet for sheet in sheets if sheet.height > 5 and sheet.width > 1]
        if len(tables) > 1:
            raise LowdimError(
                f"{self.path} has tables on several sheets: {listing(s.name for s in tables)}.",
                Cure("choose one with {}", "dataset.sheet"),
            )
        largest = max(tables or sheets, key=lambda sheet: sheet.height * sheet.width)
        if not largest.height:
            raise LowdimError(f"{self.path} is empty. Give a table with one row per sample.")
        return largest

    def _parquet_lines(self) -> Iterator[Line]:
        from lowdim.datasets.tables.parquet import parquet_rows

        with self._bytes() as file:
            try:
                yield from enumerate(parquet_rows(file, CHUNK_CELLS))
            except (ValueError, NotImplementedError) as error:
                raise self._unreadable(error) from error

    def _unreadable(self, error: Exception) -> LowdimError:
        return LowdimError(f"{self.path} cannot be read ({error}). Save or copy it again.")


def cell_text(value: object) -> str:
    """A typed cell as a CSV file would hold it."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None else str(value)


def head_of(items: Iterator[Any], budget: int) -> list[Any]:
    """The first 100 items, or at least 12 if they are so long that more would pass `budget`."""
    head = list(islice(items, 12))
    longest = max((len(item[1] if isinstance(item, tuple) else item) for item in head), default=1)
    return head + list(islice(items, min(88, budget // longest)))


@Borrowed
def long_cells() -> Iterator[None]:
    """Read text inside this: by itself, `csv` stops at 128 KB in a cell."""
    usual = csv.field_size_limit(MOST_LINE_CHARACTERS)
    yield
    csv.field_size_limit(usual)


def _split(lines: Any, delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
