"""Turn a table's chunks into one matrix on disk, with its labels, groups and IDs."""

import numpy as np

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.labels import as_groups, as_labels
from lowdim.datasets.tables import roles
from lowdim.datasets.tables.grid import Grid, Skipped
from lowdim.datasets.tables.matching import match_columns
from lowdim.datasets.tables.values import Chunk, level
from lowdim.errors import Cure, LowdimError, listing
from lowdim.numerics.blocks import Spool
from lowdim.numerics.progress import progress


class Collector:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._matrix = Spool(np.float64)
        self._texts: dict[str, list[np.ndarray]] = {"label": [], "group": [], "id": []}
        self._levels: dict[float, str] = {}
        self._notes: list[str] = []
        self.lines: list[np.ndarray] = []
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
        skipped = Skipped()
        for chunk in progress(grid.chunks(texts.get("label"), skipped), "Reading"):
            values = _numbers(grid, chunk, marks)
            for index in self._layout.categorical:
                levels = [level(text) for text in chunk.column(features[index])]
                values[:, features[index]] = [code for code, _ in levels]
                self._levels.update(levels)
            self._matrix.append(values[:, features])
            for role, column in texts.items():
                if column is not None:
                    self._texts[role].append(np.array(chunk.column(column), str))
            self.lines.append(np.array(chunk.lines))
            self.n_rows += chunk.shape[0]
        self._notes += grid.notes()
        if skipped.remarks:
            self._notes.append(f"Skipped text on row {listing(skipped.remarks, 5)}.")
        if skipped.incomplete:
            self._notes.append(
                f"Left out {len(skipped.incomplete):,} row(s) of {grid.path.name} with no label: "
                f"{listing(skipped.incomplete, 5)}."
            )

    def finish(self) -> Dataset:
        labels, groups, ids = (
            np.concatenate(parts) if sum(map(len, parts)) == self.n_rows else None
            for parts in self._texts.values()
        )
        return Dataset(
            self._matrix.finish().reshape(self.n_rows, -1),
            self._layout,
            labels=None if labels is None else as_labels(labels),
            groups=None if groups is None else as_groups(groups),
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
            f"{grid.path}, row {chunk.lines[row]}, column '{name}': '{text}' {problem}.",
            "correct it",
            "empty the cell to mark it missing",
            Cure("list the word in {}", "dataset.missing"),
            Cure("list the column in {}", "dataset.categories"),
            Cure("in {}", "dataset.drop"),
        )
    return values
