"""Read a test collection's texts and judgements: BEIR's files, TREC's, or any table like them."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from lowdim.datasets.dataset import as_texts
from lowdim.datasets.tables.cells import Reading
from lowdim.datasets.tables.gathering import gather
from lowdim.datasets.tables.opening import open_cells
from lowdim.datasets.tables.values import Texts
from lowdim.datasets.unpacking import unpacked
from lowdim.errors import LowdimError

_TEXT_NAME = re.compile(r"(?i)(query[ _-]?)?text|query|question|title")
_QUERY_ID_NAME = re.compile(r"(?i)(q|query|topic)?[ _-]?(id|num|number)")
_TOPIC = re.compile(r"(?is)<num>\s*(?:number:)?\s*([^\s<]+).*?<title>\s*(?:topic:)?([^<]+)")


def read_texts(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The queries' IDs and texts. Without IDs, they are counted from 0."""
    with unpacked(path) as file:
        if file.read(1000).lstrip().lower().startswith(b"<top>"):
            file.seek(0)
            topics = _TOPIC.findall(file.read().decode(errors="replace"))
            return as_texts(n for n, _ in topics), as_texts(" ".join(t.split()) for _, t in topics)
    is_a_list = path.suffix.lower() == ".txt"  # its commas are part of its texts
    names, columns = _columns(path, "\t" if is_a_list else None)
    if not names and any(_TEXT_NAME.fullmatch(column[0]) for column in columns):
        names, columns = [column[0] for column in columns], [column[1:] for column in columns]

    def called(pattern: re.Pattern[str]) -> list[int]:
        return [place for place, name in enumerate(names) if pattern.fullmatch(name)]

    lengths = [np.strings.str_len(column).sum() for column in columns]
    text = max(called(_TEXT_NAME) or range(len(columns)), key=lengths.__getitem__)
    others = called(_QUERY_ID_NAME) or [place for place in range(len(columns)) if place != text]
    return columns[others[0]] if others else np.arange(len(columns[text])), columns[text]


def read_judgements(path: Path) -> dict[str, dict[str, float]]:
    """The positive grades, by query and by document."""
    _, columns = _columns(path, None)
    if len(columns) not in (3, 4):
        raise LowdimError(
            f"{path} has {len(columns)} column(s). Give a query's ID, a document's ID and a grade "
            "on each line, as BEIR does, or TREC's four columns."
        )
    written = Texts(columns[-1].tolist())
    grades = written.numbers(written.mark or ".")[written.codes]
    if (stray := np.isnan(grades[1:])).any():  # the first line may be a header
        raise LowdimError(
            f"In {path}, the grade '{columns[-1][1 + stray.argmax()]:.60}' is not a number. "
            "Put the grades in the last column."
        )
    found = defaultdict[str, dict[str, float]](dict)
    for row in np.flatnonzero(grades > 0):
        found[plain_id(columns[0][row])][plain_id(columns[-2][row])] = float(grades[row])
    return dict(found)


def plain_id(name: object) -> str:
    """TREC's topics are `051` in one file and `51` in the other."""
    return re.sub(r"^0+(?=\d+$)", "", str(name))


def _columns(path: Path, delimiter: str | None) -> tuple[list[str], list[np.ndarray]]:
    """The names are empty for a file of text, whose first line is then among the values."""
    reading = Reading(header=False, delimiter=delimiter)
    table = gather(open_cells(path, reading), reading, lambda _: True)
    return table.headings or [], [table.strings(column) for column in range(len(table.names))]
