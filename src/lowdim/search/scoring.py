"""Score candidates: on held-out training rows to choose, and on test rows to report."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from scipy.special import ndtri

from lowdim.datasets.splitting import Split
from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.tasks import METRICS, Score
from lowdim.numerics.progress import progress
from lowdim.pipeline.modelling import no_probabilities
from lowdim.pipeline.spec import Method
from lowdim.search.outcomes import Outcome, Standing
from lowdim.search.resampling import cross_calibrated, held_out_splits, pooled, with_calibration
from lowdim.search.setting import Problem
from lowdim.search.trials import run_trials


def standings(
    problem: Problem,
    candidates: Sequence[Method],
    splits: Sequence[Split],
    test: bool = False,
    examine: bool = False,
    rated: bool = False,
) -> list[Standing]:
    """Each candidate on the validation splits and, with `test`, on the problem's own split."""
    task, own, found = problem.task, [problem.split] * test, []
    rated = bool(task.metric.needs) or (rated and not task.is_regression)
    results = run_trials(problem, candidates, [*splits, *own], examine, rated)
    for method, outcomes in zip(candidates, results, strict=True):
        folds, final = outcomes[: len(splits)], outcomes[-1] if own else Outcome()
        if problem.calibrate and task.metric.needs and (lessons := pooled(problem, splits, folds)):
            folds = cross_calibrated(splits, folds, lessons)
            final = with_calibration(final, lessons, slice(None))
        held_out, tested = pooled(problem, splits, folds), pooled(problem, own, [final])
        seen = held_out or tested
        if task.metric.needs == "probabilities" and seen and seen.probabilities is None:
            final = Outcome(error=str(no_probabilities(method.model)))
        if any(outcome.error for outcome in (*folds, final)):
            held_out = tested = None
        scores = (task.score(side) if side else None for side in (held_out, tested))
        found.append(Standing(method, task, folds, final, *scores))
    return found


def nested(problem: Problem, choose: Callable[[Problem], Standing | None]) -> Predictions | None:
    """Of the choosing itself: each fold is predicted by what the other folds choose among them."""
    outcomes, splits = [], held_out_splits(problem, repeats=1)
    for outer in progress(splits, "Choosing again in each fold"):
        if not (chosen := choose(inner := replace(problem, split=outer))) or not chosen.validation:
            return None
        lessons = chosen.validation.predictions
        ((outcome,),) = run_trials(
            inner, [chosen.method], [outer], rated=lessons.scores is not None
        )
        if problem.calibrate:
            outcome = with_calibration(outcome, lessons, slice(None))
        outcomes.append(outcome)
    return pooled(problem, splits, outcomes)


def beats_guessing(best: Score, n_candidates: int, risk: float = 0.01) -> bool:
    """Whether the best of several scores is ahead of the baseline by more than luck."""
    lead, predictions = best.task.metric.lead(best.predictions), best.predictions
    bar = ndtri(1 - risk / n_candidates)
    if lead > bar or lead <= 0:
        return bool(lead > bar)
    # A common class, a rare one or a few huge errors can each hide a signal from one metric.
    others = ("mae",) if best.task.is_regression else ("accuracy", "balanced_accuracy")
    return any(METRICS[name].lead(predictions) > bar for name in others)
