"""One stamp per stage: everything that can change its result, and that DVC cannot see.

A stage depends on its stamp, so a change to its code, libraries, parameters or input re-runs it.
This module runs on every `dvc repro`, and imports nothing heavy.
"""

import json
from pathlib import Path
from typing import Any, TypeAlias

from lowdim.pipeline.catalogue import (
    BUILT_IN,
    ESTIMATOR_GROUPS,
    TRIED_BY_AUTO,
    Params,
    built_in_config,
    leaves_open,
    listed_choices,
)
from lowdim.pipeline.libraries import libraries_of
from lowdim.project import paths, seal
from lowdim.project.graph import Stage
from lowdim.project.imports import files_run_by
from lowdim.registry import ESTIMATORS, HOMES, SOURCES, Home
from lowdim.storage.digests import PACKAGE, hash_sources, versions

Stamp: TypeAlias = dict[str, Any]

_BASES = ESTIMATORS | SOURCES  # an outside class may be built on any of these


def make_stamp(stage: Stage, root: Path, params: Params, inputs: dict[str, Any]) -> Stamp:
    """`params` has the study's lists written out, and `inputs` hashes the user's files."""
    values = _values(stage, params)
    targets = _targets(values)
    code = {"lowdim": hash_sources(PACKAGE, code_of(stage, params))}
    libraries = {*stage.packages, *(name for target in targets for name in libraries_of(target))}
    if any(_is_users_own(root, target) for target in targets):
        code["src"] = _hash_users_code(root)
        libraries |= {name for home in _BASES.values() for name in home.libraries}
    libraries |= {"torch"} if values.get("compute.device", "cpu") != "cpu" else set()
    stamp = {"params": values, "code": code, "libraries": versions(libraries)}
    if stage.name == "download" or inputs:
        stamp["inputs"] = inputs
    if stage.name == "plot":  # the report's commands say what differs from the defaults
        code["conf"] = seal.hash_conf(root)
    if stage.name == "plot" or _searches(values):
        code["built-in conf"] = hash_sources(PACKAGE, BUILT_IN.rglob("*.yaml"))
    return stamp


def code_of(stage: Stage, params: Params) -> set[Path]:
    """The files of this package that the stage runs with these parameters."""
    names = [f"lowdim.stages.{stage.name}"]
    values = _values(stage, params)
    if stage.name == "choose" and not _searches(values):
        return {PACKAGE / "stages/choose.py", *files_run_by(["lowdim.search.decision"])}  # idle
    for target in _targets(values):
        if target.startswith("lowdim."):
            home = HOMES.get(target, Home(target))
            names += [home.module, *home.also_runs]
        elif not target.startswith("sklearn."):
            names += [home.module for home in _BASES.values()]
    return files_run_by(names)


def as_text(stamp: Stamp) -> str:
    """Stamps are compared as text, which tells 1 from 1.0."""
    return json.dumps(stamp, indent=1) + "\n"


def _values(stage: Stage, params: Params) -> dict[str, Any]:
    """A study's config says which groups it `_uses_`, so that it re-runs for those alone."""
    keys = list(stage.params)
    if stage.name == "download" and params["dataset"].get("random_state", 0) is None:
        keys.append("seed")
    if stage.name == "download" and "model" in params["encoder"]:
        keys.append("compute.device")
    if stage.name == "study" and params["study"]["_target_"]:
        used = params["study"].get("_uses_", ["reducer", "classifier"])
        keys += ["prepare", "seed", "compute.device", *used]
        keys += ["regressor", "metric", "calibrate", "choose"] * ("classifier" in used)
    if stage.name == "choose" and leaves_open(params):
        keys += ["prepare", *ESTIMATOR_GROUPS, "metric", "seed", "compute.device"]
    known = params | {"compute.device": params["compute"].get("device")}
    return {key: known[key] for key in keys}


def _searches(values: dict[str, Any]) -> bool:
    return "metric" in values and "classifier" in values


def _targets(values: dict[str, Any]) -> list[str]:
    """`auto` stands for all that it tries, and any search may try those beside its own."""
    configs = [*values.values(), *(config for _, config in listed_choices(values.get("study", {})))]
    for group, names in TRIED_BY_AUTO.items():
        if _searches(values) or (group in values and values[group]["_target_"] is None):
            configs += [built_in_config(group, name) for name in names]
    return [str(c["_target_"]) for c in configs if isinstance(c, dict) and c.get("_target_")]


def _is_users_own(root: Path, target: str) -> bool:
    module = root / paths.SOURCE / target.partition(".")[0]
    return module.name != "lowdim" and (module.is_dir() or module.with_suffix(".py").exists())


def _hash_users_code(root: Path) -> str:
    source = root / paths.SOURCE
    files = (path for path in source.rglob("*.py") if not path.is_relative_to(source / "lowdim"))
    return hash_sources(source, files)
