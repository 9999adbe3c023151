"""From the kernel between support vectors and new rows to each pair's decision, and their tally.

A decision is positive for the earlier class of its pair. As in libsvm, zero is for the later one.
"""

from typing import NamedTuple

import numpy as np

from lowdim.numerics import simd
from lowdim.numerics.compiled import compiled, inlined
from lowdim.numerics.simd import if_at_least, load, multiply_add, smaller, store, widened

ROWS = 64  # new rows are decided so many at a time, or a multiple
_BYTES = 4 * ROWS
_TERMS = 16  # are summed in the kernel's precision, and those sums in float64


class Ballot(NamedTuple):
    """Each pair's decision, as a sparse row of weights for the vectors."""

    n_classes: int
    starts: np.ndarray
    vectors: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray


class Tally(NamedTuple):
    """One column for each new row. What is not wanted has no rows."""

    votes: np.ndarray  # by class
    totals: np.ndarray  # by class: the sum of its decisions against all rivals
    weakest: np.ndarray  # by class: the least of those
    decisions: np.ndarray  # by pair


@compiled()
def ballot(coefficients: np.ndarray, n_support: np.ndarray, intercepts: np.ndarray) -> Ballot:
    """From libsvm's layout, which has one row of coefficients for each rival class."""
    n_classes, n_weights = len(n_support), 0
    for value in coefficients.flat:
        n_weights += value != 0
    starts = np.zeros(len(intercepts) + 1, np.int64)
    vectors, weights = (
        np.empty(n_weights + 1, np.int32),
        np.empty(n_weights + 1, coefficients.dtype),
    )
    pair = end = first_of_a = 0
    for a in range(n_classes):
        first_of_b = first_of_a + n_support[a]
        for b in range(a + 1, n_classes):
            for rival, first, count in (
                (b - 1, first_of_a, n_support[a]),
                (a, first_of_b, n_support[b]),
            ):
                for vector in range(first, first + count):
                    vectors[end], weights[end] = vector, coefficients[rival, vector]
                    end += weights[end] != 0
            pair, first_of_b = pair + 1, first_of_b + n_support[b]
            starts[pair] = end
        first_of_a += n_support[a]
    return Ballot(n_classes, starts, vectors, weights, intercepts)


@compiled()
def count(kernel: np.ndarray, ballot: Ballot, tally: Tally, offset: int) -> None:
    """Add the new rows in the columns of `kernel` to the tally, from its column `offset` on."""
    votes, totals, weakest, decisions = tally
    for column in range(0, kernel.shape[1], _BYTES // kernel.itemsize):
        pair, at = 0, offset + column
        for a in range(ballot.n_classes):
            for b in range(a + 1, ballot.n_classes):
                decision = _decision(kernel, column, ballot, pair)
                for_b = if_at_least(0, decision, 1, 0)
                store(votes, (a, at), load(votes, (a, at), for_b) + (1 - for_b))
                store(votes, (b, at), load(votes, (b, at), for_b) + for_b)
                if len(totals):
                    store(totals, (a, at), load(totals, (a, at), decision) + decision)
                    store(totals, (b, at), load(totals, (b, at), decision) - decision)
                if len(weakest):
                    for own, margin in ((a, decision), (b, 0 - decision)):
                        store(weakest, (own, at), smaller(load(weakest, (own, at), margin), margin))
                if len(decisions):
                    store(decisions, (pair, at), decision)
                pair += 1


@inlined
def _decision(kernel: np.ndarray, column: int, ballot: Ballot, pair: int) -> np.ndarray:
    nothing, end = simd.zeros(kernel, _BYTES), ballot.starts[pair + 1]
    total = widened(nothing)
    for first in range(ballot.starts[pair], end, _TERMS):
        part = nothing
        for k in range(first, min(first + _TERMS, end)):
            line = load(kernel, (ballot.vectors[np.uint64(k)], column), part)
            part = multiply_add(ballot.weights[np.uint64(k)], line, part)
        total = total + widened(part)
    return total + ballot.intercepts[pair]
