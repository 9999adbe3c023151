"""The options that choose the data and the settings, which `run` and `init` share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import click

from lowdim.terminal import as_override, override_text

Command: TypeAlias = Callable[..., None]
EXISTING = click.Path(exists=True, path_type=Path)
_FLAGS = {"dataset.label": "--label", "dataset.group": "--group"}


def as_option(option: str, value: Any) -> str:
    """The front of `lowdim run` and `lowdim init`."""
    if option == "force":
        return "--force"
    return _FLAGS[option] if option in _FLAGS and value is ... else as_override(option, value)


def with_options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


choose_a_run = with_options(
    click.option(
        "--label",
        metavar="COLUMN|FILE",
        help="The column, row or array that holds what to predict, or a file of that. A column "
        "may go by its position: 0 is the first, and -1 the last.",
    ),
    click.option(
        "--group", metavar="COLUMN", help="Rows that share this, such as a patient, stay together."
    ),
    click.option(
        "-S", "overrides", metavar="KEY=VALUE", multiple=True, help="A setting, as in dvc exp run."
    ),
)


def data_overrides(
    home: Path, data: Path | None, label: str | None, group: str | None, others: Sequence[str]
) -> list[str]:
    """The overrides that name the user's data, for a run whose relative paths start at `home`."""
    from lowdim.datasets.kinds import dataset_options

    if data is None:
        if label or group:
            raise click.UsageError("--label and --group need the data that they belong to.")
        return []
    options = dataset_options(data, label, group)
    for other in others:
        if other.startswith("dataset=") and other != f"dataset={options['name']}":
            raise click.UsageError(f"-S {other} names other data than {data}. Give only one.")
    return [f"dataset={options.pop('name')}"] + [
        f"dataset.{option}={_seen_from(home, v) if isinstance(v, Path) else override_text(v)}"
        for option, v in options.items()
    ]


def relocated(home: Path, overrides: Sequence[str]) -> list[str]:
    """The user's paths start where they stand, and a project's at its folder."""
    from lowdim.pipeline.inputs import GROUP_OF, PATH_OPTIONS

    moved = []
    for override in overrides:
        key, _, value = override.partition("=")
        (group, _, option), path = key.partition("."), Path(value.strip("'\""))
        is_there = path.is_dir() if option == "model" else path.is_file()
        moves = GROUP_OF.get(option) == group and (option in PATH_OPTIONS or is_there)
        moved.append(f"{key}={_seen_from(home, path)}" if moves and value != "null" else override)
    return moved


def _seen_from(home: Path, path: Path) -> str:
    path = path.expanduser().resolve()
    inside = path.is_relative_to(home)
    return override_text(f"./{path.relative_to(home).as_posix()}" if inside else path.as_posix())
