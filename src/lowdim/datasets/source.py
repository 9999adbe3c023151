"""What every source of data offers: reading, then a choice of columns and classes."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.labels import check_labels, label_notes
from lowdim.errors import Cure, LowdimError, spell, suggest
from lowdim.numerics.blocks import map_rows, stored_width


@dataclass(frozen=True, kw_only=True)
class Source:
    """A subclass's fields are its options in `lowdim/conf/dataset/`."""

    columns: list[int | str] | None = None
    classes: list[int | str] | None = None

    def read(self, downloads: Path) -> Dataset:
        raise NotImplementedError

    def label_origin(self) -> str:
        return "The label"

    def load(self, downloads: Path) -> Dataset:
        dataset = self.read(downloads)
        if self.classes is not None:
            dataset = _choose_classes(dataset, self.classes)
        if self.columns is not None:
            dataset = self.choose_columns(dataset, self.columns)
        if len(dataset) < 3 or dataset.rows.shape[1] == 0:
            raise LowdimError(f"The data has {dataset.describe()}: too little to learn from.")
        if dataset.labels is not None:
            check_labels(dataset.labels, self.label_origin())
            dataset.notes.extend(label_notes(dataset.labels))
        return dataset

    def choose_columns(self, dataset: Dataset, columns: list[int | str]) -> Dataset:
        layout = dataset.layout
        names = layout.names or [str(number) for number in range(layout.n_source_features)]
        chosen = [find_column(column, names, "dataset.columns") for column in columns]
        layout = replace(layout, selected=chosen, names=[names[i] for i in chosen])
        rows = map_rows(lambda block: block[:, chosen], dataset.rows, stored_width(dataset.rows))
        return replace(dataset, rows=rows, layout=layout)


def find_column(wanted: int | str, names: list[str], option: str) -> int:
    """A column by its name in any case, or else by its position, from 0 or back from -1."""
    text = str(wanted).strip()
    if text in names:
        return names.index(text)
    if len(alike := [i for i, name in enumerate(names) if name.casefold() == text.casefold()]) == 1:
        return alike[0]
    if text.removeprefix("-").isdecimal() and -len(names) <= int(text) < len(names):
        return int(text) % len(names)
    unnamed = names == [str(number) for number in range(len(names))]
    hint = f"Give a position from 0 to {len(names) - 1}, or -1 for the last."
    raise LowdimError(
        f"{spell(option)} names '{wanted}', and there is no such column. "
        + (f"The columns have no names. {hint}" if unnamed else suggest(text, names))
    )


def _choose_classes(dataset: Dataset, classes: list[int | str]) -> Dataset:
    if dataset.labels is None:
        raise LowdimError(
            f"{spell('dataset.classes')} needs labels.", Cure("name them with {}", "dataset.label")
        )
    known = {str(name): name for name in np.unique(dataset.labels)}
    for name in map(str, classes):
        if name not in known:
            raise LowdimError(
                f"{spell('dataset.classes')} names '{name}', which is no class. "
                + suggest(name, known)
            )
    wanted = [known[str(name)] for name in classes]
    return dataset.take(np.flatnonzero(np.isin(dataset.labels, wanted)))
