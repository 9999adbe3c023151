"""Everything that a run is asked to do. Each front builds one from its own kind of settings."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeAlias

from annotated_types import Ge, Le, Lt

from lowdim.pipeline.catalogue import AUTO, CHOICE_GROUPS, ESTIMATOR_GROUPS, SINGLES, Params
from lowdim.pipeline.choice import Choice

Scale: TypeAlias = Literal[
    "auto",
    "unit",
    "standard",
    "center",
    "log",
    "none",
    "l2",
    "snv",
    "msc",
    "derivative1",
    "derivative2",
]
Role: TypeAlias = Literal["classifier", "regressor"]  # the config group that the model is from
Recommendation: TypeAlias = dict[str, Choice]  # by config group


@dataclass(frozen=True)
class Prepare:
    scale: Scale
    test_size: Annotated[float, Ge(0), Lt(1)]
    split: Literal["stratified", "plain"]
    max_train: Annotated[int, Ge(2)] | None
    max_test: Annotated[int, Ge(1)] | None
    take: Literal["sample", "first"]
    near_copies: bool = True
    window: Annotated[int, Ge(3)] = 11


@dataclass(frozen=True)
class Choose:
    effort: Literal["quick", "normal", "thorough"] = "normal"
    max_loss: Annotated[float, Ge(0), Lt(1)] | None = None


@dataclass(frozen=True)
class Compute:
    n_jobs: Annotated[int, Ge(1), Le(4096)] | Literal[-1] | None
    memory: str | None
    device: str
    scheduler: str | None


@dataclass(frozen=True)
class Plot:
    dpi: Annotated[int, Ge(40), Le(600)]
    format: Literal["svg", "pdf", "png"] = "svg"
    map: Literal["auto", "tsne", "components", "none"] = "auto"


@dataclass(frozen=True)
class Method:
    """All that decides a model, given its training rows. A study tries many."""

    scale: Scale
    reducer: Choice
    model: Choice
    seed: int
    role: Role = "classifier"
    window: int = Prepare.window

    @cached_property
    def key(self) -> str:
        text = repr([self.scale, self.window, self.reducer.key, self.model.key, self.seed])
        return hashlib.sha256(text.encode()).hexdigest()[:24]

    @property
    def lacks_a_count(self) -> bool:
        return self.reducer.options.get("n_components") == AUTO

    @property
    def is_open(self) -> bool:
        """Whether something is still `auto`."""
        return self.reducer.is_auto or self.lacks_a_count or self.model.is_auto

    def as_usual(self) -> Self:
        reducer, model = self.reducer.as_usual("reducer"), self.model.as_usual(self.role)
        return replace(self, reducer=reducer, model=model)

    @property
    def choices(self) -> dict[str, Choice]:
        """By config group."""
        return {"reducer": self.reducer, self.role: self.model}

    @property
    def settings(self) -> "Recommendation":
        """Its choices and, unless that is the usual one, its scale."""
        scale = Choice("default", None, {"scale": self.scale})
        return self.choices | ({} if self.scale == AUTO else {"prepare": scale})

    def described(self) -> dict[str, str]:
        """As a table's columns, without the count."""
        reducer = self.reducer.described("reducer", without="n_components")
        return {"scale": self.scale, "reducer": reducer, self.role: self.model.described(self.role)}


@dataclass(frozen=True)
class Spec:
    dataset: Choice
    encoder: Choice
    prepare: Prepare
    reducer: Choice
    classifier: Choice
    regressor: Choice
    choose: Choose
    study: Choice | None
    compute: Compute
    plot: Plot
    metric: str
    calibrate: bool
    seed: int

    @classmethod
    def from_params(cls, params: Params) -> Self:
        """For parameters that have passed `checks`, with the study's lists written out."""
        return cls(
            dataset=Choice.from_config(params["dataset"]),
            encoder=Choice.from_config(params["encoder"]),
            prepare=Prepare(**params["prepare"]),
            reducer=Choice.from_config(params["reducer"]),
            classifier=Choice.from_config(params["classifier"]),
            regressor=Choice.from_config(params["regressor"]),
            choose=Choose(**params["choose"]),
            study=Choice.from_config(params["study"]) if params["study"]["_target_"] else None,
            compute=Compute(**params["compute"]),
            plot=Plot(**params["plot"]),
            **{key: params[key] for key in SINGLES},
        )

    def method(self, is_regression: bool) -> Method:
        """Only the data tells which of the two models is the run's."""
        role: Role = "regressor" if is_regression else "classifier"
        scale, window = self.prepare.scale, self.prepare.window
        return Method(scale, self.reducer, getattr(self, role), self.seed, role, window)

    def following(self, settings: Recommendation) -> Self:
        """With these in the place of its own."""
        changes: dict[str, Any] = dict(settings)
        if "prepare" in settings:
            changes["prepare"] = replace(self.prepare, **settings["prepare"].options)
        return replace(self, **changes)


def settings(params: Params) -> Iterator[tuple[str, Any]]:
    """Each parameter that can change a result, under its name for `-S`."""
    for group in ("dataset", "encoder", "prepare", *ESTIMATOR_GROUPS, "choose", "study", "plot"):
        for key, value in params[group].items():
            if key == "name" and group in CHOICE_GROUPS:
                yield group, value
            elif key == "_target_" or not key.startswith("_"):
                yield f"{group}.{key}", value
    yield "compute.device", params["compute"]["device"]
    yield from ((key, params[key]) for key in SINGLES)
