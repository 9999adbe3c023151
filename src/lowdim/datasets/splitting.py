"""Divide rows between training and testing, so that nothing of a test row is seen in training."""

from dataclasses import dataclass, field

import numpy as np

from lowdim.datasets.dataset import Dataset
from lowdim.errors import Cure, LowdimError, listing
from lowdim.numerics.blocks import Rows, dense, rows_per_block
from lowdim.numerics.hashing import row_hashes


@dataclass(frozen=True)
class Split:
    train: np.ndarray
    test: np.ndarray
    groups: np.ndarray | None = None  # for every row; those that share one stay on one side
    plain: bool = False  # divide as scikit-learn does by default
    notes: list[str] = field(default_factory=list)


def split_rows(
    dataset: Dataset,
    *,
    seed: int,
    test_size: float = 0.2,
    split: str = "stratified",
    max_train: int | None = None,
    max_test: int | None = None,
    take: str = "sample",
) -> Split:
    everyone, plain = np.arange(len(dataset)), split == "plain"
    if plain and dataset.groups is not None:
        raise LowdimError(
            "A plain split would ignore the groups.", Cure("use {}", "prepare.split", "stratified")
        )
    groups, notes = (None, []) if plain else _bonds(dataset)
    if test_size == 0:
        train, test = everyone, everyone[:0]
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

        train, test = train_test_split(everyone, test_size=test_size, random_state=seed)
    else:
        held = positions(len(dataset), dataset.labels, groups, seed) < test_size
        train, test = everyone[~held], everyone[held]

    def limited(rows: np.ndarray, most: int | None) -> np.ndarray:
        if most is None or most >= len(rows) or take == "first":
            return rows[:most]
        order = positions(len(rows), _at(dataset.labels, rows), None, seed).argsort(kind="stable")
        return rows[np.sort(order[:most])]

    result = Split(limited(train, max_train), limited(test, max_test), groups, plain, notes)
    _check(result, dataset.labels, test_size)
    if dataset.labels is not None and len(result.test):
        untested = np.setdiff1d(dataset.labels[result.train], dataset.labels[result.test])
        notes += [f"No test row is of the class {listing(untested)}."] * bool(len(untested))
    return result


def folds(dataset: Dataset, split: Split, count: int, seed: int) -> list[Split]:
    """Divide the training rows, each of which is held out once."""
    rows, labels = split.train, _at(dataset.labels, split.train)
    groups = _at(split.groups, rows)
    _require_members(labels, groups, count, f"{count} folds")
    if split.plain:
        from sklearn.model_selection import StratifiedKFold

        return [Split(rows[a], rows[b]) for a, b in StratifiedKFold(count).split(rows, labels)]
    fold = (positions(len(rows), labels, groups, seed + 1) * count).astype(int)
    return [Split(rows[fold != k], rows[fold == k]) for k in np.unique(fold)]


def holdout(dataset: Dataset, split: Split, share: float, seed: int) -> Split:
    """Hold out one part of the training rows."""
    rows, labels = split.train, _at(dataset.labels, split.train)
    groups = _at(split.groups, rows)
    _require_members(labels, groups, 2, "a held-out part")
    held = positions(len(rows), labels, groups, seed + 1) < share
    if not held.any():
        raise LowdimError(
            "There are too few rows to hold some out.", Cure("use {}", "study.validation", "folds")
        )
    return Split(rows[~held], rows[held])


def positions(
    n: int, labels: np.ndarray | None, groups: np.ndarray | None, seed: int
) -> np.ndarray:
    """A place in (0, 1) for each row, so that any range is a stratified sample of whole groups."""
    member = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(member)
    strata = np.zeros(len(sizes), int)
    if labels is not None:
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


def _bonds(dataset: Dataset) -> tuple[np.ndarray | None, list[str]]:
    """Join the user's groups with exact copies of a row."""
    content = np.unique(row_hashes(dataset.rows), return_inverse=True)[1]
    copies = len(content) - (content.max() + 1)
    subjects = None if dataset.groups is None else np.unique(dataset.groups, return_inverse=True)[1]
    if not copies or (copies > len(content) / 20 and _coincide_by_chance(dataset.rows)):
        return subjects, []
    notes = [f"{copies:,} row(s) are exact copies of others, and stay on one side with them."]
    if subjects is None:
        return content, notes
    from scipy.sparse import coo_array, csgraph

    nodes = 2 * len(content)
    links = coo_array((np.ones(len(content)), (subjects, content + len(content))), (nodes, nodes))
    return csgraph.connected_components(links, directed=False)[1][subjects], notes


def _coincide_by_chance(rows: Rows) -> bool:
    """A few coarse columns give equal rows that are no copies: shuffling them apart does too."""
    rng = np.random.default_rng(0)
    count = min(rows.shape[0], 4 * rows_per_block(rows.shape[1]))
    sample = dense(rows[np.sort(rng.choice(rows.shape[0], count, replace=False))])
    seen, by_chance = (
        count - len(np.unique(row_hashes(block)))
        for block in (sample, rng.permuted(sample, axis=0))
    )
    return by_chance > seen / 2


def _at(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[rows]


def _require_members(
    labels: np.ndarray | None, groups: np.ndarray | None, least: int, purpose: str
) -> None:
    assert labels is not None
    classes, codes = np.unique(labels, return_inverse=True)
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
            "add rows",
            Cure("choose the other classes with {}", "dataset.classes"),
        )


def _check(split: Split, labels: np.ndarray | None, test_size: float) -> None:
    if len(split.train) < 2 or (test_size and not len(split.test)):
        raise LowdimError(
            f"The split leaves {len(split.train)} training and {len(split.test)} test rows.",
            "give more rows or groups",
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
