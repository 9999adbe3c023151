"""The user's arrays as a data set: dense or sparse, from a file or from memory."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from lowdim.datasets import groups
from lowdim.datasets.arrays import beside
from lowdim.datasets.arrays.base import ArrayFile, as_rows
from lowdim.datasets.arrays.matching import array_like, turned
from lowdim.datasets.arrays.opening import open_arrays
from lowdim.datasets.dataset import Dataset, Layout, last_as_test
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import as_labels, as_text, in_type_of
from lowdim.datasets.names import distinct_names, names_rows
from lowdim.datasets.order import SERIAL, order_columns
from lowdim.datasets.source import Source, names_of, with_columns
from lowdim.errors import Cure, LowdimError, advise, listing, spell
from lowdim.numerics.blocks import Rows, is_sparse


@dataclass(frozen=True)
class _Part:
    """The training rows or the test rows."""

    array: Rows
    labels: np.ndarray | None
    known: np.ndarray  # which rows have a label
    ids: np.ndarray | None
    subjects: dict[str, np.ndarray]  # by name; like `labels`, for the `known` rows
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Arrays(Source):
    """A label or a group is the name of an array beside the rows, a file, or given in memory."""

    path: str | Path
    test_path: str | Path | None = None
    array: str | None = None
    label: str | Path | None = None
    label_column: int | str | None = None
    test_label: str | Path | None = None
    group: str | Path | Literal[False] | None = None
    transpose: bool = False
    keep: list[int | str] = field(default_factory=list)

    def label_origin(self) -> str:
        return f"The label '{self.label}'"

    def read(self, downloads: Path) -> Dataset:
        file = open_arrays(self.path)
        name = self.array or file.rows_name()
        first = file.read(name)[:, file.first_index :] if file.first_index else file.read(name)
        first = turned(first) if self.transpose else first
        layout = self._layout(file, name, first)
        parts = [self._part(file, first, self.label, self.group or None)]
        used = {name, self.label, self.group}
        if test := self._test_source(file, name):
            other, other_name, label, group = test
            array = array_like(other, other_name, layout)
            if array.shape[1:] != first.shape[1:] or is_sparse(array) != is_sparse(first):
                raise LowdimError(
                    f"The test rows have the shape {array.shape[1:]}, and the training rows "
                    f"{first.shape[1:]}. Give both the same features, both dense or both sparse."
                )
            parts.append(self._part(other, array, label, group))
            used |= {other_name, label}

        rows = as_rows([part.array for part in parts], Path(self.path))
        spare = [key for key, sides in file.shapes.items() if len(sides) > 1 and key not in used]
        notes = [f"Not used: the array {listing(spare)}."] * bool(spare)
        ids = _joined([part.ids for part in parts])
        if isinstance(self.path, InMemory):  # so that `X[index]` finds a row
            layout = replace(layout, id_column="index")
            ids = np.concatenate([np.arange(part.array.shape[0]) for part in parts])
        is_test = last_as_test(rows.shape[0], rows.shape[0] - first.shape[0])
        notes += [note for part in parts for note in part.notes]
        dataset = Dataset(rows, layout, is_test=is_test, ids=ids, notes=list(dict.fromkeys(notes)))
        if not (known := np.concatenate([part.known for part in parts])).all():
            dataset = dataset.take(np.flatnonzero(known))
        if (labels := _joined([part.labels for part in parts])) is not None:
            labels = as_labels(labels)
            if isinstance(self.label, InMemory):
                labels = in_type_of(self.label.values, labels)
            dataset = replace(dataset, labels=labels)
        return self._guarded(dataset, parts)

    def _layout(self, file: ArrayFile, name: str, array: Rows) -> Layout:
        is_picture = array.ndim == 3 or (array.ndim == 4 and array.shape[3] in (1, 3))
        shape = [side for side in array.shape[1:] if side > 1] if is_picture else []
        names = None if self.transpose else file.feature_names(name)
        return Layout(
            "array",
            int(np.prod(array.shape[1:])),
            names=names and distinct_names(names),
            image_shape=shape if len(shape) > 1 else None,
            first_index=file.first_index or 0,
            transposed=self.transpose,
        )

    def _test_source(
        self, file: ArrayFile, name: str
    ) -> tuple[ArrayFile, str, str | Path | None, str | Path | None] | None:
        """The file, the array, the label and the group of the test rows, if there are any."""
        label, group = self.label, self.group or None
        if self.test_path:
            other = open_arrays(self.test_path)
            name = name if name in other.shapes else other.rows_name()
        elif "train" in name and _for_test(name) in file.shapes:
            other, name = file, str(_for_test(name))
            label, group = (key and _for_test(key) for key in (label, group))
        else:
            return None
        by_id = isinstance(label, Path) and beside.ids_in(other, other.shapes[name][0]) is not None
        has_own = _is_name(label) and (other is not file or label != self.label)
        if self.label and not (self.test_label or by_id or has_own):
            raise LowdimError(
                f"{spell('dataset.label')} ({self.label}) covers the training rows, and the test "
                "rows need their own.",
                Cure("give them as {}", "dataset.test_label"),
            )
        is_theirs = group in other.shapes and (other is not file or group != self.group)
        return other, name, self.label and (self.test_label or label), group if is_theirs else None

    def _part(
        self, file: ArrayFile, array: Rows, label: str | Path | None, group: str | Path | None
    ) -> _Part:
        n_rows, ids = array.shape[0], beside.ids_in(file, array.shape[0])
        found = (
            beside.find(file, label, array.shape, "dataset.label", self.label_column)
            if label
            else None
        )
        known = found.known if found and found.known is not None else np.ones(n_rows, bool)
        others = found.others if found else {}
        if self.group is None:
            subjects = beside.subjects_in(file, n_rows) | ({} if ids is None else {"ID": ids})
            subjects = {name: values[known] for name, values in subjects.items() if name != label}
            subjects |= {name: values for name, values in others.items() if names_rows(name)}
        elif _is_name(self.group) and self.group in others:
            subjects = {"group": others[str(self.group)]}
        elif groups.is_pattern(self.group) and _is_name(self.group) and ids is not None:
            subjects = {"group": np.array(groups.found_by(str(self.group), ids[known].tolist()))}
        elif group is None:
            subjects = {}
        else:
            given = beside.find(file, group, array.shape, "dataset.group")
            values = np.full(n_rows, "", object)
            values[slice(None) if given.known is None else given.known] = as_text(given.values)
            subjects = {"group": values[known]}
        return _Part(
            array,
            found.values if found else None,
            known,
            ids,
            subjects,
            found.notes if found else [],
        )

    def _guarded(self, dataset: Dataset, parts: list[_Part]) -> Dataset:
        """With its groups, and without the columns that only record the order of its rows."""
        subjects = {
            name: [p.subjects.get(name, np.full(p.known.sum(), "")).tolist() for p in parts]
            for name in parts[0].subjects
        }
        n_train, ordering = int(parts[0].known.sum()), {}
        if self.columns is None and parts[0].array.ndim == 2 and not is_sparse(dataset.rows):
            keep = set(names_of(dataset).find_all(self.keep, "dataset.keep"))
            candidates = [column for column in range(dataset.rows.shape[1]) if column not in keep]
            ordering = order_columns(dataset.rows[:n_train], candidates)
        for column in (c for c, kind in ordering.items() if kind == SERIAL and self.group is None):
            values = as_text(dataset.rows[:, column]).tolist()
            subjects[f"column {column}"] = [values[:n_train], values[n_train:]]
        if not self.group:
            found, notes = groups.implied_by(subjects, dataset.labels)
        else:
            found = groups.as_groups([name for part in subjects["group"] for name in part])
            notes = groups.blank_notes(found)
        if ordering:
            names = names_of(dataset)
            aside = listing(f"column {names[column]} ({kind})" for column, kind in ordering.items())
            notes += [advise(f"Set aside: {aside}.", Cure("overrule this with {}", "dataset.keep"))]
            dataset = with_columns(dataset, [c for c in range(len(names)) if c not in ordering])
        return replace(dataset, groups=found, notes=dataset.notes + notes)


def _joined(parts: list[np.ndarray | None]) -> np.ndarray | None:
    present = [part for part in parts if part is not None]
    return np.concatenate(present) if len(present) == len(parts) else None


def _for_test(source: str | Path) -> str | Path:
    return str(source).replace("train", "test") if _is_name(source) else source


def _is_name(source: object) -> bool:
    return isinstance(source, str) and not isinstance(source, InMemory)
