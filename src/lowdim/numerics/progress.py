"""A progress bar with the time left, shown only once a job has proved slow."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

from lowdim.numerics import resources


def progress(items: Iterable[Any] | None, title: str, total: int | None = None) -> Any:
    return tqdm(
        items,
        desc=title,
        total=total,
        delay=3,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        smoothing=0,
        leave=False,
        disable=not resources.current().progress,
    )
