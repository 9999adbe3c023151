"""Divide rows between training and testing, so that nothing of a test row is seen in training."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from lowdim.datasets.bonds import bonds
from lowdim.datasets.dataset import Dataset, is_quantity
from lowdim.errors import Cure, LowdimError, advise, listing
from lowdim.numerics.overhearing import overheard

FEW_ROWS = 200
_MOST_STRATA = 10  # of a quantity
_NO_GROUP = Cure("if the rows are independent, use {}", "dataset.group", False)
_UNGROUP = (_NO_GROUP, Cure("{}", "prepare.near_copies", False))


@dataclass(frozen=True)
class Split:
    train: np.ndarray
    test: np.ndarray
    groups: np.ndarray | None = None  # for every row; those that share one stay on one side
    plain: bool = False  # divide as scikit-learn does by default
    notes: list[str] = field(default_factory=list)

    def groups_at(self, rows: np.ndarray) -> np.ndarray | None:
        return _at(self.groups, rows)

    @property
    def is_too_small(self) -> bool:
        """For its test score to stand alone."""
        return not len(self.test) or len(self.train) + len(self.test) < FEW_ROWS


def split_rows(
    dataset: Dataset,
    *,
    seed: int,
    test_size: float = 0.2,
    split: str = "stratified",
    max_train: int | None = None,
    max_test: int | None = None,
    take: str = "sample",
    near_copies: bool = True,
) -> Split:
    everyone, plain = np.arange(len(dataset)), split == "plain"
    if plain and dataset.groups is not None:
        raise LowdimError(
            "A plain split would ignore the groups.",
            Cure("use {}", "prepare.split", "stratified"),
            _NO_GROUP,
        )
    groups, notes = (None, []) if plain else bonds(dataset, near_copies and not dataset.published)
    if test_size == 0:
        train, test = everyone, everyone[:0]
        if dataset.is_test is not None and not dataset.published:
            cure = Cure("to score on them, leave {} out", "prepare.test_size")
            notes.append(advise("The data's own test rows are trained on too.", cure))
    elif dataset.is_test is not None:
        train, test = everyone[~dataset.is_test], everyone[dataset.is_test]
        if groups is not None and not dataset.published:
            leaks = np.isin(groups[train], groups[test])
            train = train[~leaks]
            notes += [
                f"Left out {leaks.sum():,} training row(s) that copy a test row or share its group."
            ] * bool(leaks.any())
    elif plain:
        from sklearn.model_selection import train_test_split

        n_test = min(math.ceil(test_size * len(everyone)), len(everyone) - 1)
        train, test = train_test_split(everyone, test_size=n_test, random_state=seed)
    else:
        places = positions(len(dataset), dataset.labels, groups, seed)
        held = places < test_size
        if not held.any() and groups is not None and places.min() < 0.5:  # a few large groups
            held = places == places.min()
        train, test = everyone[~held], everyone[held]

    def limited(rows: np.ndarray, most: int | None) -> np.ndarray:
        if most is None or most >= len(rows) or take == "first":
            return rows[:most]
        order = positions(len(rows), _at(dataset.labels, rows), None, seed).argsort(kind="stable")
        return rows[np.sort(order[:most])]

    result = Split(limited(train, max_train), limited(test, max_test), groups, plain, notes)
    _check(result, labels := dataset.class_labels, test_size)
    if labels is not None and len(result.test):
        untested = np.setdiff1d(labels[result.train], labels[result.test])
        notes += [f"No test row is of the class {listing(untested)}."] * bool(len(untested))
    return result


def folds(dataset: Dataset, split: Split, count: int, seed: int) -> list[Split]:
    """Divide the training rows, each of which is held out once. There may be fewer than `count`."""
    rows, labels = split.train, _at(dataset.labels, split.train)
    groups = split.groups_at(rows)
    if count >= count_independent(split):
        fold = rows if groups is None else groups
    elif split.plain:
        from sklearn.model_selection import KFold, StratifiedKFold

        is_stratified = dataset.class_labels is not None and _commonest(labels) >= count
        fold, splitter = np.empty(len(rows)), StratifiedKFold if is_stratified else KFold
        with overheard():  # of a class with fewer rows than folds
            for number, (_, held) in enumerate(splitter(count).split(rows, labels)):
                fold[held] = number
    else:
        fold = (positions(len(rows), labels, groups, seed + 1) * count).astype(int)
    if len(numbers := np.unique(fold)) < 2:
        return []
    return [replace(split, train=rows[fold != k], test=rows[fold == k], notes=[]) for k in numbers]


def holdout(dataset: Dataset, split: Split, share: float, seed: int) -> list[Split]:
    """Hold out one part of the training rows, if they allow it."""
    rows, labels = split.train, _at(dataset.labels, split.train)
    held = positions(len(rows), labels, split.groups_at(rows), seed + 1) < share
    divided = replace(split, train=rows[~held], test=rows[held], notes=[])
    return [divided] * bool(0 < held.sum() < len(held))


def count_independent(split: Split) -> int:
    """The training rows, of which those of one group count once."""
    return len(split.train if split.groups is None else np.unique(split.groups[split.train]))


def positions(
    n: int, labels: np.ndarray | None, groups: np.ndarray | None, seed: int
) -> np.ndarray:
    """A place in (0, 1) for each row, so that any range is a stratified sample of whole groups."""
    member = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(member)
    strata = np.zeros(len(sizes), int)
    if labels is not None and is_quantity(labels):
        ranks = (np.bincount(member, labels) / sizes).argsort(kind="stable").argsort()
        strata = ranks * np.clip(len(sizes) // 10, 1, _MOST_STRATA) // len(sizes)
    elif labels is not None:
        codes = np.unique(labels, return_inverse=True)[1]
        strata[member] = codes
        strata[member[strata[member] != codes]] = -1  # groups of mixed classes form one stratum
    rng = np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(sizes)), strata))
    place = np.empty(len(sizes))
    for part in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
        # A random start, or small classes would all round their share the same way.
        start = rng.uniform(0.01, 0.99) if len(part) > 1 else 0.5
        place[part] = (np.cumsum(sizes[part]) - start * sizes[part]) / sizes[part].sum()
    return place[member]


def _at(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[rows]


def _commonest(labels: np.ndarray | None) -> int:
    return int(np.unique(np.asarray(labels), return_counts=True)[1].max())


def require_members(dataset: Dataset, split: Split, least: int, purpose: str) -> None:
    """Refuse training rows that have too few of some class."""
    if dataset.class_labels is None:
        return
    groups = split.groups_at(split.train)
    classes, codes = np.unique(dataset.class_labels[split.train], return_inverse=True)
    if groups is not None:
        codes = np.unique(np.column_stack([codes, groups]), axis=0)[:, 0]
    counts = np.bincount(codes)
    if counts.min() < least:
        unit = "training row(s)" if groups is None else "independent training row(s) or group(s)"
        fewer = [Cure("use {}", "study.folds", int(counts.min()))] if counts.min() > 1 else []
        raise LowdimError(
            f"The class '{classes[counts.argmin()]}' has {counts.min()} {unit}, too few for "
            f"{purpose}.",
            *fewer,
            *_UNGROUP * (groups is not None),
            "add rows",
            Cure("choose the other classes with {}", "dataset.classes"),
        )


def _check(split: Split, labels: np.ndarray | None, test_size: float) -> None:
    if len(split.train) < 2 or (test_size and not len(split.test)):
        raise LowdimError(
            f"The split leaves {len(split.train)} training and {len(split.test)} test rows.",
            "give more rows or groups",
            *_UNGROUP * (split.groups is not None),
            Cure("train on all rows with {}", "prepare.test_size", 0),
        )
    if labels is None:
        return
    learned = np.unique(labels[split.train])
    if len(learned) < 2 or len(unseen := np.setdiff1d(labels[split.test], learned)):
        unseen = np.setdiff1d(labels, learned)
        raise LowdimError(
            f"These classes have no training rows: {listing(unseen)}.",
            "check their spelling and their groups",
            Cure("raise {}", "prepare.max_train"),
            Cure("choose the other classes with {}", "dataset.classes"),
        )
