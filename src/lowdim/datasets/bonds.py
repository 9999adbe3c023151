"""Which rows must stay on one side of a split: those of one group, and copies of each other."""

import numpy as np

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.groups import count, joined
from lowdim.datasets.near_copies import near_copies
from lowdim.errors import Cure, advise, listing
from lowdim.numerics.blocks import Rows, dense, rows_per_block
from lowdim.numerics.hashing import row_hashes

_WHOLE_CLASS = 0.8  # of its rows


def bonds(dataset: Dataset, near: bool) -> tuple[np.ndarray | None, list[str]]:
    """A number for each row, which those that belong together share."""
    groupings, notes = [] if dataset.groups is None else [dataset.groups], []
    _, first, content = np.unique(row_hashes(dataset.rows), return_index=True, return_inverse=True)
    copies = len(content) - len(first)
    if copies and not (copies > len(content) / 20 and _coincide_by_chance(dataset.rows)):
        groupings.append(content)
        notes.append(
            f"{copies:,} row(s) are exact copies of others, and stay on one side with them."
        )
    distinct = np.sort(first)
    if near and (found := near_copies(dataset.rows, distinct, dataset.layout)) is not None:
        clumps = found[np.searchsorted(distinct, first[content])]
        clumps[np.bincount(found)[clumps] < 2] = -1
        clumps, class_notes = _without_whole_classes(clumps, dataset)
        notes += class_notes
        before = count(joined(*groupings)) if groupings else len(dataset)
        if count(joined(*groupings, clumps)) < before:
            groupings.append(clumps)
            cause = (
                f"{(clumps >= 0).sum():,} rows are near copies of each other, in "
                f"{count(clumps):,} group(s), and each group stays on one side."
            )
            notes.append(advise(cause, Cure("turn this off with {}", "prepare.near_copies", False)))
    return joined(*groupings) if groupings else None, notes


def _without_whole_classes(clumps: np.ndarray, dataset: Dataset) -> tuple[np.ndarray, list[str]]:
    """A class that is one tight clump cannot be kept on one side."""
    if (labels := dataset.class_labels) is None:
        return clumps, []
    classes, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    cells, counts = np.unique(clumps * len(classes) + codes, return_counts=True)
    clump, code = np.divmod(cells, len(classes))
    whole = (counts >= _WHOLE_CLASS * sizes[code]) & (clump >= 0)
    note = (
        f"The rows of the class {listing(classes[code[whole]], 5)} are near copies of each other, "
        "so its test rows are much like its training rows."
    )
    return np.where(np.isin(clumps, clump[whole]), -1, clumps), [note] * bool(whole.any())


def _coincide_by_chance(rows: Rows) -> bool:
    """A few coarse columns give equal rows that are no copies: shuffling them apart does too."""
    rng = np.random.default_rng(0)
    n_rows = min(rows.shape[0], 4 * rows_per_block(rows.shape[1]))
    sample = dense(rows[np.sort(rng.choice(rows.shape[0], n_rows, replace=False))])
    seen, by_chance = (
        n_rows - len(np.unique(row_hashes(block)))
        for block in (sample, rng.permuted(sample, axis=0))
    )
    return by_chance > seen / 2
