"""The run that a search varies."""

from collections.abc import MutableMapping
from dataclasses import dataclass, field
from typing import Any

from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Method


@dataclass(frozen=True)
class Setting:
    """`prepared` was fitted on all training rows, so a fold may use only its raw rows."""

    prepared: Prepared
    method: Method
    checkpoints: MutableMapping[str, Any] = field(default_factory=dict)
