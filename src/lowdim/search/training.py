"""Fit the run's own model. Its probabilities, interval and cross-validation need folds too."""

from dataclasses import replace

import numpy as np

from lowdim.classifiers.calibrated import Calibrated
from lowdim.errors import Cure, LowdimError
from lowdim.evaluation.predictions import Predictions
from lowdim.numerics.blocks import Rows
from lowdim.pipeline.modelling import Trained, fit_model
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Spec
from lowdim.regressors.bracketed import Bracketed
from lowdim.search.setting import Setting


def train(spec: Spec, prepared: Prepared, reduced: Rows) -> Trained:
    if (labels := prepared.labels.train) is None:
        return Trained(None, None, None, [], None)
    # The metric has no say in a fit.
    setting = replace(Setting.of(spec, prepared, checkpoints={}), metric="auto")
    split, is_regression = prepared.split, setting.task.is_regression
    fitted = fit_model(setting.method, reduced, labels, split.groups_at(split.train))
    model, notes, held_out = fitted.estimator, list(fitted.notes), None
    if is_regression or spec.calibrate or split.is_too_small:
        held_out, fault = _held_out(setting, spec.compute.scheduler)
        if held_out and is_regression:
            model = Bracketed.of(model, held_out.actual - held_out.predicted, held_out.n_groups)
        elif held_out and spec.calibrate:
            scores = np.asarray(held_out.scores)
            model = Calibrated.of(model, scores, held_out.actual, held_out.rounds)
        elif spec.calibrate and not is_regression:
            cure = Cure("use {}", "calibrate", False)
            raise LowdimError(
                f"Calibrating needs folds of the training rows. {fault}", "add rows", cure
            )
        elif not held_out:
            lost = "interval" if is_regression else "cross-validated score"
            notes.append(f"There is no {lost}, which needs folds of the training rows. {fault}")
    return Trained(fitted.estimator, model, held_out, notes, fitted.seconds)


def _held_out(setting: Setting, scheduler: str | None) -> tuple[Predictions | None, str]:
    """Or else why there are none."""
    # Late, because most runs need no folds.
    from lowdim.numerics.workers import connect
    from lowdim.search.resampling import cross_calibrated, held_out_splits, pooled
    from lowdim.search.trials import run_trials

    if not (splits := held_out_splits(setting, setting.prepared.split)):
        return None, "They are all one group."
    rated = not setting.task.is_regression
    with connect(scheduler):
        (outcomes,) = run_trials(setting, [setting.method], splits, rated=rated)
    if (found := pooled(setting, splits, outcomes)) is None:
        return None, f"One failed: {next(o.error for o in outcomes if o.error)}"
    if setting.calibrate and rated:
        found = pooled(setting, splits, cross_calibrated(splits, outcomes, found))
    return found, ""
