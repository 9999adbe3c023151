"""Fit and score many pipelines on many splits. Each split refits everything on its own rows."""

import io
import pickle
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from lowdim import fitting
from lowdim.choice import Choice
from lowdim.datasets.dataset import Dataset
from lowdim.datasets.recipe import fit_recipe
from lowdim.datasets.splitting import Split
from lowdim.digests import hash_value
from lowdim.errors import LowdimError
from lowdim.evaluation import planes, scores
from lowdim.evaluation.exhibits import Plane
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, map_rows
from lowdim.numerics.progress import progress
from lowdim.reducers.components import is_count, most_components
from lowdim.studies.base import Setting


@dataclass(frozen=True)
class Candidate:
    reducer: Choice
    classifier: Choice


@dataclass(frozen=True)
class Outcome:
    """One candidate on one split. If it failed, `error` says why and the rest is empty."""

    error: str | None = None
    predicted: np.ndarray = field(default_factory=lambda: np.empty(0))
    n_components: int | None = None
    explained_variance: float | None = None
    reconstruction_mse: float | None = None
    reduce_seconds: float | None = None
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    model_megabytes: float | None = None
    embedding: Plane | None = None
    regions: list[Plane] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Projection:
    """One split's rows through one fitted reducer, which many trials share."""

    reducer: fitting.Fitted
    train: Rows
    test: Rows
    train_labels: np.ndarray
    test_labels: np.ndarray
    position: np.ndarray | None
    reconstruction_mse: float | None


def run_trials(
    setting: Setting,
    candidates: Sequence[Candidate],
    splits: Sequence[Split],
    examine: bool = False,
) -> list[list[Outcome]]:
    """Outcomes by candidate, then by split. Those in the checkpoints are not run again.

    With `examine`, the last split also gets reconstruction errors and pictures in two dimensions.
    """
    _check_counts(setting, candidates)
    keys = [
        [hash_value([asdict(c), len(splits), number, examine]) for number in range(len(splits))]
        for c in candidates
    ]
    branches = []
    for number, split in enumerate(splits):
        closely = examine and number == len(splits) - 1
        for reducer, members in _sharing_a_reducer(candidates):
            leaves = [
                partial(_trial, keys[i][number], candidates[i], setting.seed, closely)
                for i in members
                if keys[i][number] not in setting.checkpoints
            ]
            if leaves:
                project = partial(_project, split, setting.scale, reducer, setting.seed, closely)
                branches.append((project, leaves))

    failed: dict[str, Outcome] = {}  # not saved, so that the next run tries them again
    cluster = resources.current().cluster
    finished = (cluster.map_branches if cluster else _map_branches)(setting.dataset, branches)
    for key, outcome in progress(finished, "Study", sum(len(leaves) for _, leaves in branches)):
        (failed if outcome.error else setting.checkpoints)[key] = outcome
    return [[failed.get(key) or setting.checkpoints[key] for key in row] for row in keys]


def _check_counts(setting: Setting, candidates: Sequence[Candidate]) -> None:
    for choice, _ in _sharing_a_reducer(candidates):
        if is_count(wanted := choice.options.get("n_components", 0.0)):
            reducer = choice.build(setting.seed)
            limit = most_components(reducer, setting.train_features, setting.train_labels)
            if wanted > limit:
                raise LowdimError(
                    f"The study asks for {wanted} components, and reducer={choice.name} gives at "
                    f"most {limit} here. Give counts from 1 to {limit}."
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


def _sharing_a_reducer(candidates: Sequence[Candidate]) -> Iterator[tuple[Choice, list[int]]]:
    """Nested reducers that differ only in their count are fitted once, at the largest."""
    families = defaultdict(list)
    for i, candidate in enumerate(candidates):
        reducer = candidate.reducer
        if _can_be_sliced(reducer):
            reducer = reducer.with_options(n_components="any count")
        families[hash_value(asdict(reducer))].append(i)
    for members in families.values():
        reducers = [candidates[i].reducer for i in members]
        if _can_be_sliced(reducers[0]):
            reducers.sort(key=lambda reducer: reducer.options["n_components"])
        yield reducers[-1], members


def _can_be_sliced(reducer: Choice) -> bool:
    return is_count(reducer.options.get("n_components")) and hasattr(reducer.resolve(), "truncated")


def _project(
    split: Split, scale: str, choice: Choice, seed: int, examine: bool, dataset: Dataset
) -> _Projection | Outcome:
    assert dataset.labels is not None
    try:
        recipe = fit_recipe(dataset.rows, split.train, dataset.layout, scale)
        features, labels = recipe.transform(dataset.rows, split.train), dataset.labels[split.train]
        reducer = choice.build(seed)
        if is_count(wanted := choice.options.get("n_components", 0.0)):
            # A fold has fewer rows than the whole training set, and may allow fewer components.
            reducer.set_params(n_components=min(wanted, most_components(reducer, features, labels)))
        fitted = fitting.fit(reducer, features, labels)
        train = fitting.transform(reducer, features)
        test = train[:0]
        if len(split.test):
            features = recipe.transform(dataset.rows, split.test)
            test = fitting.transform(reducer, features)
        shown = test if len(split.test) else train
        error = scores.reconstruction_mse(reducer, shown, features) if examine else None
    except Exception as failure:
        return _failed(failure)
    position = None if dataset.position is None else dataset.position[split.train]
    return _Projection(fitted, train, test, labels, dataset.labels[split.test], position, error)


def _trial(
    key: str, candidate: Candidate, seed: int, examine: bool, shared: _Projection | Outcome
) -> tuple[str, Outcome]:
    if isinstance(shared, Outcome):
        return key, shared
    try:
        return key, _fit_and_predict(candidate, seed, examine, shared)
    except Exception as failure:
        return key, _failed(failure)


def _fit_and_predict(
    candidate: Candidate, seed: int, examine: bool, shared: _Projection
) -> Outcome:
    reducer, train, test = shared.reducer.estimator, shared.train, shared.test
    if _can_be_sliced(candidate.reducer):
        reducer = reducer.truncated(candidate.reducer.options["n_components"])
        train, test = (
            map_rows(np.ascontiguousarray, X[:, : reducer.n_components_]) for X in (train, test)
        )
    fitted = fitting.fit(candidate.classifier.build(seed), train, shared.train_labels)
    started, tested = time.perf_counter(), test.shape[0] > 0
    predicted = fitting.predict(fitted.estimator, test) if tested else shared.test_labels
    outcome = Outcome(
        predicted=predicted,
        predict_seconds=time.perf_counter() - started if tested else None,
        n_components=train.shape[1],
        explained_variance=scores.variance_kept(reducer),
        reconstruction_mse=shared.reconstruction_mse if train.shape == shared.train.shape else None,
        reduce_seconds=shared.reducer.seconds,
        fit_seconds=fitted.seconds,
        model_megabytes=_megabytes([reducer, fitted.estimator]),
        notes=shared.reducer.notes + fitted.notes,
    )
    if not examine or train.shape[1] != 2:
        return outcome
    classes = np.unique(shared.train_labels)
    sets = {"train": (train, shared.train_labels), "test": (test, shared.test_labels)}
    return replace(
        outcome,
        embedding=planes.scatter("", train, shared.train_labels, classes, shared.position),
        regions=planes.decision_planes(fitted.estimator, classes, **sets),
    )


class _ArrayScale(pickle.Pickler):
    """Weighs a model's arrays. The rest of a pickle is small, and differs between processes."""

    size = 0

    def persistent_id(self, value: Any) -> int | None:
        if not isinstance(value, np.ndarray):
            return None
        self.size += value.nbytes
        return 0


def _megabytes(model: Any) -> float:
    scale = _ArrayScale(io.BytesIO())
    scale.dump(model)
    return scale.size / resources.MB


def _failed(failure: Exception) -> Outcome:
    """A fault of the candidate marks its row. A fault of the machine stops the study."""
    on_gpu = type(failure).__name__ == "OutOfMemoryError"
    if on_gpu or isinstance(failure, OSError | MemoryError | resources.TooLarge):
        raise failure
    kind = "" if isinstance(failure, LowdimError) else f"{type(failure).__name__}: "
    return Outcome(error=kind + " ".join(str(failure).split()))
