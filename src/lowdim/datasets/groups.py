"""Rows that belong together. A group is a whole number for each row, and -1 is no group."""

import re
from collections.abc import Sequence

import numpy as np

from lowdim.datasets.labels import UNKNOWN, one_spelling

_PADDING = re.compile(r"^0+(?=\d+$)")  # a spreadsheet drops it


def as_groups(names: Sequence[str]) -> np.ndarray:
    keys = {
        name: _PADDING.sub("", one_spelling(name.strip()).casefold())
        for name in dict.fromkeys(names)
    }
    numbers = {key: number for number, key in enumerate(sorted({*keys.values()} - UNKNOWN))}
    codes = {name: numbers.get(key, -1) for name, key in keys.items()}
    return np.fromiter(map(codes.__getitem__, names), int, len(names))


def count(groups: np.ndarray) -> int:
    return len(np.unique(groups[groups >= 0]))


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
