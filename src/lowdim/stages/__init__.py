"""One thin module per stage of `dvc.yaml`: open the inputs, call the library, save the outputs."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any, cast

from lowdim.project.layout import require_current
from lowdim.startup import own_process
from lowdim.terminal import plain_errors


def main(layout: int = 1) -> None:
    # A local cluster's workers must run this snapshot's code, not the installed one.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.getenv("PYTHONPATH")]))
    cast(Any, sys.stdout).reconfigure(errors="backslashreplace", line_buffering=True)
    with own_process(), plain_errors():
        require_current(Path.cwd(), layout)
        (stage,) = sys.argv[1:]
        execute(stage, Path.cwd())


def execute(stage: str, root: Path) -> None:
    if stage in ("fingerprint", "show"):
        importlib.import_module(f"{__name__}.{stage}").run(root)
    else:
        importlib.import_module(f"{__name__}.job").execute(stage, root)
