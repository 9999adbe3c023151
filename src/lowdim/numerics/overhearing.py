"""Collect the warnings of one piece of work, while other threads collect theirs.

`warnings.catch_warnings` serves the whole process, so by itself it would mix them up.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from lowdim.numerics.borrowing import Borrowed

_mine: ContextVar[list[Warning]] = ContextVar("warnings")
_listeners: dict[int, list[Warning]] = {}


@Borrowed
def _routed() -> Iterator[None]:
    show = warnings.showwarning

    def route(message: Any, *where: Any, **how: Any) -> None:
        heard, everyone = _mine.get(None), list(_listeners.values())
        if heard is None and len(everyone) == 1:
            (heard,) = everyone  # from a thread that its estimator started
        if heard is None:
            show(message, *where, **how)
        else:
            heard.append(message)

    with warnings.catch_warnings():
        # Python shows a warning once for each place, and the caller may have silenced them all.
        warnings.simplefilter("always", UserWarning)
        warnings.simplefilter("always", append=True)
        warnings.showwarning = route
        yield


@contextmanager
def overheard() -> Iterator[list[Warning]]:
    """The warnings of the block, which are not shown."""
    heard: list[Warning] = []
    token = _mine.set(heard)
    _listeners[id(heard)] = heard
    try:
        with _routed:
            yield heard
    finally:
        del _listeners[id(heard)]
        _mine.reset(token)
