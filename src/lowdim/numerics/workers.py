"""Run blocks and study tasks on a Dask cluster. Dask schedules; this module feeds it.

No disk is shared: data travels through the scheduler, once, and again only if a worker dies
holding the last copy.
"""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.metadata import version
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import numpy as np

from lowdim import __version__
from lowdim.errors import Cure, Front, LowdimError, current_front, worded_for
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, is_sparse
from lowdim.numerics.threads import serial_blas
from lowdim.storage.digests import hash_package

CONNECT_SECONDS = 5
WORKER_SECONDS = 30
_ATTEMPTS = 3

# An optional step that prepares the shared data, and the steps that each use the result.
Branch = tuple[Callable[[Any], Any] | None, Sequence[Callable[[Any], Any]]]


@cache
def signature() -> str:
    """What must be the same on every machine for the results to be."""
    libraries = ", ".join(f"{n} {version(n)}" for n in ("numpy", "scipy", "scikit-learn", "numba"))
    return f"lowdim {__version__} (source {hash_package()}), {libraries}"


@contextmanager
def connect(scheduler: str | None) -> Iterator[Any]:
    """Inside the block, work that can be spread goes to the workers of any such scheduler."""
    if (present := resources.current().workers) or scheduler is None:
        yield present
        return
    from unittest.mock import patch

    from distributed import Client

    with ExitStack() as stack:
        options: dict[str, Any] = {"address": scheduler, "timeout": CONNECT_SECONDS}
        if scheduler == "local":
            stack.enter_context(patch.dict(os.environ))  # Dask sets variables for its workers
            options = {
                "n_workers": resources.current().n_jobs,
                "threads_per_worker": 1,
                "host": "127.0.0.1",
                "dashboard_address": None,
                "silence_logs": logging.CRITICAL,
                "local_directory": stack.enter_context(TemporaryDirectory()),
            }
        try:
            client = stack.enter_context(Client(set_as_default=False, **options))
        except (OSError, ValueError) as error:
            raise LowdimError(
                f"No Dask scheduler answers at {scheduler}.",
                "start one with `dask scheduler`",
                Cure("use this machine alone with {}", "compute.scheduler", None),
            ) from error
        with resources.using(workers=(workers := Workers(client))):
            yield workers


class Workers:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: dict[Any, tuple[Any, Any]] = {}
        self._check_workers()

    def map_blocks(self, work: Callable[[Rows], Any], X: Rows, parts: list[slice]) -> Iterator[Any]:
        """Results in order. A block stays on its worker for the next pass over the same rows."""
        window = 2 * len(self._client.nthreads())
        token = uuid4().hex
        address = (X.data if is_sparse(X) else X).ctypes.data, X.shape  # the same for every view

        def submit(part: slice) -> Any:
            block = self._send((address, part.start, part.stop), X, lambda: _portable(X[part]))
            return self._submit(self._send(token, None, lambda: work), block)

        def collect(part: slice, future: Any) -> Any:
            for _ in range(_ATTEMPTS):
                try:
                    return future.result()
                except self._losses():
                    self._check_workers()
                    self._sent.pop((address, part.start, part.stop), None)
                    future = submit(part)
            raise _unstable()

        pending: deque[tuple[slice, Any]] = deque()
        for part in parts:
            pending.append((part, submit(part)))
            if len(pending) > window:
                yield collect(*pending.popleft())
        while pending:
            yield collect(*pending.popleft())
        del self._sent[token]

    def map_branches(self, shared: Any, branches: Sequence[Branch]) -> Iterator[Any]:
        """The result of every leaf, as it finishes. Each worker gets `shared` once."""
        from distributed import as_completed

        remaining = [(prepare, list(leaves)) for prepare, leaves in branches]
        for _ in range(_ATTEMPTS):
            data = self._send(id(shared), shared, lambda: shared)
            origins: dict[Any, tuple[list, Any]] = {}
            for prepare, leaves in remaining:
                prepared = self._submit(prepare, data) if prepare and leaves else data
                origins |= {self._submit(leaf, prepared): (leaves, leaf) for leaf in leaves}
            try:
                for future in as_completed(list(origins), loop=self._client.loop):
                    result = future.result()
                    leaves, leaf = origins.pop(future)
                    leaves.remove(leaf)
                    yield result
                return
            except self._losses():
                self._check_workers()
        raise _unstable()

    def _submit(self, work: Any, argument: Any) -> Any:
        run = resources.current()
        settings = {"memory": run.memory, "device": run.device}
        return self._client.submit(
            _on_worker, signature(), settings, current_front(), work, argument, pure=False
        )

    def _send(self, key: Any, owner: Any, make: Callable[[], Any]) -> Any:
        for _ in range(_ATTEMPTS):
            if key in self._sent and self._sent[key][1].status == "finished":
                return self._sent[key][1]
            try:
                # Workers fetch it from each other. Dask's broadcast can hang if one has just died.
                (future,) = self._client.scatter([make()], hash=False)
                self._sent[key] = owner, future  # holding the owner keeps its address from reuse
            except OSError:  # a worker died before the scheduler knew
                self._check_workers()
        raise _unstable()

    def _check_workers(self) -> None:
        def describe() -> str:  # nested, so that it travels by value to a worker without lowdim
            try:
                from lowdim.numerics.workers import signature
            except ImportError:
                return "no lowdim"
            return signature()

        try:
            self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except (TimeoutError, RuntimeError, OSError) as error:
            raise LowdimError(
                "The Dask scheduler has no worker, or is gone. Start one with "
                "`dask worker ADDRESS`, then run the command again."
            ) from error
        for worker, theirs in self._client.run(describe, on_error="ignore").items():
            _require_same(signature(), theirs, worker)

    @staticmethod
    def _losses() -> tuple[type[BaseException], ...]:
        from distributed import KilledWorker

        return CancelledError, KilledWorker


def _on_worker(
    expected: str, settings: dict[str, Any], front: Front, work: Callable[[Any], Any], argument: Any
) -> Any:
    _require_same(expected, signature(), "that joined late")
    with (
        resources.using(n_jobs=1, workers=None, progress=False, **settings),
        worded_for(front),
        serial_blas,
    ):
        return work(argument)


def _require_same(ours: str, theirs: str, worker: str) -> None:
    if theirs != ours:
        raise LowdimError(
            f"The worker {worker} has {theirs}, and this machine has {ours}. "
            "Install the same versions there, and restart the worker."
        )


def _portable(block: Rows) -> Rows:
    return block if is_sparse(block) else np.asarray(block)


def _unstable() -> LowdimError:
    return LowdimError(
        "Workers keep dying on this job. Look in their logs; they may need more memory. "
        "Then run the command again."
    )
