"""The commands that make and change a project."""

import shlex
import shutil
import tempfile
from pathlib import Path

import click

from lowdim.cli.options import EXISTING, choose_a_run, data_overrides, relocated
from lowdim.errors import listing
from lowdim.project import paths
from lowdim.terminal import show


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--data", type=EXISTING, help="A table, a folder of images, or a file of arrays.")
@choose_a_run
def init(
    folder: Path,
    data: Path | None,
    label: str | None,
    group: str | None,
    overrides: tuple[str, ...],
) -> None:
    """Start a versioned project in DIR. Your data stays where it is, and out of git.

    \b
      lowdim init study --data measurements.csv --label diagnosis
      lowdim init faces --data photos/ -S study=sweep
      lowdim init intents --data messages.csv --label intent -S encoder=pretrained
    """
    from lowdim.numerics import resources
    from lowdim.pipeline.checks import checked
    from lowdim.pipeline.reading import read
    from lowdim.project import handover, outputs, scaffold
    from lowdim.project.graph import STAGES
    from lowdim.project.workspace import Workspace
    from lowdim.storage.trees import unchanged

    root = folder.resolve()
    scaffold.check_free(folder)
    with tempfile.TemporaryDirectory() as scratch:
        drafted = Path(scratch, "project")
        scaffold.draft(
            drafted,
            [*data_overrides(root, data, label, group, overrides), *relocated(root, overrides)],
        )
        spec = checked((workspace := Workspace.open(drafted, home=root)).written_out)
        files, dataset, compute = workspace.inputs.values(), None, spec.compute
        outputs.check_nothing_is_lost(root, files)
        if "path" in workspace.inputs:
            with (
                resources.allotted(compute.n_jobs, compute.memory, compute.device),
                unchanged(files),
            ):
                dataset = read(spec, root)
                stamp = workspace.stamp(STAGES["download"])
            click.echo(f"Read {dataset.describe()}.")
            unlabelled = ["Without --label, lowdim reduces and clusters, and predicts nothing."]
            for note in dataset.notes + (unlabelled if dataset.labels is None else []):
                show(f"Note: {note}")
        shutil.rmtree(drafted / paths.SCRATCH, ignore_errors=True)
        private = [file.relative_to(root) for file in files if file.is_relative_to(root)]
        scaffold.install(drafted, root, private)
    if dataset is not None:
        handover.leave(root, stamp, dataset)
    click.echo(f"Created {folder}. Next:\n  cd {shlex.quote(str(folder))} && dvc repro")


@click.command()
def adopt() -> None:
    """Make the last run's settings, with its study's recommendation, the project's defaults.

    \b
      dvc exp run -S study=sweep
      lowdim adopt
      dvc repro
    """
    from lowdim.project import adoption

    adopted = adoption.adopt(paths.find_root())
    if adopted.empty_handed:
        show("The study recommended no model, so it stays on, with the settings that it ran with.")
    if not adopted.files:
        show("The last run's settings are the project's defaults already.")
        if adopted.leaves_auto:
            show("To fix what auto chose, run the answer's `Fix this choice` line, and adopt that.")
        return
    click.echo(f"Every run now starts from:  {' '.join(adopted.overrides)}")
    show(f"Wrote {listing([*adopted.files, paths.PARAMS])}.")
    click.echo("Next:\n  dvc repro && git add . && git commit")


@click.command()
def upgrade() -> None:
    """Bring a project that an earlier lowdim made up to date. It is safe to repeat.

    \b
      lowdim upgrade
      dvc repro
    """
    from lowdim.project import upgrade

    changed = False
    for change in upgrade.upgrade(paths.find_root()):
        changed = True
        show(change)
    done = "Nothing is committed yet. Next:\n  dvc repro && git add . && git commit"
    click.echo(done if changed else "This project is up to date.")
