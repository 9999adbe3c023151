"""What became of a candidate."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lowdim.evaluation.statistics import Accuracy
from lowdim.pipeline.spec import Method
from lowdim.views.exhibits import Plane


@dataclass(frozen=True)
class Outcome:
    """One candidate on one split. If it failed, `error` says why and the rest is empty."""

    error: str | None = None
    predicted: np.ndarray | None = None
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
class Score:
    correct: np.ndarray
    groups: np.ndarray | None
    accuracy: Accuracy


@dataclass(frozen=True)
class Standing:
    """One candidate on all splits. A score is None without rows for it, or if a fit failed."""

    method: Method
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

    def accuracy(self, side: str) -> float | None:
        """`side` is "validation" or "test"."""
        return score.accuracy.value if (score := getattr(self, side)) else None

    def columns(self, *sides: str) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for side in sides:
            name, score = f"{side}_accuracy", getattr(self, side)
            empty = dict.fromkeys([name, f"{name}_low", f"{name}_high"])
            columns |= score.accuracy.columns(name) if score else empty
        return columns
