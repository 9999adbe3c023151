"""The trial engine: many methods on many splits. Each split refits everything on its own rows."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.splitting import Split
from lowdim.numerics import resources
from lowdim.numerics.blocks import stored_width
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import serial_blas, stop_if_abandoned, thread_map
from lowdim.pipeline.preparing import prepare
from lowdim.pipeline.spec import Method
from lowdim.search import fits
from lowdim.search.dimensions import family_of, slice_of
from lowdim.search.fits import Projection, Wanted
from lowdim.search.outcomes import Outcome
from lowdim.search.setting import Problem
from lowdim.storage.digests import hash_value

_Trials: TypeAlias = dict[str, Method]  # by their keys in the checkpoints
_Outcomes: TypeAlias = dict[str, Outcome]

# A fold within all three limits is small: one thread runs all its trials, by shortcuts.
_SMALL_ROWS, _SMALL_SIDE, _SMALL_CELLS = 4096, 2048, 2**26


def run_trials(
    problem: Problem,
    candidates: Sequence[Method],
    splits: Sequence[Split],
    examine: bool = False,
    rated: bool = False,
    exact: bool = False,
) -> list[list[Outcome]]:
    """Outcomes by candidate, then by split. Those in the checkpoints are not run again.

    The problem's own split gets costs and, with `examine`, reconstruction errors and pictures in
    two dimensions. Those that are `rated` get each class's scores and probabilities. With
    `exact`, no split takes a shortcut, as the problem's own never does.
    """
    dataset, done, keys = problem.dataset, problem.checkpoints, []
    small, large, n_fits, most_bytes = list[Any](), list[Any](), 0, 0
    for split in splits:
        is_own = split is problem.split
        n_bytes = 0 if is_own or exact else _bytes_if_small(dataset, split)
        classes = problem.task.classes if rated else None
        wanted = Wanted(classes, is_own, is_own and examine, bool(n_bytes))
        rows = [hashlib.sha256(side.tobytes()).hexdigest() for side in (split.train, split.test)]
        place = hash_value([rows, rated, is_own, exact, wanted.pictures])
        keys.append([place + method.key for method in candidates])
        trials = dict(zip(keys[-1], candidates, strict=True))
        n_fits += sum(key not in done for key in trials)
        for scaled in _grouped(trials, lambda method: (method.scale, method.window)):
            families = [
                (widest, todo)
                for widest, members in _sharing_a_reducer(scaled)
                if (todo := {key: method for key, method in members.items() if key not in done})
            ]
            if wanted.is_quick and families:
                small.append(partial(_small_fold, split, families, wanted))
                most_bytes = max(most_bytes, n_bytes)
                continue
            for widest, todo in families:
                leaves = [partial(_trials, {key: method}, wanted) for key, method in todo.items()]
                large.append((partial(_projection, split, widest, wanted), leaves))

    failures: _Outcomes = {}  # not saved, so that the next run tries them again
    with progress(None, "Fitting", n_fits) as bar, serial_blas:
        for outcomes in _finished(dataset, small, large, most_bytes):
            failures |= {key: outcome for key, outcome in outcomes.items() if outcome.error}
            done.update({key: outcome for key, outcome in outcomes.items() if not outcome.error})
            bar.update(len(outcomes))
    return [[failures.get(key) or done[key] for key in row] for row in zip(*keys, strict=True)]


def _bytes_if_small(dataset: Dataset, split: Split) -> int:
    n, side = len(split.train), min(len(split.train), dataset.rows.shape[1])
    cells = (n + len(split.test)) * stored_width(dataset.rows)
    is_small = n <= _SMALL_ROWS and side <= _SMALL_SIDE and cells <= _SMALL_CELLS
    return (8 * cells + 48 * side * (n + len(split.test)) + 32 * resources.MB) * is_small


def _grouped(trials: _Trials, kin: Callable[[Method], Hashable]) -> Iterable[_Trials]:
    groups: dict[Hashable, _Trials] = defaultdict(dict)
    for key, method in trials.items():
        groups[kin(method)][key] = method
    return groups.values()


def _sharing_a_reducer(trials: _Trials) -> Iterator[tuple[Method, _Trials]]:
    """Nested reducers that differ only in their count are fitted once, at the largest."""
    for members in _grouped(trials, family_of):
        by_count = sorted(members.items(), key=lambda item: slice_of(item[1]) or 0)
        yield by_count[-1][1], dict(by_count)


def _finished(
    dataset: Dataset, small: list[Any], large: list[Any], small_bytes: int
) -> Iterator[_Outcomes]:
    if workers := resources.current().workers:
        yield from workers.map_branches(dataset, [(None, small), *large])
        return
    yield from thread_map(lambda fold: fold(dataset), small, small_bytes)
    for project, leaves in large:  # one at a time, with all the threads, so that times are true
        with resources.using(progress=False):
            projection = project(dataset)
        for leaf in leaves:
            with resources.using(progress=False):
                outcomes = leaf(projection)
            yield outcomes


@serial_blas
def _small_fold(
    split: Split, families: list[tuple[Method, _Trials]], wanted: Wanted, dataset: Dataset
) -> _Outcomes:
    """The families share a scaling, and so the features and their decomposition."""
    prepared, outcomes = _attempt(prepare, dataset, split, families[0][0]), _Outcomes()
    features = None if isinstance(prepared, Outcome) else fits.features_of(prepared)
    for widest, trials in families:
        shared = _attempt(fits.project, prepared, features, widest, wanted)
        outcomes |= _trials(trials, wanted, shared)
    return outcomes


def _projection(
    split: Split, method: Method, wanted: Wanted, dataset: Dataset
) -> Projection | Outcome:
    prepared = _attempt(prepare, dataset, split, method)
    return _attempt(lambda p: fits.project(p, fits.features_of(p), method, wanted), prepared)


def _trials(trials: _Trials, wanted: Wanted, shared: Projection | Outcome) -> _Outcomes:
    return {key: _attempt(fits.trial, method, wanted, shared) for key, method in trials.items()}


def _attempt(step: Callable[..., Any], *arguments: Any) -> Any:
    """The step's result, or else the outcome of its failure, or of an earlier one."""
    stop_if_abandoned()
    if failure := next((given for given in arguments if isinstance(given, Outcome)), None):
        return failure
    try:
        return step(*arguments)
    except Exception as error:
        return fits.failed(error)
