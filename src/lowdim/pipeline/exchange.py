"""The exported model: a skops archive of the pipeline, with one more member that dates it."""

import io
import json
import shutil
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import Pipeline

from lowdim import __version__
from lowdim.datasets.limits import check_unpacked
from lowdim.errors import Cure, LowdimError, listing
from lowdim.numerics.overhearing import overheard
from lowdim.pipeline import migrations
from lowdim.pipeline.catalogue import ESTIMATOR_GROUPS, Catalogue, built_in_config
from lowdim.pipeline.migrations import FORMAT, Schema
from lowdim.registry import ESTIMATORS

MODEL = "model.skops"
MANIFEST, _SCHEMA = "lowdim.json", "schema.json"

_DISTANCES = """Euclidean SEuclidean Manhattan Chebyshev Minkowski Mahalanobis Hamming Canberra
BrayCurtis Jaccard Matching Dice RogersTanimoto RussellRao SokalMichener SokalSneath Haversine"""
# What the built-in choices hold, beyond the classes that skops trusts.
_TRUSTED = {
    *ESTIMATORS,
    "fuzzytree._fuzzy_decision_rule.FuzzyDecisionRule",
    "fuzzytree._fuzzy_tree.FuzzyTree",
    "scipy.sparse._csr.csr_array",
    *(f"sklearn.metrics._dist_metrics.{name}Distance64" for name in _DISTANCES.split()),
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
}
_ADAPTERS = [f"sklearn.externals.array_api_compat.{name}" for name in ("torch", "dask", "cupy")]


@dataclass(frozen=True)
class Manifest:
    format: int = FORMAT
    lowdim: str = __version__
    lacking: dict[str, str] = field(default_factory=dict)  # what its study recommended instead


def save_model(pipeline: Pipeline, path: Path, lacking: dict[str, str] | None = None) -> None:
    try:
        dumped = io.BytesIO(_skops().dumps(pipeline))
    except (TypeError, ValueError, RecursionError) as error:
        raise LowdimError(
            f"skops cannot store this model ({error}). Let its estimators keep only arrays, "
            "plain values and other estimators."
        ) from error
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        _copy(dumped, archive, migrations.with_public_names)
        archive.writestr(MANIFEST, json.dumps(vars(Manifest(lacking=lacking or {}))))


def load_model(
    path: str | Path, trusted: Iterable[str] = (), encoder_folder: str | Path | None = None
) -> Pipeline:
    """Load an exported model as a scikit-learn pipeline. It runs no code from the file.

    `path` may also be the folder of a run. `trusted` names further classes to allow, such as your
    own estimators. `encoder_folder` is the new place of a pretrained encoder that was a folder.
    """
    path = model_file(path)
    manifest, skops = read_manifest(path), _skops()
    if manifest.format > FORMAT:
        raise LowdimError(
            f"{path} has format {manifest.format}, from lowdim {manifest.lowdim}. "
            f"This lowdim, {__version__}, reads up to format {FORMAT}: upgrade it."
        )
    try:
        current = path if manifest.format == FORMAT else _migrated(path, manifest.format)
        named = skops.get_untrusted_types(file=current)
        unknown = sorted(set(named) - _TRUSTED - _own_choices() - set(trusted))
        with overheard() as heard:
            pipeline = None if unknown else skops.load(current, trusted=named)
    except ModuleNotFoundError as error:
        raise LowdimError(
            f"{path} needs the module {error.name}. Install it, or add its folder to PYTHONPATH."
        ) from error
    except Exception as error:  # skops has no error type of its own for a damaged archive
        raise _not_a_model(path, error) from error
    if unknown:
        raise LowdimError(
            f"{path} uses classes that lowdim does not know: {listing(unknown)}.",
            Cure("if you trust them, say so with {}", "trusted", unknown),
        )
    if not isinstance(pipeline, Pipeline) or "reducer" not in pipeline.named_steps:
        raise _not_a_model(path, "it holds no lowdim pipeline")
    _warn_of_another_version(path, heard)
    migrations.fill_new_parameters(pipeline)
    if encoder_folder:
        pipeline["prepare"].move_encoder(Path(encoder_folder).expanduser().resolve())
    return pipeline


def model_file(given: str | Path) -> Path:
    path = Path(given).expanduser()
    if not (path := path / MODEL if path.is_dir() else path).exists():
        raise LowdimError(f"There is no file {path}. Give an exported model, or a run's folder.")
    return path


def read_manifest(path: Path) -> Manifest:
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            found = json.loads(archive.read(MANIFEST))
        return Manifest(int(found["format"]), found.get("lowdim"), dict(found.get("lacking", {})))
    except Exception as error:
        raise _not_a_model(path, error) from error


def _warn_of_another_version(path: Path, heard: list[Warning]) -> None:
    """lowdim answers for its own classes, and a pipeline is only a list of them."""
    found = (w for w in heard if isinstance(w, InconsistentVersionWarning))
    if stock := next((w for w in found if w.estimator_name != "Pipeline"), None):
        warnings.warn(
            f"{path} holds a {stock.estimator_name} of scikit-learn "
            f"{stock.original_sklearn_version}, and this is {stock.current_sklearn_version}. "
            "Check some predictions that you know, or install that version.",
            stacklevel=3,
        )


def _own_choices() -> set[str]:
    """Also those of lowdim's estimators that have no public name."""
    entries = ((group, name) for group in ESTIMATOR_GROUPS for name in Catalogue().names(group))
    targets = (str(built_in_config(*entry)["_target_"]) for entry in entries)
    return {target for target in targets if target.startswith("lowdim.")}


def _migrated(path: Path, version: int) -> IO[bytes]:
    with zipfile.ZipFile(current := io.BytesIO(), "w") as archive:
        _copy(path, archive, lambda schema: migrations.migrated(schema, version))
    return current


def _copy(source: Path | IO[bytes], to: zipfile.ZipFile, edit: Callable[[Schema], Schema]) -> None:
    with zipfile.ZipFile(source) as archive:
        to.writestr(_SCHEMA, json.dumps(edit(json.loads(archive.read(_SCHEMA)))))
        for name in sorted(set(archive.namelist()) - {_SCHEMA}):
            with archive.open(name) as member, to.open(name, "w", force_zip64=True) as copy:
                shutil.copyfileobj(member, copy)


def _skops() -> Any:
    """It imports every package of scikit-learn, and so torch and Dask, unless those are hidden."""
    hidden: dict[str, Any] = dict.fromkeys(set(_ADAPTERS) - sys.modules.keys())
    sys.modules.update(hidden)
    try:
        import skops.io
    finally:
        for name in hidden:
            sys.modules.pop(name, None)
    return skops.io


def _not_a_model(path: Path, cause: object) -> LowdimError:
    return LowdimError(
        f"{path} is damaged, or is not a lowdim model ({cause}). "
        "Make one with `lowdim run` or `lowdim export`."
    )
