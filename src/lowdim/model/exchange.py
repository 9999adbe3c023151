"""The exported model: a skops archive of the pipeline, with one more member that dates it."""

import json
import zipfile
from collections.abc import Iterable
from pathlib import Path

from sklearn.pipeline import Pipeline

from lowdim import __version__
from lowdim.errors import LowdimError, listing

FORMAT = 1
MANIFEST = "lowdim.json"

# The classes that a file may name, beyond those that skops trusts. Old files name them by these
# paths, so a class that moves needs a migration in `load_model`.
_TRUSTED = {
    "lowdim.model.preprocessor.Preprocessor",
    "lowdim.reducers.identity.Identity",
    "lowdim.reducers.kernel_pca.KernelPCA",
    "lowdim.reducers.lda.LDA",
    "lowdim.reducers.manifold.Isomap",
    "lowdim.reducers.manifold.LLE",
    "lowdim.reducers.pca.PCA",
    "lowdim.reducers.torch_pca.TorchPCA",
    "lowdim.classifiers.fuzzy_reference.ReferenceFuzzyTree",
    "lowdim.classifiers.fuzzy_tree.FuzzyTreeClassifier",
    "lowdim.classifiers.softmax.SoftmaxClassifier",
    "lowdim.classifiers.subgradient_svm.SubgradientSVM",
    "lowdim.classifiers.svm.svc.SVC",
    "fuzzytree._fuzzy_decision_rule.FuzzyDecisionRule",
    "fuzzytree._fuzzy_tree.FuzzyTree",
    "scipy.sparse._csr.csr_array",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
}


def save_model(pipeline: Pipeline, path: Path) -> None:
    from skops import io

    io.dump(pipeline, path, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "lowdim": __version__}))


def load_model(path: str | Path, trusted: Iterable[str] = ()) -> Pipeline:
    """Load a file from `lowdim export` as a scikit-learn pipeline. It runs no code from the file.

    `trusted` names further classes to allow, such as your own estimators.
    """
    path = Path(path)
    manifest = read_manifest(path)
    if manifest["format"] > FORMAT:
        raise LowdimError(
            f"{path} has format {manifest['format']}, from lowdim {manifest.get('lowdim')}. "
            f"This lowdim, {__version__}, reads up to format {FORMAT}: upgrade it."
        )
    from skops import io

    try:
        named = io.get_untrusted_types(file=path)
        unknown = sorted(set(named) - _TRUSTED - set(trusted))
        pipeline = None if unknown else io.load(path, trusted=named)
    except Exception as error:  # skops has no error type of its own for a damaged archive
        raise _not_a_model(path, error) from error
    if unknown:
        raise LowdimError(
            f"{path} uses classes that lowdim does not know: {listing(unknown)}. If you trust "
            "them, name each with --trust, or in Python with trusted=[...]."
        )
    if not isinstance(pipeline, Pipeline) or "reducer" not in pipeline.named_steps:
        raise _not_a_model(path, "it holds no lowdim pipeline")
    return pipeline


def read_manifest(path: Path) -> dict:
    from lowdim.datasets.limits import check_unpacked

    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            manifest = json.loads(archive.read(MANIFEST))
        return {**manifest, "format": int(manifest["format"])}
    except Exception as error:
        raise _not_a_model(path, error) from error


def _not_a_model(path: Path, cause: object) -> LowdimError:
    return LowdimError(
        f"{path} is damaged, or is not a lowdim model ({cause}). Make one with `lowdim export`."
    )
