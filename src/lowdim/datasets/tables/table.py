"""The user's table as a data set, and new rows for a model that was fitted on one."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Len

from lowdim.datasets.dataset import Dataset, Layout, last_as_test
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.source import Source, find_column
from lowdim.datasets.tables import roles
from lowdim.datasets.tables.cells import Cells, long_cells
from lowdim.datasets.tables.collector import Collector
from lowdim.datasets.tables.grid import Grid
from lowdim.datasets.tables.values import Chunk
from lowdim.errors import Cure, LowdimError, advise, listing
from lowdim.numerics.progress import progress


@dataclass(frozen=True, kw_only=True)
class Table(Source):
    """A label or a group is a column, or else values that were given in memory."""

    path: str | Path
    test_path: str | Path | None = None
    label: int | str | None = None
    group: int | str | None = None
    drop: list[int | str] = field(default_factory=list)
    keep: list[int | str] = field(default_factory=list)
    categories: list[int | str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    header: bool | None = None
    delimiter: Annotated[str, Len(1, 1)] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None

    def label_origin(self) -> str:
        given = isinstance(self.label, InMemory)
        return "The label" if given else f"The column '{self.label}' of {self.path}"

    def choose_columns(self, dataset: Dataset, columns: list[int | str]) -> Dataset:
        return dataset  # `read` took only these, so that the others need not even be readable

    @long_cells
    def read(self, downloads: Path) -> Dataset:
        if any(isinstance(option, InMemory) for option in vars(self).values()):
            from lowdim.datasets.tables.given import read_given

            return read_given(self)
        return self.read_columns()[0]

    def read_columns(self) -> tuple[Dataset, np.ndarray]:
        """The data set, and the line of each of its rows."""
        mentioned = [self.label, self.group, *self.drop, *self.keep, *(self.columns or [])]
        grid = self._grid(self.path, _words(mentioned), self.missing)
        label, group = (
            None if name is None else find_column(name, grid.names, f"dataset.{option}")
            for name, option in ((self.label, "label"), (self.group, "group"))
        )
        survey = roles.Survey(
            grid, progress(grid.chunks(label), "Surveying"), self._decimal(self.path)
        )
        found = self._roles(grid, survey, reserved={label, group})
        aside = {c: role for c, role in found.items() if role not in (roles.NUMBER, roles.CATEGORY)}
        features = [column for column in found if column not in aside]
        set_aside = listing(
            f"{grid.names[c]} ({aside[c]})" for c in aside if c >= grid.cells.n_index
        )
        if not features:
            raise LowdimError(
                f"{self.path} has no column to learn from. Set aside: {set_aside or 'none'}.",
                Cure("name the features with {}", "dataset.keep"),
                Cure("the delimiter with {}", "dataset.delimiter"),
            )
        marks = survey.decimal_marks([c for c in features if found[c] == roles.NUMBER])
        naming = [column for column, role in aside.items() if role in (roles.ID, roles.ROW_NUMBER)]
        id_column = max(
            naming, key=lambda c: (aside[c] == roles.ID, survey.variety(c)), default=None
        )
        if group is None:
            group = next(filter(survey.names_subjects, naming), None)
        label_name, group_name, id_name = (
            None if column is None else grid.names[column] for column in (label, group, id_column)
        )
        layout = Layout(
            "table",
            len(features),
            names=[grid.names[c] for c in features],
            categorical=[i for i, c in enumerate(features) if found[c] == roles.CATEGORY],
            file_columns=grid.names,
            has_header=grid.has_header,
            label_column=label_name,
            id_column=id_name,
            decimal=Counter(marks.values()).most_common(1)[0][0] if marks else None,
            missing=self.missing,
        )
        collected = Collector(layout)
        collected.add(grid, features, marks, label=label, group=group, id=id_column)
        n_train = collected.n_rows
        if self.test_path:
            test = self._grid(self.test_path, _words(grid.names), self.missing)
            needed = group_name if self.group is not None or group_name in test.names else None
            collected.add_like(test, self._decimal(self.test_path), label=label_name, group=needed)
        dataset = collected.finish()

        notes = [
            advise(f"Set aside: {set_aside}.", Cure("overrule this with {}", "dataset.keep"))
        ] * bool(set_aside)
        if categories := [grid.names[c] for c in features if found[c] == roles.CATEGORY]:
            notes.append(f"Categories, which get one feature per value: {listing(categories)}.")
        if gaps := survey.n_missing(list(marks)):
            notes.append(f"{gaps:,} missing number(s) are filled with their training means.")
        groups = dataset.groups
        if self.group is None and groups is not None and len(np.unique(groups)) == len(groups):
            groups = None  # every row is a subject of its own
        elif self.group is None and groups is not None:
            notes.append(
                advise(
                    f"Rows of one {group_name} stay on one side of every split.",
                    Cure("name another column with {}", "dataset.group"),
                    Cure("turn this off with {}", "dataset.drop"),
                )
            )
        is_test = last_as_test(len(dataset), len(dataset) - n_train)
        dataset = replace(dataset, is_test=is_test, groups=groups, notes=notes + dataset.notes)
        return dataset, np.concatenate(collected.lines)

    @long_cells
    def read_like(self, layout: Layout) -> Dataset:
        """The rows of `path`, with the columns that a model was fitted on."""
        collected = Collector(layout)
        collected.add_like(
            self._grid(self.path, _words(layout.names or []), layout.missing), self.decimal
        )
        return collected.finish()

    def _decimal(self, path: str | Path) -> str | None:
        return self.decimal or ("." if isinstance(path, InMemory) else None)

    def _grid(self, path: str | Path, known_names: set[str], missing: list[str]) -> Grid:
        cells = Cells(Path(path), self.encoding, self.delimiter, self.sheet, frozenset(missing))
        if isinstance(path, InMemory):
            from lowdim.datasets.tables.frames import FrameCells

            cells = FrameCells(Path(path), blanks=cells.blanks, frame=path.values)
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
        found |= {column: roles.ID for column in range(grid.cells.n_index) if column in found}
        return {
            column: role
            for column, role in found.items()
            if role != roles.EMPTY or not grid.names[column].startswith("Unnamed")
        }


def _words(names: list) -> set[str]:
    """The names that could not be mistaken for values."""
    texts = [str(name) for name in names if name is not None]
    if not texts:
        return set()
    chunk = Chunk([0], [texts])
    is_word = ~(chunk.is_number(".") | chunk.is_number(",") | chunk.missing)[0]
    return {text for text, word in zip(texts, is_word, strict=True) if word}
