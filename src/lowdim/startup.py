"""Short runs are mostly imports and drawing. In a process of its own, lowdim can hurry those.

In the user's process it changes nothing, and the same calls do the work in the plain way.
"""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from types import ModuleType
from typing import Any

# scikit-learn's core imports these, and few estimators use them.
_RARELY_USED = ("scipy.stats", "pandas", "numpy.f2py", "numpy.testing", "asyncio")
_is_own = ContextVar("is_own", default=False)


@contextmanager
def own_process() -> Iterator[None]:
    """Around all that a stage or a command does."""
    # lowdim runs its own threads. Those of the libraries would make sums depend on the core count.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    gc.set_threshold(500_000)  # importing makes many objects and no garbage
    _is_own.set(True)
    try:
        yield
    finally:
        gc.freeze()  # or the collector would walk every one of them on the way out


class _StandIn(ModuleType):
    """Satisfies an `import`, and loads the real module once something in it is asked for."""

    def __getattr__(self, name: str) -> Any:
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def enter(self) -> None:
        if self.__name__ not in sys.modules:
            for holder, key in self._places():
                holder[key] = self

    def withdraw(self) -> None:
        for holder, key in self._places():
            if holder.get(key) is self:
                del holder[key]

    def _places(self) -> Iterator[tuple[dict[str, Any], str]]:
        package, _, own_name = self.__name__.rpartition(".")
        yield sys.modules, self.__name__
        if package:
            yield vars(import_module(package)), own_name


def import_scikit_learn() -> None:
    """Ahead of its first use, in a third of the time."""
    with ExitStack() as afterwards:
        for stand_in in map(_StandIn, _RARELY_USED if _is_own.get() else ()):
            stand_in.enter()
            afterwards.callback(stand_in.withdraw)
        import_module("sklearn.base")


def side_by_side(tasks: Sequence[Callable[[], Any]], n_jobs: int) -> list[Any]:
    """The tasks' results. Threads cannot share imports or drawing, so forked children do.

    Only the first task may have effects. One that fails in its child is done again here.
    """
    safe = _is_own.get() and sys.platform == "linux" and threading.active_count() == 1
    if not safe or n_jobs == 1:
        return [task() for task in tasks]
    import multiprocessing

    def send(task: Callable[[], Any], reader: Any, writer: Any) -> None:
        reader.close()  # so that it ends if this process is killed
        with suppress(BaseException):
            writer.send(task())

    def receive(task: Callable[[], Any], reader: Any) -> Any:
        with suppress(EOFError, OSError):
            return reader.recv()
        return task()

    with ExitStack() as afterwards:
        context, readers = multiprocessing.get_context("fork"), []
        for task in tasks[1:]:
            reader, writer = context.Pipe(duplex=False)
            readers.append(afterwards.enter_context(reader))
            with writer, suppress(OSError):  # no memory for a child
                (child := context.Process(target=send, args=(task, reader, writer))).start()
                afterwards.callback(child.join)
                afterwards.callback(child.kill)
        return [tasks[0](), *map(receive, tasks[1:], readers)]
