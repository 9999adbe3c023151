"""Read `params.yaml`."""

from pathlib import Path
from typing import Any

from lowdim.errors import LowdimError, suggest
from lowdim.pipeline.catalogue import BUILT_IN, CHOICE_GROUPS, GROUPS, SINGLES, Params, read_yaml
from lowdim.project import paths

KEYS = (*GROUPS, *SINGLES, "preset", "seal")


def read_params(root: Path) -> Params:
    """A file from an earlier release gets the defaults of the options that were added since."""
    params = outlined(read_yaml(root / paths.PARAMS))
    return params | {group: with_new_options(group, params[group]) for group in GROUPS}


def with_new_options(group: str, config: dict[str, Any]) -> dict[str, Any]:
    """An estimator's options are left alone, because a user may have removed one on purpose."""
    built_in = BUILT_IN / group / f"{config.get('name', 'default')}.yaml"
    if (
        group not in ("dataset", "encoder", "prepare", "choose", "study", "plot")
        or not built_in.is_file()
    ):
        return config
    defaults = read_yaml(built_in)
    return defaults | config if defaults.get("_target_") == config.get("_target_") else config


def outlined(params: Params) -> Params:
    """The parameters, with only their outline checked. `pipeline.checks` does the rest."""
    for key in params:
        if key not in KEYS:
            raise LowdimError(f"'{key}' is not a parameter. {suggest(key, KEYS)}")
    for key in KEYS:
        if key not in params:
            raise LowdimError(
                f"{paths.PARAMS} lacks '{key}'. Put it back, or delete it and run `dvc exp run`."
            )
    for group in GROUPS:
        needed = {"name", "_target_"} if group in CHOICE_GROUPS else set()
        if not isinstance(params[group], dict) or not needed <= params[group].keys():
            raise LowdimError(
                f"'{group}' must hold options{', with name and _target_' if needed else ''}. "
                f"Correct its file in {paths.CONF / group}, or choose with -S {group}=CHOICE."
            )
    return params
