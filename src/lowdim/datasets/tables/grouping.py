"""The groups of a table's rows: as the user names them, or as its repeated IDs imply."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lowdim.datasets import groups
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import per_row
from lowdim.datasets.tables.labelling import Labelled
from lowdim.errors import LowdimError, listing, spell


@dataclass(frozen=True)
class Grouping:
    """`parts` are the training and test rows, and `ids` the columns that may name subjects."""

    parts: Sequence[Labelled]
    ids: list[str]

    def by_column(self, name: str) -> tuple[np.ndarray, list[str]]:
        found = groups.as_groups(self._strings(name))
        return found, self._blank_notes(found, name)

    def by_pattern(self, pattern: str) -> tuple[np.ndarray, list[str]]:
        errors = []
        for name in self.ids:
            try:
                found = groups.as_groups(groups.found_by(pattern, self._strings(name)))
            except LowdimError as error:
                errors.append(error)
                continue
            note = f"The pattern finds {groups.count(found):,} groups in '{name}'."
            return found, [note, *self._blank_notes(found, name)]
        raise next(iter(errors), None) or LowdimError(
            f"{spell('dataset.group')} is a pattern, and {self.parts[0].table.path} has no column "
            "of IDs to look in. Name a column instead."
        )

    def by_values(self, given: InMemory, sizes: list[np.ndarray]) -> tuple[np.ndarray, list[str]]:
        """`sizes` has each part's rows before those with no label were left out."""
        n_given = len(sizes[0]) if len(given.values) == len(sizes[0]) else sum(map(len, sizes))
        found = groups.as_groups(per_row(given.values, n_given, "dataset.group", given))
        found = np.r_[found, np.full(sum(map(len, sizes)) - n_given, -1)]
        kept = [
            np.isin(rows, part.table.rows) for rows, part in zip(sizes, self.parts, strict=True)
        ]
        return (found := found[np.concatenate(kept)]), groups.blank_notes(found)

    def by_ids(self) -> tuple[np.ndarray | None, list[str]]:
        labels = [part.labels for part in self.parts if part.labels is not None]
        ids = {name: self._by_part(name) for name in self.ids}
        return groups.implied_by(ids, np.concatenate(labels) if labels else None)

    def _by_part(self, name: str) -> list[list[str]]:
        found = ((part.strings(name), len(part.table)) for part in self.parts)
        return [[""] * n_rows if cells is None else cells.tolist() for cells, n_rows in found]

    def _strings(self, name: str) -> list[str]:
        return [text for part in self._by_part(name) for text in part]

    def _blank_notes(self, found: np.ndarray, name: str) -> list[str]:
        lacking = [Path(p.table.path).name for p in self.parts if p.strings(name) is None]
        if not lacking:
            return groups.blank_notes(found)
        return [
            f"{listing(lacking)} has no column '{name}', so its rows may share a group with "
            "training rows. Add the column to rule that out.",
            *groups.blank_notes(found[: len(self.parts[0].table)]),
        ]
