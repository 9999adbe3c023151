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
_QUERY_ID_NAME = re.compile(r"(?i)(q|query|topic)?[ _-]?(id|num|number)|topic")
_DOCUMENT_NAME = re.compile(r"(?i)(corpus|doc|document|d|passage|p)[ _-]?(id|no)?")
_GRADE_NAME = re.compile(r"(?i)score|rel|relevance|grade|label")
_TOPIC = re.compile(r"(?is)<num>\s*(?:number:)?\s*([^\s<]+).*?<title>\s*(?:topic:)?([^<]+)")


def read_texts(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The queries' IDs and texts. Without IDs, they are counted from 0."""
    with unpacked(path) as file:
        if file.read(1000).lstrip().lower().startswith(b"<top>"):
            file.seek(0)
            topics = _TOPIC.findall(file.read().decode(errors="replace"))
            return as_texts(n for n, _ in topics), as_texts(" ".join(t.split()) for _, t in topics)
    is_a_list = path.suffix.lower() == ".txt"  # its commas are part of its texts
    names, columns = _columns(path, "\t" if is_a_list else None, _TEXT_NAME)
    lengths = [np.strings.str_len(column).sum() for column in columns]
    text = max(_called(_TEXT_NAME, names) or range(len(columns)), key=lengths.__getitem__)
    others = _called(_QUERY_ID_NAME, names) or [c for c in range(len(columns)) if c != text]
    return columns[others[0]] if others else np.arange(len(columns[text])), columns[text]


def read_judgements(path: Path) -> dict[str, dict[str, float]]:
    """The positive grades, by query and by document."""
    names, columns = _columns(path, None, _GRADE_NAME)
    named = [_called(name, names) for name in (_QUERY_ID_NAME, _DOCUMENT_NAME, _GRADE_NAME)]
    columns = [columns[places[0]] for places in named] if all(named) else columns
    if len(columns) not in (3, 4):
        raise LowdimError(
            f"{path} has {len(columns)} column(s). Give a query's ID, a document's ID and a grade "
            "on each line, as BEIR does, or TREC's four columns."
        )
    written = Texts(columns[-1].tolist())
    grades = written.numbers(written.mark or ".")[written.codes]
    stray = ~np.isfinite(grades)
    if not names:  # a first line with no digit in its grade is a header
        stray[0] &= any(map(str.isdigit, columns[-1][0]))
    if stray.any():
        raise LowdimError(
            f"In {path}, the grade '{columns[-1][stray.argmax()]:.60}' is not a number.",
            "correct it",
            "put the grades in the last column",
        )
    if not (grades > 0).any():
        raise LowdimError(f"{path} has no grade above 0. Give the relevant documents one.")
    found = defaultdict[str, dict[str, float]](dict)
    for row in np.flatnonzero(grades > 0):
        found[plain_id(columns[0][row])][plain_id(columns[-2][row])] = float(grades[row])
    return dict(found)


def plain_id(name: object) -> str:
    """TREC's topics are `051` in one file and `51` in the other."""
    return re.sub(r"^0+(?=\d+$)", "", str(name))


def _columns(
    path: Path, delimiter: str | None, heading: re.Pattern[str]
) -> tuple[list[str], list[np.ndarray]]:
    """Those that are not empty, and their names if the first line has such a `heading`."""
    reading = Reading(header=False, delimiter=delimiter)
    table = gather(open_cells(path, reading), reading, lambda _: True)
    columns = {name: table.strings(place) for place, name in enumerate(table.names)}
    columns = {name: values for name, values in columns.items() if (values != "").any()}
    if table.headings:
        return list(columns), list(columns.values())
    if _called(heading, first := [values[0] for values in columns.values()]):
        return first, [values[1:] for values in columns.values()]
    return [], list(columns.values())


def _called(pattern: re.Pattern[str], names: list[str]) -> list[int]:
    return [place for place, name in enumerate(names) if pattern.fullmatch(name)]
