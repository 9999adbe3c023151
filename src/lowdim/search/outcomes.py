"""What became of a candidate."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from lowdim.evaluation.tasks import Score, Task
from lowdim.pipeline.spec import Method
from lowdim.views.exhibits import Plane


@dataclass(frozen=True)
class Outcome:
    """One candidate on one split. If it failed, `error` says why and the rest is empty."""

    error: str | None = None
    predicted: np.ndarray | None = None
    scores: np.ndarray | None = None  # a column for each of the task's classes, as has the next
    probabilities: np.ndarray | None = None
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

    def costs(self) -> dict[str, Any]:
        names = ("fit_seconds", "predict_seconds", "model_megabytes")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Standing:
    """One candidate on all splits. A score is None without rows for it, or if a fit failed."""

    method: Method
    task: Task
    folds: list[Outcome]
    final: Outcome  # fitted on all training rows; empty if that was not asked for
    validation: Score | None
    test: Score | None

    @property
    def error(self) -> str | None:
        return next((o.error for o in (*self.folds, self.final) if o.error), None)

    @property
    def notes(self) -> list[str]:
        return [note for outcome in (*self.folds, self.final) for note in outcome.notes]

    @property
    def n_components(self) -> int:
        return next((o.n_components for o in (self.final, *self.folds) if o.n_components), 0)

    def columns(self, *sides: str, ends: bool = True) -> dict[str, Any]:
        """`sides` are "validation" and "test". `ends` adds those of the intervals."""
        columns: dict[str, Any] = {}
        for metric, side in product(self.task.tabled, sides):
            name, score = f"{side}_{metric.name}", getattr(self, side)
            empty = dict.fromkeys([name, f"{name}_low", f"{name}_high"])
            found = score.estimates[metric.name].columns(name) if score else empty
            columns |= found if ends else {name: found[name]}
        return columns
