"""Four jobs at a usual size, and with ten times the rows or the columns."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

import lowdim
from benchmarks import measure

SHAPES = (10_000, 400), (100_000, 400), (10_000, 4000)
# Each prints the seconds of its job.
_SCRIPT = """
import time, numpy as np, lowdim
from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.splitting import split_rows
X, y = np.load("X.npy", "r"), np.load("y.npy")
with lowdim.compute(memory="4GB"):
    started = time.perf_counter()
    {}
    print(time.perf_counter() - started)
"""
_FIXED = "reducer={'name': 'pca', 'n_components': 32}, classifier='discriminant'"
JOBS = {
    "`auto`": "lowdim.AutoClassifier().fit(X, y)",
    "The guard, on triplicates": "split_rows(Dataset(np.load('copies.npy', 'r'), "
    "Layout('array', X.shape[1])), seed=0, near_copies=True)",
    "`study=compress`": "lowdim.run('X.npy', study='compress')",
    "A run with a t-SNE map": f"lowdim.run(X, y, {_FIXED}, plot={{'map': 'tsne'}}).save('out')",
}


def jobs():
    lowdim.AutoClassifier().fit(*load_digits(return_X_y=True))  # compiles, if need be
    with tempfile.TemporaryDirectory() as folder:
        folders = [_save(Path(folder, str(number)), *s) for number, s in enumerate(SHAPES)]
        for job, work in JOBS.items():
            runs = [
                measure.command(sys.executable, "-c", _SCRIPT.format(work), cwd=place)
                for place in folders
            ]
            usual, *larger = (float(run.result.split()[-1]) for run in runs)
            yield {
                "Job": job,
                "10,000 x 400, s": usual,
                "Ten times the rows": f"{larger[0] / usual:.1f}x",
                "Ten times the columns": f"{larger[1] / usual:.1f}x",
                "Peak MB of each": measure.peaks(runs),
            }


def _save(folder, n_rows, width):
    """Ten classes in 24 hidden directions, under noise."""
    rng, y = np.random.default_rng(0), np.arange(n_rows) % 10
    hidden = rng.standard_normal((10, 24), np.float32)[y] / 2
    hidden += rng.standard_normal(hidden.shape, np.float32)
    noise = rng.standard_normal((n_rows, width), np.float32)
    X = hidden @ rng.standard_normal((24, width), np.float32) / 2 + noise
    folder.mkdir()
    for name, array in {"X": X, "y": y, "copies": X[np.arange(n_rows) // 3] + noise / 20}.items():
        np.save(folder / f"{name}.npy", array)
    return folder
