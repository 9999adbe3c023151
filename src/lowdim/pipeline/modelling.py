"""Fit the reducer and the classifier on the training rows, and predict the test rows."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from lowdim.estimators import fitting
from lowdim.estimators.fitting import Fitted
from lowdim.numerics.blocks import Rows
from lowdim.pipeline.preparing import Sides
from lowdim.pipeline.spec import Method


@dataclass(frozen=True)
class Reduced:
    reducer: Fitted
    rows: Sides

    @property
    def notes(self) -> list[str]:
        return self.reducer.notes + getattr(self.reducer.estimator, "remarks", list)()


def fit_reducer(method: Method, features: Rows, labels: np.ndarray | None) -> Fitted:
    return fitting.fit(method.reducer.build(method.seed), features, labels)


def reduce(method: Method, features: Sides, labels: np.ndarray | None) -> Reduced:
    """`labels` are those of the training rows."""
    reducer = fit_reducer(method, features.train, labels)
    rows = {side: fitting.transform(reducer.estimator, X) for side, X in features.filled().items()}
    return Reduced(reducer, Sides(rows["train"], rows.get("test", rows["train"][:0])))


def train(method: Method, reduced: Rows, labels: np.ndarray | None) -> Fitted:
    """Without labels there is no classifier, and the estimator is None."""
    if labels is None:
        return Fitted(None, None, [])
    return fitting.fit(method.classifier.build(method.seed), reduced, labels)


def predict(classifier: Any, reduced: Rows) -> tuple[np.ndarray | None, float | None]:
    """The predictions and the seconds they took, if there are rows and a classifier."""
    if classifier is None or not reduced.shape[0]:
        return None, None
    fitting.predict(classifier, reduced[:1])  # loads compiled code, which is no cost per row
    started = time.perf_counter()
    return fitting.predict(classifier, reduced), time.perf_counter() - started
