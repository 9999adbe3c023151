"""A table with its labels: from a column, from a file of their own, or given in Python."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from lowdim.datasets.dataset import EXCERPT, as_texts
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import as_text, one_spelling, per_row
from lowdim.datasets.parts import TURN, Part
from lowdim.datasets.tables import roles
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.ids import Match
from lowdim.datasets.tables.label_file import LabelFile
from lowdim.datasets.tables.summaries import without_summaries
from lowdim.datasets.tables.turning import names_features
from lowdim.datasets.tables.values import Texts
from lowdim.errors import Cure, LowdimError, listing
from lowdim.numerics.resources import MB

_IDLE_TIME = re.compile(r"( 00:00:00)?\.0+$| 00:00:00$")
_ASIDE_BYTES = 16 * MB  # beyond the 15 that each cell of an array of text has anyway


@dataclass(frozen=True)
class Labelled:
    """The rows of a table that have a label."""

    table: Columns
    labels: np.ndarray | None = None  # as text
    column: int | None = None  # of `table`, that holds them
    sheet: Columns | None = None  # the label file's rows for these rows
    match: Match | None = None
    position: dict[str, int] = field(default_factory=dict)  # of the training table's columns

    def strings(self, name: str, longest: int | None = None) -> np.ndarray | None:
        """A column of the table, or else of the label file."""
        if name in self.position:
            return self.table.strings(self.position[name], longest)
        for source in (self.table, self.sheet):
            if source and source.headings and name in source.names:
                return source.strings(source.names.index(name), longest)
        return None

    def as_part(
        self, whole: Columns, id_column: str | None, subjects: Iterable[str], asides: list[str]
    ) -> Part:
        """`whole` is the table with its rows that have no label."""
        found = {name: self.strings(name) for name in {*subjects, id_column or ""}}
        longest = min(EXCERPT, 15 + _ASIDE_BYTES // (len(self.table) * len(asides) or 1))
        shown = {name: self.strings(name, longest) for name in asides}
        for name in asides:
            if self.table.typed.get(self.position.get(name, -1)) == roles.DATES:
                shown[name] = as_texts(
                    _IDLE_TIME.sub("", time) for time in self.table.strings(self.position[name])
                )
        return Part(
            np.isin(whole.rows, self.table.rows),
            self.labels,
            found[id_column or ""],
            {name: values for name in subjects if (values := found[name]) is not None},
            self.table.rows + 1,
            self.table.notes,
            {name: values for name, values in shown.items() if values is not None},
        )


def labelled(table: Columns, label: object, file: LabelFile | None) -> Labelled:
    if file:
        return _by_file(without_summaries(table), file)
    if isinstance(label, InMemory):
        labels = as_text(per_row(label.values, len(table), "dataset.label", label))
        return Labelled(table, labels, twin_of(labels, table))
    if label is None:
        return Labelled(without_summaries(table))
    cures = [Cure("give a file of labels as {}", "dataset.label")] * table.is_turned
    cures += [TURN] if table.names.get(str(label)) is None and names_features(table) else []
    return by_column(table, table.names.find(str(label), "dataset.label", *cures))


def by_column(table: Columns, column: int) -> Labelled:
    table = without_summaries(table)
    return _without_blanks(Labelled(table, table.labels(column), column))


def _by_file(table: Columns, file: LabelFile) -> Labelled:
    ids = {table.names[c]: table.strings(c).tolist() for c in _id_columns(table, file)}
    match, across = file.match(ids), file.match({"header": table.headings or []})
    if across and (not match or (across.rows >= 0).sum() > len(np.unique(match.rows))):
        raise LowdimError(
            f"The IDs of {file.table.path} name the columns of {table.path}, and not its rows.",
            TURN,
        )
    if not match:
        ours: list[str] = next(iter(ids.values()), [])
        cures: list[Cure | str] = ["make the labels a column of the table"] * (not table.is_turned)
        cures += [TURN] * (not table.is_turned and len(table.names) > 1)
        raise file.unmatched(table.path, ours, *cures)
    found, sheet, label, notes = file.aligned(match, table.path)
    table, labels = table.where(found, *notes), sheet.labels(label)
    namesake = table.names.get(sheet.names[label]) if sheet.headings else None
    twin = twin_of(labels, table) if namesake is None else namesake
    return _without_blanks(Labelled(table, labels, twin, sheet, match))


def twin_of(values: np.ndarray, table: Columns) -> int | None:
    """The column that holds these values too. As a feature, it would give them away."""
    given = Texts(values.tolist())
    numbers = given.numbers(".")[given.codes]
    first = table.numbers[table.rows[0]]
    for column, place in table.places.items():
        if first[place] == numbers[0] and np.array_equal(table.number(column), numbers):
            return column
    texts = _spelled(given)
    top = replace(table, rows=table.rows[:1])
    alike = (c for c in table.texts if _spelled(top.text(c))[0] == texts[0])
    return next((c for c in alike if np.array_equal(_spelled(table.text(c)), texts)), None)


def _spelled(text: Texts) -> np.ndarray:
    return np.array([one_spelling(value) for value in text.cleaned()], object)[text.codes]


def _without_blanks(part: Labelled) -> Labelled:
    table, known = part.table, np.asarray(part.labels != "")
    if known.all():
        return part
    if not known.any():
        raise LowdimError(f"No row of {table.path} has a label. Fill them in, or name no label.")
    note = (
        f"Left out {(~known).sum():,} row(s) of {table.path.name} with no label: "
        f"{listing(map(table.locate, table.rows[~known]), 5)}."
    )
    return replace(
        part,
        table=table.where(known, note),
        labels=np.asarray(part.labels)[known],
        sheet=part.sheet and part.sheet.where(known),
    )


def _id_columns(table: Columns, file: LabelFile) -> list[int]:
    """Text, and numbers under the name of an ID, of an index or of a column of the label file."""
    shared = {name.casefold() for name in file.table.headings or ()}
    return [
        column
        for column, name in enumerate(table.names)
        if name.casefold() in shared
        or (column == 0 and not table.headings)
        or roles.role_of(table, column) not in (roles.NUMBER, roles.EMPTY, roles.NESTED)
    ][:20]
