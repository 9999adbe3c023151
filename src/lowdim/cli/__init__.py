"""The `lowdim` command. Each command imports what it needs, so that `--help` is instant."""

import click

from lowdim import __version__
from lowdim.cli import models, projects, running
from lowdim.cli.options import as_option
from lowdim.startup import own_process
from lowdim.terminal import plain_errors


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="lowdim")
@click.pass_context
def main(context: click.Context) -> None:
    """How few dimensions do I need, with which model, at what cost?

    \b
    One answer:
      lowdim run measurements.csv --label diagnosis -S study=sweep
    \b
    A project, in which every run is versioned:
      lowdim init study --data measurements.csv --label diagnosis
      cd study && dvc repro
      lowdim predict new.csv -o predictions.csv
    """
    context.with_resource(plain_errors(as_option))


for command in (
    *(running.run, projects.init, projects.adopt, projects.upgrade),
    *(models.predict, models.transform, models.export),
):
    main.add_command(command)


def launch() -> None:
    with own_process():
        main()
