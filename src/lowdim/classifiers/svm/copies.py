"""Compiled copies of parts of a matrix. Unsigned indices spare Numba a check for negative ones."""

import numpy as np

from lowdim.numerics.compiled import compiled


@compiled()
def gather(
    out: np.ndarray, slots: np.ndarray, source: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> None:
    """`out[slots, : len(columns)] = source[rows][:, columns]`."""
    order = np.argsort(columns)  # so that each row is read from left to right
    ordered = columns[order]
    for i in range(len(rows)):
        slot, row = slots[i], rows[i]
        for j in range(len(columns)):
            out[slot, np.uint64(order[j])] = source[row, np.uint64(ordered[j])]


@compiled()
def copy_rows(
    out: np.ndarray, slots: np.ndarray, offset: int, source: np.ndarray, rows: np.ndarray
) -> None:
    """`out[slots, offset : offset + source.shape[1]] = source[rows]`."""
    for i in range(len(rows)):
        target, row = out[slots[i], offset:], source[rows[i]]
        for j in range(len(row)):
            target[j] = row[j]


@compiled()
def mirror(square: np.ndarray, start: int, stop: int) -> None:
    """`square[:start, start:stop] = square[start:stop, :start].T`."""
    for top in range(start, stop, 64):
        for j in range(start):
            for i in range(top, min(top + 64, stop)):
                square[j, np.uint64(i)] = square[np.uint64(i), j]
