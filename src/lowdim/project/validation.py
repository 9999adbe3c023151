"""Check every parameter, and every combination, before any output is deleted."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le, Lt
from pydantic import TypeAdapter, ValidationError
from sklearn.utils import get_tags

from lowdim.choice import Choice
from lowdim.errors import LowdimError, require_extra, suggest
from lowdim.numerics import devices, resources
from lowdim.project.parameters import Params, listed_choices, study_config
from lowdim.project.stamps import libraries_of


@dataclass(frozen=True)
class Prepare:
    scale: Literal["auto", "unit", "standard", "none", "l2", "snv"]
    test_size: Annotated[float, Ge(0), Lt(1)]
    split: Literal["stratified", "plain"]
    max_train: Annotated[int, Ge(2)] | None
    max_test: Annotated[int, Ge(1)] | None
    take: Literal["sample", "first"]


@dataclass(frozen=True)
class Compute:
    n_jobs: Annotated[int, Ge(1), Le(4096)] | Literal[-1] | None
    memory: str | None
    device: str
    scheduler: str | None


@dataclass(frozen=True)
class Plot:
    dpi: Annotated[int, Ge(40), Le(600)]


@dataclass(frozen=True)
class _TopLevel:
    seed: Annotated[int, Ge(0), Lt(2**32 - 1)]
    preset: str | None


def validate(root: Path, params: Params) -> None:
    for group, schema in {"prepare": Prepare, "compute": Compute, "plot": Plot}.items():
        _check_options(f"{group}.", schema, params[group])
    _check_options("", _TopLevel, {key: params[key] for key in ("seed", "preset")})
    _check_compute(Compute(**params["compute"]))

    dataset = _available("dataset", params["dataset"])
    _check_options("dataset.", dataset.resolve(), dataset.options)
    reducer, classifier = (_estimator(group, params[group]) for group in ("reducer", "classifier"))
    labelled = dataset.options.get("label", True) is not None
    if not labelled and get_tags(reducer.build(0)).target_tags.required:
        raise LowdimError(
            f"reducer={reducer.name} needs labels. Set dataset.label, or choose reducer=pca."
        )

    if params["study"]["_target_"] is not None:
        config = study_config(root, params)
        choice = Choice.from_config(config)
        _check_options("study.", choice.resolve(), choice.options)
        for option, listed in listed_choices(config):
            _estimator(f"study.{option}", listed)
        study = choice.build(params["seed"])
        if study.needs_labels and not labelled:
            raise LowdimError(
                f"study={choice.name} needs labels. Set dataset.label, or try study=cluster."
            )
        study.check(reducer, classifier)


def _available(where: str, config: dict[str, Any]) -> Choice:
    choice = Choice.from_config(config)
    for library in {"torch", "torchvision"}.intersection(libraries_of(str(choice.target))):
        require_extra(library, "torch", f"{where}={choice.name}")
    _require_values(f"{where}.", choice.options)
    return choice


def _estimator(where: str, config: dict[str, Any]) -> Choice:
    choice = _available(where, config)
    choice.check(where)
    method = "transform" if "reducer" in where else "predict"
    if not hasattr(choice.resolve(), method):
        raise LowdimError(
            f"{where}={choice.name} has no `{method}` method for new rows. Choose another."
        )
    if choice.options.get("kernel") == "precomputed":
        raise LowdimError(f"{where}.kernel=precomputed works only in Python. Choose rbf or linear.")
    return choice


def _check_compute(compute: Compute) -> None:
    if compute.memory is not None:
        resources.parse_size(compute.memory)
    devices.check_device(compute.device)
    if compute.scheduler is not None:
        require_extra("distributed", "dask", "compute.scheduler")


def _require_values(prefix: str, options: dict[str, Any]) -> None:
    for option, value in options.items():
        if value == "???":
            raise LowdimError(f"{prefix}{option} has no value. Add -S {prefix}{option}=...")
        if value == "None":
            raise LowdimError(f"{prefix}{option}=None is the text 'None'. Write null for no value.")


def _check_options(prefix: str, schema: type, options: dict[str, Any]) -> None:
    _require_values(prefix, options)
    known = [field.name for field in dataclasses.fields(schema)]
    for option in options.keys() - set(known):
        raise LowdimError(f"{prefix}{option} is not an option. {suggest(option, known)}")
    try:
        TypeAdapter(schema).validate_json(json.dumps(options, default=str), strict=True)
    except ValidationError as error:
        option = str(error.errors()[0]["loc"][0])
        reasons = dict.fromkeys(
            e["msg"].removeprefix("Input ").replace("should be ", "")
            for e in error.errors()
            if e["loc"][0] == option
        )
        given = f"={json.dumps(options[option], default=str)}" if option in options else ""
        raise LowdimError(
            f"{prefix}{option}{given} is not valid. Expected: {', or '.join(reasons)}."
        ) from error
