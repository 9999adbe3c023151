"""Read `params.yaml`."""

from pathlib import Path

from lowdim.errors import LowdimError, suggest
from lowdim.pipeline.catalogue import CHOICE_GROUPS, GROUPS, Params, read_yaml
from lowdim.project import paths

KEYS = (*GROUPS, "seed", "preset", "seal")


def read_params(root: Path) -> Params:
    return outlined(read_yaml(root / paths.PARAMS))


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
