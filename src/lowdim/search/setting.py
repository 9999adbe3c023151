"""What candidates are tried on, and the run that a study varies."""

from collections.abc import MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.splitting import Split
from lowdim.evaluation.tasks import Task
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Method
from lowdim.search.decision import Evidence


@dataclass(frozen=True)
class Problem:
    """Raw rows, and how to judge predictions of them. Folds come from the training rows."""

    dataset: Dataset
    split: Split
    task: Task
    seed: int
    calibrate: bool = False
    checkpoints: MutableMapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset, split: Split, metric: str, seed: int, **more: Any) -> Self:
        labels: Any = dataset.labels_at(split.train)
        return cls(dataset, split, Task.of(labels, metric), seed, **more)


@dataclass(frozen=True)
class Setting:
    """`prepared` was fitted on all training rows, so a fold may use only its raw rows."""

    prepared: Prepared
    method: Method
    metric: str = "auto"
    calibrate: bool = False
    checkpoints: MutableMapping[str, Any] = field(default_factory=dict)
    evidence: Evidence | None = None  # if `auto` chose `method`, on these same training rows
    max_loss: float | None = None
    cache: Path | None = None  # of encodings

    @property
    def given(self) -> Method:
        """With whatever was `auto`."""
        return self.evidence.given if self.evidence else self.method

    @property
    def n_rivals(self) -> int:
        return self.evidence.n_candidates if self.evidence else 0

    @property
    def problem(self) -> Problem:
        rows, more = self.prepared, {"calibrate": self.calibrate, "checkpoints": self.checkpoints}
        return Problem.of(rows.dataset, rows.split, self.metric, self.method.seed, **more)
