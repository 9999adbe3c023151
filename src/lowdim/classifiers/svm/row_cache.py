"""Kernel rows that are kept while they are likely to be wanted again."""

import threading
from collections.abc import Sequence

import numpy as np

from lowdim.classifiers.svm import copies
from lowdim.classifiers.svm.matrices import CHEAP, Columns
from lowdim.classifiers.svm.products import TILE_ROWS
from lowdim.numerics import resources

_SPARE_BYTES = 32 * resources.MB  # for the rows of points that are not free


class Segment:
    """The columns of one class. Its own points' rows serve all its pairs, so it may keep them."""

    def __init__(self, columns: Columns, room: int = 0) -> None:
        """With `room` bytes to keep rows in, the columns must be consecutive."""
        self.columns, dtype = columns, columns.matrix.dtype
        capacity = min(room // (columns.width * dtype.itemsize), len(columns.index))
        self._stored = np.empty((capacity, columns.width), dtype)
        self._slot_of = np.full(len(columns.index), -1)
        self._used, self._lock = 0, threading.Lock()

    def fill(self, out: np.ndarray, slots: np.ndarray, rows: np.ndarray, offset: int) -> None:
        if len(self._stored):
            places = self._places(rows)
            kept = places >= 0
            copies.copy_rows(out, slots[kept], offset, self._stored, places[kept])
            slots, rows = slots[~kept], rows[~kept]
        self.columns.fill(out, slots, rows, offset)

    def _places(self, rows: np.ndarray) -> np.ndarray:
        """Where each row is kept by now, or -1. Two threads may each compute and keep a copy."""
        points = rows - self.columns.index[0]
        is_own = (points >= 0) & (points < len(self._slot_of))
        own = points[is_own]
        with self._lock:
            missing = own[self._slot_of[own] < 0][: len(self._stored) - self._used]
            fresh = np.arange(self._used, self._used + len(missing))
            self._used += len(missing)
        self.columns.fill(self._stored, fresh, self.columns.index[missing])
        places = np.full(len(rows), -1)
        with self._lock:
            self._slot_of[missing] = fresh
            places[is_own] = self._slot_of[own]
        return places


class RowCache:
    """The kernel among the points of some segments, which are numbered from zero across them."""

    def __init__(self, segments: Sequence[Segment], storage: np.ndarray) -> None:
        """`storage` is a flat buffer. It is reused from pair to pair, as new pages are slow."""
        self.matrix, self._segments = segments[0].columns.matrix, segments
        self.rows = np.concatenate([segment.columns.index for segment in segments])
        *self._offsets, width = np.cumsum([0, *(s.columns.width for s in segments)]).tolist()
        self._column_of = np.concatenate(
            [at + np.arange(len(s.columns.index)) for s, at in self._placed()]
        )
        capacity = min(len(storage) // width, len(self.rows))
        self._stored = storage[: capacity * width].reshape(capacity, width)
        self.row_bytes = width * storage.itemsize
        self._slot_of = np.full(len(self.rows), -1)
        self._owner = np.empty(0, np.int64)
        self._last_use, self._clock = np.zeros(len(self.rows), np.int64), 0

    def fill(self, out: np.ndarray, start: int, members: np.ndarray) -> None:
        """`out[start:]` becomes the kernel between `members[start:]` and all the members."""
        targets, slots = np.arange(start, len(members)), self._slot_of[members[start:]]
        known, rows = slots >= 0, self.rows[members]
        copies.gather(out, targets[known], self._stored, slots[known], self._column_of[members])
        if not known.all():
            self.matrix.columns(rows).fill(out, targets[~known], rows[targets[~known]])

    def sums(
        self, moves: np.ndarray, moved: np.ndarray, still_free: np.ndarray, n_free: int
    ) -> np.ndarray:
        """`moves @ K[moved]`. Free points will move again, so their rows have the first claim."""
        claims = still_free | (self.matrix.cost > CHEAP)
        order = np.argsort(~still_free, kind="stable")
        moves, moved = moves[order], moved[order]
        wanted = min(int(np.count_nonzero(claims)), len(self._stored))
        wanted -= wanted % TILE_ROWS if wanted < len(moved) else 0
        enough = max(wanted, n_free) + _SPARE_BYTES // self.row_bytes
        slots, rows = self._slots(moved[:wanted], min(enough, len(self._stored))), self.rows[moved]
        return np.concatenate(
            [s.columns.sums(moves, rows, self._stored, slots, at) for s, at in self._placed()]
        )

    def _placed(self) -> list[tuple[Segment, int]]:
        return list(zip(self._segments, self._offsets, strict=True))

    def _slots(self, points: np.ndarray, capacity: int) -> np.ndarray:
        """Missing rows take new slots up to `capacity`, and then those unused for longest."""
        self._clock += 1
        self._last_use[points] = self._clock
        missing, used = points[self._slot_of[points] < 0], len(self._owner)
        slots = np.arange(used, min(used + len(missing), capacity))
        owners = np.concatenate([self._owner, slots])
        if short := len(missing) - len(slots):
            stale = np.argsort(self._last_use[self._owner])[:short]
            self._slot_of[self._owner[stale]] = -1
            slots = np.concatenate([slots, stale])
        owners[slots], self._slot_of[missing], self._owner = missing, slots, owners
        for segment, offset in self._placed():
            segment.fill(self._stored, slots, self.rows[missing], offset)
        return self._slot_of[points]
