"""One against one: solve every pair of classes."""

import threading
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from lowdim.classifiers.svm import dual, shrinking, smo
from lowdim.classifiers.svm.matrices import COSTLY, KernelMatrix, padded
from lowdim.classifiers.svm.points import Effort, NeedsFloat64, Points
from lowdim.classifiers.svm.row_cache import Segment
from lowdim.classifiers.svm.smo import Solution
from lowdim.numerics import resources
from lowdim.numerics.blocks import allocate
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import serial_blas, thread_map

_SMALL = 768  # rows of a class, up to which its pairs get their whole kernel
_BAND = 512  # rows of several small classes, which are solved in one call


@dataclass(frozen=True)
class Rules:
    tol: float
    most_steps: int  # for each pair
    cache_bytes: int | None = None  # beside the budget's own limit
    may_shrink: bool = True


@dataclass(frozen=True)
class Problem:
    """Its rows are sorted by class, and each has a positive cost."""

    matrix: KernelMatrix
    counts: np.ndarray  # of each class's rows
    costs: np.ndarray
    kernel_errors: np.ndarray  # about the largest in each row; zero in float64
    rules: Rules


def workspace(counts: np.ndarray, dtype: Any) -> int:
    """The least bytes that a solution needs beside the kernel's points."""
    rows = int(np.sort(counts)[-2:].sum())
    squares = 2 * _square_cells(rows, np.dtype(dtype)) * np.dtype(dtype).itemsize
    return squares + 200 * rows + 16 * len(counts) * int(counts.sum() + len(counts))


@serial_blas
def solve(problem: Problem, start: np.ndarray | None = None) -> Solution:
    """`start` is the coefficients of any problem on the same rows, best a similar one."""
    n_classes, n_rows = len(problem.counts), len(problem.costs)
    n_pairs = n_classes * (n_classes - 1) // 2
    solution = Solution(
        coefficients=np.zeros((n_classes - 1, n_rows)) if start is None else start.copy(),
        intercepts=np.zeros(n_pairs),
        steps=np.zeros(n_pairs, np.int64),
        converged=np.zeros(n_pairs, bool),
    )
    starts = np.concatenate([[0], np.cumsum(problem.counts)])
    _solve_by_bands(problem, starts, solution)
    if len(
        left := np.flatnonzero(~solution.converged & (solution.steps < problem.rules.most_steps))
    ):
        _solve_one_by_one(problem, starts, left, solution)
    return solution


def _solve_by_bands(problem: Problem, starts: np.ndarray, solution: Solution) -> None:
    """Small classes form bands, and each call solves all the pairs between two bands."""
    matrix, small = problem.matrix, np.flatnonzero(problem.counts <= _SMALL)
    if len(small) < 2:
        return
    classes = _bands(small, problem.counts)
    rows = [np.concatenate([np.arange(starts[c], starts[c + 1]) for c in band]) for band in classes]
    shapes = [(len(band), padded(len(band), matrix.dtype)) for band in rows]
    cells, squares = allocate((sum(n * width for n, width in shapes),), matrix.dtype), []
    for n, width in shapes:
        squares.append(cells[: n * width].reshape(n, width))
        cells = cells[n * width :]

    def within(i: int) -> None:
        matrix.square(rows[i], squares[i])
        solve_pairs(i, i, squares[i])

    def between(bands: tuple[int, int]) -> None:
        solve_pairs(*bands, matrix.columns(rows[bands[1]]).block(rows[bands[0]]))

    def solve_pairs(i: int, j: int, block: np.ndarray) -> None:
        bands = (classes[i], squares[i]), (classes[j], squares[j])
        given = (
            starts,
            problem.costs,
            problem.kernel_errors,
            problem.rules.tol,
            problem.rules.most_steps,
        )
        if smo.solve_small_pairs(*bands, block, *given, solution) > problem.rules.tol / 4:
            raise NeedsFloat64

    task_bytes = 40 * max(n for n, _ in shapes) ** 2  # a block, and a pair's kernel in float64
    list(thread_map(within, range(len(rows)), task_bytes))
    if len(rows) > 1:
        tasks = list(combinations(range(len(rows)), 2))
        list(progress(thread_map(between, tasks, task_bytes), "SVC pairs", len(tasks)))


def _bands(classes: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    bands, size = list[list[int]](), np.inf
    for c, count in zip(classes.tolist(), counts[classes].tolist(), strict=True):
        if size + count > _BAND:
            bands.append([])
            size = 0
        bands[-1].append(c)
        size += count
    return [np.array(band) for band in bands]


def _solve_one_by_one(
    problem: Problem, starts: np.ndarray, numbers: np.ndarray, solution: Solution
) -> None:
    """The large pairs, and small ones that are slow. Threads share a pair if there are few."""
    matrix, run, dtype = problem.matrix, resources.current(), problem.matrix.dtype
    first, second = (side[numbers].tolist() for side in np.triu_indices(len(problem.counts), 1))
    most_rows = int((problem.counts[first] + problem.counts[second]).max())
    least, rules = workspace(problem.counts, dtype), problem.rules
    spare = max(run.memory - least * min(run.n_jobs, len(numbers)), 0) // 2
    spare = min(spare, rules.cache_bytes or spare)
    shared = spare // 2 if len(numbers) > 1 and matrix.cost > COSTLY and matrix.is_repeatable else 0
    own_cells = (spare - shared) // min(run.n_jobs, len(numbers)) // dtype.itemsize
    buffers = threading.local()

    def segment(c: int) -> Segment:
        columns = matrix.columns(np.arange(starts[c], starts[c + 1]))
        return Segment(columns, shared // len(problem.counts))

    def tasks() -> list[tuple[int, int, int, list[Segment]]]:
        """Only they hold the segments, so that a class's rows are freed after its last pair."""
        used = sorted({*first, *second})
        of = dict(zip(used, thread_map(segment, used), strict=True))
        return [(n, a, b, [of[a], of[b]]) for n, a, b in zip(numbers, first, second, strict=True)]

    def solve_pair(task: tuple[int, int, int, list[Segment]]) -> None:
        number, a, b, segments = task
        if not hasattr(buffers, "squares"):
            # These serve pair after pair, as new pages are slow. Only what is written takes memory.
            buffers.squares = np.empty((2, _square_cells(most_rows, dtype)), dtype)
            buffers.rows = np.empty(min(own_cells, most_rows * (most_rows + 128)), dtype)
        rows = np.r_[starts[a] : starts[a + 1], starts[b] : starts[b + 1]]
        signs = np.repeat([1.0, -1.0], problem.counts[[a, b]])
        places = np.where(signs > 0, b - 1, a), rows
        beta, errors = solution.coefficients[places], problem.kernel_errors[rows]
        points = Points(signs * problem.costs[rows], beta, np.empty(len(rows)), errors)
        effort = Effort(rules.tol, rules.most_steps, report, int(solution.steps[number]))
        was_warm, spaces = beta.any(), (buffers.squares, buffers.rows)
        shrinking.solve(points, segments, *spaces, effort, rules.may_shrink)
        if was_warm and not points.survey().is_pinned and effort.steps < rules.most_steps:
            beta[:] = 0  # or the intercept would depend on the start
            shrinking.solve(points, segments, *spaces, effort, rules.may_shrink)
        segments.clear()
        survey = points.survey()
        solution.coefficients[places], solution.intercepts[number] = beta, survey.intercept
        solution.steps[number] = effort.steps
        solution.converged[number] = survey.violation < rules.tol

    def report(violation: float) -> None:
        bar.set_postfix_str(f"violation {violation:.2g}, stops at {rules.tol:g}", refresh=False)
        bar.update(0)

    with progress(None, "SVC pairs", len(numbers)) as bar:
        for _ in thread_map(solve_pair, tasks(), least, ahead=64):
            bar.update()


def _square_cells(n_rows: int, dtype: np.dtype) -> int:
    size = min(n_rows, dual.MOST_WORKING)
    return size * padded(size, dtype)
