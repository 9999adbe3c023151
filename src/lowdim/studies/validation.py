"""Scoring a candidate: on held-out training rows to choose, and on test rows to report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge

from lowdim.datasets import splitting
from lowdim.datasets.splitting import Split
from lowdim.errors import LowdimError
from lowdim.evaluation.exhibits import Series, Table
from lowdim.evaluation.scores import majority_accuracy
from lowdim.evaluation.statistics import Accuracy
from lowdim.studies.base import Setting, Study
from lowdim.studies.trials import Outcome

FOLDS_UP_TO = 10_000  # training rows
HELD_OUT = 0.2


@dataclass(frozen=True)
class Score:
    correct: np.ndarray
    groups: np.ndarray | None
    accuracy: Accuracy


@dataclass(frozen=True, kw_only=True)
class ValidatedStudy(Study):
    validation: Literal["auto", "folds", "holdout", "none"] = "auto"
    folds: Annotated[int, Ge(2)] = 5

    def validation_splits(self, setting: Setting) -> list[Split]:
        dataset, split = setting.dataset, setting.split
        if self.validation == "none":
            if not len(split.test):
                raise LowdimError(
                    "With study.validation=none and prepare.test_size=0 there are no rows to "
                    "score on. Change one of them."
                )
            return []
        small = len(split.train) <= FOLDS_UP_TO
        if self.validation == "folds" or (self.validation == "auto" and small):
            return splitting.folds(dataset, split, self.folds, setting.seed)
        return [splitting.holdout(dataset, split, HELD_OUT, setting.seed)]


def describe(splits: Sequence[Split]) -> str:
    if len(splits) > 1:
        return f"{len(splits)}-fold validation on the training rows"
    return f"validation on {len(splits[0].test):,} held-out training rows"


def pooled(setting: Setting, splits: Sequence[Split], outcomes: Sequence[Outcome]) -> Score | None:
    """The score over every held-out row of the splits; None if there is none, or a fit failed."""
    if not sum(len(split.test) for split in splits) or any(o.error for o in outcomes):
        return None
    assert setting.dataset.labels is not None
    rows = np.concatenate([split.test for split in splits])
    correct = np.concatenate([o.predicted for o in outcomes]) == setting.dataset.labels[rows]
    groups = None if setting.split.groups is None else setting.split.groups[rows]
    return Score(correct, groups, Accuracy.of(correct, groups))


def score_columns(name: str, score: Score | None) -> dict[str, Any]:
    if score is None:
        return dict.fromkeys([name, f"{name}_low", f"{name}_high"])
    return score.accuracy.columns(name)


def cost_columns(outcome: Outcome) -> dict[str, Any]:
    costs = ("fit_seconds", "predict_seconds", "model_megabytes")
    return {name: getattr(outcome, name) for name in costs}


def first_error(outcomes: Sequence[Outcome]) -> str | None:
    return next((outcome.error for outcome in outcomes if outcome.error), None)


def accuracy_series(table: Table, x: Sequence[Any]) -> list[Series]:
    """The validation and test columns of a table, where it has them."""
    series = []
    for name in ("validation", "test"):
        columns = [f"{name}_accuracy{end}" for end in ("", "_low", "_high")]
        values = np.array([[row[column] for column in columns] for row in table], float)
        if not np.isnan(values).all():
            series.append(Series(name, x, *values.T))
    return series


def trial_notes(results: Sequence[Sequence[Outcome]]) -> list[str]:
    """What the fits had to say. If none of the candidates ran, that is an error."""
    errors = [error for outcomes in results if (error := first_error(outcomes))]
    if len(errors) == len(results):
        raise LowdimError(f"Every candidate of the study failed. The first: {errors[0]}")
    notes = [note for outcomes in results for outcome in outcomes for note in outcome.notes]
    if errors:
        notes.append(f"{len(errors)} candidate(s) failed; the table's error column says why.")
    return list(dict.fromkeys(notes))


def beats_guessing(setting: Setting, best: Score, n_candidates: int) -> bool:
    """Whether the best of several scores is above the majority class's by more than luck."""
    from scipy.special import ndtri

    chance = majority_accuracy(setting.train_labels, setting.train_labels)
    error = max(best.accuracy.standard_error, np.sqrt(chance * (1 - chance) / len(best.correct)))
    return bool(best.accuracy.value - chance > ndtri(1 - 0.01 / n_candidates) * error)


NO_SIGNAL = "No candidate does measurably better than always guessing the commonest class."
