"""The metrics, tables and exhibits of a model's predictions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np

from lowdim.datasets.splitting import Split
from lowdim.estimators import fitting
from lowdim.evaluation import scores
from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.statistics import Z_95
from lowdim.evaluation.tasks import Score, Task, metrics_for
from lowdim.numerics.blocks import Rows, sample_of, taken
from lowdim.pipeline import modelling
from lowdim.pipeline.modelling import Trained
from lowdim.pipeline.preparing import Prepared, Sides
from lowdim.pipeline.spec import Spec
from lowdim.storage.tables import Table
from lowdim.views import classifiers, curves, regressors
from lowdim.views.account import Account
from lowdim.views.exhibits import Exhibit, named_table
from lowdim.views.scene import HELD_OUT, TEST, Verdicts
from lowdim.views.viewer import Viewer

_Z_98 = 2.326


@dataclass
class Judgement:
    metrics: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    exhibits: list[Exhibit | None] = field(default_factory=list)
    account: Account = field(default_factory=Account)
    verdicts: Verdicts | None = None
    seconds: float | None = None  # to predict the test rows


def judge(spec: Spec, prepared: Prepared, reduced: Sides, trained: Trained) -> Judgement:
    split, labels = prepared.split, prepared.labels
    task, found = Task.of(labels.train, spec.metric), Judgement()
    predicted, found.seconds = modelling.predict(trained.estimator, reduced.test)
    sets = {"held-out training rows": trained.held_out} if trained.held_out else {}
    if predicted is not None:
        sets["test rows"] = _on_test_rows(
            task, split, trained, reduced.test, labels.test, predicted
        )
        found.metrics |= _metrics(task, sets["test rows"])
        add_tables = _add_errors if task.is_regression else _add_mistakes
        add_tables(found, prepared, trained.model, predicted)
    scored = {"test": task.score(sets["test rows"])} if predicted is not None else {}
    if trained.held_out and split.is_too_small and (cv := task.score(trained.held_out)):
        scored["cv"] = cv
        found.metrics |= cv.estimate.columns(f"cv_{task.metric.name}")
        found.metrics[f"cv_baseline_{task.metric.name}"] = task.metric.baseline(cv.predictions)
    found.metrics |= _on_training_rows(task, trained, reduced.train, labels.train, spec.seed)
    if hasattr(trained.model, "half_width_"):
        found.metrics["interval_half_width"] = trained.model.half_width_

    if sets:
        found.verdicts = _verdicts(task, list(sets.values()), trained.model)
        found.exhibits += _exhibits(task, prepared, trained.model, reduced.test, sets)
    found.exhibits.append(classifiers.loss(trained.estimator))
    weighs_evenly = getattr(trained.estimator, "class_weight", ...) is None
    found.account = Account(
        role="regressor" if task.is_regression else "classifier",
        metric=task.metric,
        ahead=_ahead(task, scored),
        positive=str(task.classes[task.positive]) if len(task.classes) == 2 else None,
        misses=_misses(found.verdicts, split),
        neglects_rare_classes=weighs_evenly and task.metric.weighs_classes_alike,
    )
    return found


def _exhibits(
    task: Task, prepared: Prepared, model: Any, X_test: Rows, sets: dict[str, Predictions]
) -> list[Exhibit | None]:
    """Of the rows behind the score: the held-out ones too, where that is cross-validated."""
    viewer, split = Viewer(prepared.dataset, prepared.recipe), prepared.split
    names = list(sets) if split.is_too_small else ["test rows"]
    verdicts = _verdicts(task, [sets[name] for name in names], model)
    whose = " and ".join(names).capitalize()
    if task.is_regression:
        return [
            regressors.fit(sets, model, viewer),
            regressors.largest_errors(viewer, verdicts, whose),
        ]
    return [
        classifiers.confusion_matrix(
            viewer, verdicts, whose, [TEST, HELD_OUT] if split.is_too_small else [TEST]
        ),
        classifiers.mistakes(model, viewer, verdicts, whose, split.test, X_test),
        *(
            view(sets[names[-1]], task.classes, names[-1].capitalize())
            for view in (curves.ranking, curves.calibration)
        ),
    ]


def _ahead(task: Task, scored: dict[str, Score | None]) -> tuple[str, ...]:
    """With two chances, each has to be clearer."""
    least = Z_95 if len(scored) < 2 else _Z_98
    return tuple(
        side for side, s in scored.items() if s and task.metric.lead(s.predictions) > least
    )


def _verdicts(task: Task, sets: list[Predictions], model: Any) -> Verdicts:
    """A row that was held out in several rounds has that of the first."""

    def joined(column: Callable[[Predictions], Any]) -> np.ndarray:
        return np.concatenate([column(found)[: len(found) // found.rounds] for found in sets])

    def sureness(found: Predictions) -> np.ndarray:
        if found.probabilities is None:
            return np.full(len(found), np.nan)
        return found.probabilities[np.arange(len(found)), found.predicted]

    rows, actual, predicted = map(joined, map(attrgetter, ("rows", "actual", "predicted")))
    if not task.is_regression:
        return Verdicts(rows, task.classes[predicted], predicted != actual, joined(sureness))
    half = getattr(model, "half_width_", None)
    is_outside = None if half is None else np.abs(predicted - actual) > half
    return Verdicts(rows, modelling.with_interval(model, predicted)["prediction"], is_outside, None)


def _misses(verdicts: Verdicts | None, split: Split) -> dict[str, tuple[int, int]]:
    if verdicts is None or verdicts.is_wrong is None:
        return {}
    is_test = np.isin(verdicts.rows, split.test)
    sides = {"test": verdicts.is_wrong[is_test], "held-out training": verdicts.is_wrong[~is_test]}
    return {name: (int(wrong.sum()), len(wrong)) for name, wrong in sides.items() if len(wrong)}


def _on_test_rows(
    task: Task, split: Split, trained: Trained, X: Rows, actual: np.ndarray, predicted: np.ndarray
) -> Predictions:
    more = {"groups": split.groups_at(split.test), "rows": split.test}
    if not task.is_regression:
        more["probabilities"] = fitting.probabilities(trained.model, X)
    # Scores cost as much as predictions, and the mean ROC of many classes is rarely wanted.
    if len(task.classes) == 2 or task.metric.needs == "scores":
        more["scores"] = fitting.class_scores(trained.estimator, X)
    return task.predictions(actual, predicted, **more)


def _metrics(task: Task, predictions: Predictions) -> dict[str, float]:
    """Each that applies; those of every table also with their interval and their baseline."""
    found, baselines = {}, {}
    for metric in dict.fromkeys([task.metric, *metrics_for(task.is_regression)]):
        applies = metric.needs is None or getattr(predictions, metric.needs) is not None
        if applies and np.isfinite(value := metric.value(predictions)):
            found[metric.name] = value
            if metric in task.tabled:
                found |= metric.estimate(predictions).columns(metric.name)
                baselines[f"baseline_{metric.name}"] = metric.baseline(predictions)
    return found | baselines


def _on_training_rows(
    task: Task, trained: Trained, X: Rows, labels: np.ndarray, seed: int
) -> dict[str, float]:
    rows, metric = sample_of(len(labels), scores.MOST_SCORED_ROWS, seed), task.tabled[-1]
    predicted = fitting.predict(trained.estimator, taken(X, rows))
    return {f"train_{metric.name}": metric.value(task.predictions(labels[rows], predicted))}


def _add_mistakes(found: Judgement, prepared: Prepared, model: Any, predicted: np.ndarray) -> None:
    classes = prepared.dataset.classes
    counts = scores.confusion(prepared.labels.test, predicted, classes)
    found.tables = {
        "classes": scores.class_report(counts, classes),
        "confusion": [
            {
                "actual": classes[a].item(),
                "predicted": classes[p].item(),
                "count": int(counts[a, p]),
            }
            for a, p in np.argwhere(counts)
        ],
        "predictions": _table(prepared, predicted=predicted),
    }


def _add_errors(found: Judgement, prepared: Prepared, model: Any, predicted: np.ndarray) -> None:
    columns = modelling.with_interval(model, predicted)
    columns = {"predicted": columns.pop("prediction")} | columns
    found.tables["predictions"] = _table(prepared, **columns)
    if hasattr(model, "half_width_"):
        inside = np.abs(predicted - prepared.labels.test) <= model.half_width_
        found.metrics["interval_coverage"] = float(inside.mean())


def _table(prepared: Prepared, **columns: np.ndarray) -> Table:
    cells = {name: v.tolist() for name, v in ({"actual": prepared.labels.test} | columns).items()}
    cells |= Viewer(prepared.dataset, prepared.recipe).texts_of(prepared.split.test)
    return named_table(*prepared.dataset.row_names(prepared.split.test), cells)
