"""Where a data set's files are."""

import os
from pathlib import Path

from lowdim.datasets.formats import names_a_file
from lowdim.datasets.in_memory import InMemory
from lowdim.errors import LowdimError, spell
from lowdim.pipeline.choice import Choice

_PATH_OPTIONS = ("path", "test_path")
_MAYBE_PATH_OPTIONS = {  # a name, or else a file
    "lowdim.datasets.Arrays": ("label", "test_label", "group"),
    "lowdim.datasets.Table": ("label", "test_label"),
    "lowdim.datasets.Images": ("label",),
}


def input_paths(dataset: Choice, home: Path) -> dict[str, Path]:
    """The user's files, by option. A relative path starts at `home`."""
    given = {k: v for k, v in dataset.options.items() if v is not None}
    given = {k: v for k, v in given.items() if not isinstance(v, InMemory)}
    options = [option for option in _PATH_OPTIONS if option in given]
    maybe = _MAYBE_PATH_OPTIONS.get(str(dataset.target), ())
    options += [option for option in maybe if names_a_file(given.get(option), home)]
    return {option: home / Path(str(given[option])).expanduser() for option in options}


def absent_error(dataset: Choice, option: str, home: Path, *cures: str) -> LowdimError:
    key = spell(f"dataset.{option}")
    if dataset.options[option] == "???":
        return LowdimError(f"The dataset {dataset.name} needs a path. Give it as {key}.")
    path = input_paths(dataset, home)[option]
    return LowdimError(f"{key} is {path}, which does not exist.", "correct it", *cures)


def downloads(home: Path) -> Path:
    if folder := os.environ.get("LOWDIM_DATA"):
        return home / Path(folder).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("lowdim")
