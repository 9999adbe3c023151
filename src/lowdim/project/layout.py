"""Which release's layout a project has. `dvc.yaml` and the two stubs each say."""

import re
from pathlib import Path

from lowdim import __version__
from lowdim.errors import LowdimError
from lowdim.project import paths

LAYOUT = 5
MARKED = (paths.LAUNCHER, paths.PLUGIN, paths.PIPELINE)
_MARK = re.compile(rb"(?m)^(?:# lowdim project layout | *(?:main|register_seal)\(.*layout=)(\d+)")


def layout_of(file: Path) -> int:
    """The first layout had no mark."""
    return int(mark[1]) if file.exists() and (mark := _MARK.search(file.read_bytes())) else 1


def require_readable(layout: int) -> None:
    if layout > LAYOUT:
        raise LowdimError(
            f"This project has layout {layout}, and lowdim {__version__} knows up to {LAYOUT}. "
            "Install a later lowdim."
        )


def require_current(root: Path, caller: int = LAYOUT) -> None:
    """`caller` is the layout of the stub that asks."""
    layouts = [caller, *(layout_of(root / file) for file in MARKED)]
    require_readable(max(layouts))
    if min(layouts) < LAYOUT:
        raise LowdimError(
            "An earlier lowdim made this project. Run `lowdim upgrade` in it once; that keeps "
            "its settings, its own choices and its history."
        )
