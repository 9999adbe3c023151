"""Matrix products on the run's device: NumPy for `cpu`, and torch for the others."""

from collections.abc import Iterator

import numpy as np

from lowdim.errors import Cure, LowdimError, require_extra
from lowdim.numerics import resources
from lowdim.numerics.borrowing import Borrowed

# `torch_cpu` runs the code of `cuda` on the processor, so that any machine can test it.
_TORCH_DEVICES = {"cuda": "cuda", "torch_cpu": "cpu"}


def uses_torch() -> bool:
    return resources.current().device != "cpu"


def check_device(device: str) -> None:
    if device == "cpu":
        return
    if device not in _TORCH_DEVICES:
        raise LowdimError(f"The device '{device}' is unknown. Choose cpu or cuda.")
    require_extra("torch", "torch", f"The device {device}")
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        raise LowdimError(
            "The device cuda needs an NVIDIA GPU and its driver, and torch finds none.",
            Cure("use {}", "compute.device", "cpu"),
        )


def torch_device() -> str:
    """The device for tensors. Compute on them inside `exact_torch`."""
    device = resources.current().device
    check_device(device)
    return _TORCH_DEVICES.get(device, "cpu")


@Borrowed
def exact_torch() -> Iterator[None]:
    """True float32, and sums that repeat."""
    import torch

    precision, n_threads = torch.get_float32_matmul_precision(), torch.get_num_threads()
    torch.set_float32_matmul_precision("highest")
    torch.set_num_threads(1)
    # By default, convolutions on a GPU round their inputs to ten bits.
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield
    torch.set_float32_matmul_precision(precision)
    torch.set_num_threads(n_threads)


def matmul(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if not uses_torch():
        return left @ right
    device = torch_device()
    import torch

    dtype = np.result_type(left, right)
    a, b = (torch.from_numpy(np.array(x, dtype)).to(device) for x in (left, right))
    with exact_torch:
        return (a @ b).cpu().numpy()
