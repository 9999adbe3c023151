"""What every source of data offers: reading, then a choice of columns and classes."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import as_labels, check_labels, unknown_labels, usual_spellings
from lowdim.datasets.names import Names
from lowdim.errors import Cure, LowdimError, advise, listing, spell, suggest
from lowdim.numerics.blocks import map_rows, stored_width

_CLASSES = "dataset.classes"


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
        if dataset.labels is not None and dataset.labels.dtype.kind == "U":
            n_rows, dataset = (
                len(dataset),
                _with_tidy_labels(dataset, {*map(str, self.classes or ())}),
            )
            is_given = any(isinstance(option, InMemory) for option in vars(self).values())
            if len(dataset) < n_rows and not is_given:
                # Without their marks they may be numbers. Text from Python stays text.
                dataset = replace(dataset, labels=as_labels(np.asarray(dataset.labels)))
        if self.classes is not None:
            dataset = _choose_classes(dataset, self.classes)
        if self.columns is not None:
            dataset = self.choose_columns(dataset, self.columns)
        if len(dataset) < 3 or dataset.rows.shape[1] == 0:
            raise LowdimError(f"The data has {dataset.describe()}: too little to learn from.")
        if dataset.labels is not None:
            check_labels(dataset.labels, self.label_origin())

        return dataset

    def choose_columns(self, dataset: Dataset, columns: list[int | str]) -> Dataset:
        return with_columns(dataset, names_of(dataset.layout).find_all(columns, "dataset.columns"))


def names_of(layout: Layout) -> Names:
    return Names(layout.names or map(str, range(layout.n_source_features)))


def with_columns(dataset: Dataset, chosen: list[int]) -> Dataset:
    layout, names = dataset.layout, names_of(dataset.layout)
    layout = replace(
        layout, selected=chosen, names=[names[i] for i in chosen], file_columns=layout.names
    )
    rows = map_rows(lambda block: block[:, chosen], dataset.rows, stored_width(dataset.rows))
    return replace(dataset, rows=rows, layout=layout)


def _with_tidy_labels(dataset: Dataset, named: set[str]) -> Dataset:
    """Join stray spellings, and leave out unknown labels. A `named` class stays as it is."""
    names, index, sizes = np.unique(
        np.asarray(dataset.labels), return_inverse=True, return_counts=True
    )
    counts, notes = dict(zip(names.tolist(), sizes.tolist(), strict=True)), []
    strays = {name: usual for name, usual in usual_spellings(counts).items() if name not in named}
    is_folder = dataset.layout.kind == "pixels"  # where `null` is a class, and no mark
    marks = [mark for mark in unknown_labels(counts) if mark == "nan" or not is_folder]
    marks = [mark for mark in marks if mark not in named]
    as_written = "list the classes in {}"
    if strays:
        joins = listing((f"'{name}' as '{usual}'" for name, usual in strays.items()), 5)
        notes += [advise(f"Read the label {joins}.", Cure(f"to keep both, {as_written}", _CLASSES))]
    if marks:
        cause = (
            f"Left out {sum(counts[mark] for mark in marks):,} row(s) whose label is unknown: "
            f"{listing(map(repr, marks))}."
        )
        notes += [advise(cause, Cure(f"if that is a class, {as_written}", _CLASSES))]
    elif "NA" in counts.keys() - named:
        cure = Cure("if it means unknown, list the other classes in {}", _CLASSES)
        notes += [advise("The label 'NA' is taken as a class.", cure)]
    labels = np.array([strays.get(name, name) for name in counts])[index]
    dataset = replace(dataset, labels=labels, notes=dataset.notes + notes)
    return dataset.take(np.flatnonzero(~np.isin(names, marks)[index])) if marks else dataset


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
