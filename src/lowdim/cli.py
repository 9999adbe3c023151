"""The `lowdim` command. Each command imports what it needs, so that `--help` is instant."""

import shlex
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from lowdim import __version__
from lowdim.errors import LowdimError, plain_errors
from lowdim.project import paths
from lowdim.project.files import atomically

_EXISTING = click.Path(exists=True, path_type=Path)
_NEW_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="lowdim")
@click.pass_context
def main(context: click.Context) -> None:
    """How few dimensions do I need, with which classifier, at what cost?

    \b
      lowdim init study --data measurements.csv --label diagnosis
      cd study && dvc repro
      lowdim predict new.csv -o predictions.csv
    """
    context.with_resource(plain_errors())


@main.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--data", type=_EXISTING, help="A table, a folder of images, or a .npy or .npz file.")
@click.option("--label", metavar="COLUMN", help="The column, array or file that holds the classes.")
@click.option(
    "--group", metavar="COLUMN", help="Rows that share this, such as a patient, stay together."
)
@click.option(
    "-S", "overrides", metavar="KEY=VALUE", multiple=True, help="A default of the project."
)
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
      lowdim init texts --data embeddings.npz --label y -S prepare.scale=l2
    """
    from lowdim.project import inputs, scaffold
    from lowdim.project.parameters import read_params
    from lowdim.project.validation import validate

    if (label or group) and not data:
        raise click.UsageError("--label and --group need --data.")
    scaffold.check_free(folder)
    root = folder.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        drafted = Path(scratch, "project")
        scaffold.draft(drafted, scaffold.data_overrides(root, data, label, group, overrides))
        params = read_params(drafted)
        validate(drafted, params)
        files = inputs.input_paths(root, params["dataset"]).values()
        if files:
            _describe(root, params)
        scaffold.install(
            drafted, root, [f.relative_to(root) for f in files if f.is_relative_to(root)]
        )
    click.echo(f"Created {folder}. Next:\n  cd {shlex.quote(str(folder))} && dvc repro")


def _applies_a_model(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.argument("source", metavar="INPUT", type=_EXISTING),
        click.option(
            "--model", type=_EXISTING, help="An exported model, instead of this project's."
        ),
        click.option(
            "-o", "--output", type=_NEW_FILE, help="Write here, instead of to the screen."
        ),
        click.option(
            "--trust", metavar="CLASS", multiple=True, help="Allow a class of your own in --model."
        ),
        click.option("--memory", metavar="SIZE", help="The memory budget, such as 512MB."),
        click.option(
            "--header/--no-header", default=None, help="For a table that has two readings."
        ),
        click.option(
            "--decimal", type=click.Choice([".", ","]), help="Likewise, its decimal mark."
        ),
        click.option("--encoding", help="Likewise, its encoding."),
        click.option("--sheet", help="The sheet of a workbook."),
        click.option("--array", help="The array of rows in a .npz file."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@main.command()
@_applies_a_model
def predict(output: Path | None, **options: Any) -> None:
    """Predict the class of each row or image in INPUT, as CSV.

    \b
      lowdim predict new.csv -o predictions.csv
      lowdim predict photo.jpg --model faces.skops
    """
    from lowdim.model import usage

    _write(usage.predictions(*_model_and_rows(output, **options)), output)


@main.command()
@_applies_a_model
def transform(output: Path | None, **options: Any) -> None:
    """Give each row or image in INPUT its reduced coordinates, as CSV or as a .npy array.

    \b
      lowdim transform new.csv -o reduced.csv
      lowdim transform embeddings.npy -o reduced.npy
    """
    import numpy as np

    from lowdim.model import usage
    from lowdim.numerics.blocks import dense

    model, dataset = _model_and_rows(output, **options)
    reduced = usage.reduce_rows(model, dataset)
    if output and output.suffix == ".npy":
        with atomically(output) as partial:
            np.save(partial, dense(reduced))
    else:
        _write(usage.coordinates(dataset, reduced), output, exact=True)


@main.command()
@click.argument("file", type=_NEW_FILE)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def export(file: Path, force: bool) -> None:
    """Save this project's model as one FILE that works without the project.

    \b
      lowdim export model.skops
      lowdim predict new.csv --model model.skops
    """
    from lowdim.model.exchange import save_model
    from lowdim.project.fitted import project_model

    if file.exists() and not force:
        raise LowdimError(f"{file} exists. Choose another name, or replace it with --force.")
    model = project_model(paths.find_root())
    with atomically(file) as partial:
        save_model(model, partial)
    steps = " and ".join(type(step).__name__ for step in model[1:])
    click.echo(f"Wrote {file}: {steps}, as the last run fitted them.")


def _describe(root: Path, params: dict[str, Any]) -> None:
    from lowdim.numerics import resources
    from lowdim.project import inputs

    for option, path in inputs.input_paths(root, params["dataset"]).items():
        if not path.exists():
            raise inputs.absent_error(root, params["dataset"], option)
    with resources.compute(params["compute"]["n_jobs"], params["compute"]["memory"]):
        dataset = inputs.open_source(root, params["dataset"], params["seed"]).load(
            paths.downloads()
        )
    click.echo(f"Read {dataset.describe()}.")
    unlabelled = ["Without --label, lowdim reduces and clusters, and predicts nothing."]
    for note in dataset.notes + (unlabelled if dataset.labels is None else []):
        click.echo(f"Note: {note}")


def _model_and_rows(
    output: Path | None,
    source: Path,
    model: Path | None,
    trust: tuple[str, ...],
    memory: str | None,
    **reading: Any,
) -> tuple[Any, Any]:
    from lowdim.model import exchange, usage
    from lowdim.numerics import resources
    from lowdim.project import fitted, inputs, parameters

    if output and output.suffix.lower() in (".xlsx", ".xls", ".parquet", ".npz", ".json", ".gz"):
        raise LowdimError(f"-o writes CSV, which is no {output.suffix} file. End the name in .csv.")
    precious = [source, model]
    if model is None:
        root = paths.find_root()
        params = parameters.read_params(root)
        memory = memory or params["compute"]["memory"]
        precious += inputs.input_paths(root, params["dataset"]).values()
    if output and output.resolve() in [path.resolve() for path in precious if path]:
        raise LowdimError(f"-o {output} would overwrite an input. Choose another file.")
    click.get_current_context().with_resource(resources.compute(memory=memory))
    pipeline = exchange.load_model(model, trust) if model else fitted.project_model(root)
    try:
        dataset = usage.read_input(pipeline, source, **reading)
    except LowdimError as error:
        raise LowdimError(usage.in_command_terms(str(error))) from error
    for note in dataset.notes + usage.surprises(pipeline, dataset):
        click.echo(f"Note: {note}", err=True)
    return pipeline, dataset


def _write(rows: Iterable[dict[str, Any]], output: Path | None, exact: bool = False) -> None:
    from lowdim.report.tables import write_csv

    if output is None:
        write_csv(sys.stdout, rows, exact=exact)
        return
    with (
        atomically(output) as partial,
        partial.open("w", encoding="utf-8", newline="") as file,
    ):
        write_csv(file, rows, exact=exact)
    click.echo(f"Wrote {output}.", err=True)
