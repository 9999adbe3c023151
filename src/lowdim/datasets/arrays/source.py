"""The user's arrays as a data set: dense or sparse, from a file or from memory."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from lowdim.datasets.arrays.base import ArrayFile, as_rows
from lowdim.datasets.arrays.beside import Beside
from lowdim.datasets.arrays.matching import array_like, transposed
from lowdim.datasets.arrays.opening import open_arrays
from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.grouping import is_pattern
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.names import distinct_names
from lowdim.datasets.order import SERIAL, order_columns, set_aside_note
from lowdim.datasets.parts import Part, combined
from lowdim.datasets.source import UsersSource, names_of, with_columns
from lowdim.errors import Cure, LowdimError, listing, spell
from lowdim.numerics.blocks import Rows, is_sparse, taken


@dataclass(frozen=True, kw_only=True)
class Arrays(UsersSource):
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
    show: list[str] | None = None

    def label_origin(self) -> str:
        return f"The label '{self.label}'"

    def read(self, downloads: Path) -> Dataset:
        file = open_arrays(self.path)
        name = self.array or file.rows_name()
        array = file.read(name)[:, file.first_index :] if file.first_index else file.read(name)
        arrays = [array := transposed(array) if self.transpose else array]
        layout = self._layout(file, name, array)
        has_both = not self.test_path and "train" in name and _for_test(name) in file.shapes
        beside = Beside(file, array.shape, "train" * has_both)
        part = beside.part(self.label, self.label_column, self.group)
        shown = beside.to_show(self.label, self.show)
        parts = [beside.with_asides(part, shown)]
        if self.test_path or has_both:
            test, part = self._test_part(file, name, layout, shown)
            if test.shape[1:] != array.shape[1:] or is_sparse(test) != is_sparse(array):
                raise LowdimError(
                    f"The test rows have the shape {test.shape[1:]}, and the training rows "
                    f"{array.shape[1:]}. Give both the same features, both dense or both sparse."
                )
            arrays, parts = [array, test], [*parts, part]
        if isinstance(self.path, InMemory):  # so that `X[index]` finds a row
            layout = replace(layout, id_column="index")
            parts = [replace(part, ids=np.flatnonzero(part.kept)) for part in parts]

        rows = as_rows(arrays, Path(self.path))
        if not (kept := np.concatenate([part.kept for part in parts])).all():
            rows = taken(rows, np.flatnonzero(kept))
        used = {name, self.label, self.group, _for_test(name), _for_test(self.label)}
        spare = [key for key, sides in file.shapes.items() if len(sides) > 1 and key not in used]
        parts[0].notes.extend([f"Not used: the array {listing(spare)}."] * bool(spare))
        return self._without_order_columns(rows, layout, parts, array.ndim == 2)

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
            array=self.array,
        )

    def _test_part(
        self, file: ArrayFile, name: str, layout: Layout, shown: list[str]
    ) -> tuple[Rows, Part]:
        label, group = self.label, self.group
        if self.test_path:
            file = open_arrays(self.test_path)
            name = name if name in file.shapes else file.rows_name()
        else:
            name, label, group = map(_for_test, (name, label, group))
        array = array_like(file, name, layout)
        beside = Beside(file, array.shape, "" if self.test_path else "test")

        def is_theirs(source: object, ours: object) -> bool:
            if isinstance(source, Path):
                return beside.ids() is not None
            return _is_name(source) and (bool(self.test_path) or source != ours)

        if self.label and not (self.test_label or is_theirs(label, self.label)):
            raise LowdimError(
                f"{spell('dataset.label')} ({self.label}) covers the training rows, and the test "
                "rows need their own.",
                Cure("give them as {}", "dataset.test_label"),
            )
        is_there = is_theirs(group, self.group) and (
            group in file.shapes or isinstance(group, Path)
        )
        group = group if is_there or group is None or is_pattern(group) else False
        part = beside.part(label and (self.test_label or label), self.label_column, group)
        return array, beside.with_asides(part, shown)

    def _without_order_columns(
        self, rows: Rows, layout: Layout, parts: list[Part], is_table: bool
    ) -> Dataset:
        names, n_train, found = names_of(layout), int(parts[0].kept.sum()), {}
        if is_table and not is_sparse(rows):
            exempt = set(names.find_all([*self.keep, *(self.columns or ())], "dataset.keep"))
            found = order_columns(rows[:n_train], [c for c in range(len(names)) if c not in exempt])
        for column in (c for c, kind in found.items() if kind == SERIAL):
            for index, values in enumerate(np.split(rows[:, column], [n_train])[: len(parts)]):
                subjects = {**parts[index].subjects, f"column {names[column]}": values}
                parts[index] = replace(parts[index], subjects=subjects)
        given = self.label.values if isinstance(self.label, InMemory) else None
        dataset = combined(rows, layout, parts, self.group, self.wanted_task, given)
        if not found or self.columns is not None:
            return dataset
        dataset.notes.append(
            set_aside_note(f"column {names[c]} ({kind})" for c, kind in found.items())
        )
        return with_columns(
            dataset, [column for column in range(len(names)) if column not in found]
        )


def _for_test(source: Any) -> Any:
    return source.replace("train", "test") if _is_name(source) else source


def _is_name(source: object) -> bool:
    return type(source) is str
