"""Fit and apply any estimator, ours or a stock one, within the run's resources."""

import time
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags

from lowdim.errors import Cure, LowdimError, advise
from lowdim.estimators.traits import traits
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, dense, is_sparse, map_rows
from lowdim.numerics.overhearing import overheard
from lowdim.numerics.threads import serial_blas, serial_openmp

_FOR_NUMBERS = Cure("lower {}", "reducer.n_components"), Cure("lower {}", "prepare.max_train")
_NO_VOTE = 0.02  # keeps a class that no tree or neighbour voted for from being impossible


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    seconds: float | None
    notes: list[str]


def fit(estimator: Any, X: Rows, y: np.ndarray | None, groups: np.ndarray | None = None) -> Fitted:
    """Fit an estimator. Its warnings become notes, and its refusals become messages."""
    name, can = type(estimator).__name__, traits(estimator)
    if not can.minds_memory:
        resources.require_memory(
            _footprint(estimator, X, y),
            f"{name} holds all {X.shape[0]:,} x {X.shape[1]:,} values at once, which",
            *_FOR_NUMBERS if role_of(estimator) == "regressor" else resources.STREAMING_CURES,
        )
    started = time.perf_counter()
    threads = joblib.parallel_config("threading", n_jobs=resources.current().n_jobs)
    with overheard() as caught, threads, serial_blas, serial_openmp():
        try:
            estimator.fit(
                _acceptable(estimator, X), y, **{"groups": groups} if can.takes_groups else {}
            )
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


def predict(model: Any, X: Rows) -> np.ndarray:
    predicted = _in_blocks(model, "predict", X)
    if predicted.dtype.kind == "f" and not np.isfinite(predicted).all():
        raise LowdimError(
            f"{type(model).__name__} predicts no number for some rows. Change its options."
        )
    return predicted


def probabilities(classifier: Any, X: Rows) -> np.ndarray | None:
    has_them = hasattr(classifier, "predict_proba")
    return _in_blocks(classifier, "predict_proba", X) if has_them else None


def class_scores(classifier: Any, X: Rows) -> np.ndarray:
    """A column for each class, on a scale like that of log odds, whatever the classifier offers."""
    if hasattr(classifier, "class_margins"):
        return _in_blocks(classifier, "class_margins", X)
    if _scores_each_class(classifier):
        values = _in_blocks(classifier, "decision_function", X)
        return np.column_stack([-values, values]) / 2 if values.ndim == 1 else values
    if (shares := probabilities(classifier, X)) is None:
        shares = predict(classifier, X)[:, None] == classifier.classes_
    return np.log(shares + _NO_VOTE / shares.shape[1])


def of_predicted(classifier: Any, table: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """From a column for each class, each row's value for its predicted class."""
    return table[np.arange(len(table)), np.searchsorted(classifier.classes_, predicted)]


def margins(classifier: Any, X: Rows) -> np.ndarray | None:
    """How far each prediction is ahead of its nearest rival."""
    if hasattr(classifier, "margin"):
        return _in_blocks(classifier, "margin", X)
    if not _scores_each_class(classifier):
        return None
    values = _in_blocks(classifier, "decision_function", X)
    if values.ndim == 1:
        return np.abs(values)
    second, first = np.sort(values, axis=1)[:, -2:].T
    return first - second


def _scores_each_class(classifier: Any) -> bool:
    gives_pairs = getattr(classifier, "decision_function_shape", None) == "ovo"
    is_mixed = gives_pairs and len(classifier.classes_) > 2
    return hasattr(classifier, "decision_function") and not is_mixed


def _in_blocks(model: Any, method: str, X: Rows) -> np.ndarray:
    def apply(block: Rows) -> np.ndarray:
        with serial_openmp():
            return np.asarray(getattr(model, method)(_acceptable(model, block)))

    if traits(model).minds_memory and not is_sparse(X) and method != "predict_proba":
        return apply(X)
    with overheard():  # libsvm repeats at prediction what it said when it was fitted
        return map_rows(apply, X, width=max(X.shape[1], 1024))


def _acceptable(estimator: Any, X: Rows) -> Rows:
    can, is_for_numbers = traits(estimator), role_of(estimator) == "regressor"
    if is_sparse(X) and not can.takes_sparse:
        other = ("regressor", "ridge") if is_for_numbers else ("classifier", "logistic")
        raise LowdimError(
            f"{type(estimator).__name__} takes no sparse rows.",
            Cure("reduce them first with {}", "reducer", "pca"),
            Cure("use {}", *other),
        )
    # A stock regressor would round the target to the precision of its rows.
    return X.astype(np.float64) if is_for_numbers and not can.minds_memory else X


def role_of(estimator: Any) -> str | None:
    """If it says that it is a classifier or a regressor."""
    kind = get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None
    return kind if kind in ("classifier", "regressor") else None


def _footprint(estimator: Any, X: Rows, y: np.ndarray | None) -> int:
    """A generous guess for a stock estimator: its copies of the data, and any trees it grows."""
    values = X.nnz if is_sparse(X) else X.size
    n_classes = 1 if y is None or y.dtype.kind == "f" else len(np.unique(y))
    nodes = getattr(estimator, "n_estimators", 1) * X.shape[0] // 2
    return 20 * values + nodes * (64 + 8 * n_classes)


def _note(estimator: Any, warning: Warning) -> str:
    name = type(estimator).__name__
    if isinstance(warning, ConvergenceWarning):
        longer = Cure("raise {}", f"{role_of(estimator) or 'reducer'}.max_iter")
        return advise(
            f"{name} did not converge, so it may score below its best.",
            *[longer] * hasattr(estimator, "max_iter"),
            Cure("if the columns have unlike units, use {}", "prepare.scale", "standard"),
        )
    first_line = str(warning).strip().partition("\n")[0]
    return f"{name}: {first_line}"
