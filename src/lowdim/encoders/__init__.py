"""An encoder turns a source's items, its texts or its images, into rows. None is fitted."""

from typing import Any

from lowdim import registry


def __getattr__(name: str) -> Any:
    return registry.look_up(__name__, name)
