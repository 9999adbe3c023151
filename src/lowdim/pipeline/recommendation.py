"""Act on what a study recommends, and tell a model that does not follow it."""

from typing import Any

from lowdim.datasets.dataset import Dataset
from lowdim.encoders import hub
from lowdim.pipeline.catalogue import ESTIMATOR_GROUPS, Catalogue, Params, changed_options, is_open
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.spec import Recommendation


def settled(params: Params, settings: Recommendation) -> Params:
    """With these in the place of their own."""
    configs = {group: choice.as_config() for group, choice in settings.items()}
    if "prepare" in settings:
        configs["prepare"] = params["prepare"] | settings["prepare"].options
    return params | configs


def adopted(params: Params, recommended: Recommendation) -> Params:
    """The same run with a recommendation, or the choice of `auto`, in place of the search for it.

    A classifier keeps the probabilities that `auto` gave it.
    """
    was_open = is_open(params["reducer"]) or is_open(params["classifier"])
    calibrate = params["calibrate"] or (was_open and "classifier" in recommended)
    done = {"study": {"name": "none", "_target_": None}, "preset": None, "calibrate": calibrate}
    return settled(params, recommended) | done


def with_pretrained(params: Params, dataset: Dataset) -> Params | None:
    """The same run through a network, if it is on words, or on the pixels of colour photos."""
    layout = dataset.layout
    is_colour = (layout.picture_shape or [])[2:] == [3] and (layout.n_pages or 1) == 1
    if not layout.terms and not (is_colour and layout.white == 255):
        return None
    texts: Any = dataset.previews
    model = hub.FOR_ANY_LANGUAGE if layout.terms and hub.in_another_script(texts) else None
    return params | {"encoder": Catalogue().named("encoder", "pretrained") | {"model": model}}


def departures(params: Params, recommended: Recommendation, n_components: int) -> dict[str, str]:
    """The recommended settings that the model of `params` lacks, as text."""
    lacking = {}
    for group in recommended.keys() & set(ESTIMATOR_GROUPS):
        used, wanted = Choice.from_config(params[group]), recommended[group]
        if (used.name, used.target) == (wanted.name, wanted.target):
            needed = changed_options(used.options, wanted.options)
        else:
            lacking[group] = wanted.name
            needed = {"n_components": wanted.options.get("n_components", ...)}
        if needed.get("n_components") == n_components:  # a variance share gave the same count
            del needed["n_components"]
        lacking |= {f"{group}.{key}": str(v) for key, v in needed.items() if v is not ...}
    if (scaling := recommended.get("prepare")) and scaling.options["scale"] != params["prepare"][
        "scale"
    ]:
        lacking["prepare.scale"] = scaling.options["scale"]
    return dict(sorted(lacking.items()))


def not_recommended(lacking: dict[str, str]) -> str:
    wanted = ", ".join(f"{key}={value}" for key, value in lacking.items())
    return f"This model is not the one that the last study recommended ({wanted})."
