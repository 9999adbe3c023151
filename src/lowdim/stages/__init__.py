"""One thin module per stage of `dvc.yaml`: read inputs, call the library, write outputs."""

import gc
import importlib
import os
import sys
import time
from typing import Any, cast

from lowdim.errors import plain_errors


def main() -> None:
    started = time.perf_counter()
    # lowdim runs its own threads. Those of the libraries would make sums depend on the core count.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    cast(Any, sys.stdout).reconfigure(errors="backslashreplace", line_buffering=True)
    with plain_errors():
        (stage,) = sys.argv[1:]
        if stage == "fingerprint":
            importlib.import_module(f"{__name__}.{stage}").run()
        else:
            importlib.import_module(f"{__name__}.job").execute(stage, started)
    gc.freeze()  # or the collector would walk every one of them on the way out
