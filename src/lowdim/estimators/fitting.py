"""Fit and apply any estimator, ours or a stock one, within the run's resources."""

import time
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning

from lowdim.errors import Cure, LowdimError, advise
from lowdim.estimators.traits import traits
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, dense, is_sparse, map_rows
from lowdim.numerics.overhearing import overheard
from lowdim.numerics.threads import serial_blas, serial_openmp


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    seconds: float | None
    notes: list[str]


def fit(estimator: Any, X: Rows, y: np.ndarray | None) -> Fitted:
    """Fit an estimator. Its warnings become notes, and its refusals become messages."""
    name = type(estimator).__name__
    if not traits(estimator).minds_memory:
        resources.require_memory(
            _footprint(estimator, X, y),
            f"{name} holds all {X.shape[0]:,} x {X.shape[1]:,} values at once, which",
            *resources.STREAMING_CURES,
        )
    started = time.perf_counter()
    threads = joblib.parallel_config("threading", n_jobs=resources.current().n_jobs)
    with overheard() as caught, threads, serial_blas, serial_openmp():
        try:
            estimator.fit(_acceptable(estimator, X), y)
        except LowdimError:
            raise
        except (ValueError, NotImplementedError) as error:
            raise LowdimError(f"{name} cannot fit this data with its options: {error}") from error
    notes = dict.fromkeys(_note(estimator, warning) for warning in caught)
    return Fitted(estimator, time.perf_counter() - started, list(notes))


def transform(reducer: Any, X: Rows) -> Rows:
    """Project rows. Stock reducers get them block by block."""

    def apply(block: Rows) -> np.ndarray:
        with serial_openmp():
            return dense(reducer.transform(dense(block))).astype(np.float32)

    return reducer.transform(X) if traits(reducer).minds_memory else map_rows(apply, X)


def predict(classifier: Any, X: Rows) -> np.ndarray:
    return _in_blocks(classifier, "predict", X)


def confidence(classifier: Any, X: Rows) -> tuple[str, np.ndarray] | None:
    """How sure each prediction is: its probability, or else its margin over the nearest rival."""
    if hasattr(classifier, "predict_proba"):
        return "probability", _in_blocks(classifier, "predict_proba", X).max(axis=1)
    if hasattr(classifier, "margin"):
        return "margin", _in_blocks(classifier, "margin", X)
    if not hasattr(classifier, "decision_function"):
        return None
    values = _in_blocks(classifier, "decision_function", X)
    if values.ndim == 1:
        return "margin", np.abs(values)
    second, first = np.sort(values, axis=1)[:, -2:].T
    return "margin", first - second


def _in_blocks(classifier: Any, method: str, X: Rows) -> np.ndarray:
    def apply(block: Rows) -> np.ndarray:
        with serial_openmp():
            return np.asarray(getattr(classifier, method)(_acceptable(classifier, block)))

    if traits(classifier).minds_memory and not is_sparse(X):
        return apply(X)
    with overheard():  # libsvm repeats at prediction what it said when it was fitted
        return map_rows(apply, X, width=max(X.shape[1], 1024))


def _acceptable(estimator: Any, X: Rows) -> Rows:
    if not is_sparse(X) or traits(estimator).takes_sparse:
        return X
    raise LowdimError(
        f"{type(estimator).__name__} takes no sparse rows.",
        Cure("reduce them first with {}", "reducer", "pca"),
        Cure("use {}", "classifier", "logistic"),
    )


def _footprint(estimator: Any, X: Rows, y: np.ndarray | None) -> int:
    """A generous guess for a stock estimator: its copies of the data, and any trees it grows."""
    values = X.nnz if is_sparse(X) else X.size
    n_classes = 0 if y is None else len(np.unique(y))
    nodes = getattr(estimator, "n_estimators", 1) * X.shape[0] // 2
    return 20 * values + nodes * (64 + 8 * n_classes)


def _note(estimator: Any, warning: Warning) -> str:
    name = type(estimator).__name__
    if isinstance(warning, ConvergenceWarning):
        return advise(
            f"{name} did not converge, so it may score below its best.",
            Cure(
                "raise {}",
                "classifier.max_iter" if is_classifier(estimator) else "reducer.max_iter",
            ),
            Cure("use {}", "prepare.scale", "standard"),
        )
    first_line = str(warning).strip().partition("\n")[0]
    return f"{name}: {first_line}"
