"""Fit and apply an SVM whose whole kernel is at hand, at no cost beyond the arithmetic."""

import numpy as np

from lowdim.classifiers.svm import smo, voting


def tally(
    among: np.ndarray, against: np.ndarray, counts: np.ndarray, costs: np.ndarray, tol: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """Each new row's class and its margins by class, or None if some pair is slow to converge.

    `among` is the kernel of the training rows, sorted by class. `against` has a column for each
    new row. `counts` and `costs` are by class.
    """
    n_classes, (n_rows, n_new) = len(counts), against.shape
    n_pairs, band = n_classes * (n_classes - 1) // 2, (np.arange(n_classes), among)
    by_pair = (np.zeros(n_pairs, dtype) for dtype in (float, np.int64, bool))
    solution = smo.Solution(np.zeros((n_classes - 1, n_rows)), *by_pair)
    starts = np.concatenate([[0], np.cumsum(counts)])
    given = starts, np.repeat(costs, counts), np.zeros(n_rows), tol, 10**7
    smo.solve_small_pairs(band, band, among, *given, solution)
    if not solution.converged.all():
        return None
    kernel = np.zeros((n_rows, width := n_new + -n_new % voting.ROWS))
    kernel[:, :n_new] = against
    found = voting.Tally(*(np.zeros((height, width)) for height in (n_classes, 0, n_classes, 0)))
    found.weakest.fill(np.inf)
    ballot = voting.ballot(solution.coefficients, counts.astype(np.int32), solution.intercepts)
    voting.count(kernel, ballot, found, 0)
    return found.votes.argmax(axis=0)[:n_new], found.weakest.T[:n_new]
