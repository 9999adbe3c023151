"""A real scheduler and two workers, on loopback."""

import json
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import REPO, normal, shared, wait_for, without_times
from numpy.testing import assert_array_equal

import lowdim
from lowdim import PCA, LowdimError
from lowdim.numerics.workers import connect
from lowdim.project import paths

pytestmark = pytest.mark.long


class Dask:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        folder.mkdir()
        self._start("scheduler", "--port", "0", "--scheduler-file", "address")
        address = folder / "address"
        wait_for(lambda: address.exists() and address.read_text().rstrip().endswith("}"))
        self.address = json.loads(address.read_text())["address"]

    def workers(self, count, **environment):
        from distributed import Client

        started = [
            self._start("worker", self.address, "--no-nanny", "--nthreads", "1", **environment)
            for _ in range(count)
        ]
        with Client(self.address) as client:
            client.wait_for_workers(count, timeout=60)
        return started

    def _start(self, *arguments, **environment):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self.processes.append(
            subprocess.Popen(
                ["dask", *arguments, *local],
                cwd=self.folder,
                env=os.environ | environment,
                stderr=subprocess.DEVNULL,
            )
        )
        return self.processes[-1]


@pytest.fixture
def dask(tmp_path):
    cluster = Dask(tmp_path / "cluster")
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


def test_pca_is_the_same_to_the_bit_sends_each_block_once_and_outlives_a_worker(dask):
    victim, _ = dask.workers(2)
    X = normal(90_000, 200).astype(np.float32) * np.linspace(1, 5, 200, dtype=np.float32)
    alone = PCA(5).fit_transform(X)
    with connect(dask.address) as cluster:
        sent, scatter = [], cluster._client.scatter
        cluster._client.scatter = lambda data, **k: (
            sent.append(getattr(data[0], "nbytes", 0)) or scatter(data, **k)
        )
        assert_array_equal(PCA(5).fit_transform(X), alone)
        assert sum(sent) == X.nbytes
        victim.kill()
        assert_array_equal(PCA(5).fit_transform(X), alone)


def test_the_mnist_sweep_is_the_same_although_a_worker_dies(dask, project):
    shared("MNIST")
    victim, _ = dask.workers(2)
    options = ["experiment=mnist_sweep", "prepare.max_train=8000"]
    alone, spread = project(*options).run(), project(*options, f"compute.scheduler={dask.address}")

    def kill_midway():
        wait_for(
            lambda: len(list((spread.root / paths.SCRATCH).glob("checkpoints/*/[!.]*"))) >= 3, 240
        )
        victim.kill()

    with ThreadPoolExecutor(1) as pool:
        killing = pool.submit(kill_midway)
        spread.run()
        killing.result()
    assert without_times(spread.table("sweep")) == without_times(alone.table("sweep"))
    assert spread.metrics == alone.metrics


def test_clustering_and_denoising_give_the_same_tables(dask, project):
    dask.workers(2)
    for study in ("cluster", "denoise"):
        options = ["dataset=iris", f"study={study}"]
        spread = project(*options, f"compute.scheduler={dask.address}").run()
        assert spread.table(study) == project(*options).run().table(study)


def test_a_local_cluster_through_dvc(clone, project):
    clone.experiment("study=search", "compute.scheduler=local")
    alone = project("dataset=iris", "reducer.n_components=1", "study=search").run()
    assert without_times(clone.table("search")) == without_times(alone.table("search"))


def test_a_local_cluster_from_python_leaves_the_environment_as_it_was():
    before, settings = dict(os.environ), {"dataset": "iris", "study": "sweep"}
    spread = lowdim.run(**settings, compute={"scheduler": "local"})
    assert spread.study == lowdim.run(**settings).study and dict(os.environ) == before


def test_a_worker_with_another_version_is_refused(dask, tmp_path):
    other = shutil.copytree(REPO / "src/lowdim", tmp_path / "other/lowdim") / "__init__.py"
    other.write_text(other.read_text().replace('__version__ = "', '__version__ = "9'))
    dask.workers(1, PYTHONPATH=str(tmp_path / "other"))
    with pytest.raises(LowdimError, match="has lowdim 9"), connect(dask.address):
        pytest.fail("connected")


def test_an_unreachable_scheduler_is_reported():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with (
            pytest.raises(LowdimError, match="No Dask scheduler"),
            connect(f"127.0.0.1:{silent.getsockname()[1]}"),
        ):
            pytest.fail("connected")


def test_a_regression_and_its_study_are_the_same_on_workers(dask):
    dask.workers(2)
    X = normal(120, 30)
    settings = {"reducer": "pls", "study": {"name": "sweep", "n_components": [1, 3]}}
    alone, spread = (
        lowdim.run(X, X[:, 0] + X[:, 1] ** 2, compute={"scheduler": address}, **settings)
        for address in (None, dask.address)
    )
    assert (alone.metrics, alone.study) == (spread.metrics, spread.study)
    assert {"cv_rmse", "interval_half_width"} <= alone.metrics.keys()


def test_auto_makes_the_same_choice(dask):
    dask.workers(2)
    settings = {"dataset": "digits", "reducer": "auto", "classifier": "auto"}
    alone, spread = (lowdim.run(**settings, compute={"scheduler": s}) for s in (None, dask.address))
    assert spread.tables["candidates"].equals(alone.tables["candidates"])
    assert spread.metrics == alone.metrics
