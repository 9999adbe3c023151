"""Two DVC commands in one folder.

DVC lets go of its lock while a stage runs. A `dvc exp run` that starts then sets the working files
back to the last commit for a moment, and goes on to rewrite `params.yaml`.
"""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lowdim.errors import LowdimError

_PATIENCE_SECONDS = 30


def refuse_during_a_run(root: Path) -> None:
    import psutil

    try:
        locks = json.loads((root / ".dvc/tmp/rwlock").read_bytes())
    except (FileNotFoundError, ValueError):
        return
    readers = (holder for holders in locks.get("read", {}).values() for holder in holders)
    for holder in (*readers, *locks.get("write", {}).values()):
        if holder["pid"] != os.getpid() and psutil.pid_exists(holder["pid"]):
            raise LowdimError(
                f"Another run is using this project (process {holder['pid']}: {holder['cmd']}). "
                "Wait until it ends, or line this one up with `dvc exp run --queue`."
            )


@contextmanager
def files_at_rest(root: Path) -> Iterator[None]:
    """Hold DVC's lock, so that no other command moves the working files while they are read."""
    path = root / ".dvc/tmp/lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with path.open("a") as lock:
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.05)
        yield
