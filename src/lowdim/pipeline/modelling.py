"""Fit the reducer and the model on the training rows, and predict the test rows."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from lowdim.errors import Cure, LowdimError
from lowdim.estimators import fitting
from lowdim.estimators.fitting import Fitted
from lowdim.estimators.traits import traits
from lowdim.evaluation.predictions import Predictions
from lowdim.numerics.blocks import Rows
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.preparing import Sides
from lowdim.pipeline.spec import Method


@dataclass(frozen=True)
class Reduced:
    reducer: Fitted
    rows: Sides

    @property
    def notes(self) -> list[str]:
        return self.reducer.notes + getattr(self.reducer.estimator, "remarks", list)()


@dataclass(frozen=True)
class Trained:
    """Without labels, the estimator and the model are None."""

    estimator: Any
    model: Any  # the same, or wrapped with its probabilities or its interval
    held_out: Predictions | None  # of training rows, if the run needs them
    notes: list[str]
    seconds: float | None


def new_reducer(method: Method) -> Any:
    reducer = method.reducer.build(method.seed)
    if method.role == "regressor" and traits(reducer).needs_classes:
        raise LowdimError(
            f"The reducer {method.reducer.name} needs classes, and the label is a quantity.",
            Cure("use {}", "reducer", "pls"),
        )
    return reducer


def fit_reducer(method: Method, features: Rows, labels: np.ndarray | None) -> Fitted:
    return fitting.fit(new_reducer(method), features, labels)


def reduce(method: Method, features: Sides, labels: np.ndarray | None) -> Reduced:
    """`labels` are those of the training rows."""
    reducer = fit_reducer(method, features.train, labels)
    rows = {side: fitting.transform(reducer.estimator, X) for side, X in features.filled().items()}
    return Reduced(reducer, Sides(rows["train"], rows.get("test", rows["train"][:0])))


def fit_model(
    method: Method, reduced: Rows, labels: np.ndarray, groups: np.ndarray | None
) -> Fitted:
    return fitting.fit(method.model.build(method.seed), reduced, labels, groups)


def predict(model: Any, reduced: Rows) -> tuple[np.ndarray | None, float | None]:
    """The predictions and the seconds they took, if there are rows and a model."""
    if model is None or not reduced.shape[0]:
        return None, None
    fitting.predict(model, reduced[:1])  # loads compiled code, which is no cost per row
    started = time.perf_counter()
    return fitting.predict(model, reduced), time.perf_counter() - started


def with_interval(regressor: Any, predicted: np.ndarray) -> dict[str, np.ndarray]:
    """If it has one. Digits below a thousandth of that are noise, whatever the unit."""
    if (half := getattr(regressor, "half_width_", None)) is None:
        return {"prediction": predicted}
    columns = {"prediction": predicted, "low": predicted - half, "high": predicted + half}
    digits = 3 - int(np.floor(np.log10(half or 1e-9)))
    return {name: values.round(digits) for name, values in columns.items()}


def no_probabilities(classifier: Choice) -> LowdimError:
    return LowdimError(
        f"The log loss needs probabilities, and the classifier {classifier.name} has none.",
        Cure("learn them with {}", "calibrate", True),
        Cure("use {}", "classifier", "logistic"),
    )
