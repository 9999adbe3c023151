"""PCA for torch users: tensors in and out, with the products on the tensors' device."""

from contextlib import AbstractContextManager
from typing import Any, Self

from lowdim.errors import require_extra
from lowdim.numerics import resources
from lowdim.reducers.pca import PCA


class TorchPCA(PCA):
    """`lowdim.PCA` through torch, on the CPU or CUDA. It is as exact, and has the same options.

    Arrays are projected without torch, so an exported model does not need it.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        with _through_torch(X):
            return super().fit(_as_array(X))

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        with _through_torch(X):
            return super().partial_fit(_as_array(X))

    def transform(self, X: Any) -> Any:
        if not _is_tensor(X):
            return super().transform(X)
        with _through_torch(X):
            return _like(X, super().transform(_as_array(X)))

    def inverse_transform(self, X: Any) -> Any:
        restored = super().inverse_transform(_as_array(X))
        return _like(X, restored) if _is_tensor(X) else restored


def _is_tensor(X: Any) -> bool:
    return hasattr(X, "is_cuda")


def _as_array(X: Any) -> Any:
    if not _is_tensor(X):
        return X
    is_narrow = X.is_floating_point() and X.element_size() < 4  # NumPy has no bfloat16
    return (X.float() if is_narrow else X).detach().cpu().numpy()


def _like(tensor: Any, values: Any) -> Any:
    import torch

    return torch.from_numpy(values).to(tensor.device)


def _through_torch(X: Any) -> AbstractContextManager[None]:
    require_extra("torch", "torch", "The reducer torch_pca")
    on_gpu = resources.current().device == "cuda" or getattr(X, "is_cuda", False)
    return resources.using(device="cuda" if on_gpu else "torch_cpu")
