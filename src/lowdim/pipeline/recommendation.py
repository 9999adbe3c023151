"""Act on what a study recommends, and tell a model that does not follow it."""

from typing import Any

from lowdim.pipeline.catalogue import Params
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.spec import Recommendation


def adopted(params: Params, recommended: Recommendation) -> Params:
    """The same run with the recommendation in place of the study that made it."""
    settled = {"study": {"name": "none", "_target_": None}, "preset": None}
    return params | settled | {group: choice.as_config() for group, choice in recommended.items()}


def changes(used: Choice, wanted: Choice) -> dict[str, Any]:
    """The options to set. Another choice also needs its `name`."""
    if (used.name, used.target) != (wanted.name, wanted.target):
        return {"name": wanted.name} | wanted.options
    return {k: v for k, v in wanted.options.items() if repr(v) != repr(used.options.get(k, ...))}


def departures(params: Params, recommended: Recommendation, n_components: int) -> dict[str, str]:
    """The recommended settings that the model of `params` lacks, as text."""
    lacking = {}
    for group in recommended.keys() & {"reducer", "classifier"}:
        needed = changes(Choice.from_config(params[group]), recommended[group])
        if needed.get("n_components") == n_components:  # a variance share gave the same count
            del needed["n_components"]
        if "name" in needed:
            size = {key: needed[key] for key in needed.keys() & {"n_components"}}
            lacking[group], needed = needed["name"], size
        lacking |= {f"{group}.{option}": str(value) for option, value in needed.items()}
    return dict(sorted(lacking.items()))


def not_recommended(lacking: dict[str, str]) -> str:
    wanted = ", ".join(f"{key}={value}" for key, value in lacking.items())
    return f"This model is not the one that the last study recommended ({wanted})."
