"""What a cluster costs: the bytes that pass through the client, and a sweep on the same cores."""

import pickle
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

import lowdim
from benchmarks import data, measure
from benchmarks.pipeline import sweep_table
from lowdim.numerics import workers
from lowdim.numerics.moments import Moments
from lowdim.numerics.resources import MB
from lowdim.numerics.threads import serial_blas
from lowdim.reducers.spectrum import scatter_step


def traffic():
    """PCA of shifted MNIST on two workers. The scheduler has a process of its own."""
    from distributed import SubprocessCluster

    images = data.shifted(10)[0].reshape(-1, 784)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with tempfile.TemporaryDirectory() as folder, SubprocessCluster(**options) as cluster:
        np.save(path := Path(folder, "rows.npy"), np.concatenate([images, images]).astype("f"))
        alone = lowdim.PCA(154).fit(np.load(path, "r")).components_
        for case, mode in (("In a file that the workers see", "r"), ("Only on the client", "c")):
            X = np.load(path, mode)
            with workers.connect(cluster.scheduler_address), _counted() as counts:
                seconds, pca = measure.timed(lambda: lowdim.PCA(154).fit(X))  # noqa: B023
            yield {
                f"{len(X):,} x 784, {X.nbytes / MB:,.0f} MB": case,
                "Sent, MB": counts["sent"] / MB,
                "Received, MB": counts["received"] / MB,
                "Seconds": seconds,
                "Against one machine": "equal" if (pca.components_ == alone).all() else "UNEQUAL",
            }


def overhead():
    block = data.pixels()[0][: scatter_step(784)]
    with serial_blas:
        runs = [measure.timed(lambda: Moments.with_products(block, np.float32)) for _ in range(2)]
    seconds, sums = runs[-1]
    task = (
        f"{len(block):,} rows: {block.nbytes / MB:.1f} MB in, "
        f"{len(pickle.dumps(sums)) / MB:.1f} MB out, {block.size * block.shape[1] / 1e9:.1f} GFLOP"
    )
    yield {"Case": "One block of PCA on one core", "Seconds": f"{seconds:.3f}", "Remark": task}
    with tempfile.TemporaryDirectory() as folder:
        tables = []
        for number, where in enumerate([[], ["compute.scheduler=local", "compute.n_jobs=2"]]):
            root = data.project(folder, str(number), "experiment=mnist_sweep", *where)
            run = measure.command("dvc", "repro", cwd=root)
            tables.append(
                [{k: v for k, v in r.items() if "seconds" not in k} for r in sweep_table(root)]
            )
            same = "the same table, times aside" if tables[-1] == tables[0] else "ANOTHER TABLE"
            yield {
                "Case": f"The MNIST sweep, {'on two workers' if where else 'in one process'}",
                "Seconds": run.seconds,
                "Remark": same if where else "",
            }


@contextmanager
def _counted():
    """The bytes of Dask's messages to and from this process."""
    from distributed.comm import tcp
    from distributed.utils import nbytes

    counts, pack, unpack = Counter(), tcp.to_frames, tcp.from_frames

    async def to_frames(*arguments, **options):
        frames = await pack(*arguments, **options)
        counts["sent"] += sum(map(nbytes, frames))
        return frames

    async def from_frames(frames, **options):
        counts["received"] += sum(map(nbytes, frames))
        return await unpack(frames, **options)

    with patch.multiple(tcp, to_frames=to_frames, from_frames=from_frames):
        yield counts
