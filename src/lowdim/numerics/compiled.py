"""Numba functions that release the GIL, and are compiled once per machine.

Numba files compiled code by the path of its source, so every clone and every queued experiment
would compile again. These are filed by the content of their source and of `simd`. Numba watches
no other file: keep the compiled functions that call each other in one module.
"""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from lowdim.numerics import simd
from lowdim.storage.digests import hash_file

_hash = cache(hash_file)


@cache
def _home() -> Path | None:
    """The first of Numba's usual places that can be written to."""
    places = numba.config.CACHE_DIR, user_cache_path("numba"), Path(__file__).parent / "__pycache__"
    for place in map(Path, filter(None, places)):
        with suppress(OSError):
            place.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=place).close()
            return place
    return None


@dataclass(frozen=True)
class _ContentLocator:
    """What Numba asks of a locator. Its own classes for that differ between its releases."""

    folder: str
    line: int

    @classmethod
    def from_function(cls, function: Any, source: str) -> Self:
        content = _hash(Path(source)) + _hash(Path(simd.__file__))
        return cls(f"{_home()}/lowdim_{content}", function.__code__.co_firstlineno)

    def ensure_cache_path(self) -> None:
        Path(self.folder).mkdir(exist_ok=True)

    def get_cache_path(self) -> str:
        return self.folder

    def get_source_stamp(self) -> None:
        """The folder's name says it all."""

    def get_disambiguator(self) -> str:
        return str(self.line)


class _Cache(FunctionCache):
    class _impl_class(CompileResultCacheImpl):
        _locator_classes = (_ContentLocator,)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba first imports all that it could compile, which is most of a short stage's fit."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk only costs the next run its time
            super().save_overload(signature, compiled)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        compiler = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
        dispatcher = compiler(function)
        if _home():
            dispatcher._cache = _Cache(function)
        return dispatcher

    return decorate


def inlined(function: Callable[..., Any]) -> Any:
    """A part of compiled functions that costs no call. Python cannot call it."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(forceinline=True, error_model="numpy", _nrt=False, **wrappers)(function)
