"""Kernel rows of one pair of classes, kept within a memory budget."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lowdim.classifiers.svm import smo
from lowdim.classifiers.svm.evaluators import Columns
from lowdim.numerics import resources
from lowdim.numerics.blocks import spans
from lowdim.numerics.threads import thread_map

TILE = 1008  # columns; not a power of two, or the rows of a block would compete for cache sets


@dataclass(frozen=True)
class Tile:
    width: int
    block: Columns


class RowCache:
    def __init__(self, tiles: Sequence[Tile], storage: np.ndarray) -> None:
        """`storage` is a flat buffer. It is reused from pair to pair, as new pages are slow."""
        self._tiles = tiles
        self._starts = np.cumsum([0, *(tile.width for tile in tiles)]).tolist()
        n = self._starts[-1]
        capacity = min(len(storage) // n, n)
        self._rows = storage[: capacity * n].reshape(capacity, n)
        self._slot_of = np.full(n, -1)
        self._owner = np.full(capacity, -1)

    def missing(self, moved: np.ndarray) -> np.ndarray:
        return self._slot_of[moved] < 0

    def update_gradient(
        self,
        gradient: np.ndarray,
        moved: np.ndarray,
        moves: np.ndarray,
        missing_points: np.ndarray,
        worth_keeping: np.ndarray,
    ) -> None:
        """Subtract `moves @ K[moved]`, computing the missing rows and keeping what fits."""
        missing = self.missing(moved)
        self._make_room(moved[missing & worth_keeping], moved)
        slots = self._slot_of[moved]
        fresh_index = np.where(missing, np.cumsum(missing) - 1, -1)
        nothing = np.empty((0, 0), self._rows.dtype)

        def update(share: slice) -> None:
            for tile, start in zip(self._tiles[share], self._starts[share], strict=True):
                fresh = tile.block(missing_points) if len(missing_points) else nothing
                part = gradient[start : start + tile.width]
                smo.update_gradient(part, moves, self._rows, start, slots, fresh, fresh_index)

        threads = resources.current().n_jobs if len(moved) * len(gradient) > 2**20 else 1
        shares = spans(len(self._tiles), -(-len(self._tiles) // threads))
        list(thread_map(update, shares, len(missing_points) * TILE * self._rows.itemsize))

    def _make_room(self, newcomers: np.ndarray, in_use: np.ndarray) -> None:
        slots = np.flatnonzero(self._owner < 0)[: len(newcomers)]
        if len(slots) < len(newcomers):
            idle = np.flatnonzero((self._owner >= 0) & ~np.isin(self._owner, in_use))
            idle = idle[: len(newcomers) - len(slots)]
            self._slot_of[self._owner[idle]] = -1
            slots = np.concatenate([slots, idle])
        self._owner[slots] = newcomers[: len(slots)]
        self._slot_of[newcomers[: len(slots)]] = slots
