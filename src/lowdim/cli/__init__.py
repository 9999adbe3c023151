"""The `lowdim` command. Each command imports what it needs, so that `--help` is instant."""

from typing import Any

import click

from lowdim import __version__
from lowdim.cli import models, projects, running
from lowdim.cli.options import as_option
from lowdim.startup import own_process
from lowdim.terminal import plain_errors


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        with plain_errors(as_option):
            return super().invoke(context)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="lowdim")
def main() -> None:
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


for command in (
    *(running.run, projects.init, projects.adopt, projects.upgrade),
    *(models.predict, models.transform, models.export),
):
    main.add_command(command)


def launch() -> None:
    with own_process():
        main()
