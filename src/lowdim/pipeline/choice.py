"""A configured class: one entry of a config group, ready to be built."""

import copy
import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pkgutil import resolve_name
from typing import Any, Self

from lowdim.errors import LowdimError, suggest
from lowdim.pipeline.catalogue import AUTO, TRIED_BY_AUTO, Catalogue, built_in_config

# Each takes longer than a small fit.
_loaded, _signature = cache(resolve_name), cache(inspect.signature)


@dataclass(frozen=True)
class Choice:
    name: str
    target: Any  # a class's name; the class of an estimator that was given in Python; None for auto
    options: dict[str, Any]

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        options = {k: v for k, v in config.items() if k != "name" and not k.startswith("_")}
        return cls(config["name"], config["_target_"], options)

    def as_config(self) -> dict[str, Any]:
        return {"name": self.name, "_target_": self.target, **self.options}

    def with_options(self, **options: Any) -> Self:
        return replace(self, options=self.options | options)

    @property
    def is_auto(self) -> bool:
        """It is still to be chosen, among the choices that take its fixed options."""
        return self.target is None

    @property
    def fixed(self) -> dict[str, Any]:
        """The options of `auto` that the user has set."""
        return {name: value for name, value in self.options.items() if value != AUTO}

    @cached_property
    def key(self) -> str:
        """Equal for choices that build the same thing. Objects count as themselves."""
        return self.key_without("")

    def key_without(self, option: str) -> str:
        return json.dumps(self.as_config() | {option: None}, sort_keys=True, default=id)

    def as_usual(self, group: str) -> Self:
        """With the built-in default in the place of each `auto`, as serves without labels.

        If that does not take the fixed options, it is the first of those tried that does.
        """
        if self.is_auto:
            configs = (
                Catalogue().usual(group),
                *map(partial(built_in_config, group), TRIED_BY_AUTO[group]),
            )
            tried = list(map(self.from_config, configs))
            takers = (choice for choice in tried if all(map(choice.accepts, self.fixed)))
            return next(takers, tried[0]).with_options(**self.fixed)
        if self.options.get("n_components") != AUTO:
            return self
        return self.with_options(n_components=self._built_in(group).get("n_components"))

    def described(self, group: str, without: str = "") -> str:
        """Its name, and the options in which it differs from the built-in choice."""
        usual = self._built_in(group) or self.options
        changes = (
            f"{k}={v}" for k, v in self.options.items() if k != without and v != usual.get(k)
        )
        return f"{self.name} ({text})" if (text := ", ".join(changes)) else self.name

    def resolve(self) -> Any:
        try:
            return _loaded(self.target) if isinstance(self.target, str) else self.target
        except (ImportError, AttributeError, ValueError) as error:
            raise LowdimError(
                f"The _target_ of '{self.name}', {self.target}, cannot be loaded ({error}).",
                "correct it",
                "put its module where Python finds it: in a project, that is src/",
            ) from error

    def accepts(self, option: str) -> bool:
        return option in self._known()

    def build(self, seed: int) -> Any:
        """A new instance, under the run's seed unless the config gives one of its own."""
        # The options of a given estimator can be estimators, which no two fits may share.
        options = (
            dict(self.options) if isinstance(self.target, str) else copy.deepcopy(self.options)
        )
        options = {self._config_names().get(name, name): v for name, v in options.items()}
        if self.accepts("random_state") and options.get("random_state") is None:
            options["random_state"] = seed
        built = self.resolve()(**options)
        if not isinstance(self.target, str):
            inner = built.get_params().items()
            built.set_params(**{k: seed for k, v in inner if "__random_state" in k and v is None})
        return built

    def check(self, where: str) -> None:
        """Refuse an estimator's unknown options and bad values. `where` is their config group."""
        known = self._known()
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
            for option in self.options.keys() - known.keys():
                raise LowdimError(
                    f"{where}.{option} is not an option of {self.name}. {suggest(option, known)}"
                )
        try:
            estimator = self.build(seed=0)
            if hasattr(estimator, "_parameter_constraints"):
                estimator._validate_params()
            if hasattr(estimator, "check_components"):
                estimator.check_components()
        except (TypeError, ValueError) as error:
            raise LowdimError(f"{where}: {error}") from error

    def _built_in(self, group: str) -> dict[str, Any]:
        return built_in_config(group, self.name) if isinstance(self.target, str) else {}

    def _config_names(self) -> dict[str, str]:
        """The options that the class has to call otherwise."""
        return getattr(self.resolve(), "_config_names", {})

    def _known(self) -> dict[str, inspect.Parameter]:
        parameters = dict(_signature(self.resolve()).parameters)
        return parameters | {ours: parameters[own] for ours, own in self._config_names().items()}
