"""Numba functions that release the GIL, and are compiled once per machine.

Numba files compiled code by the path of its source, so every clone and every queued experiment
would compile again. These are filed by the content of their source and of `simd`. Numba watches
no other file: keep the compiled functions that call each other in one module.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, UserWideCacheLocator
from numba.core.runtime import rtsys

from lowdim.numerics import simd
from lowdim.storage.digests import hash_file


class ContentLocator(UserWideCacheLocator):
    @classmethod
    @cache
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return f"lowdim_{hash_file(Path(py_file))}{hash_file(Path(simd.__file__))}"


class _QuickCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba first imports all that it could compile, which is most of a short stage's fit."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
            function
        )
        usual = numba.config.CACHE_LOCATOR_CLASSES
        numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.ContentLocator,InTreeCacheLocator"
        try:
            dispatcher._cache = _QuickCache(function)
        finally:
            numba.config.CACHE_LOCATOR_CLASSES = usual
        return dispatcher

    return decorate


def inlined(function: Callable[..., Any]) -> Any:
    """A part of compiled functions that costs no call. Python cannot call it."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(forceinline=True, error_model="numpy", _nrt=False, **wrappers)(function)
