"""Sources of data, splitting, scaling and the store on disk."""

from typing import Any

from lowdim import registry


def __getattr__(name: str) -> Any:
    return registry.look_up(__name__, name)
