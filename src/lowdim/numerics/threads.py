"""Threads that cannot change a result.

Work is cut by the data's shape alone, each piece runs with BLAS on one thread, and results come
back in order. So every sum is taken in the same order on any number of cores.
"""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import lru_cache
from operator import length_hint
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController, threadpool_limits

from lowdim.numerics import resources
from lowdim.numerics.borrowing import Borrowed

Item = TypeVar("Item")
Result = TypeVar("Result")

_abandoned: ContextVar[threading.Event] = ContextVar("abandoned")


@lru_cache(maxsize=2)
def _thread_pools(api: str, n_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can bring a new one."""
    return ThreadpoolController().select(user_api=api)


@Borrowed
def serial_blas() -> Iterator[None]:
    with _thread_pools("blas", len(sys.modules)).limit(limits=1):
        yield


def serial_openmp() -> Any:
    """For the calling thread alone. OpenMP's threads add up in whichever order they finish."""
    return _thread_pools("openmp", len(sys.modules)).limit(limits=1)


@contextmanager
def compute(
    n_jobs: int | None = None, memory: str | None = None, device: str | None = None
) -> Iterator[None]:
    """Set the threads, the memory budget (such as "512MB") and the device for lowdim's estimators.

    None keeps the present setting: at first all cores, half the memory, and the CPU. The threads
    also bound BLAS and scikit-learn's OpenMP, for the stock estimators inside the block.
    """
    import sklearn.base  # noqa: F401  (only a library that is loaded can be bounded)

    with (
        resources.allotted(n_jobs, memory, device),
        threadpool_limits(resources.current().n_jobs) if n_jobs else nullcontext(),
    ):
        yield


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], item_bytes: int = 0, ahead: int = 2
) -> Iterator[Result]:
    """`map` on the run's threads, fewer if they would not fit. Each gets its share of the run.

    So many items for each thread may be `ahead` of the one that is next to come back.
    """
    run = resources.current()
    n_items = length_hint(items, run.n_jobs)
    n_threads = max(1, min(run.n_jobs, n_items, run.memory // 2 // max(item_bytes, 1)))
    if n_threads == 1:
        yield from map(work, items)
        return
    abandoned = threading.Event()

    def share(item: Item) -> Result:
        _abandoned.set(abandoned)
        with resources.using(
            n_jobs=run.n_jobs // n_threads,
            memory=run.memory // n_threads,
            workers=None,
            progress=False,
        ):
            return work(item)

    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(n_threads) as pool:
        try:
            for item in items:
                pending.append(pool.submit(copy_context().run, share, item))
                if len(pending) > ahead * n_threads:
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
