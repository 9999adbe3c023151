"""Hydra composition as DVC does it, and its inverse: the overrides that give some parameters."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from hydra import compose, initialize_config_dir
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.errors import HydraException, OverrideParseException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from lowdim.errors import LowdimError, suggest
from lowdim.pipeline.catalogue import (
    CHOICE_GROUPS,
    ESTIMATOR_GROUPS,
    GROUPS,
    SINGLES,
    Catalogue,
    Params,
)
from lowdim.pipeline.spec import settings
from lowdim.project import paths, seal
from lowdim.project.parameters import outlined
from lowdim.storage.files import write_text
from lowdim.terminal import dash_s, override_text


class CatalogueSource(ConfigSource):
    """Shows Hydra a project's `conf/` together with the package's."""

    @staticmethod
    def scheme() -> str:
        return "lowdim"

    def load_config(self, config_path: str) -> ConfigResult:
        catalogue, entry = Catalogue(Path(self.path)), config_path.removesuffix(".yaml")
        return ConfigResult(
            config=OmegaConf.create(catalogue.read(entry, load_as_hydra)),
            path=self.full_path(),
            provider=self.provider,
            header=self._get_header_dict(catalogue.files(entry)[-1].read_text(encoding="utf-8")),
        )

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return bool(self.list(config_path, None))

    def is_config(self, config_path: str) -> bool:
        return bool(Catalogue(Path(self.path)).files(config_path.removesuffix(".yaml")))

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        names = Catalogue(Path(self.path)).names(config_path)
        return [] if results_filter is ObjectType.GROUP else names


class CatalogueFirst(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for main in [place for place in search_path.get_path() if place.provider == "main"]:
            search_path.prepend("lowdim", f"lowdim://{main.path.removeprefix('file://')}")


def register_seal(root: Path, layout: int = 1) -> None:
    """Give Hydra the `${seal:}` that `conf/config.yaml` asks for, with the checks of `guard`."""
    from lowdim.project import guard

    def resolve(*, _root_: DictConfig) -> str:
        guard.before_an_experiment(root, params := _values(_root_), sys.argv)
        return seal.make_seal(root, params)

    guard.before_composing(root, layout)
    OmegaConf.register_new_resolver("seal", resolve, replace=True)


def load_as_hydra(path: Path) -> Any:
    """YAML 1.1, in which `yes` is true."""
    try:
        return OmegaConf.to_container(OmegaConf.load(path))
    except YAMLError as error:
        raise LowdimError(f"{path} is not valid YAML. Correct it:\n{error}") from error


def catalogue_for(root: Path | None, overrides: Sequence[str]) -> Catalogue:
    if root:
        return Catalogue(root / paths.CONF)
    chosen = {key: name for key, _, name in (item.partition("=") for item in overrides)}
    preset = chosen.get("experiment")
    return Catalogue.for_data(chosen.get("dataset"), None if preset == "null" else preset)


def compose_params(root: Path | None, overrides: Sequence[str] = ()) -> Params:
    """From a project's defaults, or without one from the package's."""
    for plugin in (CatalogueSource, CatalogueFirst):
        Plugins.instance().register(plugin)
    conf = catalogue_for(root, overrides).own.resolve()
    try:
        with initialize_config_dir(str(conf), version_base=None):
            params = _values(compose("config", list(overrides)))
    except OverrideParseException as error:
        raise LowdimError(
            f"-S {error.override} cannot be read. Write KEY=VALUE, and put text with spaces or "
            "signs in single quotes inside double ones: -S \"dataset.drop=['Size (µm)']\"."
        ) from error
    except (HydraException, OmegaConfBaseException) as error:
        _refuse_a_slip(root, overrides)
        raise LowdimError(str(error).partition("Config search path")[0].strip()) from error
    return outlined({"seal": root and seal.make_seal(root, params)} | params)


def write_params(root: Path, params: Params) -> None:
    """In the order and style that `dvc exp run` writes them."""
    write_text(root / paths.PARAMS, OmegaConf.to_yaml(params))


def overrides_for(root: Path | None, params: Params, given: Sequence[str] = ()) -> list[str]:
    """The `-S` options that give these parameters, after those that are `given`."""
    overrides = [f"experiment={params['preset']}"] if params["preset"] else []
    defaults = compose_params(root, [*given, *overrides])
    if changed := [g for g in CHOICE_GROUPS if params[g]["name"] != defaults[g]["name"]]:
        overrides += [f"{group}={params[group]['name']}" for group in changed]
        defaults = compose_params(root, [*given, *overrides])
    usual, wanted = dict(settings(defaults)), dict(settings(params))
    overrides += [f"~{key}" for key in usual if key not in wanted]
    for key, value in wanted.items():
        if key not in usual:
            overrides.append(f"+{key}={override_text(value)}")
        elif override_text(value) != override_text(usual[key]):
            # Hydra merges a new mapping into the old one, unless that is deleted first.
            replace = isinstance(usual[key], dict)
            overrides += [f"~{key}"] * replace + [f"{'+' * replace}{key}={override_text(value)}"]
    return list(map(dash_s, overrides))


def command_for(root: Path, params: Params) -> str:
    """It lists every override, because they do not carry over from one run to the next."""
    return " ".join(["dvc exp run", *overrides_for(root, params)])


def _refuse_a_slip(root: Path | None, overrides: Sequence[str]) -> None:
    """Hydra's own advice for these leads nowhere."""
    catalogue, choices, options = catalogue_for(root, overrides), [], []
    for override in OverridesParser.create().parse_overrides(list(overrides)):
        key, line = override.key_or_group, str(override.input_line)
        if override.is_sweep_override():
            raise LowdimError(
                f"-S {line} gives several values. Write a list in brackets, or try each value "
                "with -S study=search."
            )
        if catalogue.names(key) and override.value() is not None:
            catalogue.named(key, override.value())
            choices.append(line)
        elif not line.startswith(("+", "~")):
            options.append(key)
    if options:
        params = compose_params(root, choices)
        known = [*SINGLES, *(f"{group}.{option}" for group in GROUPS for option in params[group])]
        for key in (key for key in options if key not in known):
            group, taker = key.partition(".")[0], catalogue.choice_with(key)
            if group == "study" and not params[group]["_target_"]:
                raise LowdimError(
                    f"-S {key} needs a study. Add one, such as -S study={taker or 'sweep'}."
                )
            if group == "encoder" and taker:
                raise LowdimError(f"-S {key} is for another encoder. Add -S encoder={taker}.")
            whole = [name for name in known if name.endswith(f".{key}")]
            hint = f"Did you mean '{whole[0]}'?" if whole else suggest(key, known)
            unlisted = f" For an estimator's other options, write +{key}."
            raise LowdimError(
                f"{key} is not a setting. {hint}{unlisted * (group in ESTIMATOR_GROUPS)}"
            )


def _values(config: DictConfig) -> Params:
    unsealed = OmegaConf.masked_copy(config, [str(key) for key in config if key != "seal"])
    return cast(Params, OmegaConf.to_container(unsealed, resolve=True))
