"""Delimited text. Arrow parses each block of lines, and `csv` an irregular or very wide one."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from lowdim.datasets.formats import suffix_of
from lowdim.datasets.limits import MOST_LINE_CHARACTERS
from lowdim.datasets.tables.cells import HEAD_ROWS, Batch, Cells, Piece, Reading
from lowdim.datasets.tables.header import Header, Line, find_header, head_of
from lowdim.datasets.tables.values import Mark, Texts
from lowdim.datasets.unpacking import checked_size, unpacked
from lowdim.errors import Cure, LowdimError, advise
from lowdim.numerics.borrowing import Borrowed

_DELIMITERS = "\t;|, "  # among equals the earlier wins, since commas also serve as decimal marks
_WORD = re.compile(r"\W*[^\W\d_]+\b")
_PAUSE = re.compile(r"[,;](?= +[^\W\d]|\s*\n|\s*$)")  # as in a sentence
_SAMPLE_BYTES = 2**23
_BLOCK_CHARACTERS = 2**21
_MOST_ARROW_COLUMNS = 2000  # it takes some kilobytes for each
# Unicode and the Windows code pages. Among all encodings, a few accents are too little to go on.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += [
    "gb18030",
    *(f"cp{page}" for page in (1252, 1250, 1251, *range(1253, 1257), 932, 949)),
]
_PRIOR = {"Windows-1252": 2}  # far the commonest, and a few words fit its neighbours as well
_END = "\0end"  # an unclosed quote swallows this last line, which gives it away
_NULLS = ["", "NA", "?"]  # a longer list slows every column, and the others are found in text


@dataclass(frozen=True)
class _Block:
    """Whole lines, which end outside quotes."""

    content: bytes  # in UTF-8
    first: int  # the number of its first line
    n_lines: int
    n_quotes: int = 0


@Borrowed
def _long_cells() -> Iterator[None]:
    """By itself, `csv` stops at 128 KB in a cell."""
    usual = csv.field_size_limit(MOST_LINE_CHARACTERS)
    yield
    csv.field_size_limit(usual)


@_long_cells
def open_delimited(path: Path, reading: Reading) -> Cells:
    checked_size(path)
    encoding = reading.encoding or _encoding_of(path)
    first, is_plain = next(_blocks(path, encoding), _Block(b"", 1, 0)), suffix_of(path) == ".txt"
    delimiter = reading.delimiter or _delimiter_of(first, is_plain)
    blocks = _blocks(path, encoding)
    head = head_of(line for block in blocks for line in _lines(block, delimiter, path))
    header = find_header(head, path, reading)

    def pieces(numbers: list[int], mark: Mark | None) -> Iterator[Piece]:
        for block in _blocks(path, encoding, header.end):
            yield partial(_parse, block, header, delimiter, numbers, mark)

    guess = advise(
        f"Read as {encoding}.",
        Cure("if accents look wrong, name the encoding with {}", "dataset.encoding"),
    )
    notes = [guess] * (not reading.encoding and "utf" not in encoding.lower()) + header.notes
    return Cells(
        path,
        header.names,
        header.batch(head, is_text=True),
        pieces,
        delimiter=delimiter,
        notes=notes,
    )


def _encoding_of(path: Path) -> str:
    with unpacked(path) as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # so that no character is cut in two
        end = sample.rfind(b"\n") + 1 or len(sample)
        sample = sample[: end + (sample[end : end + 1] == b"\0")]
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS
    )
    found = max(guesses, key=lambda g: g["confidence"] * _PRIOR.get(str(g["encoding"]), 1))
    if found["encoding"] is None:
        raise LowdimError(
            f"{path} is not text, and its name gives no other format.",
            "end the name in its format's suffix",
            "save it as CSV in UTF-8",
        )
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def _delimiter_of(block: _Block, is_plain: bool) -> str:
    """The one that gives most lines the same width. Plain text may be a sentence on each line."""
    head = list(islice(filter(str.strip, map(bytes.decode, io.BytesIO(block.content))), HEAD_ROWS))
    words = " ".join(head).split()
    is_prose = sum(bool(_WORD.match(word)) for word in words) > 0.7 * len(words)
    least_even = max(0.9 * len(head), 5 * (len(words) > 2 * len(head)))
    # In a sentence, a space follows each of these.
    marks = [" ", *(mark for mark in ",;" if is_plain and not any(mark in w[:-1] for w in words))]

    def evenness(delimiter: str) -> float:
        widths = Counter(map(len, csv.reader(head, delimiter=delimiter, skipinitialspace=True)))
        width, count = max(widths.items(), key=lambda item: item[0] * item[1], default=(0, 0))
        is_punctuation = is_prose and delimiter in marks and count < least_even
        if width < 2 or is_punctuation:
            return 0
        return count / widths.total() / (2 if delimiter == " " else 1)

    best = max(_DELIMITERS, key=evenness)
    return best if evenness(best) else "\t" if is_prose and is_plain else ","


def _blocks(path: Path, encoding: str, skip: int = 0) -> Iterator[_Block]:
    def line(begun: int = 0) -> str:
        if len(found := file.readline(most := MOST_LINE_CHARACTERS - begun)) == most:
            raise LowdimError(
                f"{path} has a line of over {MOST_LINE_CHARACTERS:,} characters, which is the "
                "limit. Save data this wide as an array (.npy)."
            )
        return found

    with unpacked(path) as raw:
        try:
            file, first = io.TextIOWrapper(raw, encoding), skip + 1
            for _ in range(skip):
                line()
            while start := file.read(size := _BLOCK_CHARACTERS):
                parts = [_encoded(start), _encoded(line(len(start) - start.rfind("\n") - 1))]
                quotes = sum(_count(part, b'"') for part in parts)
                while quotes % 2 and size > 0 and (more := line()):  # a lone quote must not run on
                    parts.append(_encoded(more))
                    quotes, size = quotes + more.count('"'), size - len(more)
                content = b"".join(parts).rstrip(b"\x1a")  # with which DOS ends a file
                n_lines = _count(content, b"\n") + (not content.endswith(b"\n"))
                yield _Block(content, first, n_lines, quotes)
                first += n_lines
        except (UnicodeError, LookupError) as error:
            raise LowdimError(
                f"{path} cannot be read as {encoding} ({error}).",
                Cure("name its encoding, such as {}", "dataset.encoding", "cp1252"),
            ) from error


def _encoded(text: str) -> bytes:
    return text.replace("\ufeff", "").encode()  # files that were joined each bring their mark


def _count(content: bytes, byte: bytes) -> int:
    """Several times quicker than `bytes.count`, and other threads can run meanwhile."""
    if byte not in content:
        return 0
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(byte)))


@_long_cells
def _parse(
    block: _Block, header: Header, delimiter: str, numbers: list[int], mark: Mark | None
) -> Batch:
    found = header.width <= _MOST_ARROW_COLUMNS and _regular(
        block, header, delimiter, numbers, mark
    )
    return found or header.batch(_lines(block, delimiter, header.path), is_text=True)


def _regular(
    block: _Block, header: Header, delimiter: str, numbers: list[int], mark: Mark | None
) -> Batch | None:
    """None unless each line is one whole row."""
    content, heading = block.content, delimiter.join(header.row or ()).encode()
    is_spaced = block.n_quotes and b" " in content and f'{delimiter} "'.encode() in content
    if block.n_quotes % 2 or is_spaced:
        return None
    reading = arrow_csv.ReadOptions(
        use_threads=False,
        block_size=len(content) + 1,
        column_names=[str(column) for column in range(header.width)],
    )
    for expected in (numbers, []):
        # A repeated header spoils a column of numbers, and else has to be looked for.
        spoils = header.names and Texts([header.names[c] for c in expected[:9]]).is_word.any()
        if heading and not spoils and heading in content.replace(b'"', b""):
            return None
        converting = arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(reading.column_names, pa.large_string())
            | dict.fromkeys(map(str, expected), pa.float64() if mark else pa.int64()),
            null_values=_NULLS,
            decimal_point=mark or ".",
            check_utf8=False,
        )
        with suppress(pa.ArrowInvalid):
            parsing = arrow_csv.ParseOptions(delimiter=delimiter)
            table = arrow_csv.read_csv(pa.BufferReader(content), reading, parsing, converting)
            has_gaps = np.all([table[c].is_null().to_numpy() for c in expected[:4]], axis=0).any()
            if len(table) != block.n_lines or (has_gaps and _has_empty_row(content, delimiter)):
                return None
            columns = table.combine_chunks().to_batches()[0].columns
            return Batch.of(columns, block.first + np.arange(block.n_lines))
    return None


def _has_empty_row(content: bytes, delimiter: str) -> bool:
    row = rf'\n[ \t"{re.escape(delimiter)}]+(\n|$)'
    return bool(re.search(row.encode(), b"\n" + content))


def _lines(block: _Block, delimiter: str, path: Path) -> Iterator[Line]:
    """The rows of a block. An empty line is none."""
    if _quotes_are_text(text := block.content.decode(), delimiter):
        for number, line in enumerate(text.split("\n"), block.first):
            if line:
                yield number, [_unquoted(cell) for cell in line.split(delimiter)]
        return
    lines = chain(map(bytes.decode, io.BytesIO(block.content)), [_END])
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    with suppress(csv.Error):
        for cells in reader:
            if cells == [_END]:
                return
            hides_rows = _hides_rows(cells, reader.line_num - start - 1, delimiter)
            if hides_rows or (cells and cells[-1].endswith(_END)):
                break
            if cells:
                yield block.first + start, cells
            start = reader.line_num
    raise LowdimError(
        f'{path}, row {block.first + start}: a quote (") is not closed there. Close it.'
    )


def _hides_rows(cells: list[str], n_breaks: int, delimiter: str) -> bool:
    """Two stray quotes swallow the rows between them, with all of their delimiters."""
    if n_breaks * (n_marks := len(cells) - 1) < 2:
        return False
    return any(
        [line.count(delimiter) for line in cell.split("\n")]
        == [n_marks - column, *[n_marks] * (n_breaks - 1), column]
        and not (delimiter in ",;" and cell.count(delimiter) == len(_PAUSE.findall(cell)))
        for column, cell in enumerate(cells)
    )


def _quotes_are_text(text: str, delimiter: str) -> bool:
    """Where no cell can hold the delimiter, many programs write a quote as any other letter."""
    if delimiter in ", " or '"' not in text:
        return False
    lines = [line for line in text.split("\n") if line]
    is_even = len({line.count(delimiter) for line in lines}) == 1
    return is_even and any(line.count('"') % 2 for line in lines)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if cell[:1] == cell[1:][-1:] == '"' else cell
