"""Labels that are kept in a table of their own, and matched to their rows by ID."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from lowdim.datasets.labels import LABEL_NAMES, one_spelling
from lowdim.datasets.names import is_index_name, names_rows
from lowdim.datasets.parts import Part
from lowdim.datasets.tables import roles
from lowdim.datasets.tables.cells import Reading
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.gathering import gather
from lowdim.datasets.tables.opening import open_cells
from lowdim.datasets.tables.values import Texts, clean_text
from lowdim.errors import Cure, LowdimError, listing


@dataclass(frozen=True)
class Match:
    """`rows` has, for each row of the data, its row in the label file or -1."""

    by: str  # the data's column
    key: int  # and the label file's
    rows: np.ndarray
    ids: Sequence[str]

    def collides_with(self, other: Self) -> bool:
        """Whether two tables each count their own rows, and so claim the same labels."""
        shared = np.isin(self.rows[self.rows >= 0], other.rows)
        return bool(is_counter(self.ids) and shared.mean() > 0.5)


@dataclass(frozen=True)
class LabelFile:
    table: Columns
    column: int | str | None  # as the user named it

    @classmethod
    def read(cls, path: Path, column: int | str | None, missing: Sequence[str] = ()) -> Self:
        reading = Reading(missing=missing, known=[str(column)] * (column is not None))
        return cls(gather(open_cells(path, reading), reading, lambda _: True), column)

    def match(self, candidates: Mapping[str, Sequence[str]]) -> Match | None:
        """By the pair of columns that shares most IDs. `candidates` are the data's columns."""
        best, most = None, 0.0
        named = None if self.column is None else self.table.names.get(self.column)
        for key, heading in enumerate(self.table.names):
            theirs = self.table.strings(key).tolist()
            if key == named or len(set(theirs)) <= len(theirs) / 4:
                continue
            for name, ours in candidates.items():
                rows = _rows_of(ours, theirs)
                if (n_shared := len(np.unique(rows[rows >= 0]))) < 2:
                    continue
                # A saved index that only counts the rows would match them by their order.
                if any(
                    is_index_name(n) and _rises(v) for n, v in ((name, ours), (heading, theirs))
                ):
                    continue
                # Any two counters share their values, so they say less than other IDs.
                score = n_shared * (1.0 if is_counter(ours) else 4.0)
                score *= 1 + (name.lower() == heading.lower()) / 2 + names_rows(heading) / 4
                if score > most:
                    best, most = Match(name, key, rows, ours), score
        return best

    def label_column(self, key: int | None) -> int:
        names = self.table.names
        if self.column is not None:
            return names.find(self.column, "dataset.label_column")
        others = [c for c in range(len(names)) if c != key]
        usual = [c for c in others if names[c].lower() in LABEL_NAMES]
        classes = [c for c in others if self._could_be_classes(c)]
        for found in (others, usual, classes):
            if len(found) == 1:
                return found[0]
        raise LowdimError(
            f"Which column of {self.table.path} holds the labels? It has {listing(names)}.",
            Cure("name it, as in {}", "dataset.label_column", names[(classes or others or [0])[0]]),
        )

    def aligned(self, match: Match, data: Path) -> tuple[np.ndarray, Columns, int, list[str]]:
        """The rows of the data that it knows, its own rows for those, its label, and notes."""
        table, label = self.table, self.label_column(match.key)
        ids, labels = table.strings(match.key).tolist(), table.strings(label).tolist()
        first = dict[str, str]()
        for name, value in zip(ids, labels, strict=True):
            if name and value and first.setdefault(name, value).casefold() != value.casefold():
                raise LowdimError(
                    f"{table.path} gives {table.names[match.key]} '{name}' two labels, "
                    f"'{first[name]}' and '{value}'. Keep one."
                )
        found = match.rows >= 0
        notes = [
            f"Labels are the column '{table.names[label]}' of {table.path.name}, matched by "
            f"'{match.by}' to its '{table.names[match.key]}'."
        ]
        if not found.all():
            lost = [match.ids[row] or "a blank" for row in np.flatnonzero(~found).tolist()]
            notes.append(
                f"Left out {len(lost):,} row(s) of {data.name} whose ID is not in "
                f"{table.path.name}: {listing(lost, 5)}."
            )
        return found, replace(table, rows=table.rows[match.rows[found]]), label, notes

    def part_for(self, ids: Sequence[str], data: Path, group: object) -> Part:
        """For rows that have nothing but these IDs."""
        if not (match := self.match({"ID": ids})):
            raise self.unmatched(data, ids)
        kept, sheet, label, notes = self.aligned(match, data)
        part = self.part_of(sheet, label, group)
        return replace(part, kept=kept, notes=notes + self.unused_notes([match]))

    @staticmethod
    def part_of(sheet: Columns, label: int, group: object) -> Part:
        labels, columns = sheet.labels(label), enumerate(sheet.names)
        named = [c for c, name in columns if name == group or roles.role_of(sheet, c) == roles.ID]
        subjects = {
            sheet.names[column]: sheet.strings(column) for column in named if column != label
        }
        return Part(
            np.ones(len(sheet), bool), np.where(labels == "", "nan", labels), None, subjects
        )

    def unused_notes(self, matches: Sequence[Match]) -> list[str]:
        ids = self.table.strings(matches[0].key).tolist()
        used = {ids[row] for match in matches for row in match.rows[match.rows >= 0]}
        spare = [name for name in dict.fromkeys(ids) if name and name not in used]
        note = f"{len(spare):,} ID(s) of {self.table.path.name} have no row: {listing(spare, 5)}."
        return [note] * bool(spare)

    def unmatched(self, data: Path, ours: Sequence[str], *cures: Cure | str) -> LowdimError:
        theirs = listing(self.table.strings(0)[:3])
        has = f"has IDs such as {listing(ours[:3])}" if len(ours) else "has no column of IDs"
        return LowdimError(
            f"Labels are matched to rows by ID, and {self.table.path} shares none with {data}. "
            f"The first begins with {theirs}, and the second {has}.",
            "give both files a column with the same IDs",
            *cures,
        )

    def _could_be_classes(self, column: int) -> bool:
        is_class = roles.role_of(self.table, column) in (roles.CATEGORY, roles.NUMBER)
        return is_class and 1 < len(self.table.text(column).values) <= len(self.table) / 2


def lines_of(path: Path, whole: bool) -> np.ndarray | None:
    """The values of a file that is just a list, with any title. None if it has several columns.

    With `whole`, the spaces and commas in a `.txt` file are part of its values.
    """
    is_list = whole and path.suffix.lower() not in (".csv", ".gz")
    reading = Reading(header=False, delimiter="\t" if is_list else None)
    table = gather(open_cells(path, reading), reading, lambda _: True)
    if len(table.names) > 1 and not is_list and path.suffix.lower() == ".txt":
        distinct = max(len(table.text(column).values) for column in range(len(table.names)))
        return None if distinct > len(table) / 2 else lines_of(path, whole=True)
    return table.labels(0) if len(table.names) == 1 else None


def _rows_of(ours: Sequence[str], theirs: Sequence[str]) -> np.ndarray:
    """An ID is found as written, or else as a program may have changed it, if that is clear."""
    exact = {name: row for row, name in reversed(list(enumerate(theirs))) if name}
    rows = np.array([exact.get(name, -1) for name in ours], int)
    if (rows < 0).any():
        taken, loose = set(ours), dict[str, int]()
        for name, row in exact.items():
            key = _loose(name)
            loose[key] = -1 if key in loose or name in taken else row
        keys = {ours[index]: _loose(ours[index]) for index in np.flatnonzero(rows < 0).tolist()}
        uses = Counter(keys.values())
        found = {name: loose.get(key, -1) for name, key in keys.items() if uses[key] == 1}
        rows = np.where(rows < 0, [found.get(name, -1) for name in ours], rows)
    return rows


def _loose(name: str) -> str:
    """Without case, padding, a file's folder and suffix, and R's changes to a heading."""
    name = re.sub(r"^.*[/\\](?=.*\.[a-z]{2,4}$)|\.[a-z]{2,4}$", "", clean_text(name).casefold())
    return re.sub(r"[\W_]", ".", re.sub(r"^0+(?=\d+$)|^x(?=\d)", "", one_spelling(name)))


def is_counter(ids: Sequence[str]) -> bool:
    """Whole numbers from about 1 to about their count, in any order."""
    return all(name.isdecimal() and int(name) < 2 * len(ids) for name in ids if name)


def _rises(ids: Sequence[str]) -> bool:
    return bool((np.diff((text := Texts(ids)).numbers(".")[text.codes]) == 1).all())
