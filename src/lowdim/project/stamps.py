"""One stamp per stage: everything that can change its result, and that DVC cannot see.

A stage depends on its stamp, so a change to its code, libraries, parameters or input re-runs it.
This module runs on every `dvc repro`, and imports nothing heavy.
"""

import json
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

from lowdim.digests import hash_package, hash_sources, hash_value
from lowdim.errors import LowdimError
from lowdim.project import paths, seal
from lowdim.project.parameters import Params, listed_choices, study_config

Stamp: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Needs:
    after: str  # the stages whose outputs it reads
    folders: str  # of the package, beyond its top-level modules, `project` and `numerics`
    params: str
    libraries: str = "numpy scipy scikit-learn"


STAGES = {
    "download": Needs(
        "",
        "datasets",
        "dataset",
        "numpy scipy scikit-learn mlxtend pillow pyarrow python-calamine chardet",
    ),
    "prepare": Needs("download", "datasets", "prepare seed"),
    "cache": Needs("download prepare", "datasets", "", "numpy scipy"),
    "reduce": Needs("download prepare cache", "datasets reducers", "reducer seed device"),
    "train": Needs(
        "download prepare cache reduce",
        "datasets classifiers",
        "classifier seed device",
        "numpy scipy scikit-learn numba",
    ),
    "evaluate": Needs(
        "download prepare cache reduce train",
        "datasets reducers classifiers evaluation report/tables.py",
        "seed device",
    ),
    "study": Needs("download prepare cache", "report/tables.py", "study", ""),
    "plot": Needs(
        "download prepare cache reduce train evaluate study",
        "evaluation report",
        "plot preset",
        "numpy matplotlib jinja2 pillow",
    ),
}
_TARGET_LIBRARIES = {
    "lowdim.TorchPCA": ["torch"],
    "lowdim.SoftmaxClassifier": ["torch"],
    "lowdim.ReferenceFuzzyTree": ["fuzzytree"],
    **{f"lowdim.datasets.{name}": ["torchvision"] for name in ("Mnist", "FashionMnist", "Cifar10")},
}


def needs_of(stage: str, params: Params) -> Needs:
    """A study's config says which groups it `_uses_`, so that it re-runs for those alone."""
    needs = STAGES[stage]
    if stage == "download" and params["dataset"].get("random_state", 0) is None:
        return replace(needs, params="dataset seed")
    if stage != "study" or params["study"]["_target_"] is None:
        return needs
    used = params["study"].get("_uses_", ["reducer", "classifier"])
    folders = "datasets evaluation reducers studies" + " classifiers" * ("classifier" in used)
    return replace(
        STAGES["train"],
        after=needs.after,
        folders=f"{needs.folders} {folders}",
        params=" ".join(["study prepare seed device", *used]),
    )


def make_stamp(stage: str, root: Path, params: Params, inputs: dict[str, Any]) -> Stamp:
    """`inputs` are the hashes of the user's files."""
    needs = needs_of(stage, params)
    known = params | {"device": params["compute"].get("device")}
    if stage == "study":
        known["study"] = study_config(root, params)
    values = {key: known[key] for key in needs.params.split()}
    configs = [*values.values(), *(config for _, config in listed_choices(values.get("study", {})))]
    targets = [c["_target_"] for c in configs if isinstance(c, dict) and c.get("_target_")]

    parts = ["*.py", "project", "numerics", "stages/__init__.py", "stages/job.py"]
    code = {
        part: _hash_part(part) for part in [*parts, f"stages/{stage}.py", *needs.folders.split()]
    }
    libraries = needs.libraries.split() + ["torch"] * (values.get("device", "cpu") != "cpu")
    for target in map(str, targets):
        libraries += libraries_of(target)
        if _is_users_own(root, target):
            code["src"] = _hash_users_code(root)
    stamp = {
        "params": values,
        "code": code,
        "libraries": {n: _version(n) for n in sorted(libraries)},
    }
    if stage == "download":
        stamp["inputs"] = inputs
    if stage == "plot":
        code["conf"] = seal.hash_conf(root)  # the report's commands say what differs from it
    return stamp


def libraries_of(target: str) -> list[str]:
    module = target.partition(".")[0]
    if module in ("lowdim", "sklearn"):
        return _TARGET_LIBRARIES.get(target, [])
    return list(metadata.packages_distributions().get(module, []))


def as_text(stamp: Stamp) -> str:
    return json.dumps(stamp, indent=1) + "\n"


def read_stamp(path: Path) -> Stamp | None:
    return json.loads(path.read_bytes()) if path.exists() else None


def lineage(root: Path, stage: str) -> dict[str, str]:
    """The stamps of the outputs that a stage would read now. It saves this with its own."""
    return {
        earlier: hash_value(read_stamp(root / paths.FOLDERS[earlier] / "stamp.json"))
        for earlier in STAGES[stage].after.split()
    }


def require_fresh(root: Path, params: Params, stages: list[str], inputs: dict[str, Any]) -> None:
    """Refuse outputs that the present code, parameters and input would not have made."""
    for stage in stages:
        made_by = read_stamp(root / paths.FOLDERS[stage] / "stamp.json")
        if made_by is None:
            raise LowdimError(
                f"The pipeline has not run as far as {stage}. Run `dvc repro` or `dvc pull`."
            )
        same_inputs = read_stamp(root / paths.FOLDERS[stage] / "after.json") == lineage(root, stage)
        if not same_inputs or as_text(made_by) != as_text(make_stamp(stage, root, params, inputs)):
            raise LowdimError(
                f"The output of the {stage} stage is out of date: its parameters, code or data "
                "have changed. Run `dvc repro`, with no stage named."
            )


@cache
def _hash_part(part: str) -> str:
    return hash_package(part if part.endswith(".py") else f"{part}/**/*")


@cache
def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None


def _is_users_own(root: Path, target: str) -> bool:
    module = root / paths.SOURCE / target.partition(".")[0]
    return module.name != "lowdim" and (module.is_dir() or module.with_suffix(".py").exists())


def _hash_users_code(root: Path) -> str:
    source = root / paths.SOURCE
    files = (path for path in source.rglob("*.py") if not path.is_relative_to(source / "lowdim"))
    return hash_sources(source, files)
