"""One thin module per stage of `dvc.yaml`: open the inputs, call the library, save the outputs."""

import gc
import importlib
import os
import sys
from pathlib import Path
from typing import Any, cast

from lowdim.project.layout import require_current
from lowdim.terminal import plain_errors


def main(layout: int = 1) -> None:
    # lowdim runs its own threads. Those of the libraries would make sums depend on the core count.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    # A local cluster's workers must run this snapshot's code, not the installed one.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.getenv("PYTHONPATH")]))
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    cast(Any, sys.stdout).reconfigure(errors="backslashreplace", line_buffering=True)
    with plain_errors():
        require_current(Path.cwd(), layout)
        (stage,) = sys.argv[1:]
        execute(stage, Path.cwd())
    gc.freeze()  # or the collector would walk every one of them on the way out


def execute(stage: str, root: Path) -> None:
    if stage in ("fingerprint", "show"):
        importlib.import_module(f"{__name__}.{stage}").run(root)
    else:
        importlib.import_module(f"{__name__}.job").execute(stage, root)
