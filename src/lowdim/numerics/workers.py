"""Run blocks and study tasks on a Dask cluster. Dask schedules; this module feeds it.

Rows in a file that every worker sees are read there. Other data travels through the scheduler:
once, and again only if a worker dies holding the last copy.
"""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial, reduce
from importlib.metadata import version
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import numpy as np

from lowdim import __version__
from lowdim.errors import Cure, Front, LowdimError, current_front, worded_for
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, is_sparse
from lowdim.numerics.references import Reference, Unseen, is_a_file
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
                "memory_limit": 0,  # the budget bounds each task; Dask would kill at RAM over cores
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

    def map_blocks(
        self, work: Callable[[Rows], Any], merge: Any, X: Rows, runs: list[list[slice]]
    ) -> Iterator[Any]:
        """Each run's merged results, in order. A block that is sent stays for the next pass."""
        window, token = 2 * len(self._client.nthreads()), uuid4().hex
        address = (X.data if is_sparse(X) else X).ctypes.data, X.shape  # the same for every view
        whole = self._by_reference(X, X)

        def key(part: slice) -> Any:
            return address, part.start, part.stop

        def submit(run: list[slice]) -> Any:
            task = self._send(token, None, partial(_Blocks, work, merge))
            if whole:
                return self._submit(task, run, self._send(whole, X, lambda: whole))
            blocks = [self._send(key(part), X, partial(_portable, X, part)) for part in run]
            return self._submit(task, blocks)

        def collect(run: list[slice], future: Any) -> Any:
            nonlocal whole
            for _ in range(_ATTEMPTS):
                try:
                    return future.result()
                except self._losses():
                    self._check_workers()
                    whole = self._by_reference(X, X)
                    for part in run:
                        self._sent.pop(key(part), None)
                    future = submit(run)
            raise _unstable()

        pending: deque[tuple[list[slice], Any]] = deque()
        for run in runs:
            pending.append((run, submit(run)))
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
            parcel = self._by_reference(shared, getattr(shared, "rows", None))
            data = self._send(parcel or id(shared), shared, lambda: parcel or shared)  # noqa: B023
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

    def _by_reference(self, value: Any, rows: Rows | None) -> Reference | None:
        """If the `rows` that it holds are in a file, and every worker sees that."""
        if not is_a_file(rows.data if rows is not None and is_sparse(rows) else rows):
            return None
        reference = Reference.to(value)
        answers = self._client.run(Reference(b"", reference.files).is_seen, on_error="ignore")
        return reference if all(answers.values()) else None

    def _submit(self, work: Any, *arguments: Any) -> Any:
        run = resources.current()
        settings = signature(), run.memory, run.device, current_front()
        return self._client.submit(_on_worker, *settings, work, *arguments, pure=False)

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

        return CancelledError, KilledWorker, Unseen  # the last from a worker that joined late


@dataclass(frozen=True)
class _Blocks:
    work: Callable[[Rows], Any]
    merge: Any

    def __call__(self, blocks: list[Any], X: Rows | None = None) -> Any:
        """With `X`, the blocks are its slices."""
        return reduce(self.merge, (self.work(b if X is None else X[b]) for b in blocks))


def _on_worker(
    expected: str, budget: int, device: str, front: Front, work: Any, *arguments: Any
) -> Any:
    from distributed import get_worker

    _require_same(expected, signature(), "that joined late")
    worker = get_worker()
    # Dask pauses a worker at 80% of its limit, and then kills it.
    memory = min(
        budget, (worker.memory_manager.memory_limit or 2**62) // 2 // worker.state.nthreads
    )
    with (
        resources.using(n_jobs=1, memory=memory, device=device, workers=None, progress=False),
        worded_for(front),
        serial_blas,
    ):
        try:
            return work(*(a.open() if isinstance(a, Reference) else a for a in arguments))
        except resources.TooLarge as error:
            if memory == budget:
                raise
            raise resources.TooLarge(
                f"{error.cause} That is one thread's share of half the worker's memory.",
                "start the workers with a larger --memory-limit",
            ) from None


def _require_same(ours: str, theirs: str, worker: str) -> None:
    if theirs != ours:
        raise LowdimError(
            f"The worker {worker} has {theirs}, and this machine has {ours}. "
            "Install the same versions there, and restart the worker."
        )


def _portable(X: Rows, part: slice) -> Rows:
    return X[part] if is_sparse(X) else np.asarray(X[part])


def _unstable() -> LowdimError:
    return LowdimError(
        "Workers keep dying on this job. Look in their logs; they may need more memory. "
        "Then run the command again."
    )
