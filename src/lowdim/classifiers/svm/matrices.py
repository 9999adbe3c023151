"""A kernel matrix that is never held whole: choose some columns, then ask for rows by number."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from lowdim.classifiers.svm import copies, products
from lowdim.numerics import devices
from lowdim.numerics.blocks import spans
from lowdim.numerics.kernels import Kernel
from lowdim.numerics.threads import stop_if_abandoned, thread_map

Entries: TypeAlias = Callable[[np.ndarray, np.ndarray], Any]  # from row and column numbers

CHEAP = 24  # an entry of so few multiplications is as quick to compute as to move about
COSTLY = 64  # and one of so many is worth keeping for another pair of classes
_READ = 6  # what reading a stored entry costs
_PIECE = 2**26  # multiplications for one thread at a time: a millisecond or two
_WHOLE_PANELS = 64  # columns, on any processor
_BAND = 32 * products.TILE_ROWS
_NEAR_CELLS = 2**17
_FUSED = {"rbf": 12, "linear": 0}  # and what each adds to the cost of the product
_NONE = np.empty(0, np.int64)


def padded(length: int, dtype: np.dtype) -> int:
    """Compiled code reads and writes rows in whole panels."""
    return length + -length % (products.PANEL_BYTES // dtype.itemsize)


@dataclass(frozen=True)
class KernelMatrix:
    dtype: np.dtype
    cost: int  # of an entry, in multiplications
    is_repeatable: bool  # an entry has the same bits in whichever block it is computed
    prepare: Callable[["KernelMatrix", np.ndarray], "Columns"]

    def columns(self, index: np.ndarray) -> "Columns":
        return self.prepare(self, index)

    def square(self, points: np.ndarray, out: np.ndarray) -> None:
        """Write the kernel among `points`, with padding. A costly one is computed by halves."""
        columns, size = self.columns(points), len(points)
        for band in spans(size, _BAND if self.cost > COSTLY else size):
            slots = np.arange(band.start, band.stop)
            columns.fill(out, slots, points[band], stop=band.stop)
            if band.start:
                copies.mirror(out, band.start, band.stop)
                out[: band.start, size:] = 0


class Columns(ABC):
    """Some columns of a matrix, made ready for many rows."""

    def __init__(self, matrix: KernelMatrix, index: np.ndarray) -> None:
        self.matrix, self.index, self.width = matrix, index, padded(len(index), matrix.dtype)

    def block(self, rows: np.ndarray) -> np.ndarray:
        out = np.empty((len(rows), self.width), self.matrix.dtype)
        self.fill(out, np.arange(len(rows)), rows)
        return out

    def fill(
        self, out: np.ndarray, slots: np.ndarray, rows: np.ndarray, offset: int = 0, stop: int = 0
    ) -> None:
        """Write rows into `out[slots, offset:]`, with finite padding, or only up to `stop`."""
        work = partial(self._fill, out, slots, offset, rows)
        _in_pieces(work, stop or len(self.index), len(rows) * self.matrix.cost)

    def sums(
        self,
        weights: np.ndarray,
        rows: np.ndarray,
        stored: Any = None,
        slots: np.ndarray = _NONE,
        offset: int = 0,
    ) -> np.ndarray:
        """`weights @ K[rows]`, where the first rows may be had from `stored[slots, offset:]`.

        Those are all rows or whole tiles, and how many they are changes no bit of the result.
        """
        totals, known = np.zeros(self.width), len(slots)
        tiled = np.zeros(len(rows) + products.TILE_ROWS, self.matrix.dtype)
        tiled[: len(rows)] = weights

        def work(part: slice) -> None:
            own = totals[part.start : padded(part.stop, tiled.dtype)]
            if known:
                products.accumulate_stored(own, tiled, stored, slots, offset + part.start)
            if known < len(rows):
                self._accumulate(own, tiled[known:], rows[known:], part)

        _in_pieces(work, len(self.index), known * _READ + (len(rows) - known) * self.matrix.cost)
        return totals[: len(self.index)]

    @abstractmethod
    def _fill(
        self, out: np.ndarray, slots: np.ndarray, offset: int, rows: np.ndarray, part: slice
    ) -> None:
        """Write a part of the columns, and its padding, at its own place after `offset`."""

    def _accumulate(
        self, totals: np.ndarray, weights: np.ndarray, rows: np.ndarray, part: slice
    ) -> None:
        for band in spans(len(rows), _BAND):
            block = np.empty((len(rows[band]), len(totals)), weights.dtype)
            slots = np.arange(len(block))
            self._fill(block, slots, -part.start, rows[band], part)
            products.accumulate_stored(totals, weights[band.start :], block, slots, 0)


class _Given(Columns):
    def __init__(self, entries: Entries, matrix: KernelMatrix, index: np.ndarray) -> None:
        super().__init__(matrix, index)
        self._entries = entries

    def _fill(
        self, out: np.ndarray, slots: np.ndarray, offset: int, rows: np.ndarray, part: slice
    ) -> None:
        start, stop = offset + part.start, offset + part.stop
        block = np.reshape(self._entries(rows, self.index[part]), (len(rows), stop - start))
        out[slots, start:stop] = block
        out[slots, stop : offset + padded(part.stop, out.dtype)] = 0


class _Packed(Columns):
    """An RBF or linear entry goes from the factors to its place, or its sum, in one step."""

    def __init__(
        self,
        kernel: Kernel,
        left: np.ndarray,
        right: np.ndarray,
        matrix: KernelMatrix,
        index: np.ndarray,
    ) -> None:
        super().__init__(matrix, index)
        self._kernel, self._left, self._gaussian = kernel, left, kernel.name == "rbf"
        self._panels = products.pack(right, index, self._gaussian)

    def _fill(
        self, out: np.ndarray, slots: np.ndarray, offset: int, rows: np.ndarray, part: slice
    ) -> None:
        panels, start = self._panels_of(part), offset + part.start
        if self._kernel.name in _FUSED:
            return products.fill(out, slots, start, self._left, rows, panels, self._gaussian)
        width = len(panels) * panels.shape[2]
        for band in spans(len(rows), _NEAR_CELLS // width + products.TILE_ROWS):
            block = np.empty((len(rows[band]), width), out.dtype)
            products.fill(block, np.arange(len(block)), 0, self._left, rows[band], panels, False)
            out[slots[band], start : start + width] = self._kernel.finish(block)
        return None

    def _accumulate(
        self, totals: np.ndarray, weights: np.ndarray, rows: np.ndarray, part: slice
    ) -> None:
        if self._kernel.name not in _FUSED:
            return super()._accumulate(totals, weights, rows, part)
        panels = self._panels_of(part)
        return products.accumulate(totals, weights, self._left, rows, panels, self._gaussian)

    def _panels_of(self, part: slice) -> np.ndarray:
        lanes = self._panels.shape[2]
        return self._panels[part.start // lanes : -(-part.stop // lanes)]


def of_entries(entries: Entries, dtype: Any = np.float64) -> KernelMatrix:
    return KernelMatrix(np.dtype(dtype), 2 * COSTLY, False, partial(_Given, entries))


def of_factors(kernel: Kernel, left: np.ndarray, right: np.ndarray) -> KernelMatrix:
    """The points of both sides are given as the kernel's left factors."""
    if devices.uses_torch():
        return of_entries(_on_torch(kernel, left, right), left.dtype)
    cost = left.shape[1] + _FUSED.get(kernel.name, 48)
    return KernelMatrix(left.dtype, cost, True, partial(_Packed, kernel, left, right))


def _in_pieces(work: Callable[[slice], None], n_columns: int, column_cost: int) -> None:
    """The pieces follow the shape alone, and Ctrl-C is heard between them."""

    def heedful(part: slice) -> None:
        stop_if_abandoned()
        work(part)

    n_pieces = -(-n_columns * column_cost // _PIECE)
    if n_pieces == 1:
        work(slice(0, n_columns))
    elif n_pieces:
        width = -(-n_columns // (n_pieces + n_pieces % 2))
        list(thread_map(heedful, spans(n_columns, width + -width % _WHOLE_PANELS)))


def _on_torch(kernel: Kernel, left: np.ndarray, right: np.ndarray) -> Entries:
    """The points stay on the device."""
    device = devices.torch_device()
    import torch

    with devices.exact_torch():
        A = torch.as_tensor(np.require(left, requirements="W"), device=device)
        B = torch.as_tensor(right[:, [*range(right.shape[1] - 2), -1, -2]], device=device)

    @devices.exact_torch()
    def entries(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        values = A[rows] @ B[columns].T
        if kernel.name == "rbf":
            return values.clamp_(-60, 0).exp_().cpu().numpy()
        return kernel.finish(values.cpu().numpy())

    return entries
