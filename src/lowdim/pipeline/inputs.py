"""Where the files are that a run reads, and those that it keeps for later runs."""

import os
from pathlib import Path

from lowdim.datasets.formats import names_a_file
from lowdim.datasets.in_memory import InMemory
from lowdim.errors import LowdimError, spell
from lowdim.pipeline.choice import Choice

# The options that name a file, each with its config group.
GROUP_OF = dict.fromkeys(("path", "test_path", "label", "test_label", "group"), "dataset")
GROUP_OF |= {"model": "encoder", "queries": "study", "judgements": "study"}
PATH_OPTIONS = ("path", "test_path", "queries", "judgements")
_MAYBE_PATH_OPTIONS = {  # a name, or else a file
    "lowdim.datasets.Arrays": ("label", "test_label", "group"),
    "lowdim.datasets.Table": ("label", "test_label"),
    "lowdim.datasets.Images": ("label",),
}


def input_paths(home: Path, *choices: Choice | None) -> dict[str, Path]:
    """The user's files, by option. A relative path starts at `home`."""
    found: dict[str, Path] = {}
    for choice in filter(None, choices):
        given = {k: v for k, v in choice.options.items() if v is not None}
        given = {k: v for k, v in given.items() if not isinstance(v, InMemory)}
        options = [option for option in PATH_OPTIONS if option in given]
        maybe = _MAYBE_PATH_OPTIONS.get(str(choice.target), ())
        options += [option for option in maybe if names_a_file(given.get(option), home)]
        options += ["model"] * ("model" in given and names_a_folder(given["model"], home))
        found |= {option: home / Path(str(given[option])).expanduser() for option in options}
    return found


def with_paths(choice: Choice, home: Path) -> Choice:
    """With each of its files, which must exist, as a `Path`."""
    files = input_paths(home, choice)
    for option, path in files.items():
        if not path.exists():
            raise absent_error(choice, option, home)
    return choice.with_options(**files)


def names_a_folder(model: object, home: Path) -> bool:
    """Or else a model on the hub."""
    is_path = isinstance(model, Path) or str(model).startswith(("./", "../", "/", "~/"))
    return is_path or (home / str(model)).is_dir()


def absent_error(choice: Choice, option: str, home: Path, *cures: str) -> LowdimError:
    key = spell(f"{GROUP_OF[option]}.{option}")
    if choice.options[option] == "???":
        return LowdimError(f"The dataset {choice.name} needs a path. Give it as {key}.")
    path = input_paths(home, choice)[option]
    return LowdimError(f"{key} is {path}, which does not exist.", "correct it", *cures)


def downloads(home: Path) -> Path:
    if folder := os.environ.get("LOWDIM_DATA"):
        return home / Path(folder).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("lowdim")


def encodings(home: Path) -> Path:
    return downloads(home) / "encodings"
