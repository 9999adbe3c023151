"""Resolve whatever is `auto`, by validation on the training rows."""

from collections.abc import MutableMapping
from dataclasses import replace
from typing import Any

import numpy as np

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.splitting import Split
from lowdim.errors import Cure, LowdimError, advise
from lowdim.evaluation.tasks import needs_probabilities
from lowdim.pipeline.spec import Choose, Method, Spec
from lowdim.search.choosing import by_rank, fewest_enough, validated
from lowdim.search.decision import Decision, Entry, Evidence, Round
from lowdim.search.outcomes import Standing
from lowdim.search.racing import Heat, race
from lowdim.search.scoring import beats_guessing, nested
from lowdim.search.setting import Problem
from lowdim.search.space import MOST_KERNEL_ROWS

# Shared out among candidates that are much alike, so noise passes far less often than this.
_RISK = 0.03


def decide(
    spec: Spec, dataset: Dataset, split: Split, checkpoints: MutableMapping[str, Any], nest: bool
) -> Decision:
    """With `nest`, the choosing is itself scored, by making it again in each fold."""
    if not (given := spec.method(dataset.is_regression)).is_open:
        return Decision()
    if dataset.labels is None:
        return Decision(given.as_usual())
    problem = Problem.of(dataset, split, spec.metric, spec.seed, checkpoints=checkpoints)
    heats = race(given, problem, spec.choose)
    if not heats or not validated(heats[-1].field):
        why = "The training rows are too few, or too alike, to choose by."
        errors = [standing.error for heat in heats[-1:] for standing in heat.field]
        if errors and all(errors) and len(split.train) >= 10 * max(len(problem.task.classes), 2):
            raise LowdimError(f"Every candidate of auto failed. The first: {errors[0]}")
        usual = given.as_usual()
        if needs_probabilities(spec.metric) and not hasattr(usual.model.build(0), "predict_proba"):
            raise LowdimError(
                f"{why} So they cannot give probabilities either.",
                Cure("use {}", "classifier", "logistic"),
            )
        return Decision(usual, notes=[f"{why} So auto stands for the usual settings."])

    def choose_again(inner: Problem) -> Standing | None:
        return winner(given, inner, spec.choose, repeats=1)

    evidence = _evidence(given, heats, spec.choose.max_loss)
    if nest:
        evidence = replace(evidence, nested=nested(replace(problem, calibrate=True), choose_again))
    notes = []
    if failed := {s.method.key: s for heat in heats for s in heat.field if s.error}:
        first = next(iter(failed.values()))
        notes.append(
            f"{len(failed):,} candidate(s) of auto failed, and were left out. The first, "
            f"{first.method.reducer.name} with {first.method.model.name}: {first.error}"
        )
    if given.model.is_auto and len(split.train) > MOST_KERNEL_ROWS:
        cause = f"Beyond {MOST_KERNEL_ROWS:,} training rows, auto tries only linear models."
        cure = Cure("to try kernels too, use {}", "prepare.max_train", MOST_KERNEL_ROWS)
        notes.append(advise(cause, cure))
    return Decision(evidence.chosen.method, evidence, notes)


def winner(
    given: Method, problem: Problem, choose: Choose, repeats: int | None = None
) -> Standing | None:
    heats = race(given, problem, choose, repeats)
    field = heats[-1].field if heats else []
    return field[fewest_enough(field, choose.max_loss)] if validated(field) else None


def _evidence(given: Method, heats: list[Heat], max_loss: float | None) -> Evidence:
    field, rounds = heats[-1].field, list(map(_round, heats))
    best, chosen = by_rank(field)[0], field[fewest_enough(field, max_loss)]
    assert best.validation and chosen.validation
    n_tried = len({entry.method.key for heat in rounds for entry in heat.entries})
    return Evidence(
        given=given,
        rounds=rounds,
        validation=chosen.validation,
        chosen=_entry(chosen),
        best=_entry(best),
        linear=next(map(_entry, by_rank(heats[-1].baselines)), None),
        has_signal=beats_guessing(best.validation, n_tried, _RISK),
        nested=None,
    )


def _round(heat: Heat) -> Round:
    found = by_rank(list({s.method.key: s for s in heat.field + heat.baselines}.values()))
    field = {standing.method.key for standing in heat.field}
    entries = [replace(_entry(s), may_win=s.method.key in field) for s in found]
    n_scored = len(np.unique(np.concatenate([split.test for split in heat.splits])))
    return Round(len(heat.splits[0].train), n_scored, entries)


def _entry(standing: Standing) -> Entry:
    assert standing.validation
    return Entry(standing.method, standing.n_components, standing.validation.value)
