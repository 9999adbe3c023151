"""`lowdim run`."""

import shlex
from pathlib import Path

import click

from lowdim.cli.options import EXISTING, choose_a_run, data_overrides
from lowdim.errors import listing
from lowdim.startup import import_scikit_learn
from lowdim.terminal import show


@click.command()
@click.argument("data", type=EXISTING, required=False)
@choose_a_run
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.  [default: NAME-lowdim, after the data]",
)
@click.option("--force", is_flag=True, help="Replace files in DIR that no earlier run wrote.")
def run(
    data: Path | None,
    label: str | None,
    group: str | None,
    overrides: tuple[str, ...],
    output: Path | None,
    force: bool,
) -> None:
    """Go from DATA to the answer, a report and a model, with no project.

    DATA is a table, a folder of images, or a file of arrays.

    \b
      lowdim run measurements.csv --label diagnosis -S study=sweep
      lowdim run genes.csv --label samples.csv -S dataset.transpose=true
      lowdim run photos/ -S reducer.n_components=40 -o faces
      lowdim run -S dataset=digits -S study=compare
    """
    if data is None and not any(item.startswith(("dataset=", "experiment=")) for item in overrides):
        raise click.UsageError("Give DATA, or choose a built-in data set: -S dataset=digits.")
    import_scikit_learn()
    from lowdim.api import result as saved
    from lowdim.api.execution import execute
    from lowdim.pipeline.catalogue import Params
    from lowdim.pipeline.choice import Choice
    from lowdim.pipeline.inputs import input_paths
    from lowdim.pipeline.recommendation import not_recommended
    from lowdim.project.composition import compose_params, overrides_for

    given = data_overrides(Path.cwd(), data, label, group, overrides)
    params = compose_params(None, [*given, *overrides])
    dataset, study = (Choice.from_config(params[group]) for group in ("dataset", "study"))
    name = data.resolve().name.strip(".").partition(".")[0] if data else dataset.name
    folder, inputs = output or Path(f"{name}-lowdim"), input_paths(Path.cwd(), dataset, study)
    saved.check_folder(folder, params["study"]["name"], force, list(inputs.values()))

    def command_for(params: Params) -> str:
        flags = {"--label": label, "--group": group, "-o": output}
        words = [data, *(word for pair in flags.items() if pair[1] for word in pair)]
        start = shlex.join(["lowdim", "run", *(str(word) for word in words if word)])
        return " ".join([start, *overrides_for(None, params, given)])

    result = execute(params, command_for, click.echo, folder)
    try:  # first, so that a reader who leaves early, as `| head` does, still gets the files
        result.save(folder, force)
    finally:
        show(f"{result}\n".partition("\n")[2])  # its first line, on what was read, is out already
    made = listing([folder / name for name in result.files])
    product = f"The study made {made}" if result.files else f"The model is {folder / saved.MODEL}"
    show(f"Open {folder / saved.REPORT}. {product}.")
    if result.lacking:
        show(not_recommended(result.lacking))
