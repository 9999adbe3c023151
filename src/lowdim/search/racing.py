"""The strategy of `auto`: try many candidates on few rows, then a few and their neighbours on all.

Its effort is counted in rows and candidates, never in seconds, so it is the same on any machine.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lowdim.datasets.splitting import Split, positions
from lowdim.numerics.blocks import stored_width
from lowdim.numerics.progress import progress
from lowdim.pipeline.spec import Choose, Method
from lowdim.search.choosing import by_rank, fewest_enough, validated
from lowdim.search.dimensions import count_of, family_of
from lowdim.search.outcomes import Standing
from lowdim.search.resampling import FOLDS, held_out_splits
from lowdim.search.scoring import standings
from lowdim.search.setting import Problem
from lowdim.search.space import Space

_EFFORT = {"quick": 0.5, "normal": 1, "thorough": 2.5}  # times the rows and candidates below
_SAMPLE = 800  # training rows of the first round
_ENOUGH_HELD_OUT = 2500
_MOST_CELLS = 2**26  # of a split in the last round
_MOST_WORK = 2e11  # multiplications to decompose the last round's folds
_MOST_SCORES = 2**21  # that a candidate keeps
_LEAST_OF_A_CLASS = 20  # rows in a sample
_MANY_ROWS = 10_000  # a fit on more is too dear to try the options around it


@dataclass(frozen=True)
class Heat:
    """One round. `field` has the candidates that may win, and `baselines` the linear ones."""

    splits: list[Split]
    field: list[Standing]
    baselines: list[Standing]


def race(given: Method, problem: Problem, choose: Choose, repeats: int | None = None) -> list[Heat]:
    """The rounds, of which the last decides. There are none if no rows can be held out."""
    problem = replace(problem, calibrate=problem.task.metric.needs == "probabilities")
    space, effort = Space(given, problem, choose.effort), _EFFORT[choose.effort]
    plan = [_without_strays(problem, splits) for splits in _plan(problem, effort, repeats)]
    heats: list[Heat] = []
    for splits in progress(plan, "Choosing, in rounds"):
        entrants = space.starts
        if heats and validated(heats[-1].field):
            entrants = _entrants(space, heats[-1], len(splits[0].train), effort, choose.max_loss)
        # Scores cost as much again as predictions, and only the last round's are needed.
        rated = splits is plan[-1] or len(plan[-1][0].train) <= 4 * _SAMPLE
        found = standings(problem, entrants, splits, rated=rated)
        field = [standing for standing in found if space.may_win(standing.method)]
        field.sort(key=lambda standing: count_of(standing.method) or 0)
        heats.append(Heat(splits, field, [s for s in found if space.is_baseline(s.method)]))
    return heats


def _plan(problem: Problem, effort: float, repeats: int | None) -> Iterator[list[Split]]:
    """Each round's splits."""
    n, rows, n_classes = len(problem.split.train), problem.dataset.rows, len(problem.task.classes)
    if not (folds := held_out_splits(problem, "folds", repeats=1)):
        return
    sample = max(int(_SAMPLE * effort), 10 * n_classes)
    if len(folds[0].train) <= sample:
        yield folds[: 3 if n < 150 else 2 if n < 500 else 1]
        yield folds
        if effort >= 1:
            repeats = repeats or (5 if effort > 1 and n < 500 else None)
            yield held_out_splits(problem, "folds", repeats=repeats)
        return

    def sampled(split: Split, size: int) -> Split:
        n_test = min(max(size // 2, sample), _MOST_SCORES // max(n_classes, 1))
        train, test = _sample(problem, split.train, size), _sample(problem, split.test, n_test)
        return replace(split, train=train, test=test)

    most = max(int(effort * _MOST_CELLS) // stored_width(rows), 2 * sample)
    yield [sampled(folds[0], sample)]
    yield [sampled(folds[0], 2 * sample)]
    if min(len(folds[0].train), most) > 16 * sample:
        yield [sampled(folds[0], 8 * sample)]
    work = n * stored_width(rows) * min(n, rows.shape[1])
    n_folds = min(np.ceil(effort * _ENOUGH_HELD_OUT * FOLDS / n), effort * _MOST_WORK / work)
    yield [sampled(fold, most) for fold in folds[: max(int(n_folds), 1)]]


def _without_strays(problem: Problem, splits: list[Split]) -> list[Split]:
    """A mean over the classes would follow the luck of one with a few rows, so those only train."""
    labels, task = problem.dataset.class_labels, problem.task
    if labels is None or task.metric.weighs_rows_alike:
        return splits
    names, sizes = np.unique(labels[problem.split.train], return_counts=True)
    strays = names[sizes < min(FOLDS, sizes.max() / 10)]
    if not 0 < len(strays) <= len(names) - 2:
        return splits
    kept = (
        replace(split, test=split.test[~np.isin(labels[split.test], strays)]) for split in splits
    )
    return [split for split in kept if len(split.test)] or splits


def _sample(problem: Problem, rows: np.ndarray, size: int) -> np.ndarray:
    """Stratified, but a rare class keeps more than its share."""
    if len(rows) <= size:
        return rows
    labels = np.asarray(problem.dataset.labels_at(rows))
    shares = np.full(len(rows), size / len(rows))
    if not problem.task.is_regression:
        _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        least = min(_LEAST_OF_A_CLASS, size / len(sizes))
        shares = np.maximum(shares, least / sizes[codes])
    return rows[positions(len(rows), labels, None, problem.seed) < shares]


def _entrants(
    space: Space, heat: Heat, n_rows: int, effort: float, max_loss: float | None
) -> list[Method]:
    """For a round of so many training rows: the leaders, the smallest that keep up with them, the
    neighbours of both, and the best baseline.
    """
    field = by_rank(heat.field)
    n_leaders, n_families = (24, 8) if n_rows <= 400 else (12, 4) if n_rows <= 2000 else (4, 2)
    chosen = field[fewest_enough(field, max_loss)]
    families = list(dict.fromkeys(family_of(standing.method) for standing in field))
    families = [*families[: round(n_families * effort)], family_of(chosen.method)]
    contenders = [standing for standing in field if family_of(standing.method) in families]
    fewest = contenders[fewest_enough(contenders, max_loss, leeway=1)].n_components
    by_count = {s.n_components: s for s in reversed(contenders)}
    smaller = [s for k, s in by_count.items() if fewest <= k < contenders[0].n_components]
    reducing = [standing for standing in field if standing.method.reducer.name != "none"][:1]

    kept = [*contenders[: round(n_leaders * effort)], chosen, *smaller, *reducing]
    kept += by_rank(heat.baselines)[:1]
    methods = [standing.method for standing in kept]
    for centre in (*contenders[: 1 + (n_rows <= 400)], chosen, *reducing):
        most_rows = _MANY_ROWS if centre is chosen else 2 * _SAMPLE
        methods += space.neighbours(centre.method, of_options=n_rows <= most_rows)
    if n_rows > 1.5 * len(heat.splits[0].train):
        methods += [space.less_shrunk(s.method) for s in (chosen, *by_rank(heat.baselines)[:1])]
    return list({method.key: method for method in methods}.values())
