"""The keywords of `lowdim.run`: into parameters, back again, and in advice."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lowdim.errors import Cure, LowdimError, suggest
from lowdim.pipeline.catalogue import CHOICE_GROUPS, GROUPS, Catalogue, Params
from lowdim.pipeline.choice import Choice

_ARGUMENTS = {"dataset.path": "data", "dataset.label": "label", "dataset.group": "group"}


def as_keyword(option: str, value: Any) -> str:
    """The front of `lowdim.run`."""
    group, _, name = _ARGUMENTS.get(option, option).partition(".")
    if not name:
        return f"`{group}`" if value is ... else f"{group}={value!r}"
    return f"{group}={{{name!r}: {'...' if value is ... else repr(value)}}}"


def params_from(settings: Mapping[str, Any]) -> Params:
    """The package's defaults, then a preset's values, then the settings.

    Not through Hydra, whose state is global: the caller may be running under it.
    """
    catalogue, settings = Catalogue(), dict(settings)
    layers = [catalogue.read("config")]
    if (preset := settings.pop("experiment", None)) is not None:
        layers.append(catalogue.named("experiment", preset))
    params: Params = {}
    for layer in layers:
        for default in layer.pop("defaults"):
            for key, name in default.items() if isinstance(default, dict) else ():
                if (group := key.removeprefix("override /")) in GROUPS:
                    params[group] = catalogue.named(group, name)
        params |= {k: params[k] | v if k in GROUPS else v for k, v in layer.items() if k != "seal"}

    for key, value in settings.items():
        if key not in params or key == "preset":
            raise _unknown(key, value, params)
        value = _plain(value)
        params[key] = catalogue.choose(key, value, params[key]) if key in GROUPS else value
    return params


def keywords_for(params: Params) -> dict[str, Any]:
    """The fewest settings that give these parameters, beside `data`, `label` and `group`."""
    defaults, keywords = params_from({}), dict[str, Any]()
    for group in GROUPS:
        config = params[group]
        if isinstance(config.get("_target_"), type):
            keywords[group] = Choice.from_config(config).build(params["seed"])
            continue
        usual = Catalogue().named(group, config.get("name", "default"))
        changes = {
            key: value
            for key, value in config.items()
            if repr(value) != repr(usual.get(key)) and f"{group}.{key}" not in _ARGUMENTS
        }
        if (
            group in CHOICE_GROUPS
            and config["name"] != defaults[group]["name"]
            and "path" not in config
        ):
            keywords[group] = {"name": config["name"]} | changes if changes else config["name"]
        elif changes:
            keywords[group] = changes
    return keywords | ({} if params["seed"] == defaults["seed"] else {"seed": params["seed"]})


def _unknown(key: str, value: Any, params: Params) -> LowdimError:
    cause, name = f"`{key}` is not a setting.", key.rpartition(".")[2]
    for group in GROUPS:
        if name in params[group] or key.startswith(f"{group}."):
            return LowdimError(cause, Cure("write {}", f"{group}.{name}", value))
    return LowdimError(f"{cause} {suggest(key, [*GROUPS, 'experiment', 'seed'])}")


def _plain(value: Any) -> Any:
    """As YAML would give it: NumPy's numbers, tuples and ranges become Python's, and lists."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value
