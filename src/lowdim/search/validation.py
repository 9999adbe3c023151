"""Score candidates: on held-out training rows to choose, and on test rows to report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Le
from scipy.special import ndtri

from lowdim.datasets.splitting import Split, count_independent, require_members
from lowdim.errors import Cure, LowdimError
from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.tasks import Score
from lowdim.pipeline.modelling import no_probabilities
from lowdim.pipeline.spec import Method
from lowdim.search.outcomes import Outcome, Standing
from lowdim.search.resampling import (
    FOLDS,
    cross_calibrated,
    held_out_splits,
    holds_out,
    pooled,
    with_calibration,
)
from lowdim.search.setting import Setting
from lowdim.search.trials import run_trials


@dataclass(frozen=True, kw_only=True)
class Validated:
    """A study that chooses by validation."""

    validation: Literal["auto", "folds", "holdout", "none"] = "auto"
    folds: Annotated[int, Ge(2)] = FOLDS
    repeats: Annotated[int, Ge(1), Le(100)] | None = None

    def choose(self, found: Sequence[Standing]) -> int:
        """Its choice, by the validation scores."""
        raise NotImplementedError

    def validation_splits(self, setting: Setting) -> list[Split]:
        dataset, split = setting.prepared.dataset, setting.prepared.split
        if self.validation == "none":
            if not len(split.test):
                raise LowdimError(
                    "With no validation and no test rows, there is nothing to score on.",
                    Cure("use {}", "study.validation", "auto"),
                    Cure("{}", "prepare.test_size", 0.2),
                )
            return []
        if holds_out(split, self.validation) or self.folds >= count_independent(split):
            require_members(dataset, split, 2, "a held-out part")
        else:
            require_members(dataset, split, self.folds, f"{self.folds} folds")
        if splits := held_out_splits(setting, split, self.validation, self.folds, self.repeats):
            return splits
        raise LowdimError(
            "There are too few rows or groups to hold some out.",
            *[Cure("use {}", "study.validation", "folds")] * (self.validation == "holdout"),
            "add some",
        )

    def cross_validated(self, setting: Setting, candidates: Sequence[Method]) -> Score | None:
        """The score of choosing itself, where the test rows are too few to give it.

        Each fold is predicted by the candidate that the other folds choose among themselves.
        """
        split, outcomes = setting.prepared.split, []
        if self.validation == "none" or not split.is_too_small:
            return None
        for outer in (splits := held_out_splits(setting, split, repeats=1)):
            inner = held_out_splits(setting, outer, self.validation, self.folds, repeats=1)
            if not inner or not validated(found := _standings(setting, candidates, inner, None)):
                return None
            chosen = candidates[self.choose(found)]
            outcomes.append(_standings(setting, [chosen], inner, outer)[0].final)
        return _score(setting, pooled(setting, splits, outcomes))


def standings(
    setting: Setting,
    candidates: Sequence[Method],
    splits: Sequence[Split],
    test: bool = True,
    examine: bool = False,
) -> list[Standing]:
    """Each candidate on the validation splits and, with `test`, on the run's own split."""
    own = setting.prepared.split if test else None
    found = _standings(setting, candidates, splits, own, examine)
    if all(standing.error for standing in found):
        raise LowdimError(f"Every candidate of the study failed. The first: {found[0].error}")
    if splits and not validated(found):
        raise LowdimError(
            f"The held-out rows are too alike to give the {setting.task.metric.title}.",
            Cure("use {}", "study.validation", "folds"),
        )
    return found


def validated(found: Sequence[Standing]) -> dict[int, Score]:
    """The validation scores, by their candidates' places."""
    return {place: s.validation for place, s in enumerate(found) if s.validation}


def beats_guessing(best: Score, n_candidates: int) -> bool:
    """Whether the best of several scores is ahead of the baseline by more than luck."""
    return bool(best.task.metric.lead(best.predictions) > ndtri(1 - 0.01 / n_candidates))


def _standings(
    setting: Setting,
    candidates: Sequence[Method],
    splits: Sequence[Split],
    own: Split | None,
    examine: bool = False,
) -> list[Standing]:
    task, last, found = setting.task, [own] if own else [], []
    results = run_trials(setting, candidates, [*splits, *last], examine, bool(task.metric.needs))
    for method, outcomes in zip(candidates, results, strict=True):
        folds, final = outcomes[: len(splits)], outcomes[-1] if own else Outcome()
        if setting.calibrate and task.metric.needs and (lessons := pooled(setting, splits, folds)):
            folds = cross_calibrated(splits, folds, lessons)
            final = with_calibration(final, lessons, slice(None))
        held_out, tested = pooled(setting, splits, folds), pooled(setting, last, [final])
        seen = held_out or tested
        if task.metric.needs == "probabilities" and seen and seen.probabilities is None:
            final = Outcome(error=str(no_probabilities(method.model)))
        if any(outcome.error for outcome in (*folds, final)):
            held_out = tested = None
        scores = _score(setting, held_out), _score(setting, tested)
        found.append(Standing(method, task, folds, final, *scores))
    return found


def _score(setting: Setting, predictions: Predictions | None) -> Score | None:
    return setting.task.score(predictions) if predictions else None
