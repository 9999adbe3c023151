"""Put new rows to the vote of every pair of classes, a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass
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
    n_vectors: int
    against: Callable[[np.ndarray], KernelMatrix]  # the kernel of the vectors with some new rows

    @classmethod
    def of(cls, model: Any) -> Self:
        """Of a fitted `SVC`."""
        sign, vectors, n_vectors = model._sign, model.support_vectors_, len(model.support_)
        dtype, intercepts = np.dtype(model.precision_), sign * model.intercept_
        if model.kernel == "linear":  # each pair needs only its normal
            normals, ends = sign * model.coef_, np.arange(len(intercepts) + 1)
            numbers, ones = ends[:-1].astype(np.int32), np.ones(len(normals))
            ballot = Ballot(len(model.classes_), ends, numbers, ones, intercepts)
            return cls(ballot, len(normals), _through(Kernel("linear"), normals, np.float64))
        weights = np.multiply(sign, model.dual_coef_, dtype=dtype, order="C")
        ballot = voting.ballot(weights, model.n_support_, intercepts)
        if model.kernel == "precomputed":
            return cls(ballot, n_vectors, _by(lambda K, i: K[:, model.support_[i]].T))
        if callable(model.kernel):
            return cls(ballot, n_vectors, _by(lambda X, i: model.kernel(vectors[i], X)))
        return cls(ballot, n_vectors, _through(model._kernel(), vectors, dtype))

    def poll(
        self, X: np.ndarray, summarise: Callable[[Tally], np.ndarray], wanted: str = "votes"
    ) -> np.ndarray:
        """Stack the summary of each block's tally, which holds the votes and what is `wanted`."""
        n_classes, n_pairs = self.ballot.n_classes, len(self.ballot.intercepts)
        heights = dict.fromkeys(Tally._fields, 0) | {"votes": n_classes}
        heights[wanted] = n_pairs if wanted == "decisions" else n_classes
        work = self.n_vectors * (X.shape[1] + 12) + 2 * len(self.ballot.weights)
        step = min(_BLOCK_WORK // work, BLOCK_CELLS // max(X.shape[1], *heights.values()))

        def decide(block: np.ndarray) -> np.ndarray:
            return summarise(self._tally(block, heights))[: len(block)]

        return map_rows(decide, X, step=_whole(step), title="Predicting")

    def _tally(self, block: np.ndarray, heights: dict[str, int]) -> Tally:
        matrix, vectors = self.against(block), np.arange(self.n_vectors)
        rows = np.minimum(np.arange(len(block) + -len(block) % ROWS), len(block) - 1)
        tally = Tally(*(np.zeros((height, len(rows))) for height in heights.values()))
        tally.weakest.fill(np.inf)
        for part in spans(len(rows), _whole(_KERNEL_CELLS // max(self.n_vectors, 1))):
            voting.count(matrix.columns(rows[part]).block(vectors), self.ballot, tally, part.start)
        return tally


def _whole(n_rows: int) -> int:
    return max(n_rows // ROWS, 1) * ROWS


def _through(kernel: Kernel, vectors: np.ndarray, dtype: Any) -> Callable[..., KernelMatrix]:
    left = map_rows(lambda block: kernel.left(block, dtype), vectors)
    return lambda block: matrices.of_factors(kernel, left, kernel.left(block, dtype))


def _by(entries: Callable[[np.ndarray, np.ndarray], Any]) -> Callable[..., KernelMatrix]:
    return lambda block: matrices.of_entries(lambda i, j: entries(block[j], i))
