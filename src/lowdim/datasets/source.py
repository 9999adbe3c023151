"""What every source of data offers: reading, then a choice of columns and classes."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import check_classes
from lowdim.datasets.names import Names
from lowdim.datasets.spectra import with_spectrum
from lowdim.datasets.spellings import with_tidy_labels
from lowdim.datasets.targets import WantedTask, ambiguity, with_known_targets
from lowdim.errors import Cure, LowdimError, listing, spell, suggest
from lowdim.numerics.blocks import taken_columns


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
        is_from_python = any(isinstance(option, InMemory) for option in vars(self).values())
        named = set(map(str, self.classes or ()))
        dataset = with_tidy_labels(self.read(downloads), named, stays_text=is_from_python)
        if self.classes is not None:
            dataset = _choose_classes(dataset, self.classes)
        if self.columns is not None:
            dataset = self.choose_columns(dataset, self.columns)
        if dataset.layout.text_columns and not dataset.layout.n_own:
            dataset = _without_blank_texts(dataset)
        if len(dataset) < 3 or (dataset.rows.shape[1] == 0 and dataset.items is None):
            raise LowdimError(f"The data has {dataset.describe()}: too little to learn from.")
        if dataset.class_labels is not None:
            check_classes(dataset.class_labels, self.label_origin())
        return dataset

    def choose_columns(self, dataset: Dataset, columns: list[int | str]) -> Dataset:
        return with_columns(dataset, names_of(dataset.layout).find_all(columns, "dataset.columns"))


@dataclass(frozen=True, kw_only=True)
class UsersSource(Source):
    """The user's own data, of which lowdim has to find out what it is."""

    task: WantedTask = "auto"

    @property
    def wanted_task(self) -> WantedTask:
        if self.classes is not None and self.task == "regression":
            raise LowdimError(f"A regression has no classes. Leave out {spell('dataset.classes')}.")
        return self.task if self.classes is None else "classification"

    def load(self, downloads: Path) -> Dataset:
        dataset = super().load(downloads)
        if dataset.is_regression:
            dataset = with_known_targets(dataset, self.task, self.label_origin())
        elif self.wanted_task == "auto":
            dataset = replace(dataset, notes=dataset.notes + ambiguity(dataset.labels))
        return with_spectrum(dataset)


def names_of(layout: Layout) -> Names:
    return Names(layout.column_names(layout.n_source_features))


def with_columns(dataset: Dataset, chosen: list[int]) -> Dataset:
    layout, names = dataset.layout, names_of(dataset.layout)
    layout = replace(
        layout, selected=chosen, names=[names[i] for i in chosen], file_columns=layout.names
    )
    return replace(dataset, rows=taken_columns(dataset.rows, chosen), layout=layout)


def _without_blank_texts(dataset: Dataset) -> Dataset:
    """They would pass for copies, and all fall on one side."""
    if not (is_blank := np.asarray(dataset.items == "")).any():
        return dataset
    heading, names = dataset.row_names(np.flatnonzero(is_blank))
    note = f"Left out {len(names):,} row(s) with no text: {heading} {listing(names, 5)}."
    if is_blank.all():
        raise LowdimError("No row has any text.", Cure("name its columns with {}", "dataset.text"))
    return replace(dataset.take(np.flatnonzero(~is_blank)), notes=[*dataset.notes, note])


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
