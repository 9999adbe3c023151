"""Keep `conf/` and `params.yaml` from silently overruling each other.

`dvc exp run` writes `params.yaml` from `conf/`, and `dvc repro` reads only `params.yaml`. The
`seal` parameter holds a hash of both as they were when composed, so each command can tell that
it is about to ignore or overwrite an edit.
"""

from pathlib import Path

from lowdim.errors import LowdimError
from lowdim.pipeline.catalogue import Params, read_yaml
from lowdim.project import paths
from lowdim.storage.digests import hash_sources, hash_value


def make_seal(root: Path, params: Params) -> str:
    return f"{hash_conf(root)}-{_hash_values(params)}"


def resealed(before: Params, after: Params) -> Params:
    """For a change of lowdim's own, which must not pass for an edit by hand, or hide one."""
    conf, _, sealed = str(before.get("seal")).partition("-")
    is_unedited = sealed == _hash_values(before)
    return after | {"seal": f"{conf}-{_hash_values(after)}"} if is_unedited else after


def check_conf_unchanged(root: Path, params: Params) -> None:
    if str(params["seal"]).partition("-")[0] != hash_conf(root):
        raise LowdimError(
            "conf/ has changed since params.yaml was composed from it, and `dvc repro` reads only "
            "params.yaml. Run `dvc exp run` once to apply the change."
        )


def check_no_edit_is_lost(root: Path, composed: Params) -> None:
    if not (root / paths.PARAMS).exists():
        return
    present = read_yaml(root / paths.PARAMS)
    sealed = str(present.get("seal")).partition("-")[2]
    if _hash_values(present) not in (sealed, _hash_values(composed)):
        raise LowdimError(
            "params.yaml was edited by hand, and `dvc exp run` would overwrite the edit.\n"
            "  To run it as it is:  dvc repro   (or dvc exp run --no-hydra)\n"
            "  To keep it for good: make the same edit in conf/, then run dvc exp run\n"
            "  To discard it:       delete params.yaml, then run this command again"
        )


def hash_conf(root: Path) -> str:
    return hash_sources(root, (root / paths.CONF).rglob("[!.]*.yaml"))[:8]


def _hash_values(params: Params) -> str:
    return hash_value({key: value for key, value in params.items() if key != "seal"})[:8]
