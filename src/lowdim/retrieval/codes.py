"""The ways to store a vector in fewer bytes, each as a trained and empty faiss index."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from lowdim.numerics.borrowing import Borrowed
from lowdim.numerics.threads import serial_blas, serial_openmp
from lowdim.retrieval.library import load_faiss

Similarity: TypeAlias = Literal["cosine", "dot", "euclidean"]
Reduction: TypeAlias = Literal["pca", "truncation"]
Kind: TypeAlias = Literal["float32", "float16", "int8", "int4", "bit", "rabitq", "pq", "opq"]

NEIGHBOURS = 10
PRODUCTS = ("pq", "opq")  # each byte names one of 256 learned pieces of a vector
_PIECES = (8, 16)  # dimensions in such a piece
_FACTORY = {
    **{"float32": "Flat", "float16": "SQfp16", "int8": "SQ8", "int4": "SQ4", "bit": "LSHt"},
    **{"rabitq": "RaBitQ", "pq": "PQ{0}np", "opq": "OPQ{0},PQ{0}np"},
}
# faiss's own rounds take ten times as long, and keep about one more neighbour in a hundred.
_ROUNDS, _TURNS = 8, 5


@dataclass(frozen=True)
class Code:
    reduction: Reduction | None
    dimensions: int
    kind: Kind
    n_pieces: int = 0

    def __str__(self) -> str:
        kinds = {"bit": "one bit", "rabitq": "RaBitQ", "pq": "PQ", "opq": "OPQ"}
        kind = kinds.get(self.kind, self.kind)
        if not self.reduction:
            return f"{kind} on all {self.dimensions:,} dimensions"
        if self.reduction == "pca":
            return f"{kind} after PCA to {self.dimensions:,} dimensions"
        return f"{kind} on the first {self.dimensions:,} dimensions"


def crossed(
    width: int, counts: Sequence[int], reductions: Sequence[Reduction], kinds: Sequence[Kind]
) -> Iterator[Code]:
    """Full precision comes first."""
    yield Code(None, width, "float32")
    shapes: list[tuple[Reduction | None, int]] = [(None, width)]
    for reduction, count in shapes + [(way, count) for way in reductions for count in counts]:
        for kind in kinds:
            if kind in PRODUCTS:
                sizes = dict.fromkeys(_divisor(count, count // piece) for piece in _PIECES)
                yield from (Code(reduction, count, kind, size) for size in sizes)
            elif reduction or kind != "float32":
                yield Code(reduction, count, kind)


@dataclass(frozen=True)
class Trainer:
    """`rows` have unit length if the similarity is cosine. `axes` are their principal ones."""

    rows: np.ndarray
    axes: np.ndarray
    similarity: Similarity
    seed: int

    @property
    def workspace(self) -> int:
        """The bytes that training one code can take."""
        return 4 * self.rows.nbytes + 32 * self.rows.shape[1] ** 2

    def index(self, code: Code) -> Any:
        faiss = load_faiss()
        with serial_blas, serial_openmp(), small_tables:
            rotates = code.kind == "rabitq" and code.reduction != "pca"
            recipe = "RR," * rotates + _FACTORY[code.kind].format(code.n_pieces)
            metric = faiss.METRIC_L2 if code.kind == "bit" else self._metric
            coder = faiss.index_factory(code.dimensions, recipe, metric)
            learner = self._hurry(coder) if code.kind in PRODUCTS else None
            index = _after(self._reducing(code), coder)
            index.train(self.rows)
            del learner  # faiss holds no reference of its own
            return index

    def for_use(self, code: Code, rescore: int | None) -> bytes:
        """The file of an index that takes vectors as they are. It ranks `rescore` of them again."""
        faiss = load_faiss()
        index = self.index(code)
        if rescore:
            index = faiss.IndexRefineFlat(index)
            index.k_factor = (rescore + 0.5) / NEIGHBOURS  # faiss rounds the product down
        unit = [faiss.NormalizationTransform(index.d)] * (self.similarity == "cosine")
        return bytes(faiss.serialize_index(_after(unit, index)))

    @property
    def _metric(self) -> int:
        faiss = load_faiss()
        return int(
            faiss.METRIC_L2 if self.similarity == "euclidean" else faiss.METRIC_INNER_PRODUCT
        )

    def _reducing(self, code: Code) -> list[Any]:
        faiss = load_faiss()
        width, count = self.rows.shape[1], code.dimensions
        if not code.reduction:
            return []
        step = faiss.RemapDimensionsTransform(width, count, False)
        if code.reduction == "pca":
            # A code spends as much on each dimension, so a turn shares the variance out evenly.
            turn = np.linalg.qr(np.random.default_rng(self.seed).normal(size=(count, count)))[0]
            step = faiss.LinearTransform(width, count, False)
            faiss.copy_array_to_vector((turn @ self.axes[:count]).astype("f").ravel(), step.A)
            step.is_trained = True
        return [step] + [faiss.NormalizationTransform(count)] * (self.similarity == "cosine")

    def _hurry(self, coder: Any) -> Any:
        """Returns the quantiser that OPQ learns its turn with."""
        faiss = load_faiss()
        turns = hasattr(coder, "chain")
        final = (faiss.downcast_index(coder.index) if turns else coder).pq
        learner = faiss.ProductQuantizer(final.d, final.M, final.nbits)
        for means in (final.cp, learner.cp):
            means.niter, means.min_points_per_centroid, means.seed = _ROUNDS, 1, self.seed % 2**30
        if turns:
            turn = faiss.downcast_VectorTransform(coder.chain.at(0))
            turn.niter, turn.niter_pq_0, turn.niter_pq, turn.pq = _TURNS, 2, 1, learner
        return learner


@Borrowed
def small_tables() -> Iterator[None]:
    """By itself, PQ tabulates the distances of 262,144 vectors at once: a kilobyte per piece."""
    faiss = load_faiss()
    usual = faiss.cvar.product_quantizer_compute_codes_bs
    faiss.cvar.product_quantizer_compute_codes_bs = 128
    yield
    faiss.cvar.product_quantizer_compute_codes_bs = usual


def _after(steps: list[Any], index: Any) -> Any:
    faiss = load_faiss()
    index = faiss.IndexPreTransform(index) if steps else index
    for step in reversed(steps):
        index.prepend_transform(step)
    return index


def _divisor(number: int, most: int) -> int:
    return next(size for size in range(max(most, 1), 0, -1) if number % size == 0)
