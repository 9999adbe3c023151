"""The keywords of `lowdim.run`: into parameters, back again, and in advice."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lowdim.errors import Cure, LowdimError, suggest
from lowdim.pipeline.catalogue import (
    CHOICE_GROUPS,
    GROUPS,
    SINGLES,
    Catalogue,
    Params,
    changed_options,
)
from lowdim.pipeline.choice import Choice

_ARGUMENTS = {"dataset.path": "data", "dataset.label": "label", "dataset.group": "group"}


def as_keyword(option: str, value: Any) -> str:
    """The front of `lowdim.run`."""
    group, _, name = _ARGUMENTS.get(option, option).partition(".")
    if not name:
        return f"`{group}`" if value is ... else f"{group}={value!r}"
    return f"{group}={{{name!r}: {'...' if value is ... else repr(value)}}}"


def params_from(settings: Mapping[str, Any]) -> Params:
    """As Hydra composes: first the choices, then a preset's options, then the settings' own.

    Not through Hydra, whose state is global: the caller may be running under it.
    """
    settings = {key: _plain(value) for key, value in settings.items()}
    dataset = settings.get("dataset")
    dataset = dataset.get("name") if isinstance(dataset, dict) else dataset
    catalogue = Catalogue.for_data(dataset, settings.get("experiment"))
    params, preset = catalogue.read("config"), settings.pop("experiment", None)
    preset = catalogue.named("experiment", preset) if preset else {"defaults": []}
    names = {
        group.removeprefix("override /"): name
        for default in params.pop("defaults") + preset.pop("defaults")
        for group, name in (default.items() if isinstance(default, dict) else ())
    }
    del params["seal"]
    params |= {group: catalogue.named(group, names[group]) for group in GROUPS}
    for key in settings.keys() - {*GROUPS, *SINGLES}:
        raise _unknown(key, settings[key], params)
    if settings.get("reducer", ...) is None:
        raise LowdimError("`reducer` is None.", "leave it out", Cure("write {}", "reducer", "none"))

    for key in params:
        setting, from_preset = settings.get(key), preset.get(key)
        if key not in GROUPS:
            params[key] = settings.get(key, preset.get(key, params[key]))
        elif hasattr(setting, "fit"):
            params[key] = catalogue.choose(key, setting, params[key])
        else:
            options = setting if isinstance(setting, dict) else {"name": setting}
            params[key] = catalogue.choose(key, (from_preset or {}) | options, params[key])
    return params


def keywords_for(params: Params) -> dict[str, Any]:
    """The fewest settings that give these parameters, beside `data` and `label`."""
    catalogue, keywords = Catalogue.for_data(params["dataset"]["name"], None), dict[str, Any]()
    defaults = params_from(
        {"dataset": params["dataset"]["name"]} if catalogue != Catalogue() else {}
    )
    for group in GROUPS:
        config = params[group]
        if isinstance(config.get("_target_"), type):
            keywords[group] = Choice.from_config(config).build(params["seed"])
            continue
        usual = catalogue.named(group, config.get("name", "default"))
        changes = {
            key: value
            for key, value in changed_options(usual, config).items()
            if f"{group}.{key}" not in ("dataset.path", "dataset.label")
        }
        if (
            group in CHOICE_GROUPS
            and config["name"] != defaults[group]["name"]
            and "path" not in config
        ):
            keywords[group] = {"name": config["name"]} | changes if changes else config["name"]
        elif changes:
            keywords[group] = changes
    return keywords | {key: params[key] for key in SINGLES if params[key] != defaults[key]}


def _unknown(key: str, value: Any, params: Params) -> LowdimError:
    cause, name = f"`{key}` is not a setting.", key.rpartition(".")[2]
    for group in GROUPS:
        if name in params[group] or key.startswith(f"{group}."):
            return LowdimError(cause, Cure("write {}", f"{group}.{name}", value))
    return LowdimError(f"{cause} {suggest(key, [*GROUPS, *SINGLES, 'experiment'])}")


def _plain(value: Any) -> Any:
    """As YAML would give it: NumPy's numbers, tuples and ranges become Python's, and lists."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value
