"""Put new rows to the vote of the pairs of classes, a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lowdim.classifiers.svm import matrices, voting
from lowdim.classifiers.svm.matrices import KernelMatrix
from lowdim.classifiers.svm.voting import ROWS, Ballot, Tally
from lowdim.numerics.blocks import BLOCK_CELLS, map_rows, spans
from lowdim.numerics.kernels import Kernel

_BLOCK_WORK = 2**26  # multiplications for one thread at a time
_KERNEL_CELLS = 2**16  # are still in the second cache when they are counted


@dataclass(frozen=True)
class Electorate:
    ballot: Ballot
    vectors: np.ndarray  # the rows of the kernel that the ballot weighs
    against: Callable[[np.ndarray], KernelMatrix]  # the kernel with some new rows

    @classmethod
    def of(cls, model: Any) -> Self:
        """Of a fitted `SVC`."""
        sign, support, numbers = model._sign, model.support_vectors_, np.arange(len(model.support_))
        dtype, intercepts = np.dtype(model.precision_), sign * model.intercept_
        if model.kernel == "linear":  # each pair needs only its normal
            normals, ends = sign * model.coef_, np.arange(len(intercepts) + 1)
            own, ones = ends[:-1].astype(np.int32), np.ones(len(normals))
            ballot = Ballot(len(model.classes_), ends, own, ones, intercepts)
            return cls(ballot, ends[:-1], _through(Kernel("linear"), normals, np.float64))
        weights = np.multiply(sign, model.dual_coef_, dtype=dtype, order="C")
        ballot = voting.ballot(weights, model.n_support_, intercepts)
        if model.kernel == "precomputed":
            return cls(ballot, numbers, _by(lambda K, i: K[:, model.support_[i]].T))
        if callable(model.kernel):
            return cls(ballot, numbers, _by(lambda X, i: model.kernel(support[i], X)))
        return cls(ballot, numbers, _through(model._kernel(), support, dtype))

    def poll(
        self, X: np.ndarray, summarise: Callable[[Tally], np.ndarray], wanted: str
    ) -> np.ndarray:
        """Stack the summary of each block's tally, which holds the votes and what is `wanted`."""

        def decide(block: np.ndarray) -> np.ndarray:
            return summarise(self.tally(block, wanted))[: len(block)]

        widest = max(X.shape[1], self._height(wanted))
        step = min(_BLOCK_WORK // self.work(X), BLOCK_CELLS // widest)
        return map_rows(decide, X, step=_whole(step), title="Predicting")

    def pairs_of(self, c: int) -> tuple[Self, np.ndarray]:
        """An electorate in which only the pairs of this class have weights, and their numbers."""
        ballot, sizes = self.ballot, np.diff(self.ballot.starts)
        is_own = np.equal(np.triu_indices(ballot.n_classes, 1), c).any(axis=0)
        kept = np.flatnonzero(np.repeat(is_own, sizes))
        used, renumbered = np.unique(ballot.vectors[kept], return_inverse=True)
        ballot = ballot._replace(
            starts=np.r_[0, np.cumsum(sizes * is_own)],
            vectors=renumbered.astype(np.int32),
            weights=ballot.weights[kept],
        )
        return replace(self, ballot=ballot, vectors=self.vectors[used]), np.flatnonzero(is_own)

    def work(self, X: np.ndarray) -> int:
        """The multiplications for one row."""
        return len(self.vectors) * (X.shape[1] + 12) + 2 * len(self.ballot.weights)

    def _height(self, field: str) -> int:
        return len(self.ballot.intercepts) if field == "decisions" else self.ballot.n_classes

    def tally(self, block: np.ndarray, wanted: str) -> Tally:
        matrix = self.against(block)
        rows = np.minimum(np.arange(len(block) + -len(block) % ROWS), len(block) - 1)
        heights = (self._height(field) * (field in ("votes", wanted)) for field in Tally._fields)
        tally = Tally(*(np.zeros((height, len(rows))) for height in heights))
        tally.weakest.fill(np.inf)
        for part in spans(len(rows), _whole(_KERNEL_CELLS // max(len(self.vectors), 1))):
            kernel = matrix.columns(rows[part]).block(self.vectors)
            voting.count(kernel, self.ballot, tally, part.start)
        return tally


def _whole(n_rows: int) -> int:
    return max(n_rows // ROWS, 1) * ROWS


def _through(kernel: Kernel, vectors: np.ndarray, dtype: Any) -> Callable[..., KernelMatrix]:
    left = map_rows(lambda block: kernel.left(block, dtype), vectors)
    return lambda block: matrices.of_factors(kernel, left, kernel.left(block, dtype))


def _by(entries: Callable[[np.ndarray, np.ndarray], Any]) -> Callable[..., KernelMatrix]:
    return lambda block: matrices.of_entries(lambda i, j: entries(block[j], i))
