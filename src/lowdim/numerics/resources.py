"""What a computation may use: threads, memory, a device, a Dask cluster.

Estimators read this instead of holding it, so a fitted model says nothing of the machine.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from lowdim.errors import Cure, LowdimError

MB = 2**20
SMALLEST_BUDGET = 128 * MB
STREAMING_CURES = (
    Cure("lower {}", "reducer.n_components"),
    Cure("use fewer rows with {}", "prepare.max_train"),
    Cure("choose a classifier that streams, such as {}", "classifier", "subgradient_svm"),
)
_UNITS = {"K": 2**10, "M": MB, "G": 2**30, "T": 2**40}
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class TooLarge(LowdimError):
    """The job does not fit this machine's memory budget or disk."""


@dataclass(frozen=True)
class Resources:
    n_jobs: int
    memory: int
    device: str = "cpu"
    workers: Any = None  # of a Dask cluster
    scratch: Path | None = None  # where arrays beyond the budget go; None is the system's choice
    progress: bool = True
    status_line: Any = None  # a file whose last line a front shows; None draws bars on stderr


_active: ContextVar[Resources] = ContextVar("resources")


def current() -> Resources:
    return _active.get(None) or _machine_defaults()


@contextmanager
def using(**changes: Any) -> Iterator[None]:
    token = _active.set(replace(current(), **changes))
    try:
        yield
    finally:
        _active.reset(token)


@contextmanager
def compute(
    n_jobs: int | None = None, memory: str | None = None, device: str | None = None
) -> Iterator[None]:
    """Set the threads, the memory budget (such as "512MB") and the device for lowdim's estimators.

    None keeps the present setting: at first all cores, half the memory, and the CPU.
    """
    now = current()
    with using(
        n_jobs=_machine_defaults().n_jobs if n_jobs == -1 else n_jobs or now.n_jobs,
        memory=parse_size(memory) if memory else now.memory,
        device=device or now.device,
    ):
        yield


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT])I?B?", text.strip().upper())
    if not match:
        raise LowdimError(f"The memory budget '{text}' is not a size. Write it like 512MB or 4GB.")
    size = int(float(match[1]) * _UNITS[match[2]])
    if size < SMALLEST_BUDGET:
        raise LowdimError(
            f"The memory budget {text} is too small. Give at least {format_size(SMALLEST_BUDGET)}."
        )
    return size


def format_size(size: float) -> str:
    """Rounded up, so that a size in a message is enough when pasted back."""
    megabytes = int(-(-size // MB))
    return f"{megabytes}MB" if megabytes < 10_000 else f"{-(-megabytes // 1024)}GB"


def require_memory(size: int, what: str, *cures: Cure | str) -> None:
    """Refuse before the work, with the size needed, if it cannot fit the budget."""
    budget = current().memory
    if size > budget:
        raise TooLarge(
            f"{what} needs {format_size(size)}, and the memory budget is {format_size(budget)}.",
            Cure("use {}", "compute.memory", format_size(size)),
            *cures,
        )


@cache
def _machine_defaults() -> Resources:
    import joblib
    import psutil

    limits = [psutil.virtual_memory().total]
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    return Resources(n_jobs=joblib.cpu_count(), memory=min(limits) // 2)
