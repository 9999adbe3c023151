"""Each estimator on a GPU, beside itself on the same machine's processor."""

import numpy as np

import lowdim
from benchmarks import data, measure
from lowdim.numerics import resources


def estimators():
    import torch

    if not torch.cuda.is_available():
        yield {"Skipped": "torch finds no GPU"}
        return
    pixels, reduced = data.pixels(), data.reduced(154)
    for case, estimator, rows in (
        ("PCA, MNIST to 154", lowdim.PCA(154), pixels),
        ("Kernel PCA, MNIST to 50", lowdim.KernelPCA(50), pixels),
        ("SVC, MNIST at 154", lowdim.SVC(), reduced),
        ("SVC, MNIST at 784", lowdim.SVC(), pixels),
        ("`softmax`, MNIST at 154", lowdim.SoftmaxClassifier(), reduced),
    ):
        (cpu, expected), (gpu, result) = (_best(estimator, d, *rows) for d in ("cpu", "cuda"))
        yield {
            "Case": case,
            "Processor, s": cpu,
            f"{torch.cuda.get_device_name()}, s": gpu,
            "Ratio": cpu / gpu,
            "Agreement": f"{np.count_nonzero(result != expected)} of {len(result):,} rows differ"
            if result.ndim == 1
            else f"within {np.abs(result - expected).max() / np.abs(expected).max():.0e}",
        }


def _best(estimator, device, X, y, new, _):
    """The quicker of two fits, each with its use on the test rows."""
    apply = getattr(estimator, "predict", None) or estimator.transform
    with resources.using(device=device, progress=False):
        runs = [measure.timed(lambda: estimator.fit(X, y) and apply(new)) for _ in range(2)]
    return min(runs, key=lambda run: run[0])
