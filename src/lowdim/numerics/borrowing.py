"""Change a setting of the whole process while lowdim needs it, and then put it back."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ContextDecorator, ExitStack, contextmanager


class Borrowed(ContextDecorator):
    """Wraps a generator that makes the change, yields, and undoes it.

    Threads overlap, so the first to enter makes the change and the last to leave undoes it.
    """

    def __init__(self, change: Callable[[], Iterator[None]]) -> None:
        self._change = contextmanager(change)
        self._undo = ExitStack()
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._undo.enter_context(self._change())
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._undo.close()
