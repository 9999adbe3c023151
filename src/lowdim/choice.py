"""A configured class: one entry of a config group, ready to be built."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, Self


@dataclass(frozen=True)
class Choice:
    name: str
    target: str
    options: dict[str, Any]

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        options = {k: v for k, v in config.items() if k != "name" and not k.startswith("_")}
        return cls(config["name"], config["_target_"], options)

    def with_options(self, **options: Any) -> Self:
        return replace(self, options=self.options | options)

    def resolve(self) -> Any:
        return resolve_name(self.target)

    def accepts(self, option: str) -> bool:
        return option in inspect.signature(self.resolve()).parameters

    def build(self, seed: int) -> Any:
        """A new instance, under the run's seed unless the config gives one of its own."""
        options = dict(self.options)
        if self.accepts("random_state") and options.get("random_state") is None:
            options["random_state"] = seed
        return self.resolve()(**options)
