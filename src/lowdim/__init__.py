"""How few dimensions do I need, with which model, at what cost?

`lowdim.run` answers for a file, a DataFrame or arrays. The estimators also work by themselves.
"""

from typing import Any

from lowdim import registry

__version__ = "0.8.0"
__all__ = registry.names_in(__name__)


def __getattr__(name: str) -> Any:
    return registry.look_up(__name__, name)


def __dir__() -> list[str]:
    return __all__
