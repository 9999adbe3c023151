"""What a computation may use: threads, memory, a device, a Dask cluster.

Estimators read this instead of holding it, so a fitted model says nothing of the machine.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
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
def allotted(
    n_jobs: int | None = None, memory: str | None = None, device: str | None = None
) -> Iterator[None]:
    """The settings as a user writes them. None keeps the present one."""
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

    memory = min([psutil.virtual_memory().total, *cgroup_limits(Path("/"))])
    return Resources(n_jobs=joblib.cpu_count(), memory=memory // 2)


def cgroup_limits(root: Path) -> Iterator[int]:
    """Of this process's group and each above it. A container, Slurm and systemd each set one."""
    listing, groups = root / "proc/self/cgroup", root / "sys/fs/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controllers, path = line.split(":", 2)
        names = ("memory.limit_in_bytes",) if controllers else ("memory.max", "memory.high")
        own = Path(path.lstrip("/"))
        for group, name in product((own, *own.parents), names):
            with suppress(OSError, ValueError):  # no such limit, or "max"
                yield int((groups / controllers / group / name).read_text())
