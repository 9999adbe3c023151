"""Rows that belong together. A group is a whole number for each row, and -1 is no group."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from lowdim.datasets.labels import UNKNOWN, as_text, one_spelling
from lowdim.datasets.names import names_people, names_subjects
from lowdim.errors import Cure, LowdimError, advise, spell

NAMES = ("groups", "qid")  # that scikit-learn and libsvm give them
LEAST_IDS = 10  # fewer values are a category
LEAST_SUBJECTS = 5
_LARGEST_SHARE = 0.25  # of the rows; a value that is commoner than this is no ID
_REPLICATE = re.compile(
    r"(?i)(?:[\W_]+|(?<=\d))(?:rep(?:licate|eat)?|scan|aug(?:mented)?|dup|copy)[\W_]*\d*\)?$"
    r"|\.rf\.[0-9a-f]+$"
)


def as_groups(values: np.ndarray | Sequence[str]) -> np.ndarray:
    texts = as_text(values).tolist() if isinstance(values, np.ndarray) else values
    keys = {text: one_spelling(text.strip()).casefold() for text in dict.fromkeys(texts)}
    numbers = {key: number for number, key in enumerate(sorted({*keys.values()} - UNKNOWN))}
    codes = {text: numbers.get(key, -1) for text, key in keys.items()}
    return np.fromiter(map(codes.__getitem__, texts), int, len(texts))


def found_by(pattern: str, names: Iterable[str]) -> list[str]:
    """What the pattern, or its first bracket, finds in each name."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise LowdimError(
            f"{spell('dataset.group')} is not a regular expression: {error}."
        ) from error
    found = []
    for name in names:
        if not (match := compiled.search(name)) and name:
            raise LowdimError(
                f"The group pattern '{pattern}' finds nothing in the name {name[:200]}. "
                "Give a pattern that matches the subject in every name, such as '^[^_]+'."
            )
        found.append(match[bool(compiled.groups)] or "" if match else "")
    return found


def without_replicate(name: str) -> str:
    """S01 for S01_rep2."""
    return _REPLICATE.sub("", name)


def is_pattern(text: object) -> bool:
    return isinstance(text, str) and bool(re.search(r"[\^$*+?\\\[(|{]", text))


def implied_by(
    ids: Mapping[str, Sequence[list[str]]], labels: np.ndarray | None
) -> tuple[np.ndarray | None, list[str]]:
    """The groups of every ID that repeats, as long as they can be split, and notes on them.

    Each of `ids` has the values of the training rows, and then those of any test rows.
    """
    used, notes = dict[str, np.ndarray](), []
    for name in sorted(ids, key=lambda name: not names_subjects(name)):
        if (found := _repeats(name, ids[name])) is None:
            continue
        is_subject = names_subjects(name) and not used
        if _are_classes(found, labels):
            notes.append(f"Each class is one {name}, so its test rows are not independent.")
        elif is_subject or _largest_share(joined(*used.values(), found)) <= _LARGEST_SHARE:
            used[name] = found
    if not used:
        return None, notes
    blank = np.max(list(used.values()), axis=0) < 0
    groups = np.where(blank, -1, joined(*used.values()))
    note = advise(
        f"Rows of one {' or '.join(used)} stay on one side of every split: "
        f"{count(groups):,} groups.",
        Cure("name others with {}", "dataset.group"),
        Cure("turn this off with {}", "dataset.group", False),
    )
    return groups, [*notes, note, *blank_notes(groups)]


def _repeats(name: str, parts: Sequence[list[str]]) -> np.ndarray | None:
    """The groups of equal values, or else of names such as S01_rep1 and S01_rep2."""
    values = [value for part in parts for value in part]
    # Two files may each number their own rows from 1, but not their own patients.
    counted = values if names_people(name) else parts[0]
    least = LEAST_SUBJECTS if names_subjects(name) or name.lower() in NAMES else LEAST_IDS
    if any(map(_REPLICATE.search, values[:: len(values) // 1000 + 1])):
        counted = values = list(map(without_replicate, values))
        least = LEAST_SUBJECTS
    if len(set(counted)) == len(counted) or count(own := as_groups(counted)) == (own >= 0).sum():
        return None
    groups = as_groups(values)
    return groups if count(groups) >= least else None


def _are_classes(groups: np.ndarray, labels: np.ndarray | None) -> bool:
    """Whether each class is one group, which no split could then keep on one side."""
    if labels is None or (groups < 0).any():
        return False
    codes = np.unique(labels, return_inverse=True)[1]
    return len(np.unique(groups * (codes.max() + 1) + codes)) == codes.max() + 1


def count(groups: np.ndarray) -> int:
    return len(np.unique(groups[groups >= 0]))


def _largest_share(groups: np.ndarray) -> float:
    return float(np.bincount(groups[groups >= 0]).max(initial=0) / len(groups))


def blank_notes(groups: np.ndarray | None) -> list[str]:
    n_blank = 0 if groups is None else int((groups < 0).sum())
    return [f"{n_blank:,} row(s) have no group, so each counts as one of its own."] * bool(n_blank)


def joined(*groupings: np.ndarray) -> np.ndarray:
    """Rows that share a group in any of these, directly or through others. Each row has a group."""
    rows = np.arange(len(groupings[0]))
    filled = [np.where(groups < 0, groups.max() + 1 + rows, groups) for groups in groupings]
    if len(filled) == 1:
        return filled[0]
    firsts = []
    for groups in filled:
        _, first, member = np.unique(groups, return_index=True, return_inverse=True)
        firsts.append(first[member])
    return linked(len(rows), np.tile(rows, len(firsts)), np.concatenate(firsts))


def linked(n_rows: int, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The groups that some pairs of rows make."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(ours), bool), (ours, theirs)), (n_rows, n_rows))
    return csgraph.connected_components(links, directed=False)[1]
