"""Hold out training rows, and pool what the fits said of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lowdim.classifiers import calibrated
from lowdim.datasets import splitting
from lowdim.datasets.splitting import Split
from lowdim.evaluation.predictions import Predictions
from lowdim.search.outcomes import Outcome
from lowdim.search.setting import Problem

FOLDS = 5
_FOLDS_UP_TO = 10_000  # training rows
_HELD_OUT = 0.2
_MOST_REPEATS, _ENOUGH_ROWS = 3, 200


def holds_out(split: Split, how: str) -> bool:
    """One part, in place of folds."""
    return how == "holdout" or (how == "auto" and len(split.train) > _FOLDS_UP_TO)


def held_out_splits(
    problem: Problem,
    how: str = "auto",
    folds: int = FOLDS,
    repeats: int | None = None,
) -> list[Split]:
    """Of the training rows. Too few of them give none."""
    dataset, split, seed = problem.dataset, problem.split, problem.seed
    if holds_out(split, how):
        return splitting.holdout(dataset, split, _HELD_OUT, seed)
    n_independent = splitting.count_independent(split)
    if split.plain or folds >= n_independent:  # every round would be the same
        repeats = 1
    elif repeats is None:
        repeats = min(-(-_ENOUGH_ROWS // len(split.train)), _MOST_REPEATS)
    rounds = (splitting.folds(dataset, split, folds, seed + number) for number in range(repeats))
    return [fold for found in rounds for fold in found]


def pooled(
    problem: Problem, splits: Sequence[Split], outcomes: Sequence[Outcome]
) -> Predictions | None:
    """Over every held-out row of the splits, if there is one."""
    if not outcomes or any(outcome.predicted is None for outcome in outcomes):
        return None

    def joined(name: str) -> np.ndarray | None:
        parts = [getattr(outcome, name) for outcome in outcomes]
        return None if any(part is None for part in parts) else np.concatenate(parts)

    rows, groups = np.concatenate([split.test for split in splits]), problem.split.groups
    return problem.task.predictions(
        np.asarray(problem.dataset.labels_at(rows)),
        np.asarray(joined("predicted")),
        scores=joined("scores"),
        probabilities=joined("probabilities"),
        groups=rows if groups is None else groups[rows],
        rows=rows,
        rounds=len(rows) // len(np.unique(rows)),
    )


def with_calibration(outcome: Outcome, lessons: Predictions, used: np.ndarray | slice) -> Outcome:
    """Its probabilities become those that the `used` rows of other predictions teach."""
    if outcome.scores is None or lessons.scores is None:
        return outcome
    found = calibrated.fit_calibration(lessons.scores[used], lessons.actual[used], lessons.rounds)
    return replace(outcome, probabilities=calibrated.probabilities(outcome.scores, *found))


def cross_calibrated(
    splits: Sequence[Split], outcomes: Sequence[Outcome], lessons: Predictions
) -> list[Outcome]:
    """Each fold by the other folds. One held-out part has to serve itself, and is large."""
    rows = np.concatenate([split.test for split in splits])
    return [
        with_calibration(outcome, lessons, ~np.isin(rows, split.test) | (len(splits) == 1))
        for split, outcome in zip(splits, outcomes, strict=True)
    ]
