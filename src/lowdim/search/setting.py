"""The run that a search varies."""

from collections.abc import MutableMapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from lowdim.evaluation.tasks import Task
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Method, Spec


@dataclass(frozen=True)
class Setting:
    """`prepared` was fitted on all training rows, so a fold may use only its raw rows."""

    prepared: Prepared
    method: Method
    metric: str = "auto"
    calibrate: bool = False
    checkpoints: MutableMapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, spec: Spec, prepared: Prepared, checkpoints: MutableMapping[str, Any]) -> Self:
        method = spec.method(prepared.dataset.is_regression)
        return cls(prepared, method, spec.metric, spec.calibrate, checkpoints)

    @cached_property
    def task(self) -> Task:
        return Task.of(self.prepared.labels.train, self.metric)
