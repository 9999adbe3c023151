"""The class with the most votes, often without counting them all.

A class that beats every rival has the most votes, and its own pairs show that with a part of the
support vectors. So a row's likeliest class is tried first, then that one's strongest rival, and
only then do all pairs vote. The guesses decide the time, never the answer.
"""

import numpy as np

from lowdim.classifiers.svm.deciding import Electorate
from lowdim.numerics.blocks import map_rows, spans, taken
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import thread_map

_ROWS = 256  # of the sample that teaches the guesses, and of one trial
_CLASSES = range(6, 65)  # fewer leave too little to skip, and more need nearly every vector
_LEAST_WORK = 2**31  # multiplications


def winners(electorate: Electorate, X: np.ndarray) -> np.ndarray:
    n_classes, found = electorate.ballot.n_classes, np.full(len(X), -1)
    large = len(X) >= _ROWS * n_classes and len(X) * electorate.work(X) >= _LEAST_WORK
    if not large or n_classes not in _CLASSES:
        return _by_full_vote(electorate, X)

    sample = np.arange(0, len(X), len(X) // _ROWS + 1)
    found[sample] = _by_full_vote(electorate, X[sample])
    guesses = _by_nearest_mean(X, sample, found[sample])
    own_pairs = [electorate.pairs_of(c) for c in range(n_classes)]
    cost = np.mean([own.work(X) for own, _ in own_pairs]) / electorate.work(X)

    trial_bytes = 8 * _ROWS * (len(electorate.vectors) // 4 + 3 * X.shape[1] + n_classes**2)

    def try_class(rows: np.ndarray) -> None:
        own, pairs = own_pairs[c := guesses[rows[0]]]
        leads = own.tally(X[rows], "decisions").decisions[pairs, : len(rows)]
        leads[:c] *= -1
        found[rows[leads.min(axis=0) > 0]] = c
        strongest = leads.argmin(axis=0)
        guesses[rows] = strongest + (strongest >= c)

    missed = np.mean(guesses[sample] != found[sample])
    for _ in range(2 if cost * (1 + missed) + missed**2 < 0.9 else 0):  # of a full vote's cost
        waiting = (np.flatnonzero((found < 0) & (guesses == c)) for c in range(n_classes))
        trials = [rows[part] for rows in waiting for part in spans(len(rows), _ROWS)]
        tried = thread_map(try_class, trials, trial_bytes, ahead=8)
        list(progress(tried, "Predicting", len(trials)))
    if len(rest := np.flatnonzero(found < 0)):
        found[rest] = _by_full_vote(electorate, taken(X, rest))
    return found


def _by_full_vote(electorate: Electorate, X: np.ndarray) -> np.ndarray:
    return electorate.poll(X, lambda tally: tally.votes.argmax(axis=0), "votes")


def _by_nearest_mean(X: np.ndarray, sample: np.ndarray, labels: np.ndarray) -> np.ndarray:
    seen = np.unique(labels)
    means = np.array([X[sample[labels == c]].mean(axis=0, dtype=np.float64) for c in seen])
    halves = np.square(means).sum(axis=1) / 2
    return map_rows(lambda block: seen[(block @ means.T - halves).argmax(axis=1)], X)
