"""Matrix products on the run's device: NumPy for `cpu`, and torch for the others."""

import numpy as np

from lowdim.errors import LowdimError, require_extra
from lowdim.numerics import resources

# `torch_cpu` runs the code of `cuda` on the processor, so that any machine can test it.
_TORCH_DEVICES = {"cuda": "cuda", "torch_cpu": "cpu"}


def uses_torch() -> bool:
    return resources.current().device != "cpu"


def check_device(device: str) -> None:
    if device == "cpu":
        return
    if device not in _TORCH_DEVICES:
        raise LowdimError(f"compute.device={device} is unknown. Choose cpu or cuda.")
    require_extra("torch", "torch", f"compute.device={device}")
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        raise LowdimError(
            "compute.device=cuda needs an NVIDIA GPU and its driver, and torch finds none. "
            "Set compute.device=cpu."
        )


def torch_device() -> str:
    """The device for tensors, with torch set to true float32 and repeatable sums."""
    device = resources.current().device
    check_device(device)
    import torch

    torch.set_float32_matmul_precision("highest")
    torch.set_num_threads(1)
    return _TORCH_DEVICES.get(device, "cpu")


def matmul(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if not uses_torch():
        return left @ right
    device = torch_device()
    import torch

    dtype = np.result_type(left, right)
    a, b = (torch.from_numpy(np.array(x, dtype)).to(device) for x in (left, right))
    return (a @ b).cpu().numpy()
