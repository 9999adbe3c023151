"""Search any number of vectors with one code, a block at a time."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np

from lowdim.datasets.treatments import nonzero
from lowdim.errors import LowdimError
from lowdim.numerics.blocks import BLOCK_CELLS, map_blocks, map_rows
from lowdim.numerics.threads import serial_openmp
from lowdim.retrieval.codes import Similarity, small_tables
from lowdim.retrieval.library import load_faiss

_CELLS = 4 * BLOCK_CELLS
_NO_DOCUMENT = -(2**31)  # -1, -2... are the judged documents that the data lacks


@dataclass(frozen=True)
class Vectors:
    """Some rows of a matrix, which may be on disk."""

    matrix: np.ndarray
    places: np.ndarray  # in `matrix`
    numbers: np.ndarray  # that they are known by
    similarity: Similarity

    @classmethod
    def of(cls, matrix: np.ndarray, rows: np.ndarray, similarity: Similarity) -> Self:
        return cls(matrix, rows, rows, similarity)

    def __len__(self) -> int:
        return len(self.places)

    def block(self, part: np.ndarray) -> np.ndarray:
        """In float32, and for the cosine at unit length."""
        with np.errstate(over="ignore"):
            block = self.matrix[self.places[part]].astype(np.float32)
            lengths = np.linalg.norm(block, axis=1, keepdims=True)
        if not np.isfinite(lengths).all():
            raise LowdimError("Some vectors have missing or huge values. Correct or remove them.")
        return block / nonzero(lengths).astype("f") if self.similarity == "cosine" else block

    def gathered(self) -> Self:
        """Apart from the rest of their matrix."""
        places = np.arange(len(self))
        matrix = map_rows(self.block, places, self.matrix.shape[1])
        return type(self)(matrix, places, self.numbers, self.similarity)


@dataclass(frozen=True)
class Found:
    """A row for each query. Of both scores, more is nearer."""

    numbers: np.ndarray
    estimates: np.ndarray  # by the code
    exact: np.ndarray

    def best(self, count: int, by: np.ndarray) -> Self:
        order = np.argsort(-by, axis=1, kind="stable")[:, :count]
        return type(self)(*(np.take_along_axis(v, order, axis=1) for v in vars(self).values()))


def search(index: Any, documents: Vectors, queries: np.ndarray, depth: int) -> Found:
    """As if the empty `index` held all the documents."""
    faiss = load_faiss()
    empty, sign = faiss.serialize_index(index), -1 if index.metric_type == faiss.METRIC_L2 else 1

    def in_block(part: np.ndarray) -> Found:
        block, filled = documents.block(part), faiss.deserialize_index(empty)
        with serial_openmp(), small_tables:
            filled.add(block)
            scores, places = filled.search(queries, min(depth, len(part)))
        exact = [_nearness(queries, block[column], documents.similarity) for column in places.T]
        none = places < 0  # where a code overflows, faiss finds nothing
        numbers, nearness = documents.numbers[part][places], np.column_stack(exact)
        numbers[none] = _NO_DOCUMENT
        return Found(numbers, sign * scores, np.where(none, -np.inf, nearness))

    def merged(*both: Found) -> Found:
        found = Found(*map(np.hstack, zip(*(vars(one).values() for one in both), strict=True)))
        return found.best(depth, found.estimates)

    everyone, step = np.arange(len(documents)), max(_CELLS // index.d, depth)
    blocks = map_blocks(in_block, everyone, step, workspace=16 * _CELLS, title="Searching")
    return reduce(merged, blocks)


def _nearness(a: np.ndarray, b: np.ndarray, similarity: Similarity) -> np.ndarray:
    if similarity == "euclidean":
        return -np.einsum("ij,ij->i", gaps := a - b, gaps)
    return np.einsum("ij,ij->i", a, b)
