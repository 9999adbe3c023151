"""Make one data set of the user's training rows and test rows, whatever their kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lowdim.datasets.dataset import Dataset, Layout, as_texts, last_as_test
from lowdim.datasets.grouping import by_shared_value, find_groups
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.labels import as_labels, in_type_of, per_row
from lowdim.datasets.targets import WantedTask, as_quantity
from lowdim.errors import Cure
from lowdim.numerics.blocks import Rows

TURN = Cure("if the samples are in columns, use {}", "dataset.transpose", True)


@dataclass(frozen=True)
class Part:
    """What one file says of its rows. `kept` marks those with a label, and the rest is of those."""

    kept: np.ndarray
    labels: np.ndarray | None = None
    ids: np.ndarray | None = None
    subjects: Mapping[str, np.ndarray] = field(default_factory=dict)  # what may name their groups
    numbers: np.ndarray | None = None  # in the file, from 1; None counts them
    notes: list[str] = field(default_factory=list)
    asides: Mapping[str, np.ndarray] = field(default_factory=dict)


def combined(
    rows: Rows,
    layout: Layout,
    parts: Sequence[Part],
    group: object,
    task: WantedTask,
    label_type: Any = None,
) -> Dataset:
    """`rows` are those that the parts kept. Labels from Python keep the type of `label_type`."""
    sizes = [int(part.kept.sum()) for part in parts]
    labels = classes = _joined([part.labels for part in parts])
    if labels is not None:
        classes = as_labels(labels)
        if (quantity := as_quantity(classes, task, layout)) is not None:
            labels, classes = quantity, None  # replicates share a value, which is no class
        else:
            labels = classes = classes if label_type is None else in_type_of(label_type, classes)
    if isinstance(group, InMemory):
        parts = _with_given_groups(parts, group)
    groups, notes = find_groups(group, [part.subjects for part in parts], sizes, classes)
    if group is None and groups is None and labels is not None and classes is None:
        groups, notes = by_shared_value(labels, sizes)
    numbers = [np.flatnonzero(p.kept) + 1 if p.numbers is None else p.numbers for p in parts]
    return Dataset(
        rows,
        layout,
        labels,
        last_as_test(sum(sizes), sum(sizes[1:])),
        groups,
        _joined([part.ids for part in parts]),
        np.concatenate(numbers),
        asides={name: _aside(name, parts, sizes) for name in parts[0].asides},
        notes=list(dict.fromkeys([*(note for part in parts for note in part.notes), *notes])),
    )


def _with_given_groups(parts: Sequence[Part], given: InMemory) -> list[Part]:
    """They cover the training rows, or else those and then the test rows."""
    sizes = [len(part.kept) for part in parts]
    covered = parts[:1] if len(given.values) == sizes[0] else parts
    values = per_row(given.values, sum(sizes[: len(covered)]), "dataset.group", given)
    shares = zip(covered, np.split(values, sizes[:1]), strict=False)
    named = [replace(part, subjects={given: share[part.kept]}) for part, share in shares]
    return [*named, *parts[len(named) :]]


def _aside(name: str, parts: Sequence[Part], sizes: list[int]) -> np.ndarray:
    """A test file need not have it."""
    sides = zip(parts, sizes, strict=True)
    return np.concatenate([part.asides.get(name, as_texts([""]).repeat(n)) for part, n in sides])


def _joined(parts: list[np.ndarray | None]) -> np.ndarray | None:
    present = [part for part in parts if part is not None]
    return np.concatenate(present) if len(present) == len(parts) else None
