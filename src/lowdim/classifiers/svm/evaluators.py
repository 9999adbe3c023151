"""Ways to compute blocks of the kernel.

An evaluator takes the points of some columns, prepares them once, and returns a function from the
points of any rows to the block. The block is contiguous, and may have extra columns as padding.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from lowdim.classifiers.svm import products
from lowdim.numerics import devices
from lowdim.numerics.kernels import Kernel

Columns: TypeAlias = Callable[[np.ndarray], np.ndarray]
Evaluator: TypeAlias = Callable[[np.ndarray], Columns]


def for_kernel(kernel: Kernel) -> Evaluator:
    """Points are the kernel's left factors."""
    return partial(_on_torch if devices.uses_torch() else _on_processor, kernel)


def for_function(function: Callable[[np.ndarray, np.ndarray], Any]) -> Evaluator:
    """Points are rows of features."""
    return lambda columns: lambda rows: np.array(function(rows, columns), np.float64, order="C")


def for_matrix(matrix: np.ndarray) -> Evaluator:
    """Points are indices into a precomputed kernel."""
    return for_function(lambda rows, columns: matrix[np.ix_(rows, columns)])


def float32_errors(kernel: Kernel, factors: np.ndarray) -> np.ndarray:
    """For each point, about the largest error that float32 puts into its kernel values."""
    rows = factors[:, :-2]
    squares = np.einsum("ij,ij->i", rows, rows).astype(np.float64)
    if kernel.name == "rbf":  # only points near this one, and so of its size, have any weight
        return np.finfo(np.float32).eps * (1 + squares)
    sizes = np.sqrt(squares * squares.max()) + abs(kernel.coef0)
    if kernel.name == "poly":
        sizes = kernel.degree * sizes**kernel.degree
    return np.finfo(np.float32).eps * sizes


def _on_processor(kernel: Kernel, columns: np.ndarray) -> Columns:
    panels = products.pack(columns)
    quick = kernel.name == "rbf" and columns.dtype == np.float32
    finish = products.exp_of_negative if quick else kernel.finish
    return lambda rows: finish(products.multiply(rows, panels))


def _on_torch(kernel: Kernel, columns: np.ndarray) -> Columns:
    device = devices.torch_device()
    import torch

    right = torch.from_numpy(columns[:, [*range(columns.shape[1] - 2), -1, -2]]).to(device).T

    @devices.exact_torch
    def block(rows: np.ndarray) -> np.ndarray:
        values = torch.from_numpy(np.array(rows)).to(device) @ right
        if kernel.name == "rbf":
            return values.clamp_(-60, 0).exp_().cpu().numpy()
        return kernel.finish(values.cpu().numpy())

    return block
