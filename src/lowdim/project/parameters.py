"""Read `params.yaml`, and the choices that it names."""

from datetime import date
from pathlib import Path
from typing import Any, TypeAlias

from ruamel.yaml import YAML, YAMLError

from lowdim.errors import LowdimError, suggest
from lowdim.project import paths

Params: TypeAlias = dict[str, Any]

CHOICE_GROUPS = ("dataset", "reducer", "classifier", "study")
KEYS = (*CHOICE_GROUPS, "prepare", "compute", "plot", "seed", "preset", "seal")
# A study's options that list other choices by name.
LISTS_OF_CHOICES = {"reducers": "reducer", "classifiers": "classifier"}


def read_yaml(path: Path) -> Any:
    """YAML 1.2, as DVC reads it: `1e-3` is a number."""
    try:
        return _dates_as_text(YAML(typ="safe").load(path.read_bytes()) or {})
    except YAMLError as error:
        raise LowdimError(f"{path} is not valid YAML. Correct it:\n{error}") from error


def read_params(root: Path) -> Params:
    """The parameters, with only their outline checked. `validation` checks the rest."""
    params = read_yaml(root / paths.PARAMS)
    for key in params:
        if key not in KEYS:
            raise LowdimError(f"'{key}' is not a parameter. {suggest(key, KEYS)}")
    for key in KEYS:
        if key not in params:
            raise LowdimError(
                f"{paths.PARAMS} lacks '{key}'. Put it back, or delete it and run `dvc exp run`."
            )
    for group in (*CHOICE_GROUPS, "prepare", "compute", "plot"):
        needed = {"name", "_target_"} if group in CHOICE_GROUPS else set()
        if not isinstance(params[group], dict) or not needed <= params[group].keys():
            raise LowdimError(
                f"'{group}' must hold options{', with name and _target_' if needed else ''}. "
                f"Take them from {paths.CONF / group}, or run `dvc exp run -S {group}=CHOICE`."
            )
    return params


def study_config(root: Path, params: Params) -> dict[str, Any]:
    """The study's options, with each listed reducer or classifier written out in full."""
    study = dict(params["study"])
    for option, group in LISTS_OF_CHOICES.items():
        if option in study:
            entries = study[option] if isinstance(study[option], list) else [study[option]]
            study[option] = [_listed_choice(root, params, group, entry) for entry in entries]
    return study


def listed_choices(study: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    return [(option, config) for option in LISTS_OF_CHOICES for config in study.get(option, [])]


def _dates_as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _dates_as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_dates_as_text(item) for item in value]
    return str(value) if isinstance(value, date) else value


def _listed_choice(root: Path, params: Params, group: str, entry: Any) -> dict[str, Any]:
    """A name, null for the run's own choice, or `{name: ..., option: ...}`."""
    options = dict(entry) if isinstance(entry, dict) else {"name": entry}
    name = options.pop("name", None) or params[group]["name"]
    files = {path.stem: path for path in (root / paths.CONF / group).glob("*.yaml")}
    if name != params[group]["name"] and str(name) not in files:
        raise LowdimError(
            f"study.{group}s names '{name}', which is no {group}. {suggest(name, sorted(files))}"
        )
    base = params[group] if name == params[group]["name"] else read_yaml(files[name])
    changes = ", ".join(f"{option}={value}" for option, value in options.items())
    return {**base, **options, "_label_": f"{name} ({changes})" if changes else name}
