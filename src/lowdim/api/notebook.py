"""Progress in a notebook: one line under the cell, which is gone when the result comes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lowdim.numerics import resources


class _Line:
    encoding = "utf-8"

    def __init__(self, ipython: Any) -> None:
        self._handle = ipython.display.display({"text/plain": "…"}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        if text.strip():
            self.show(text.strip())

    def show(self, text: str) -> None:
        self._handle.update({"text/plain": text}, raw=True)

    def flush(self) -> None:
        """Each write is sent at once."""


@contextmanager
def status_line() -> Iterator[None]:
    ipython = sys.modules.get("IPython")
    if ipython is None or not hasattr(ipython.get_ipython(), "kernel"):
        yield
        return
    line = _Line(ipython)
    try:
        with resources.using(status_line=line):
            yield
    finally:
        line.show("")
