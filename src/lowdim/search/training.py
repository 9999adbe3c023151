"""Fit the run's own model. Its probabilities, interval and cross-validation need folds too."""

from lowdim.classifiers.calibrated import Calibrated
from lowdim.errors import Cure, LowdimError
from lowdim.evaluation.predictions import Predictions
from lowdim.numerics.blocks import Rows
from lowdim.pipeline.modelling import Trained, fit_model
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Method, Spec
from lowdim.regressors.bracketed import Bracketed
from lowdim.search.decision import Evidence
from lowdim.search.setting import Problem


def train(spec: Spec, prepared: Prepared, reduced: Rows, evidence: Evidence | None) -> Trained:
    """`spec` has nothing `auto` left. The `evidence` of a search stands in for new folds."""
    if (labels := prepared.labels.train) is None:
        return Trained(None, None, None, [], None)
    split, is_regression = prepared.split, prepared.dataset.is_regression
    method = spec.method(is_regression)
    fitted = fit_model(method, reduced, labels, split.groups_at(split.train))
    model, notes, held_out = fitted.estimator, list(fitted.notes), None
    if evidence:
        lessons, held_out = evidence.validation.predictions, evidence.nested
        # The winner's own errors are too small. Scores have no scale in common across winners.
        model = _wrapped(model, (is_regression and held_out) or lessons)
    elif is_regression or spec.calibrate or split.is_too_small:
        # The metric has no say in a fit.
        problem = Problem.of(prepared.dataset, split, "auto", spec.seed, calibrate=spec.calibrate)
        held_out, fault = _held_out(problem, method, spec.compute.scheduler)
        if held_out and (is_regression or spec.calibrate):
            model = _wrapped(model, held_out)
        elif spec.calibrate and not is_regression:
            cure = Cure("use {}", "calibrate", False)
            raise LowdimError(
                f"Calibrating needs folds of the training rows. {fault}", "add rows", cure
            )
        elif not held_out:
            lost = "interval" if is_regression else "cross-validated score"
            notes.append(f"There is no {lost}, which needs folds of the training rows. {fault}")
    return Trained(fitted.estimator, model, held_out, notes, fitted.seconds)


def _wrapped(model: object, lessons: Predictions) -> object:
    """With an interval, or with probabilities."""
    if lessons.scores is None:
        return Bracketed.of(model, lessons.actual - lessons.predicted, lessons.n_groups)
    return Calibrated.of(model, lessons.scores, lessons.actual, lessons.rounds)


def _held_out(
    problem: Problem, method: Method, scheduler: str | None
) -> tuple[Predictions | None, str]:
    """Or else why there are none."""
    # Late, because most runs need no folds.
    from lowdim.numerics.workers import connect
    from lowdim.search.resampling import cross_calibrated, held_out_splits, pooled
    from lowdim.search.trials import run_trials

    if not (splits := held_out_splits(problem)):
        return None, "They are all one group."
    rated = not problem.task.is_regression
    with connect(scheduler):
        (outcomes,) = run_trials(problem, [method], splits, rated=rated, exact=True)
    if (found := pooled(problem, splits, outcomes)) is None:
        return None, f"One failed: {next(o.error for o in outcomes if o.error)}"
    if problem.calibrate and rated:
        found = pooled(problem, splits, cross_calibrated(splits, outcomes, found))
    return found, ""
