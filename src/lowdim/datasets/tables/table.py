"""The user's table as a data set, and new rows for a model that was fitted on one."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Len

from lowdim.datasets.dataset import Dataset, Layout, last_as_test
from lowdim.datasets.labels import as_labels
from lowdim.datasets.source import Source, find_column
from lowdim.datasets.tables import roles
from lowdim.datasets.tables.cells import Cells
from lowdim.datasets.tables.grid import Grid
from lowdim.datasets.tables.matching import match_columns
from lowdim.datasets.tables.values import Chunk, level
from lowdim.errors import LowdimError, listing
from lowdim.numerics.blocks import Spool
from lowdim.numerics.progress import progress


@dataclass(frozen=True, kw_only=True)
class Table(Source):
    path: str
    test_path: str | None = None
    label: int | str | None = None
    group: int | str | None = None
    drop: list[int | str] = field(default_factory=list)
    keep: list[int | str] = field(default_factory=list)
    categories: list[int | str] = field(default_factory=list)
    header: bool | None = None
    delimiter: Annotated[str, Len(1, 1)] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None

    def label_origin(self) -> str:
        return f"The column '{self.label}' of {self.path}"

    def choose_columns(self, dataset: Dataset, columns: list[int | str]) -> Dataset:
        return dataset  # `read` took only these, so that the others need not even be readable

    def read(self, downloads: Path) -> Dataset:
        mentioned = [self.label, self.group, *self.drop, *self.keep, *(self.columns or [])]
        grid = self._grid(self.path, _words(mentioned))
        label, group = (
            None if name is None else find_column(name, grid.names, f"dataset.{option}")
            for name, option in ((self.label, "label"), (self.group, "group"))
        )
        survey = roles.Survey(grid, progress(grid.chunks(label), "Surveying"), self.decimal)
        found = self._roles(grid, survey, reserved={label, group})
        features = [c for c, role in found.items() if role in (roles.NUMBER, roles.CATEGORY)]
        aside = {c: role for c, role in found.items() if role not in (roles.NUMBER, roles.CATEGORY)}
        named_aside = [f"{grid.names[c]} ({role})" for c, role in aside.items()]
        if not features:
            raise LowdimError(
                f"{self.path} has no column to learn from. "
                f"Set aside: {listing(named_aside) or 'none'}. "
                "Name the features with dataset.keep, or the delimiter with dataset.delimiter."
            )
        marks = survey.decimal_marks([c for c in features if found[c] == roles.NUMBER])
        naming = [c for c, role in aside.items() if role in (roles.ID, roles.ROW_NUMBER)]
        id_column = max(
            naming, key=lambda c: (aside[c] == roles.ID, survey.variety(c)), default=None
        )
        layout = Layout(
            "table",
            len(features),
            names=[grid.names[c] for c in features],
            categorical=[i for i, c in enumerate(features) if found[c] == roles.CATEGORY],
            file_columns=grid.names,
            has_header=grid.has_header,
            label_column=None if label is None else grid.names[label],
            id_column=None if id_column is None else grid.names[id_column],
            decimal=Counter(marks.values()).most_common(1)[0][0] if marks else None,
        )
        collected = _Collector(layout)
        collected.add(grid, features, marks, label=label, group=group, id=id_column)
        n_train = collected.n_rows
        if self.test_path:
            test = self._grid(self.test_path, _words(grid.names))
            group_name = None if group is None else grid.names[group]
            collected.add_like(test, self.decimal, label=layout.label_column, group=group_name)
        dataset = collected.finish()
        if aside:
            dataset.notes.append(f"Set aside: {listing(named_aside)}. dataset.keep overrides this.")
        return replace(dataset, is_test=last_as_test(len(dataset), len(dataset) - n_train))

    def read_like(self, layout: Layout) -> Dataset:
        """The rows of `path`, with the columns that a model was fitted on."""
        collected = _Collector(layout)
        collected.add_like(self._grid(self.path, _words(layout.names or [])), self.decimal)
        return collected.finish()

    def _grid(self, path: str, known_names: set[str]) -> Grid:
        cells = Cells(Path(path), self.encoding, self.delimiter, self.sheet)
        return Grid(cells, self.header, known_names)

    def _roles(self, grid: Grid, survey: roles.Survey, reserved: set[int | None]) -> dict[int, str]:
        def find(option: str) -> list[int]:
            names = getattr(self, option) or []
            return [find_column(name, grid.names, f"dataset.{option}") for name in names]

        categories, chosen = set(find("categories")), find("columns")
        keep, skip = {*find("keep"), *chosen}, reserved | set(find("drop"))
        found = {
            column: roles.CATEGORY if column in categories else survey.role(column, column in keep)
            for column in chosen or range(grid.width)
            if column not in skip
        }
        return {
            column: role
            for column, role in found.items()
            if role != roles.EMPTY or not grid.names[column].startswith("Unnamed")
        }


class _Collector:
    """Gathers the rows of one or more files into one matrix on disk."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._matrix = Spool(np.float64)
        self._texts: dict[str, list[np.ndarray]] = {"label": [], "group": [], "id": []}
        self._levels: dict[float, str] = {}
        self._notes: list[str] = []
        self.n_rows = 0

    def add_like(self, grid: Grid, decimal: str | None, **required: str | None) -> None:
        layout = self._layout
        extra = {role: name for role, name in required.items() if name is not None}
        wanted = [*(layout.names or []), *extra.values()]
        position = match_columns(grid.names, grid.has_header, layout, wanted, str(grid.path))
        features = [position[name] for name in layout.names or []]
        texts: dict[str, int | None] = {role: position[name] for role, name in extra.items()}
        survey = roles.Survey(grid, grid.chunks(texts.get("label")), decimal)
        numeric = np.delete(features, layout.categorical).tolist()
        marks = survey.decimal_marks(numeric, otherwise=layout.decimal)
        self.add(grid, features, marks, id=position.get(layout.id_column or ""), **texts)

    def add(
        self, grid: Grid, features: list[int], marks: dict[int, str], **texts: int | None
    ) -> None:
        for chunk in progress(grid.chunks(texts.get("label")), "Reading"):
            values = _numbers(grid, chunk, marks)
            for index in self._layout.categorical:
                levels = [level(text) for text in chunk.column(features[index])]
                values[:, features[index]] = [code for code, _ in levels]
                self._levels.update(levels)
            self._matrix.append(values[:, features])
            for role, column in texts.items():
                if column is not None:
                    self._texts[role].append(np.array(chunk.column(column), str))
            self.n_rows += chunk.shape[0]
        self._notes += grid.notes()
        if grid.incomplete:
            self._notes.append(
                f"Left out {len(grid.incomplete):,} row(s) of {grid.path.name} with no label: "
                f"{listing(grid.incomplete, 5)}."
            )

    def finish(self) -> Dataset:
        labels, groups, ids = (
            np.concatenate(parts) if sum(map(len, parts)) == self.n_rows else None
            for parts in self._texts.values()
        )
        if groups is not None:  # a row with no group is a group of its own
            groups = np.where(
                groups == "", np.char.add("\n", np.arange(len(groups)).astype(str)), groups
            )
        return Dataset(
            self._matrix.finish().reshape(self.n_rows, -1),
            self._layout,
            labels=None if labels is None else as_labels(labels),
            groups=groups,
            ids=ids,
            level_names=self._levels,
            notes=list(dict.fromkeys(self._notes)),
        )


def _numbers(grid: Grid, chunk: Chunk, marks: dict[int, str]) -> np.ndarray:
    values = np.zeros(chunk.shape)
    for mark in set(marks.values()):
        columns = [column for column in marks if marks[column] == mark]
        values[:, columns] = chunk.numbers(mark)[:, columns]
    faults = ~np.isfinite(values) & ~chunk.missing
    if faults.any():
        row, column = np.argwhere(faults)[0]
        name, text = grid.names[column], chunk.column(column)[row][:60]
        problem = "is infinite" if np.isinf(values[row, column]) else "is not a number"
        raise LowdimError(
            f"{grid.path}, row {chunk.lines[row]}, column '{name}': '{text}' {problem}. "
            "Correct it, or empty the cell to mark it missing. If the column is no number, name "
            "it in dataset.categories or dataset.drop."
        )
    return values


def _words(names: list) -> set[str]:
    """The names that could not be mistaken for values."""
    texts = [str(name) for name in names if name is not None]
    if not texts:
        return set()
    chunk = Chunk([0], [texts])
    is_word = ~(chunk.is_number(".") | chunk.is_number(",") | chunk.missing)[0]
    return {text for text, word in zip(texts, is_word, strict=True) if word}
