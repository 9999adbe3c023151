"""How few dimensions do I need, with which classifier, at what cost?

The public names load on first use, so that a stage pays only for the libraries it needs.
"""

from pkgutil import resolve_name
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "PCA": "reducers.pca",
    "TorchPCA": "reducers.torch_pca",
    "KernelPCA": "reducers.kernel_pca",
    "LDA": "reducers.lda",
    "Isomap": "reducers.manifold",
    "LLE": "reducers.manifold",
    "Identity": "reducers.identity",
    "SVC": "classifiers.svm.svc",
    "SubgradientSVM": "classifiers.subgradient_svm",
    "SoftmaxClassifier": "classifiers.softmax",
    "FuzzyTreeClassifier": "classifiers.fuzzy_tree",
    "ReferenceFuzzyTree": "classifiers.fuzzy_reference",
    "Preprocessor": "model.preprocessor",
    "load_model": "model.exchange",
    "compute": "numerics.resources",
    "LowdimError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lowdim' has no attribute {name!r}")
    return resolve_name(f"lowdim.{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
