"""Check every parameter, and every combination, before any data is read or any output deleted."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Ge, Lt
from pydantic import TypeAdapter, ValidationError

from lowdim.encoders import hub
from lowdim.errors import Cure, LowdimError, listing, require_extra, spell, suggest
from lowdim.estimators.fitting import role_of
from lowdim.estimators.traits import traits
from lowdim.evaluation.tasks import METRICS, needs_probabilities
from lowdim.numerics import devices, resources
from lowdim.pipeline.catalogue import (
    AUTO,
    ESTIMATOR_GROUPS,
    SINGLES,
    TRIED_BY_AUTO,
    Catalogue,
    Params,
    built_in_config,
    listed_choices,
)
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.libraries import libraries_of
from lowdim.pipeline.modelling import no_probabilities
from lowdim.pipeline.spec import Choose, Compute, Plot, Prepare, Spec
from lowdim.registry import ENCODERS

_SCHEMAS = {"prepare": Prepare, "choose": Choose, "compute": Compute, "plot": Plot}


@dataclass(frozen=True)
class _TopLevel:
    seed: Annotated[int, Ge(0), Lt(2**32 - 1)]
    preset: str | None
    metric: str
    calibrate: bool


def checked(params: Params) -> Spec:
    """`params` has the study's lists written out."""
    for group, schema in _SCHEMAS.items():
        _check_options(f"{group}.", schema, params[group])
    _check_options("", _TopLevel, {key: params[key] for key in (*SINGLES, "preset")})
    spec = Spec.from_params(params)
    if spec.metric not in (known := [AUTO, *METRICS]):
        raise LowdimError(f"There is no metric '{spec.metric}'. {suggest(spec.metric, known)}")
    _check_compute(spec.compute)
    if spec.prepare.window % 2 == 0:
        raise LowdimError(f"{spell('prepare.window')} needs a middle point. Give an odd number.")

    _check_available("dataset", spec.dataset)
    _check_options("dataset.", spec.dataset.resolve(), spec.dataset.options)
    _check_encoder(spec.encoder)
    for group in ESTIMATOR_GROUPS:
        _check_estimator(group, getattr(spec, group))
    is_calibrated = spec.calibrate or spec.method(is_regression=False).is_open
    if needs_probabilities(spec.metric) and not (
        is_calibrated or hasattr(spec.classifier.build(0), "predict_proba")
    ):
        raise no_probabilities(spec.classifier)
    labelled = spec.dataset.options.get("label", True) is not None
    if not labelled and traits(spec.reducer.as_usual("reducer").build(0)).needs_labels:
        raise LowdimError(
            f"The reducer {spec.reducer.name} needs labels.",
            Cure("name them with {}", "dataset.label"),
            Cure("use {}", "reducer", "pca"),
        )

    if not spec.study and (options := Choice.from_config(params["study"]).options):
        raise LowdimError(
            f"The study has options ({listing(options)}), and none is chosen.",
            Cure("name it, as in {}", "study", "sweep"),
        )
    if spec.study:
        _check_options("study.", spec.study.resolve(), spec.study.options)
        for option, listed in listed_choices(params["study"]):
            _check_estimator(f"study.{option}", Choice.from_config(listed))
        study = spec.study.build(spec.seed)
        study.check_labels(labelled)
        study.check(spec)
    return spec


def _check_available(where: str, choice: Choice) -> None:
    for library in {"torch", "torchvision"}.intersection(libraries_of(choice.target)):
        require_extra(library, "torch", f"The {where} {choice.name}")
    _require_values(f"{where}.", choice.options)


def _check_encoder(encoder: Choice) -> None:
    if encoder.target not in ENCODERS:  # an export could not name any other
        raise LowdimError(f"The encoder {encoder.name} needs a _target_ from {listing(ENCODERS)}.")
    _check_options("encoder.", encoder.resolve(), encoder.options)
    if encoder.accepts("model"):
        hub.require_libraries()


def _check_estimator(where: str, choice: Choice) -> None:
    group = where.removeprefix("study.").removesuffix("s")
    if choice.is_auto:
        choice = _taker(where, group, choice)
    elif choice.options.get("n_components") == AUTO:
        choice = choice.with_options(n_components=1)
    _check_available(where, choice)
    choice.check(where)
    method = "transform" if "reducer" in where else "predict"
    if not hasattr(choice.resolve(), method):
        raise LowdimError(
            f"The {where} {choice.name} has no `{method}` method for new rows. Choose another."
        )
    if method == "predict" and (role := role_of(choice.build(0))) and role not in where:
        raise LowdimError(f"The {where} {choice.name} is a {role}.", Cure("give it as {}", role))
    if choice.options.get("kernel") == "precomputed":
        raise LowdimError(
            f"The {where} {choice.name} gets rows here, so its kernel cannot be precomputed. "
            "Choose rbf or linear."
        )


def _taker(where: str, group: str, auto: Choice) -> Choice:
    """The first choice that `auto` tries and that takes its fixed options, to check those on."""
    if auto.name != AUTO:
        raise LowdimError(f"The {where} {auto.name} has no _target_. Give it a class's name.")
    if all(map((choice := auto.as_usual(group)).accepts, auto.fixed)):
        return choice
    known = {key for name in TRIED_BY_AUTO[group] for key in built_in_config(group, name)}
    hints = (suggest(option, sorted(known)) for option in auto.fixed if option not in known)
    raise LowdimError(
        f"No {group} that auto tries takes {listing(f'{where}.{key}' for key in auto.fixed)}. "
        + next(hints, ""),
        Cure("name one with {}", group),
    )


def _check_compute(compute: Compute) -> None:
    if compute.memory is not None:
        resources.parse_size(compute.memory)
    devices.check_device(compute.device)
    if compute.scheduler is not None:
        require_extra("distributed", "dask", spell("compute.scheduler"))


def _require_values(prefix: str, options: dict[str, Any]) -> None:
    for option, value in options.items():
        key, text = prefix + option, value if isinstance(value, str) else None
        if text == "???":
            raise LowdimError(f"{spell(key)} has no value. Give it one.")
        if text == "None":
            raise LowdimError(f"{spell(key)} is the text 'None'.", Cure("write {}", key, None))


def _check_options(prefix: str, schema: type, options: dict[str, Any]) -> None:
    _require_values(prefix, options)
    known = [field.name for field in dataclasses.fields(schema)]
    for option in options.keys() - set(known):
        if prefix == "encoder." and (taker := Catalogue().choice_with(prefix + option)):
            cure = Cure("add {}", "encoder.name", taker)
            raise LowdimError(f"{spell(prefix + option)} is for another encoder.", cure)
        raise LowdimError(f"{spell(prefix + option)} is not an option. {suggest(option, known)}")
    try:
        TypeAdapter(schema).validate_json(json.dumps(options, default=str), strict=True)
    except ValidationError as error:
        option = str(error.errors()[0]["loc"][0])
        reasons = dict.fromkeys(
            e["msg"].removeprefix("Input ").replace("should be ", "")
            for e in error.errors()
            if e["loc"][0] == option
        )
        given = spell(prefix + option, value := options.get(option, ...))
        if "a valid array" in reasons and isinstance(value, str | int | float):
            cure = Cure("write {}", prefix + option, [value])
            raise LowdimError(f"{given} is not valid. Expected: a list.", cure) from error
        raise LowdimError(f"{given} is not valid. Expected: {', or '.join(reasons)}.") from error
