"""Hydra composition as DVC does it, and its inverse: the command that gives some parameters."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

from hydra import compose, initialize_config_dir
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from lowdim.errors import LowdimError, plain_errors
from lowdim.project import paths, seal
from lowdim.project.parameters import CHOICE_GROUPS, Params

_BARE = re.compile(r"(?!(?i:null|true|false|inf|nan)$)[A-Za-z_/][\w./-]*", re.ASCII)


def register_seal(root: Path) -> None:
    """Give Hydra the `${seal:}` that `conf/config.yaml` asks for."""

    def resolve(*, _root_: DictConfig) -> str:
        params = _values(_root_)
        # Exit, because OmegaConf and DVC would each wrap an error in words of their own.
        with plain_errors():
            seal.check_no_edit_is_lost(root, params)
        return seal.make_seal(root, params)

    OmegaConf.register_new_resolver("seal", resolve, replace=True)


def compose_params(root: Path, overrides: Sequence[str] = ()) -> Params:
    try:
        with initialize_config_dir(str((root / paths.CONF).resolve()), version_base=None):
            params = _values(compose("config", list(overrides)))
    except OverrideParseException as error:
        raise LowdimError(
            f"-S {error.override} cannot be read. Write KEY=VALUE, and put text with spaces or "
            "signs in single quotes inside double ones: -S \"dataset.drop=['Size (µm)']\"."
        ) from error
    except (HydraException, OmegaConfBaseException) as error:
        raise LowdimError(str(error).partition("Config search path")[0].strip()) from error
    return params | {"seal": seal.make_seal(root, params)}


def write_params(root: Path, params: Params) -> None:
    """In the order and style that `dvc exp run` writes them."""
    ordered = {"seal": params["seal"]} | params
    (root / paths.PARAMS).write_text(OmegaConf.to_yaml(ordered), encoding="utf-8")


def command_for(root: Path, params: Params) -> str:
    """The `dvc exp run` that gives these parameters. It lists all: overrides do not carry over."""
    overrides = [f"experiment={params['preset']}"] if params["preset"] else []
    defaults = compose_params(root, overrides)
    if changed := [g for g in CHOICE_GROUPS if params[g]["name"] != defaults[g]["name"]]:
        overrides += [f"{group}={params[group]['name']}" for group in changed]
        defaults = compose_params(root, overrides)
    usual = dict(settings(defaults))
    for key, value in settings(params):
        if key not in usual:
            overrides.append(f"+{key}={override_text(value)}")
        elif override_text(value) != override_text(usual[key]):
            # Hydra merges a new mapping into the old one, unless that is deleted first.
            replace = isinstance(usual[key], dict)
            overrides += [f"~{key}"] * replace + [f"{'+' * replace}{key}={override_text(value)}"]
    return " ".join(["dvc exp run", *(f"-S {shlex.quote(item)}" for item in overrides)])


def settings(params: Params) -> Iterator[tuple[str, Any]]:
    """Each parameter that can change a result, under its name for `-S`."""
    for group in ("dataset", "prepare", "reducer", "classifier", "study", "plot"):
        yield from ((f"{group}.{key}", value) for key, value in params[group].items())
    yield "compute.device", params["compute"]["device"]
    yield "seed", params["seed"]


def override_text(value: Any) -> str:
    """A value in Hydra's override grammar."""
    if isinstance(value, list):
        return f"[{','.join(map(override_text, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{override_text(item)}' for key, item in value.items())}}}"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if not isinstance(value, str) or _BARE.fullmatch(value):
        return str(value)
    return "'" + re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + (m[2] and "\\'"), literal(value)) + "'"


def literal(text: str) -> str:
    """Text that OmegaConf will not take for an interpolation."""
    return text.replace("${", "\\${")


def _values(config: DictConfig) -> Params:
    unsealed = OmegaConf.masked_copy(config, [str(key) for key in config if key != "seal"])
    return cast(Params, OmegaConf.to_container(unsealed, resolve=True))
