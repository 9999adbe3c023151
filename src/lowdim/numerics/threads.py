"""Threads that cannot change a result.

Work is cut by the data's shape alone, each piece runs with BLAS on one thread, and results come
back in order. So every sum is taken in the same order on any number of cores.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ContextDecorator
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from lowdim.numerics import resources

Item = TypeVar("Item")
Result = TypeVar("Result")

_abandoned: ContextVar[threading.Event] = ContextVar("abandoned")


class _SerialBlas(ContextDecorator):
    """The BLAS thread count is process-wide, so only the last user to leave may restore it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._controller: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._controller = self._controller or ThreadpoolController()
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


serial_blas = _SerialBlas()


def thread_map(
    work: Callable[[Item], Result], items: Sequence[Item], item_bytes: int = 0
) -> Iterator[Result]:
    """`map` on the run's threads, fewer if they would not fit. Each gets its share of the run."""
    run = resources.current()
    workers = max(1, min(run.n_jobs, len(items), run.memory // 2 // max(item_bytes, 1)))
    if workers == 1:
        yield from map(work, items)
        return
    abandoned = threading.Event()

    def share(item: Item) -> Result:
        _abandoned.set(abandoned)
        with resources.using(
            n_jobs=run.n_jobs // workers, memory=run.memory // workers, cluster=None, progress=False
        ):
            return work(item)

    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        try:
            for item in items:
                pending.append(pool.submit(copy_context().run, share, item))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """Long loops call this, because only the main thread hears Ctrl-C."""
    if (event := _abandoned.get(None)) and event.is_set():
        raise CancelledError
