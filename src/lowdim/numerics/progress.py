"""A progress bar with the time left, shown only once a job has proved slow."""

import sys
import threading
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

from lowdim.numerics import resources


class _Bar(tqdm):
    monitor_interval = 0  # its thread would outlive the run


_Bar.set_lock(threading.RLock())  # tqdm's own would fix how the process starts its children


def progress(items: Iterable[Any] | None, title: str, total: int | None = None) -> Any:
    run = resources.current()
    return _Bar(
        items,
        desc=title,
        total=total,
        file=run.status_line,
        position=0 if run.status_line else None,
        delay=0.5 if run.status_line else 3,
        mininterval=0.2 if run.status_line or sys.stderr.isatty() else 10,
        smoothing=0,
        leave=False,
        disable=not run.progress,
    )


def announce(step: str) -> None:
    """Say what is being done now, where a front has a line for that."""
    if line := resources.current().status_line:
        line.write(f"{step}…")


def tell(news: str) -> None:
    """Say something of how the work went, which is no part of its result."""
    if (run := resources.current()).progress and not run.status_line:
        print(news, file=sys.stderr, flush=True)
