"""Score candidates: on held-out training rows to choose, and on test rows to report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge
from scipy.special import ndtri

from lowdim.datasets import splitting
from lowdim.datasets.splitting import Split
from lowdim.errors import Cure, LowdimError
from lowdim.evaluation.scores import majority_accuracy
from lowdim.evaluation.statistics import Accuracy
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Method
from lowdim.search.outcomes import Outcome, Score, Standing
from lowdim.search.setting import Setting
from lowdim.search.trials import run_trials

FOLDS_UP_TO = 10_000  # training rows
HELD_OUT = 0.2


@dataclass(frozen=True, kw_only=True)
class Validated:
    """The options of a study that chooses by validation."""

    validation: Literal["auto", "folds", "holdout", "none"] = "auto"
    folds: Annotated[int, Ge(2)] = 5

    def validation_splits(self, setting: Setting) -> list[Split]:
        dataset, split, seed = setting.prepared.dataset, setting.prepared.split, setting.method.seed
        if self.validation == "none":
            if not len(split.test):
                raise LowdimError(
                    "With no validation and no test rows, there is nothing to score on.",
                    Cure("use {}", "study.validation", "auto"),
                    Cure("{}", "prepare.test_size", 0.2),
                )
            return []
        small = len(split.train) <= FOLDS_UP_TO
        if self.validation == "folds" or (self.validation == "auto" and small):
            return splitting.folds(dataset, split, self.folds, seed)
        return [splitting.holdout(dataset, split, HELD_OUT, seed)]


def standings(
    setting: Setting,
    candidates: Sequence[Method],
    splits: Sequence[Split],
    test: bool = True,
    examine: bool = False,
) -> list[Standing]:
    """Each candidate on the validation splits and, with `test`, on the run's own split."""
    prepared, found = setting.prepared, []
    own = [prepared.split] * test
    results = run_trials(setting, candidates, [*splits, *own], examine)
    for method, outcomes in zip(candidates, results, strict=True):
        folds, final = outcomes[: len(splits)], outcomes[len(splits) :]
        ran = not any(outcome.error for outcome in outcomes)
        validation = _pooled(prepared, splits, folds) if ran else None
        tested = _pooled(prepared, own, final) if ran else None
        found.append(Standing(method, folds, final[0] if test else Outcome(), validation, tested))
    if all(standing.error for standing in found):
        raise LowdimError(f"Every candidate of the study failed. The first: {found[0].error}")
    return found


def beats_guessing(prepared: Prepared, best: Score, n_candidates: int) -> bool:
    """Whether the best of several scores is above the majority class's by more than luck."""
    chance = majority_accuracy(prepared.labels.train, prepared.labels.train)
    error = max(best.accuracy.standard_error, np.sqrt(chance * (1 - chance) / len(best.correct)))
    return bool(best.accuracy.value - chance > ndtri(1 - 0.01 / n_candidates) * error)


def _pooled(prepared: Prepared, splits: Sequence[Split], outcomes: list[Outcome]) -> Score | None:
    """The score over every held-out row of the splits, if there is one."""
    predictions = [outcome.predicted for outcome in outcomes if outcome.predicted is not None]
    if not predictions:
        return None
    rows = np.concatenate([split.test for split in splits])
    correct = np.concatenate(predictions) == prepared.dataset.labels_at(rows)
    groups = None if prepared.split.groups is None else prepared.split.groups[rows]
    return Score(correct, groups, Accuracy.of(correct, groups))
