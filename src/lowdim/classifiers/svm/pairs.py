"""One against one: solve every pair of classes, and count the pairs' votes."""

import threading
from itertools import combinations
from typing import Any

import numpy as np

from lowdim.classifiers.svm import dual
from lowdim.classifiers.svm.evaluators import Evaluator
from lowdim.classifiers.svm.row_cache import TILE, RowCache, Tile
from lowdim.numerics import resources
from lowdim.numerics.blocks import spans
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import thread_map


def workspace(counts: np.ndarray, dtype: Any) -> int:
    """The bytes that one pair needs: two kernel matrices of a working set, and a tile of rows."""
    rows = int(np.sort(counts)[-2:].sum())
    size = min(rows, dual.MOST_FREE + 4 * dual.MOST_VIOLATORS)
    return size * (2 * size + TILE) * np.dtype(dtype).itemsize + 100 * rows


def class_spans(counts: np.ndarray) -> list[slice]:
    ends = np.cumsum(counts).tolist()
    return [slice(end - count, end) for end, count in zip(ends, counts.tolist(), strict=True)]


def solve_pairs(
    points: np.ndarray,
    counts: np.ndarray,
    costs: np.ndarray,
    evaluator: Evaluator,
    kernel_errors: np.ndarray,
    tol: float,
    most_steps: int,
) -> list[dual.Solution]:
    """`points` are sorted by class. Threads take whole pairs, and share a pair if there are few."""
    classes = class_spans(counts)

    def tiles_of(span: slice) -> list[Tile]:
        parts = [points[span][part] for part in spans(span.stop - span.start, TILE)]
        return [Tile(len(part), evaluator(part)) for part in parts]

    tiles = list(thread_map(tiles_of, classes))
    dtype = np.dtype(np.float32 if kernel_errors.any() else np.float64)
    most_cells = int(np.sort(counts)[-2:].sum()) ** 2
    buffers = threading.local()
    pairs = list(combinations(range(len(counts)), 2))

    def solve(pair: tuple[int, int]) -> dual.Solution:
        a, b = pair
        if not hasattr(buffers, "rows"):
            share = 1 / min(run.n_jobs, len(pairs))
            room = (run.memory - 3 * points.nbytes) * share - workspace(counts, dtype)
            buffers.rows = np.empty(int(np.clip(room // 2 // dtype.itemsize, 0, most_cells)), dtype)
        members = np.r_[classes[a], classes[b]]
        signs = np.repeat([1.0, -1.0], counts[[a, b]])
        problem = dual.Problem(
            points, members, signs, costs[members], evaluator, kernel_errors[members]
        )
        cache = RowCache(tiles[a] + tiles[b], buffers.rows)
        return dual.solve(problem, cache, tol, most_steps, report)

    def report(violation: float) -> None:
        bar.set_postfix_str(f"violation {violation:.2g}, stops at {tol:g}", refresh=False)
        bar.update(0)

    run, solutions = resources.current(), []
    with progress(None, "SVC pairs", len(pairs)) as bar:
        for solution in thread_map(solve, pairs, workspace(counts, dtype)):
            solutions.append(solution)
            bar.update()
    return solutions


def dual_coefficients(
    solutions: list[dual.Solution], codes: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """The support points, and their coefficients in libsvm's layout: one row per rival class."""
    support = np.unique(np.concatenate([solution.support for solution in solutions]))
    coefficients = np.zeros((n_classes - 1, len(support)))
    for (a, b), solution in zip(combinations(range(n_classes), 2), solutions, strict=True):
        rival = np.where(codes[solution.support] == a, b - 1, a)
        coefficients[rival, np.searchsorted(support, solution.support)] = solution.beta
    return support, coefficients


def join_pairs(by_class: np.ndarray) -> np.ndarray:
    """From sums of shape (class, rival, ...) to the sum of each pair."""
    a, b = np.triu_indices(len(by_class), 1)
    return by_class[a, b - 1] + by_class[b, a]


def as_tournament(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """From (row, pair) to (row, class, rival), positive where the class beats its rival."""
    a, b = np.triu_indices(n_classes, 1)
    table = np.zeros((len(decisions), n_classes, n_classes))
    table[:, a, b], table[:, b, a] = decisions, -decisions
    return table


def votes(tournament: np.ndarray) -> np.ndarray:
    """As in libsvm, a decision of exactly zero goes to the later class."""
    earlier_rival = np.tri(tournament.shape[1], k=-1, dtype=bool)
    return ((tournament > 0) | ((tournament == 0) & earlier_rival)).sum(axis=2)
