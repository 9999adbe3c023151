"""Fit and score many methods on many splits. Each split refits everything on its own rows."""

import hashlib
import io
import pickle
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.splitting import Split
from lowdim.errors import LowdimError
from lowdim.estimators import fitting
from lowdim.evaluation import scores
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, map_rows
from lowdim.numerics.progress import progress
from lowdim.pipeline import modelling
from lowdim.pipeline.modelling import Reduced
from lowdim.pipeline.preparing import Sides, prepare
from lowdim.pipeline.spec import Method
from lowdim.search.dimensions import count_of, limit_of, reducer_traits, resized
from lowdim.search.outcomes import Outcome
from lowdim.search.setting import Setting
from lowdim.storage.digests import hash_value
from lowdim.views import planes


@dataclass(frozen=True)
class _Projection:
    """One split's rows through one fitted reducer, which many trials share."""

    reduced: Reduced
    labels: Sides
    groups: np.ndarray | None  # of the training rows, as are the next
    shades: np.ndarray | None
    reconstruction_mse: float | None


@dataclass(frozen=True)
class _Wanted:
    """What a trial gives beside its predictions."""

    classes: np.ndarray | None  # scores and probabilities for each of these
    pictures: bool  # and the reconstruction error


def run_trials(
    setting: Setting,
    candidates: Sequence[Method],
    splits: Sequence[Split],
    examine: bool = False,
    rated: bool = False,
) -> list[list[Outcome]]:
    """Outcomes by candidate, then by split. Those in the checkpoints are not run again.

    With `examine`, the last split also gets reconstruction errors and pictures in two dimensions.
    Those that are `rated` get each class's scores and probabilities.
    """
    families = list(_sharing_a_reducer(candidates))
    for widest, _ in families:
        _check_count(setting, widest)
    names = [[c.scale, c.window, c.reducer.key, c.model.key, rated] for c in candidates]
    branches, keys = [], []
    for number, split in enumerate(splits):
        closely = examine and number == len(splits) - 1
        wanted = _Wanted(setting.task.classes if rated else None, closely)
        rows = [hashlib.sha256(side.tobytes()).hexdigest() for side in (split.train, split.test)]
        keys.append([hash_value([name, rows, closely]) for name in names])
        for widest, members in families:
            leaves = [
                partial(_trial, keys[number][i], candidates[i], wanted)
                for i in members
                if keys[number][i] not in setting.checkpoints
            ]
            if leaves:
                branches.append((partial(_project, split, widest, closely), leaves))

    failed: dict[str, Outcome] = {}  # not saved, so that the next run tries them again
    workers, dataset = resources.current().workers, setting.prepared.dataset
    finished = (workers.map_branches if workers else _map_branches)(dataset, branches)
    for key, outcome in progress(finished, "Fitting", sum(len(leaves) for _, leaves in branches)):
        (failed if outcome.error else setting.checkpoints)[key] = outcome
    return [
        [failed.get(key) or setting.checkpoints[key] for key in row]
        for row in zip(*keys, strict=True)
    ]


def _check_count(setting: Setting, method: Method) -> None:
    if not (wanted := count_of(method)):
        return
    prepared = setting.prepared
    if wanted > (limit := limit_of(method, prepared.features.train, prepared.labels.train)):
        raise LowdimError(
            f"The study asks for {wanted} components, and the reducer {method.reducer.name} gives "
            f"at most {limit} here. Give counts from 1 to {limit}."
        )


def _map_branches(dataset: Dataset, branches: Sequence[Any]) -> Iterator[tuple[str, Outcome]]:
    """One at a time, each with all the threads, so that its times are true."""
    for project, leaves in branches:
        with resources.using(progress=False):
            projection = project(dataset)
        for leaf in leaves:
            with resources.using(progress=False):
                result = leaf(projection)
            yield result


def _sharing_a_reducer(candidates: Sequence[Method]) -> Iterator[tuple[Method, list[int]]]:
    """Nested reducers that differ only in their count are fitted once, at the largest."""
    families = defaultdict(list)
    for i, method in enumerate(candidates):
        kin = resized(method, 1) if _slice_of(method) else method
        families[kin.scale, kin.window, kin.reducer.key].append(i)
    for members in families.values():
        yield max((candidates[i] for i in members), key=lambda m: _slice_of(m) or 0), members


def _slice_of(method: Method) -> int | None:
    return count_of(method) if reducer_traits(method).nested else None


def _project(
    split: Split, method: Method, examine: bool, dataset: Dataset
) -> _Projection | Outcome:
    try:
        prepared = prepare(dataset, split, method)
        features, labels = prepared.features, prepared.labels
        if wanted := count_of(method):
            # A fold has fewer rows than the whole training set, and may allow fewer components.
            method = resized(method, min(wanted, limit_of(method, features.train, labels.train)))
        reduced, error = modelling.reduce(method, features, labels.train), None
        if examine:
            reducer = reduced.reducer.estimator
            error = scores.reconstruction_mse(reducer, reduced.rows.scored, features.scored)
    except Exception as failure:
        return _failed(failure)
    groups, shades = split.groups_at(split.train), dataset.shades_at(split.train)
    return _Projection(reduced, labels, groups, shades, error)


def _trial(
    key: str, method: Method, wanted: _Wanted, shared: _Projection | Outcome
) -> tuple[str, Outcome]:
    if isinstance(shared, Outcome):
        return key, shared
    try:
        return key, _fit_and_predict(method, wanted, shared)
    except Exception as failure:
        return key, _failed(failure)


def _fit_and_predict(method: Method, wanted: _Wanted, shared: _Projection) -> Outcome:
    whole, labels = shared.reduced, shared.labels
    reducer, train, test = whole.reducer.estimator, whole.rows.train, whole.rows.test
    if count := _slice_of(method):
        reducer = reducer.truncated(count)
        train, test = (map_rows(np.ascontiguousarray, X[:, :count]) for X in (train, test))
    model = modelling.fit_model(method, train, labels.train, shared.groups)
    predicted, seconds = modelling.predict(model.estimator, test)
    unsliced = train.shape == whole.rows.train.shape
    outcome = Outcome(
        predicted=predicted,
        predict_seconds=seconds,
        n_components=train.shape[1],
        explained_variance=scores.variance_kept(reducer),
        reconstruction_mse=shared.reconstruction_mse if unsliced else None,
        reduce_seconds=whole.reducer.seconds,
        fit_seconds=model.seconds,
        model_megabytes=_megabytes([reducer, model.estimator]),
        notes=whole.reducer.notes + model.notes,
    )
    if wanted.classes is not None and predicted is not None:
        outcome = replace(
            outcome, **_ratings(model.estimator, test, wanted.classes, len(labels.train))
        )
    if not wanted.pictures or train.shape[1] != 2:
        return outcome
    classes = np.unique(labels.train if method.role == "classifier" else [])
    sides = {"train": (train, labels.train), "test": (test, labels.test)}
    return replace(
        outcome,
        embedding=planes.scatter("", train, labels.train, classes, shared.shades),
        regions=planes.decision_planes(model.estimator, classes, **sides) if len(classes) else [],
    )


def _ratings(classifier: Any, X: Rows, classes: np.ndarray, n_train: int) -> dict[str, Any]:
    """A fold may lack a rare class, which then gets a row's lowest score, and one row's share."""
    known = np.searchsorted(classes, classifier.classes_)
    found, shares = fitting.class_scores(classifier, X), fitting.probabilities(classifier, X)
    table = np.repeat(found.min(axis=1, keepdims=True), len(classes), axis=1)
    table[:, known] = found
    if shares is None:
        return {"scores": table}
    probabilities = np.full(table.shape, unseen := 1 / (n_train + len(classes)))
    probabilities[:, known] = shares * (1 - unseen * (len(classes) - len(known)))
    return {"scores": table, "probabilities": probabilities}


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


def _failed(failure: Exception) -> Outcome:
    """A fault of the candidate marks its row. A fault of the machine stops the study."""
    on_gpu = type(failure).__name__ == "OutOfMemoryError"
    if on_gpu or isinstance(failure, OSError | MemoryError | resources.TooLarge):
        raise failure
    kind = "" if isinstance(failure, LowdimError) else f"{type(failure).__name__}: "
    return Outcome(error=kind + " ".join(str(failure).split()))
