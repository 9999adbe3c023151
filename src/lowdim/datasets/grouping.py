"""The groups of the user's rows: as the user names them, or as their repeated IDs imply."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from lowdim.datasets.groups import as_groups, count, joined
from lowdim.datasets.labels import as_text
from lowdim.datasets.names import GROUP_NAMES, is_index_name, names_people, names_subjects
from lowdim.datasets.replicates import stems_of
from lowdim.errors import Cure, LowdimError, advise, spell

LEAST_IDS = 10  # fewer values are a category
LEAST_SUBJECTS = 5
_LARGEST_SHARE = 0.25  # of the rows; a value that is commoner than this is no ID


_Found: TypeAlias = tuple[np.ndarray | None, list[str]]  # the groups, and notes on them
_Names: TypeAlias = list[list[str]]  # those of the training rows, and of any test rows


def find_groups(
    group: object,
    subjects: Sequence[Mapping[str, np.ndarray]],
    sizes: Sequence[int],
    labels: np.ndarray | None,
) -> _Found:
    """`subjects` has the IDs of the training rows and of any test rows, and `sizes` their numbers.

    `group` is one of those IDs by its name, a pattern to look for in them, False, or None.
    """

    def names(id_name: str) -> _Names:
        parts = zip(subjects, sizes, strict=True)
        found = [as_text(p[id_name]).tolist() if id_name in p else [""] * n for p, n in parts]
        return [_carried_down(part) for part in found]

    if group is False:
        return None, []
    if group is None:
        groups, notes = _implied({name: names(name) for name in subjects[0]}, labels)
    elif str(group) in subjects[0]:
        groups, notes = as_groups(_flat(names(str(group)))), []
    else:
        groups, notes = _by_pattern(str(group), {name: names(name) for name in subjects[0]})
    if groups is None:
        return None, notes
    if count(groups) == (groups >= 0).sum():
        cure = Cure("give a pattern that finds the subject, as in {}", "dataset.group", "^[^_]+")
        notes.append(advise("No two rows share a group.", cure))
    if len(sizes) > 1 and (groups[sizes[0] :] < 0).all():
        notes.append("The test rows name no groups, so they may share some with training rows.")
        sizes = sizes[:1]
    if n_blank := (groups[: sum(sizes)] < 0).sum():
        notes.append(f"{n_blank:,} row(s) have no group, so each counts as one of its own.")
    return groups, notes


def by_shared_value(quantity: np.ndarray, sizes: Sequence[int]) -> _Found:
    """Replicates with no ID still share their measured value. Two files may do so by design."""
    parts = np.split(quantity, np.cumsum(sizes)[:-1])
    if not _are_replicates(parts[0][~np.isnan(parts[0])]):
        return None, []
    groups = np.full(len(quantity), -1)
    for start, part in zip(np.cumsum([0, *sizes]), parts, strict=False):
        _, codes, counts = np.unique(part, return_inverse=True, return_counts=True)
        is_common = counts[codes] > _LARGEST_SHARE * len(parts[0])  # such as zero
        groups[start : start + len(part)] = np.where(is_common | np.isnan(part), -1, start + codes)
    note = advise(
        "Rows with the same value of the label look like replicates, and stay on one side of "
        f"every split: {count(groups):,} groups.",
        Cure("name others with {}", "dataset.group"),
        Cure("turn this off with {}", "dataset.group", False),
    )
    return groups, [note]


def _are_replicates(values: np.ndarray) -> bool:
    """Nearly all values come equally often, or ties are neighbours in an unsorted file."""
    counts, steps = np.unique(values, return_counts=True)[1], np.diff(values)
    if len(counts) < LEAST_IDS:
        return False
    usual = np.bincount(counts).argmax()
    in_runs = np.mean(steps == 0) - np.square(counts / len(values)).sum() > 0.3
    is_sorted = min((steps > 0).sum(), (steps < 0).sum()) < 0.1 * np.count_nonzero(steps)
    return bool((usual > 1 and np.mean(counts % usual == 0) >= 0.9) or (in_runs and not is_sorted))


def is_pattern(text: object) -> bool:
    return type(text) is str and bool(re.search(r"[\^$*+?\\\[(|{]", text))


def _carried_down(names: list[str]) -> list[str]:
    """A subject that is written once, above blanks, holds for them, as a merged cell does."""
    if not (names[0] and 0.4 <= names.count("") / len(names) <= 0.95):
        return names
    if len(set(filled := list(filter(None, names)))) < len(filled):
        return names
    return [filled[n_above - 1] for n_above in np.cumsum(list(map(bool, names))).tolist()]


def _by_pattern(pattern: str, ids: Mapping[str, _Names]) -> _Found:
    """By what it, or its first bracket, finds in the first ID that it fits throughout."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise LowdimError(
            f"{spell('dataset.group')} is not a regular expression: {error}."
        ) from error
    misfits = []
    for id_name, parts in ids.items():
        matches = [(name, compiled.search(name)) for name in _flat(parts)]
        if unmatched := [name for name, match in matches if name and not match]:
            misfits.append(unmatched[0])
            continue
        groups = as_groups([m[bool(compiled.groups)] or "" if m else "" for _, m in matches])
        return groups, [f"The pattern finds {count(groups):,} groups in the rows' {id_name}."]
    if not misfits:
        raise LowdimError(
            f"The group '{pattern}' is a pattern, and the rows have no IDs. Add some."
        )
    raise LowdimError(
        f"The group pattern '{pattern}' finds nothing in the name {misfits[0][:200]}. "
        "Give a pattern that matches the subject in every name, such as '^[^_]+'."
    )


def _implied(ids: Mapping[str, _Names], labels: np.ndarray | None) -> _Found:
    """Every ID that repeats, as long as the groups that they make together can be split."""
    used, notes = dict[str, np.ndarray](), []
    codes = None if labels is None or not ids else np.unique(labels, return_inverse=True)[1]
    for name in sorted(ids, key=lambda name: not names_subjects(name)):
        if (found := _repeats(name, ids[name], 0 if codes is None else codes.max() + 1)) is None:
            continue
        largest = np.bincount(joined(*used.values(), found)).max() / len(found)
        if codes is not None and _are_classes(found, codes):
            notes.append(f"Each class is one {name}, so its test rows are not independent.")
        elif largest <= _LARGEST_SHARE or (names_subjects(name) and not used):
            used[name] = found
    if not used:
        return None, notes
    groups = np.where(np.max(list(used.values()), axis=0) < 0, -1, joined(*used.values()))
    called = " or ".join(map(_called, used))
    note = advise(
        f"Rows of one {called} stay on one side of every split: {count(groups):,} groups.",
        Cure("name others with {}", "dataset.group"),
        Cure("turn this off with {}", "dataset.group", False),
    )
    return groups, [*notes, note]


def _called(name: str) -> str:
    if name.isdecimal():
        return f"value of column {name}"
    return "index value" if is_index_name(name) else name


def _repeats(name: str, parts: _Names, n_classes: int) -> np.ndarray | None:
    """The groups of names such as S01_rep1 and S01_rep2, or else of equal values."""
    values, n_train = _flat(parts), len(parts[0])
    least = LEAST_SUBJECTS if names_subjects(name) or name.lower() in GROUP_NAMES else LEAST_IDS
    if stems := stems_of(values, n_classes):
        values, least = stems, LEAST_SUBJECTS
    if len(set(values)) == len(values):
        return None
    groups = as_groups(values)
    if not names_people(name) and _count_their_own(values[:n_train], values[n_train:]):
        groups[n_train:] += (groups.max() + 1) * (groups[n_train:] >= 0)
    return groups if least <= count(groups) < (groups >= 0).sum() else None


def _count_their_own(train: list[str], test: list[str]) -> bool:
    """Two files may each number their samples from 1. Then an equal ID is another sample."""
    ours, theirs = set(train) - {""}, set(test) - {""}
    if not ours & theirs:
        return False
    if all(map(str.isdecimal, ours | theirs)) and min(map(int, ours)) == min(map(int, theirs)) < 2:
        return True
    return len(ours & theirs) > len(ours) / 2 and (len(ours) < len(train) or ours <= theirs)


def _are_classes(groups: np.ndarray, codes: np.ndarray) -> bool:
    """Whether each class is one group, which no split could then keep on one side."""
    n_classes = codes.max() + 1
    return bool((groups >= 0).all() and len(np.unique(groups * n_classes + codes)) == n_classes)


def _flat(parts: _Names) -> list[str]:
    return parts[0] if len(parts) == 1 else parts[0] + parts[1]
