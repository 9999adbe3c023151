"""Check the parameters, and write each stage's stamp. This stage runs first, every time."""

from pathlib import Path

from lowdim.pipeline.choice import Choice
from lowdim.pipeline.inputs import GROUP_OF, absent_error
from lowdim.project import outputs, paths, stamps
from lowdim.project.concurrency import files_at_rest
from lowdim.project.graph import FINGERPRINT, STAGES
from lowdim.project.workspace import Workspace
from lowdim.startup import import_scikit_learn
from lowdim.storage.digests import hash_value


def run(root: Path) -> None:
    with files_at_rest(root):
        workspace = Workspace.open(root)
        outputs.check_nothing_is_lost(root, workspace.inputs.values())
        _allow_absent_inputs(workspace)
        texts = {
            s.name: stamps.as_text(workspace.stamp(s)) for s in (FINGERPRINT, *STAGES.values())
        }

    # Checking loads scikit-learn, which takes longer than the rest of a run that changes nothing.
    checked_before = root / paths.SCRATCH / "checked" / hash_value([texts, workspace.params])
    if not checked_before.exists():
        import_scikit_learn()
        from lowdim.pipeline.checks import checked

        checked(workspace.written_out)
        checked_before.parent.mkdir(parents=True, exist_ok=True)
        checked_before.touch()

    with outputs.staged(root, FINGERPRINT) as staging:
        for stage in STAGES.values():
            (staging / stage.stamp).write_text(texts[stage.name], newline="\n")


def _allow_absent_inputs(workspace: Workspace) -> None:
    """A file need not be here, as long as the stage that reads it need not run."""
    for stage in STAGES.values():
        for option, path in workspace.inputs_of(stage).items():
            if path.exists():
                continue
            choice = Choice.from_config(workspace.params[GROUP_OF[option]])
            if not workspace.is_fresh(stage):
                cure = "`dvc pull` a shared run. A relative path starts at the project's folder"
                raise absent_error(choice, option, workspace.home, cure)
            print(f"Note: {choice.options[option]} is not here, so its recorded hash stands.")
