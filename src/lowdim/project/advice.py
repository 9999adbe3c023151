"""A study's recommendation, which outlives the runs after it while the data stays the same."""

import json
from pathlib import Path

from lowdim.pipeline.choice import Choice
from lowdim.pipeline.spec import Recommendation
from lowdim.project import paths
from lowdim.project.graph import STAGES
from lowdim.project.workspace import Workspace
from lowdim.storage.digests import hash_value
from lowdim.storage.files import atomically

_FILE = "recommended.json"


def save(folder: Path, recommended: Recommendation) -> None:
    configs = {group: choice.as_config() for group, choice in recommended.items()}
    (folder / _FILE).write_text(json.dumps(configs, indent=1), newline="\n")


def of_this_run(workspace: Workspace) -> Recommendation:
    return _read(workspace.folder("study") / _FILE)


def remember(workspace: Workspace) -> None:
    if workspace.spec.study:
        (memory := _memory(workspace)).parent.mkdir(parents=True, exist_ok=True)
        with atomically(memory) as partial:
            partial.write_bytes((workspace.folder("study") / _FILE).read_bytes())


def latest(workspace: Workspace) -> Recommendation:
    if workspace.spec.study and workspace.is_fresh(STAGES["study"]):
        workspace.require_fresh("study")
        return of_this_run(workspace)
    return _read(_memory(workspace))


def _memory(workspace: Workspace) -> Path:
    data = hash_value([workspace.params["dataset"], workspace.input_hashes()])
    return workspace.root / paths.SCRATCH / "recommended" / f"{data}.json"


def _read(path: Path) -> Recommendation:
    configs = json.loads(path.read_bytes()) if path.exists() else {}
    return {group: Choice.from_config(config) for group, config in configs.items()}
