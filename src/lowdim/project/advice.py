"""A study's recommendation, which outlives the runs after it while the data stays the same."""

from pathlib import Path

from lowdim.pipeline.catalogue import read_yaml, write_yaml
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.spec import Recommendation
from lowdim.project import paths
from lowdim.project.graph import STAGES
from lowdim.project.workspace import Workspace
from lowdim.storage.digests import hash_value
from lowdim.storage.files import atomically

_FILE = "recommended.yaml"


def save(folder: Path, recommended: Recommendation) -> None:
    configs = {group: choice.as_config() for group, choice in recommended.items()}
    write_yaml(folder / _FILE, configs)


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
    source = STAGES["download"]
    data = hash_value(
        [*(workspace.params[group] for group in source.params), workspace.input_hashes(source)]
    )
    return workspace.root / paths.SCRATCH / "recommended" / f"{data}.yaml"


def _read(path: Path) -> Recommendation:
    configs = read_yaml(path) if path.exists() else {}
    return {group: Choice.from_config(config) for group, config in configs.items()}
