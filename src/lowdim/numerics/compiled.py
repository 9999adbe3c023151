"""Numba functions that release the GIL, and are compiled once per machine.

Numba files compiled code by the path of its source, so every clone and every queued experiment
would compile again. These are filed by the source's content instead. Numba watches only a
function's own file: keep the compiled functions that call each other in one module.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import UserWideCacheLocator

from lowdim.storage.digests import hash_file


class ContentLocator(UserWideCacheLocator):
    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return f"lowdim_{hash_file(Path(py_file))}"


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        usual = numba.config.CACHE_LOCATOR_CLASSES
        numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.ContentLocator,InTreeCacheLocator"
        try:
            return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        finally:
            numba.config.CACHE_LOCATOR_CLASSES = usual

    return decorate
