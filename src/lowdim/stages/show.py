"""Say the result. This stage runs last, every time, so also when all else came from the cache."""

from pathlib import Path

from lowdim.project import advice, paths
from lowdim.project.concurrency import files_at_rest
from lowdim.project.workspace import Workspace
from lowdim.terminal import show


def run(root: Path) -> None:
    with files_at_rest(root):
        workspace = Workspace.open(root)
        workspace.require_fresh("plot")
    advice.remember(workspace)
    summary = (workspace.folder("plot") / "summary.txt").read_text(encoding="utf-8")
    show(f"\n{summary}\nOpen {paths.REPORT}; the numbers are in {paths.METRICS}.\n\n")
