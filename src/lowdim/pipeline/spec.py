"""Everything that a run is asked to do. Each front builds one from its own kind of settings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypeAlias

from annotated_types import Ge, Le, Lt

from lowdim.pipeline.catalogue import CHOICE_GROUPS, Params
from lowdim.pipeline.choice import Choice

Scale: TypeAlias = Literal["auto", "unit", "standard", "none", "l2", "snv"]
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
class Method:
    """All that decides a model, given its training rows. A study tries many."""

    scale: Scale
    reducer: Choice
    classifier: Choice
    seed: int


@dataclass(frozen=True)
class Spec:
    dataset: Choice
    prepare: Prepare
    reducer: Choice
    classifier: Choice
    study: Choice | None
    compute: Compute
    plot: Plot
    seed: int

    @classmethod
    def from_params(cls, params: Params) -> Self:
        """For parameters that have passed `checks`, with the study's lists written out."""
        return cls(
            dataset=Choice.from_config(params["dataset"]),
            prepare=Prepare(**params["prepare"]),
            reducer=Choice.from_config(params["reducer"]),
            classifier=Choice.from_config(params["classifier"]),
            study=Choice.from_config(params["study"]) if params["study"]["_target_"] else None,
            compute=Compute(**params["compute"]),
            plot=Plot(**params["plot"]),
            seed=params["seed"],
        )

    @property
    def method(self) -> Method:
        return Method(self.prepare.scale, self.reducer, self.classifier, self.seed)


def settings(params: Params) -> Iterator[tuple[str, Any]]:
    """Each parameter that can change a result, under its name for `-S`."""
    for group in ("dataset", "prepare", "reducer", "classifier", "study", "plot"):
        for key, value in params[group].items():
            if key == "name" and group in CHOICE_GROUPS:
                yield group, value
            elif key == "_target_" or not key.startswith("_"):
                yield f"{group}.{key}", value
    yield "compute.device", params["compute"]["device"]
    yield "seed", params["seed"]
