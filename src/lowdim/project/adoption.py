"""Make the last run, with its study's recommendation, the start of every later run."""

from dataclasses import dataclass
from pathlib import Path

from lowdim.pipeline.catalogue import Params
from lowdim.pipeline.recommendation import adopted
from lowdim.project import advice, concurrency, git
from lowdim.project.composition import compose_params, overrides_for
from lowdim.project.defaults import differences, set_defaults
from lowdim.project.workspace import Workspace
from lowdim.terminal import as_override


@dataclass(frozen=True)
class Adoption:
    overrides: list[str]  # that are no longer needed
    files: list[Path]
    empty_handed: bool  # the run had a study, which recommended no change of the model
    leaves_auto: bool = False


def adopt(root: Path) -> Adoption:
    concurrency.refuse_during_a_run(root)
    workspace = Workspace.open(root)
    params: Params = workspace.params | {"preset": None}
    defaults = compose_params(root)
    if not workspace.spec.study and not differences(defaults, params):
        return Adoption([], [], False, leaves_auto=bool(workspace.chosen))
    workspace.require_fresh("train", "study")
    if recommended := advice.of_this_run(workspace):
        params = adopted(params, recommended)
    overrides = overrides_for(root, params, ["experiment=null"] * bool(defaults["preset"]))
    for option, value in params["compute"].items():
        if option != "device" and value != defaults["compute"].get(option):  # they change no result
            overrides.append(as_override(f"compute.{option}", value))
    files = set_defaults(root, params)
    if files and git.is_repository(root):
        git.git(root, "add", "--", *files)  # a queued experiment sees only what git knows
    return Adoption(overrides, files, bool(workspace.spec.study) and not recommended)
