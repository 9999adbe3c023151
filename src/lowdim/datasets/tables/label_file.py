"""Labels that are kept in a table of their own, and matched to their rows by ID."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from lowdim.datasets.labels import LABEL_NAMES
from lowdim.datasets.parts import Part
from lowdim.datasets.tables import roles
from lowdim.datasets.tables.cells import Reading
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.gathering import gather
from lowdim.datasets.tables.ids import Match, best_match
from lowdim.datasets.tables.opening import open_cells
from lowdim.errors import Cure, LowdimError, listing


@dataclass(frozen=True)
class LabelFile:
    table: Columns
    column: int | str | None  # as the user named it

    @classmethod
    def read(cls, path: Path, column: int | str | None, missing: Sequence[str] = ()) -> Self:
        reading = Reading(missing=missing, known=[str(column)] * (column is not None))
        return cls(gather(open_cells(path, reading), reading, lambda _: True), column)

    def match(self, candidates: Mapping[str, Sequence[str]]) -> Match | None:
        """`candidates` are the data's columns that could be IDs."""
        label = None if self.column is None else self.table.names.get(self.column)
        return best_match(candidates, self.table, unless=label)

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
