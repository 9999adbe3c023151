"""What is to be predicted, and the metric that judges it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from lowdim.datasets.dataset import is_quantity
from lowdim.errors import Cure, LowdimError, listing, spell
from lowdim.evaluation import losses, shares  # noqa: F401  (they hold the metrics)
from lowdim.evaluation.metric import METRICS, Metric
from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.statistics import Estimate

_UNEVEN = 3  # times the rows of the rarest class


def metrics_for(is_regression: bool) -> list[Metric]:
    """For classes the scores come first, and for a quantity the errors."""
    suited = (metric for metric in METRICS.values() if metric.is_for_numbers == is_regression)
    return sorted(suited, key=lambda metric: metric.is_error != is_regression)


def needs_probabilities(metric: str) -> bool:
    return metric != "auto" and METRICS[metric].needs == "probabilities"


@dataclass(frozen=True)
class Task:
    classes: np.ndarray  # sorted; none for a quantity
    positive: int  # the rarest class, and of equal ones the last
    metric: Metric

    @classmethod
    def of(cls, labels: np.ndarray, metric: str = "auto") -> Self:
        """From the training rows' labels."""
        is_regression = is_quantity(labels)
        suited = [found.name for found in metrics_for(is_regression)]
        if metric not in ("auto", *suited):
            kind, other = (
                ("a quantity", "classification") if is_regression else ("classes", "regression")
            )
            raise LowdimError(
                f"{spell('metric', metric)} does not suit labels that are {kind}.",
                f"choose from {listing(suited)}",
                Cure("read the labels otherwise, with {}", "dataset.task", other),
            )
        if is_regression:
            return cls(np.empty(0), 0, METRICS["rmse" if metric == "auto" else metric])
        classes, sizes = np.unique(labels, return_counts=True)
        if metric == "auto":
            metric = "balanced_accuracy" if sizes.max() > _UNEVEN * sizes.min() else "accuracy"
        return cls(classes, int(np.flatnonzero(sizes == sizes.min())[-1]), METRICS[metric])

    @property
    def is_regression(self) -> bool:
        return not len(self.classes)

    @property
    def tabled(self) -> list[Metric]:
        """Those that every table has, with their intervals. Accuracy is always among them."""
        return list(dict.fromkeys([self.metric, *[METRICS["accuracy"]] * (not self.is_regression)]))

    def predictions(self, actual: np.ndarray, predicted: np.ndarray, **more: Any) -> Predictions:
        """From labels as the user knows them."""
        if not self.is_regression:
            actual, predicted = (np.searchsorted(self.classes, v) for v in (actual, predicted))
        return Predictions(actual, predicted, positive=self.positive, **more)

    def score(self, predictions: Predictions) -> "Score | None":
        """None if these rows give the metric no value, as one class gives no ROC AUC."""
        value = self.metric.value(predictions)
        return Score(self, predictions, value) if np.isfinite(value) else None


@dataclass(frozen=True)
class Score:
    task: Task
    predictions: Predictions
    value: float

    @property
    def merit(self) -> float:
        return self.task.metric.merit(self.value)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {metric.name: metric.estimate(self.predictions) for metric in self.task.tabled}

    @property
    def estimate(self) -> Estimate:
        return self.estimates[self.task.metric.name]

    def __str__(self) -> str:
        return self.task.metric.with_interval(self.estimate)
