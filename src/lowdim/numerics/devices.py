"""Matrix products on the run's device: NumPy for `cpu`, and torch for the others."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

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


@contextmanager
def exact_torch() -> Iterator[None]:
    """Full precision and sums that repeat, in whatever state the caller has left torch."""
    import torch

    try:
        with (
            _exact_everywhere,
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda", enabled=False),
        ):
            yield
    except torch.OutOfMemoryError as error:
        raise resources.TooLarge(
            "The GPU has too little free memory.",
            "end what else uses it",
            Cure("use {}", "compute.device", "cpu"),
        ) from error


@Borrowed
def _exact_everywhere() -> Iterator[None]:
    """The settings that torch keeps for the whole process."""
    import torch

    cudnn, mkldnn = torch.backends.cudnn, torch.backends.mkldnn
    # By default, convolutions on a GPU round their inputs to ten bits.
    operations = torch.backends.cuda.matmul, cudnn.conv, mkldnn.matmul, mkldnn.conv
    wanted: list[Any] = [(cudnn, "deterministic", True), (cudnn, "benchmark", False)]
    wanted += [(operation, "fp32_precision", "ieee") for operation in operations]
    before = [(owner, name, getattr(owner, name)) for owner, name, _ in wanted]
    n_threads, overall = torch.get_num_threads(), "highest"
    with suppress(RuntimeError):  # it has no answer once an operation has its own precision
        overall = torch.get_float32_matmul_precision()

    def apply(n_threads: int, overall: str, settings: list[Any]) -> None:
        torch.set_num_threads(n_threads)
        torch.set_float32_matmul_precision(overall)
        for setting in settings:
            setattr(*setting)

    apply(1, "highest", wanted)
    yield
    apply(n_threads, overall, before)


def matmul(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if not uses_torch():
        return left @ right
    device = torch_device()
    import torch

    dtype = np.result_type(left, right)
    with exact_torch():
        a, b = (torch.from_numpy(np.array(x, dtype)).to(device) for x in (left, right))
        return (a @ b).cpu().numpy()
