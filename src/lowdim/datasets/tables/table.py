"""The user's table as a data set."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Len

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.grouping import is_pattern
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import as_text
from lowdim.datasets.names import Names, names_rows
from lowdim.datasets.parts import combined
from lowdim.datasets.source import UsersSource
from lowdim.datasets.tables import frames
from lowdim.datasets.tables.cells import Reading
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.gathering import gather
from lowdim.datasets.tables.label_file import LabelFile
from lowdim.datasets.tables.labelling import Labelled, by_column, labelled, twin_of
from lowdim.datasets.tables.matching import features_like, open_like, texts_like
from lowdim.datasets.tables.opening import open_cells
from lowdim.datasets.tables.selection import Wishes, select
from lowdim.datasets.tables.turning import check_which_way, turned
from lowdim.datasets.tables.values import Mark, cell_text
from lowdim.errors import Cure, LowdimError, spell
from lowdim.numerics.blocks import joined_rows


@dataclass(frozen=True, kw_only=True)
class Table(UsersSource):
    """A label is a column, a `Path` or given in memory. A group is a column, a pattern or given."""

    path: str | Path
    test_path: str | Path | None = None
    label: int | str | Path | None = None
    label_column: int | str | None = None
    test_label: str | Path | None = None
    group: Literal[False] | int | str | None = None
    transpose: bool | None = None
    drop: list[int | str] = field(default_factory=list)
    keep: list[int | str] = field(default_factory=list)
    text: bool | list[int | str] | None = None
    show: list[str] | None = None
    categories: list[int | str] = field(default_factory=list)
    missing: list[int | float | str] = field(default_factory=list)
    header: bool | None = None
    delimiter: Annotated[str, Len(1, 1)] | None = None
    decimal: Mark | None = None
    encoding: str | None = None
    sheet: str | None = None

    def label_origin(self) -> str:
        if isinstance(self.label, InMemory | Path):
            return "The label" if isinstance(self.label, InMemory) else f"The file {self.label}"
        return f"The column '{self.label}' of {self.path}"

    def choose_columns(self, dataset: Dataset, columns: list[int | str]) -> Dataset:
        return dataset  # `read` took only these, so that the others need not even be readable

    def read(self, downloads: Path) -> Dataset:
        file = self._label_file(self.label)
        table = self._open(file)
        train = labelled(table, self.label, file)
        train = replace(train, position={name: c for c, name in enumerate(table.names)})
        column = self._group_column(train)
        wishes = Wishes(
            column, self.drop, self.keep, self.categories, self.columns, self.text, self.show
        )
        chosen = select(train, wishes, self._reading.missing)
        layout, sides, found = chosen.layout, [(table, train)], [chosen.features]
        if self.test_path:
            sides.append(test := self._test_side(self.test_path, layout, file, train))
            found.append(features_like(test[1].table, test[1].position, layout))

        subjects = chosen.ids if column is None else [column]
        parts = [
            side.as_part(whole, layout.id_column, subjects, chosen.asides) for whole, side in sides
        ]
        matches = [side.match for _, side in sides[: 1 if self.test_label else 2] if side.match]
        parts[0].notes.extend(chosen.notes + (file.unused_notes(matches) if file else []))
        rows = joined_rows([features.rows for features in found])
        given = self._given_labels(layout)
        dataset = combined(rows, layout, parts, column or self.group, self.wanted_task, given)
        level_names = {k: v for features in found for k, v in features.level_names.items()}
        texts = [texts_like(side.table, side.position, layout) for _, side in sides]
        items = np.concatenate(texts) if layout.text_columns else None
        dataset = replace(dataset, level_names=level_names, items=items)
        held = [path.values for path in (self.path, self.test_path) if isinstance(path, InMemory)]
        return frames.named_by_index(dataset, held) if len(held) == len(parts) else dataset

    @property
    def _reading(self) -> Reading:
        return Reading(
            self.header,
            self.delimiter,
            self.decimal,
            self.encoding,
            self.sheet,
            self.transpose,
            [cell_text(word) for word in self.missing],
            _names(
                self.label, self.group, *self.drop, *self.keep, *(self.columns or []), *self._text
            ),
        )

    @property
    def _text(self) -> list[int | str]:
        return self.text if isinstance(self.text, list) else []

    def _label_file(self, label: object) -> LabelFile | None:
        if isinstance(label, Path):
            return LabelFile.read(label, self.label_column, self._reading.missing)
        if self.label_column is not None and label is self.label:
            raise LowdimError(
                f"{spell('dataset.label_column')} is for a file of labels.",
                Cure("name the table's own column with {}", "dataset.label"),
            )
        return None

    def _open(self, file: LabelFile | None) -> Columns:
        """With one row per sample."""
        reading, label = self._reading, _names(self.label)
        cells = open_cells(self.path, reading)
        if not self.transpose:
            names = Names(cells.names or map(str, range(cells.head.width)))
            named = map(names.get, _names(self.label, self.group, *self.categories, *self._text))
            spelled = {names[column] for column in named if column is not None}
            spelled |= set(file.table.headings or ()) if file else set()
            table = gather(cells, reading, lambda name: name in spelled or names_rows(name))
            if self.transpose is None and self.label is None:
                check_which_way(table)
            is_a_row = (
                label and table.names.get(*label) is None and table.holding(label) is not None
            )
            if self.transpose is False or not is_a_row:
                return table
            cells = open_cells(self.path, replace(reading, transpose=True))
        by_name = [name for name in self.drop if isinstance(name, str)]
        return turned(gather(cells, reading), label, by_name)

    def _test_side(
        self, path: str | Path, layout: Layout, file: LabelFile | None, train: Labelled
    ) -> tuple[Columns, Labelled]:
        is_column = self.label is not None and not file and self.test_label is None
        if is_column and not layout.label_column:
            raise _needs_test_labels("covers the training rows, and not the test rows")
        needed = [str(layout.label_column)] * is_column
        table, position = open_like(path, layout, self._reading, *needed)
        if is_column:
            side = by_column(table, position[needed[0]])
        elif self.label is None or self.test_label is None:
            side = labelled(table, None, file)
            if side.match and train.match and side.match.collides_with(train.match):
                raise _needs_test_labels(
                    f"cannot tell the tables apart: both number their {side.match.by}"
                )
        else:
            side = labelled(table, self.test_label, self._label_file(self.test_label))
        return table, replace(side, position=position)

    def _group_column(self, train: Labelled) -> str | None:
        """Its name in the table or in the label file. None for a pattern."""
        table, group = train.table, self.group
        if isinstance(group, InMemory):
            values = as_text(group.values.ravel()[: len(table)])
            twin = twin_of(values, table) if len(values) == len(table) else None
            return None if twin is None else table.names[twin]
        if group is None or group is False:
            return None
        for source in filter(None, (table, train.sheet)):
            if (column := source.names.get(group)) is not None:
                return source.names[column]
        return None if is_pattern(group) else table.names[table.names.find(group, "dataset.group")]

    def _given_labels(self, layout: Layout) -> Any:
        if isinstance(self.label, InMemory):
            return self.label.values
        return (
            frames.column_called(self.path.values, layout.label_column)
            if isinstance(self.path, InMemory)
            else None
        )


def _names(*options: object) -> list[str]:
    """Those that name a column."""
    return [str(option) for option in options if type(option) in (str, int)]


def _needs_test_labels(fault: str) -> LowdimError:
    return LowdimError(
        f"{spell('dataset.label')} {fault}.",
        "make it a column of both tables",
        Cure("give theirs as {}", "dataset.test_label"),
    )
