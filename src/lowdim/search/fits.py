"""One trial: fit a method on a split's training rows, and predict its test rows."""

import io
import pickle
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lowdim.errors import LowdimError
from lowdim.estimators import fitting
from lowdim.estimators.fitting import Fitted
from lowdim.evaluation import scores
from lowdim.numerics import resources
from lowdim.pipeline import modelling
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Method
from lowdim.search import shortcuts
from lowdim.search.coordinates import Coordinates
from lowdim.search.dimensions import count_of, limit_of, resized, slice_of
from lowdim.search.outcomes import Outcome
from lowdim.search.shortcuts import Response
from lowdim.views import planes


@dataclass(frozen=True)
class Wanted:
    """What a trial gives beside its predictions."""

    classes: np.ndarray | None  # scores and probabilities for each of these
    costs: bool  # times and sizes, and the variance kept
    pictures: bool  # and the reconstruction error
    is_quick: bool  # a shortcut may stand in for an estimator


@dataclass(frozen=True)
class Projection:
    """One split's rows through one fitted reducer, which many trials share."""

    rows: Coordinates
    reducer: Fitted
    test_labels: np.ndarray
    groups: np.ndarray | None  # of the training rows, as are the next
    shades: np.ndarray | None
    reconstruction_mse: float | None


def features_of(prepared: Prepared) -> Coordinates:
    return Coordinates(prepared.features.train, prepared.features.test, prepared.labels.train)


def project(
    prepared: Prepared, features: Coordinates, method: Method, wanted: Wanted
) -> Projection:
    if count := count_of(method):
        # A fold has fewer rows than the whole training set, and may allow fewer components.
        limit = limit_of(method, features.train.shape, features.labels)
        method = resized(method, max(min(count, limit), 1))
    rows, reducer, error = None, Fitted(None, None, []), None
    if wanted.is_quick:
        rows = shortcuts.projection(method.reducer, modelling.new_reducer(method), features)
    if rows is None:
        reduced = modelling.reduce(method, prepared.features, features.labels)
        reducer, sides = reduced.reducer, reduced.rows
        is_unchanged = sides.train is features.train  # then what the features share still serves
        rows = features if is_unchanged else Coordinates(sides.train, sides.test, features.labels)
        if wanted.pictures:
            originals = prepared.features.scored
            error = scores.reconstruction_mse(reducer.estimator, sides.scored, originals)
    train = prepared.split.train
    groups, shades = prepared.split.groups_at(train), prepared.dataset.shades_at(train)
    return Projection(rows, reducer, prepared.labels.test, groups, shades, error)


def trial(method: Method, wanted: Wanted, shared: Projection) -> Outcome:
    rows, started = shared.rows.first(slice_of(method) or shared.rows.width), time.perf_counter()
    outcome = Outcome(n_components=rows.width, notes=shared.reducer.notes)
    if wanted.is_quick and (
        response := shortcuts.response(method.model, method.model.build(method.seed), rows)
    ):
        taken = time.perf_counter() - started
        return replace(outcome, fit_seconds=taken, **_columns(response, rows, wanted.classes))

    model = modelling.fit_model(method, rows.train, rows.labels, shared.groups)
    outcome = replace(outcome, fit_seconds=model.seconds, notes=outcome.notes + model.notes)
    if wanted.costs:
        predicted, seconds = modelling.predict(model.estimator, rows.test)
        outcome = replace(outcome, predict_seconds=seconds, **_costs(shared, rows, model.estimator))
    else:
        predicted = fitting.predict(model.estimator, rows.test)
    if predicted is not None:
        response = Response(predicted)
        if wanted.classes is not None:
            ratings = (f(model.estimator, rows.test) for f in _RATINGS)
            response = Response(predicted, *ratings)
        outcome = replace(outcome, **_columns(response, rows, wanted.classes))
    if not wanted.pictures or rows.width != 2:
        return outcome
    classes = np.unique(rows.labels if method.role == "classifier" else [])
    sides = {"train": (rows.train, rows.labels), "test": (rows.test, shared.test_labels)}
    return replace(
        outcome,
        embedding=planes.scatter("", rows.train, rows.labels, classes, shared.shades),
        regions=planes.decision_planes(model.estimator, classes, **sides) if len(classes) else [],
    )


def failed(failure: Exception) -> Outcome:
    """A fault of the candidate marks its row. A fault of the machine stops the search."""
    if isinstance(failure, OSError | MemoryError | resources.TooLarge):
        raise failure
    kind = "" if isinstance(failure, LowdimError) else f"{type(failure).__name__}: "
    return Outcome(error=kind + " ".join(str(failure).split()))


_RATINGS = fitting.class_scores, fitting.probabilities


def _columns(response: Response, rows: Coordinates, classes: np.ndarray | None) -> dict[str, Any]:
    """A fold may lack a rare class, which then gets a row's lowest score, and one row's share."""
    found, shares = response.scores, response.probabilities
    if classes is None or found is None:
        return {"predicted": response.predicted}
    if found.shape[1] == len(classes):
        return vars(response)
    known = np.searchsorted(classes, rows.classes[0])
    table = np.repeat(found.min(axis=1, keepdims=True), len(classes), axis=1)
    table[:, known], probabilities = found, None
    if shares is not None:
        probabilities = np.full(table.shape, unseen := 1 / (len(rows.labels) + len(classes)))
        probabilities[:, known] = shares * (1 - unseen * (len(classes) - len(known)))
    return vars(Response(response.predicted, table, probabilities))


def _costs(shared: Projection, rows: Coordinates, model: Any) -> dict[str, Any]:
    reducer, is_whole = shared.reducer.estimator, rows is shared.rows
    reducer = reducer if is_whole else reducer.truncated(rows.width)
    return {
        "explained_variance": scores.variance_kept(reducer),
        "reconstruction_mse": shared.reconstruction_mse if is_whole else None,
        "reduce_seconds": shared.reducer.seconds,
        "model_megabytes": _megabytes([reducer, model]),
    }


class _ArrayScale(pickle.Pickler):
    """Weighs a model's arrays. The rest of a pickle is small, and differs between processes."""

    size = 0

    def persistent_id(self, value: Any) -> int | None:
        if not isinstance(value, np.ndarray):
            return None
        self.size += value.nbytes
        return 0


def _megabytes(model: Any) -> float | None:
    scale = _ArrayScale(io.BytesIO())
    try:
        scale.dump(model)
    except (pickle.PicklingError, AttributeError):  # it holds a lambda or a local class
        return None
    return scale.size / resources.MB
