"""Two DVC commands in one folder.

DVC lets go of its lock while a stage runs. A `dvc exp run` that starts then sets the working files
back to the last commit for a moment, and goes on to rewrite `params.yaml`.
"""

import fcntl
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lowdim.errors import LowdimError
from lowdim.project import paths
from lowdim.storage.files import write_text

_PATIENCE_SECONDS = 30
_STARTING = paths.SCRATCH / "starting.json"


def refuse_during_a_run(root: Path) -> None:
    import psutil

    holders = []
    with suppress(FileNotFoundError, ValueError):  # DVC lists the run that is in a stage
        locks = json.loads((root / ".dvc/tmp/rwlock").read_bytes())
        holders += [holder for readers in locks.get("read", {}).values() for holder in readers]
        holders += locks.get("write", {}).values()
    with suppress(FileNotFoundError):
        if time.time() - (root / _STARTING).stat().st_mtime < _PATIENCE_SECONDS:
            holders.append(json.loads((root / _STARTING).read_bytes()))
    for holder in holders:
        if holder["pid"] != os.getpid() and psutil.pid_exists(holder["pid"]):
            raise LowdimError(
                f"Another run is using this project (process {holder['pid']}: {holder['cmd']}). "
                "Wait until it ends, or line this one up with `dvc exp run --queue`."
            )


def claim_for_a_run(root: Path) -> None:
    """Covers the moments before the first stage, in which DVC lists no run."""
    refuse_during_a_run(root)
    (root / _STARTING).parent.mkdir(parents=True, exist_ok=True)
    write_text(root / _STARTING, json.dumps({"pid": os.getpid(), "cmd": " ".join(sys.argv)}))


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
