"""The labels, groups and IDs of an array's rows: other arrays, files of their own, or given."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lowdim.datasets import formats
from lowdim.datasets.arrays.base import ArrayFile, field_of
from lowdim.datasets.arrays.opening import open_arrays
from lowdim.datasets.asides import to_show
from lowdim.datasets.dataset import EXCERPT, as_texts
from lowdim.datasets.grouping import is_pattern
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import LABEL_NAMES, as_text, per_row
from lowdim.datasets.names import GROUP_NAMES, names_subjects
from lowdim.datasets.parts import TURN, Part
from lowdim.errors import LowdimError

_ID_NAMES = ("id", "ids", "names")


def label_name(file: ArrayFile) -> str | None:
    return next((name for name in file.shapes if field_of(name) in (*LABEL_NAMES, "gnd")), None)


@dataclass(frozen=True)
class Beside:
    """`shape` is that of the rows. `side` is train or test, for a file that holds both."""

    file: ArrayFile
    shape: tuple[int, ...]
    side: str = ""

    def part(self, label: Any, label_column: int | str | None, group: Any) -> Part:
        """With the `group` among its subjects if the user named one, and else with all its IDs."""
        ids, part = self.ids(), Part(np.ones(self.shape[0], bool))
        if label:
            part = self._values(label, "dataset.label", label_column, group)
        if group is None or is_pattern(group):
            subjects = self._texts(lambda name: names_subjects(name) or name.lower() in GROUP_NAMES)
            subjects = ({} if ids is None else {"ID": ids}) | subjects
            subjects = {name: v[part.kept] for name, v in subjects.items() if name != label}
            subjects |= part.subjects
        elif group is False or isinstance(group, InMemory) or group in part.subjects:
            subjects = dict(part.subjects)
        else:
            given = self._values(group, "dataset.group")
            values = np.full(self.shape[0], "", object)
            values[given.kept] = as_text(np.asarray(given.labels))
            subjects = {str(group).replace(self.side or "\0", "train"): values[part.kept]}
        ids = None if ids is None else ids[part.kept]
        return replace(part, ids=ids, subjects=subjects)

    def to_show(self, label: object, wish: list[str] | None) -> list[str]:
        said = {*_ID_NAMES, *(LABEL_NAMES if label else ()), str(label).lower()}
        every = self._per_row()
        return to_show(wish, (name for name in every if name.lower() not in said), every)

    def with_asides(self, part: Part, shown: list[str]) -> Part:
        texts = self._texts(lambda name: name in shown)
        return replace(
            part,
            asides={name: _excerpts(texts[name][part.kept]) for name in shown if name in texts},
        )

    def ids(self) -> np.ndarray | None:
        return next(iter(self._texts(lambda name: name.lower() in _ID_NAMES).values()), None)

    def _values(
        self, source: str | Path, option: str, column: int | str | None = None, group: Any = None
    ) -> Part:
        """As the `labels` of a part. `source` is an array's name, a file, or values."""
        if isinstance(source, InMemory):
            values = source.values
        elif isinstance(source, str):
            values = self.file.read(source, option)
        elif formats.suffix_of(source) in formats.ARRAYS:
            other = open_arrays(source)
            name = column or label_name(other) or next(iter(other.shapes), "")
            values = other.read(str(name), option)
        else:
            return self._in_a_table(source, option, column, group)
        if values.size == self.shape[-1] != self.shape[0]:
            raise LowdimError(
                f"{source} has {values.size:,} values, one for each column of {self.file.path}.",
                TURN,
            )
        return self._in_order(values, option, source)

    def _in_a_table(self, path: Path, option: str, column: int | str | None, group: Any) -> Part:
        """By ID. Only rows that have no IDs, or a file that is just a list, go by their order."""
        from lowdim.datasets.tables.label_file import LabelFile, lines_of

        ids = self.ids()
        if (lines := lines_of(path, whole=ids is None and column is None)) is not None:
            is_title = lines[0] == "0" or lines[0] not in lines[1:]
            skip = int(is_title and len(lines) == self.shape[0] + 1)
            return self._in_order(lines[skip:], option, path)
        file = LabelFile.read(path, column)
        if ids is not None:
            return file.part_for(ids.tolist(), self.file.path, group)
        part = file.part_of(file.table, file.label_column(key=None), group)
        self._in_order(np.asarray(part.labels), option, path)
        return replace(
            part, notes=[f"The rows have no array `ids`, so {path.name} goes by its order."]
        )

    def _in_order(self, values: np.ndarray, option: str, source: object) -> Part:
        return Part(np.ones(self.shape[0], bool), per_row(values, self.shape[0], option, source))

    def _texts(self, is_wanted: Callable[[str], bool]) -> dict[str, np.ndarray]:
        found = {}
        for plain, name in self._per_row().items():
            if any(map(is_wanted, (plain, field_of(plain).removesuffix("s")))):
                with suppress(LowdimError):  # objects; nobody asked for them
                    found[plain] = as_text(self.file.read(name)).ravel()
        return found

    def _per_row(self) -> dict[str, str]:
        """The arrays with a value for each row, by their names without `_train` or `_test`."""
        return {
            name.replace(self.side, "").strip("_") if self.side else name: name
            for name, shape in self.file.shapes.items()
            if shape in (self.shape[:1], (self.shape[0], 1))
            and (self.side in name or (self.side == "train" and "test" not in name))
        }


def _excerpts(values: np.ndarray) -> np.ndarray:
    return as_texts(text[:EXCERPT] for text in values.tolist())
