"""The user's table as a data set."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Len

from lowdim.datasets import groups
from lowdim.datasets.dataset import Dataset, Layout, last_as_test
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import as_labels, as_text, in_type_of
from lowdim.datasets.names import Names, names_rows
from lowdim.datasets.source import Source
from lowdim.datasets.tables import labelling
from lowdim.datasets.tables.cells import Reading
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.gathering import gather
from lowdim.datasets.tables.grouping import Grouping
from lowdim.datasets.tables.label_file import LabelFile
from lowdim.datasets.tables.labelling import TURN, Labelled
from lowdim.datasets.tables.matching import features_like, open_like
from lowdim.datasets.tables.opening import open_cells
from lowdim.datasets.tables.selection import Selection, Wishes, select
from lowdim.datasets.tables.turning import names_features, turned
from lowdim.datasets.tables.values import Mark, cell_text, clean_text
from lowdim.errors import Cure, LowdimError, spell
from lowdim.numerics.blocks import joined_rows


@dataclass(frozen=True, kw_only=True)
class Table(Source):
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
        tables = [self._open(file)]
        train = self._labelled(tables[0], self.label, file)
        train = replace(train, position={name: c for c, name in enumerate(train.table.names)})
        group = self._group_column(train)
        wishes = Wishes(group, self.drop, self.keep, self.categories, self.columns)
        chosen = select(train, wishes, self._reading.missing)
        parts, found = [train], [chosen.features]
        if self.test_path:
            table, test = self._test_part(self.test_path, chosen.layout, file)
            tables, parts = [*tables, table], [train, test]
            found.append(features_like(test.table, test.position, chosen.layout))

        grouped, group_notes = self._groups(Grouping(parts, chosen.ids), group, tables)
        notes = [*(note for part in parts for note in part.table.notes), *chosen.notes]
        matches = [part.match for part in parts[: 1 if self.test_label else 2] if part.match]
        notes += file.unused_notes(matches) if file else []
        rows = joined_rows([features.rows for features in found])
        dataset = Dataset(
            rows,
            chosen.layout,
            labels=self._labels(parts),
            is_test=last_as_test(len(rows), len(rows) - len(train.table)),
            groups=grouped,
            ids=_ids(parts, chosen),
            numbers=np.concatenate([part.table.rows + 1 for part in parts]),
            level_names={k: v for features in found for k, v in features.level_names.items()},
            notes=list(dict.fromkeys(notes + group_notes)),
        )
        return self._named_by_index(dataset, parts)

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
            self._named(self.label, self.group, *self.drop, *self.keep, *(self.columns or [])),
        )

    @staticmethod
    def _named(*options: object) -> list[str]:
        return [
            str(o) for o in options if o is not None and not isinstance(o, Path | InMemory | bool)
        ]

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
        reading, label = self._reading, self._named(self.label)
        cells = open_cells(self.path, reading)
        if not self.transpose:
            named = self._named(self.label, self.group, *self.categories)
            names = Names(cells.names or map(str, range(cells.head.width)))
            spelled = {names[column] for column in map(names.get, named) if column is not None}
            spelled |= set(file.table.headings or ()) if file else set()
            table = gather(cells, reading, lambda name: name in spelled or names_rows(name))
            if self.transpose is False or file or isinstance(self.label, InMemory):
                return table
            if not label and (heading := names_features(table)):
                raise LowdimError(
                    f"Each row of {self.path} is one '{heading}', so samples may be in columns.",
                    Cure("say which with {}", "dataset.transpose", True),
                    Cure("{}", "dataset.transpose", False),
                )
            if not label or table.names.get(*label) is not None or table.holding(label) is None:
                return table
            cells = open_cells(self.path, replace(reading, transpose=True))
        return turned(gather(cells, reading), label, self._named(*self.drop))

    def _labelled(self, table: Columns, label: object, file: LabelFile | None) -> Labelled:
        if file:
            return labelling.by_file(table, file)
        if isinstance(label, InMemory):
            return labelling.by_values(table, label, "dataset.label")
        if label is None:
            return Labelled(table)
        elsewhere = [Cure("give a file of labels as {}", "dataset.label"), TURN]
        cures = (
            elsewhere[: 1 if self.transpose else 2]
            if names_features(table) or self.transpose
            else []
        )
        return labelling.by_column(table, table.names.find(str(label), "dataset.label", *cures))

    def _test_part(
        self, path: str | Path, layout: Layout, file: LabelFile | None
    ) -> tuple[Columns, Labelled]:
        apart = file or self.test_label is not None or self.label is None
        if not (apart or layout.label_column):
            raise LowdimError(
                f"{spell('dataset.label')} covers the training rows, and not the test rows.",
                "make it a column of both tables",
                Cure("give theirs as {}", "dataset.test_label"),
            )
        needed = [] if apart else [str(layout.label_column)]
        table, position = open_like(path, layout, self._reading, *needed)
        if needed:
            part = labelling.by_column(table, position[needed[0]])
        elif self.label is None or self.test_label is None:
            part = self._labelled(table, None, file)
        else:
            part = self._labelled(table, self.test_label, self._label_file(self.test_label))
        return table, replace(part, position=position)

    def _group_column(self, train: Labelled) -> str | None:
        """Its name in the table or in the label file. None for a pattern."""
        if self.group is None or self.group is False:
            return None
        table = train.table
        if isinstance(self.group, InMemory):
            values = self.group.values.ravel()[: len(table)]
            twin = labelling.twin_of(as_text(values), table) if len(values) == len(table) else None
            return None if twin is None else table.names[twin]
        for source in filter(None, (table, train.sheet)):
            if (column := source.names.get(self.group)) is not None:
                return source.names[column]
        if groups.is_pattern(self.group):
            return None
        return table.names[table.names.find(self.group, "dataset.group")]

    def _groups(
        self, grouping: Grouping, column: str | None, tables: list[Columns]
    ) -> tuple[np.ndarray | None, list[str]]:
        if self.group is False:
            return None, []
        if column is not None:
            return grouping.by_column(column)
        if isinstance(self.group, InMemory):
            return grouping.by_values(self.group, [table.rows for table in tables])
        return grouping.by_ids() if self.group is None else grouping.by_pattern(str(self.group))

    def _labels(self, parts: list[Labelled]) -> np.ndarray | None:
        """Labels from Python keep their type."""
        if self.label is None:
            return None
        labels = as_labels(np.concatenate([np.asarray(part.labels) for part in parts]))
        if isinstance(self.label, InMemory):
            return in_type_of(self.label.values, labels)
        if isinstance(self.path, InMemory) and parts[0].column is not None:
            frame, name = self.path.values, parts[0].table.names[parts[0].column]
            names = [clean_text(cell_text(heading)) for heading in frame.columns]
            if name in names:
                return in_type_of(frame.iloc[:, names.index(name)], labels)
        return labels

    def _named_by_index(self, dataset: Dataset, parts: list[Labelled]) -> Dataset:
        """So that `frame.loc` finds a row. An ID column says more than 0, 1, 2..., though."""
        frames = [p.values for p in (self.path, self.test_path) if isinstance(p, InMemory)]
        if len(frames) < len(parts):
            return dataset
        index = frames[0].index
        if dataset.ids is not None and np.array_equal(index.to_numpy(), np.arange(len(index))):
            return dataset
        ids = [
            f.index[part.table.rows].to_numpy(object) for f, part in zip(frames, parts, strict=True)
        ]
        layout = replace(dataset.layout, id_column=str(index.name or "index"))
        return replace(dataset, ids=np.concatenate(ids), layout=layout)


def _ids(parts: list[Labelled], chosen: Selection) -> np.ndarray | None:
    found = [part.strings(chosen.layout.id_column or "") for part in parts]
    complete = [ids for ids in found if ids is not None]
    return np.concatenate(complete) if len(complete) == len(parts) else None
