"""The commands that use a fitted model."""

import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from lowdim.cli.options import EXISTING, with_options
from lowdim.datasets import formats
from lowdim.errors import LowdimError, worded_for
from lowdim.project import paths

_NEW_FILE = click.Path(dir_okay=False, path_type=Path)
_FLAGS = {
    **{
        f"dataset.{name}": f"--{name}"
        for name in ("decimal", "encoding", "sheet", "array", "delimiter")
    },
    "compute.memory": "--memory",
    "encoder_folder": "--encoder-folder",
}

_applies_a_model = with_options(
    click.argument("source", metavar="INPUT", type=EXISTING),
    click.option("--model", type=EXISTING, help="An exported model, instead of this project's."),
    click.option("-o", "--output", type=_NEW_FILE, help="Write here, instead of to the screen."),
    click.option("--force", is_flag=True, help="Replace a file that this command did not write."),
    click.option(
        "--trust", metavar="CLASS", multiple=True, help="Allow a class of your own in --model."
    ),
    click.option("--encoder-folder", type=EXISTING, help="Where --model's encoder has moved to."),
    click.option("--device", help="For a pretrained encoder: cpu or cuda.  [default: cpu]"),
    click.option("--memory", metavar="SIZE", help="The memory budget, such as 512MB."),
    click.option("--header/--no-header", default=None, help="For a table that has two readings."),
    click.option("--decimal", type=click.Choice([".", ","]), help="Likewise, its decimal mark."),
    click.option("--encoding", help="Likewise, its encoding."),
    click.option("--delimiter", help="Likewise, the character between its cells."),
    click.option("--sheet", help="The sheet of a workbook."),
    click.option("--array", help="The array of rows in a file that holds several."),
)


@click.command()
@_applies_a_model
def predict(output: Path | None, **options: Any) -> None:
    """Predict the class or the number of each row, text or image in INPUT, as CSV.

    \b
      lowdim predict new.csv -o predictions.csv
      lowdim predict photo.jpg --model faces.skops
    """
    from lowdim.pipeline import applying

    model, dataset, unfamiliar = _model_and_rows("predict", output, **options)
    columns, notes = applying.predictions(model, dataset, unfamiliar)
    _note(notes)
    _write("predict", applying.named_rows(dataset, columns), output)


@click.command()
@_applies_a_model
def transform(output: Path | None, **options: Any) -> None:
    """Give each row or image in INPUT its reduced coordinates, as CSV or as a .npy array.

    \b
      lowdim transform new.csv -o reduced.csv
      lowdim transform embeddings.npy -o reduced.npy
    """
    import numpy as np

    from lowdim.numerics.blocks import dense
    from lowdim.pipeline import applying
    from lowdim.storage import ledger

    model, dataset, _ = _model_and_rows("transform", output, **options)
    reduced = applying.reduce_rows(model, dataset)
    if output and output.suffix.lower() == ".npy":
        with ledger.recorded(output, "transform") as partial, partial.open("wb") as file:
            np.save(file, dense(reduced))
    else:
        _write("transform", applying.coordinates(dataset, reduced), output, exact=True)


@click.command()
@click.argument("file", type=_NEW_FILE)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def export(file: Path, force: bool) -> None:
    """Save this project's model as one FILE that works without the project.

    \b
      lowdim export model.skops
      lowdim predict new.csv --model model.skops
    """
    from lowdim.pipeline.exchange import save_model
    from lowdim.storage import ledger
    from lowdim.storage.files import atomically

    formats.check_written_as(file, ".skops")
    if file.exists() and not force:
        raise LowdimError(f"{file} exists. Choose another name, or replace it with --force.")
    model = _of_the_project()
    ledger.check_replaceable(file, "export", force, model.inputs)
    with atomically(file) as partial:
        save_model(model.pipeline, partial, model.lacking)
    steps = " and ".join(_called(step) for step in model.pipeline[1:])
    click.echo(f"Wrote {file}: {steps}, as the last run fitted them.")
    _note(model.notes)


@dataclass(frozen=True)
class _Model:
    pipeline: Any
    lacking: dict[str, str]  # the recommended settings that it does not have
    cure: str
    inputs: list[Path]
    memory: str | None = None

    @property
    def notes(self) -> list[str]:
        from lowdim.pipeline.recommendation import not_recommended

        return [f"{not_recommended(self.lacking)} {self.cure}"] if self.lacking else []


def _called(step: Any) -> str:
    added = {"Calibrated": "probabilities", "Bracketed": "intervals"}.get(
        name := type(step).__name__
    )
    return f"{type(step.estimator_).__name__} with {added}" if added else name


def _of_the_project() -> _Model:
    from lowdim.project.last_run import fitted_model
    from lowdim.project.workspace import Workspace

    workspace = Workspace.open(paths.find_root())
    pipeline, lacking = fitted_model(workspace)
    cure = "Run `lowdim adopt`, then `dvc repro`."
    if not workspace.spec.study:
        cure = "Run with that, or repeat the study and then `lowdim adopt`."
    inputs = list(workspace.inputs.values())
    return _Model(pipeline, lacking, cure, inputs, workspace.spec.compute.memory)


def _exported(path: Path, trusted: Iterable[str], encoder_folder: Path | None) -> _Model:
    from lowdim.numerics.overhearing import overheard
    from lowdim.pipeline.exchange import load_model, model_file, read_manifest

    path = model_file(path)
    cure = "Fit one with that to follow the study."
    with overheard() as heard:
        pipeline = load_model(path, trusted, encoder_folder)
    _note(list(map(str, heard)))
    return _Model(pipeline, read_manifest(path).lacking, cure, [path])


def _as_flag(option: str, value: Any) -> str | None:
    """The front of `predict` and `transform`, which cannot change what was fitted."""
    if option == "dataset.header":
        return "--header" if value else "--no-header"
    if option == "force":
        return "--force"
    if option == "trusted":
        return " ".join(f"--trust {shlex.quote(name)}" for name in value)
    flag = _FLAGS.get(option)
    return flag if flag is None or value is ... else f"{flag} {shlex.quote(str(value))}"


def _model_and_rows(
    command: str,
    output: Path | None,
    source: Path,
    model: Path | None,
    force: bool,
    trust: tuple[str, ...],
    encoder_folder: Path | None,
    device: str | None,
    memory: str | None,
    **reading: Any,
) -> tuple[Any, Any, Any]:
    """And which of those rows are unfamiliar."""
    from lowdim.numerics import resources
    from lowdim.pipeline import applying
    from lowdim.pipeline.doubts import doubts
    from lowdim.storage import ledger
    from lowdim.storage.trees import unchanged

    context = click.get_current_context()
    context.with_resource(worded_for(_as_flag))
    if output:
        arrays = [".npy"] * (command == "transform")
        formats.check_written_as(output, ".csv", ".tsv", ".txt", *arrays)
    found = _exported(model, trust, encoder_folder) if model else _of_the_project()
    if output:
        ledger.check_replaceable(output, command, force, [source, *found.inputs])
    context.with_resource(resources.allotted(memory=memory or found.memory, device=device))
    with unchanged([source]):
        dataset = applying.read_input(found.pipeline, source, **reading)
    doubted = doubts(found.pipeline["prepare"], dataset)
    _note(found.notes + dataset.notes + doubted.notes)
    return found.pipeline, dataset, doubted.unfamiliar


def _note(notes: list[str]) -> None:
    for note in notes:
        click.echo(f"Note: {note}", err=True)


def _write(
    command: str, rows: Iterable[dict[str, Any]], output: Path | None, exact: bool = False
) -> None:
    from lowdim.storage import ledger
    from lowdim.storage.tables import write_csv

    if output is None:
        write_csv(sys.stdout, rows, exact=exact)
        return
    with (
        ledger.recorded(output, command) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        write_csv(
            file, rows, exact=exact, delimiter="\t" if output.suffix.lower() == ".tsv" else ","
        )
    click.echo(f"Wrote {output}.", err=True)
