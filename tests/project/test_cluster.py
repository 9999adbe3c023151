"""A real scheduler and two workers, on loopback."""

import json
import os
import pickle
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import REPO, normal, shared, wait_for, without_times
from numpy.testing import assert_array_equal
from scipy import sparse

import lowdim
from lowdim import PCA, LowdimError
from lowdim.datasets.store import open_rows, save_rows
from lowdim.numerics import blocks, resources
from lowdim.numerics.references import File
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

    def workers(self, count, *options, **environment):
        from distributed import Client

        started = [
            self._start(
                "worker", self.address, "--no-nanny", "--nthreads", "1", *options, **environment
            )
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


def run_and_kill(project, victim):
    def kill_midway():
        kept = project.root / paths.SCRATCH
        wait_for(lambda: len(list(kept.glob("checkpoints/*/[!.]*"))) >= 3, 240)
        victim.kill()

    with ThreadPoolExecutor(1) as pool:
        killing = pool.submit(kill_midway)
        project.run()
        killing.result()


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


@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_workers_read_a_file_that_they_see_and_are_sent_one_that_they_do_not(
    dask, tmp_path, monkeypatch, kind
):
    dask.workers(2)
    X = normal(90_000, 200).astype(np.float32) * np.linspace(1, 5, 200, dtype=np.float32)
    save_rows(tmp_path / "rows", X if kind == "dense" else sparse.csr_array(X * (X > 4)))
    X = open_rows(tmp_path / "rows")
    monkeypatch.setattr(blocks, "_ENOUGH_TASKS", 2)
    alone = PCA(5).fit_transform(X)
    with connect(dask.address) as cluster:
        sent, scatter = [], cluster._client.scatter
        cluster._client.scatter = lambda data, **k: (
            sent.append(len(pickle.dumps(data))) or scatter(data, **k)
        )
        assert_array_equal(PCA(5).fit_transform(X), alone)
        assert sum(sent) < 2**20
        # Here the path now leads to another file than it does for the workers.
        monkeypatch.setattr(File, "at", lambda path: File(path, (0, 0, 0)))
        assert_array_equal(PCA(5).fit_transform(X), alone)
        assert sum(sent) > 4 * (X.size)


def test_a_task_keeps_to_its_workers_memory(dask):
    def budget(_):
        return resources.current().memory

    def refused(_):
        resources.require_memory(2**30, "This")

    dask.workers(1, "--memory-limit", "1GiB")
    with connect(dask.address) as cluster:
        assert list(cluster.map_branches(0, [(None, [budget])])) == [2**29]
        with pytest.raises(LowdimError, match="larger --memory-limit"):
            list(cluster.map_branches(0, [(None, [refused])]))
    with resources.using(n_jobs=2, memory=2**40), connect("local") as cluster:
        assert list(cluster.map_branches(0, [(None, [budget])])) == [2**40]


def test_the_mnist_sweep_is_the_same_although_a_worker_dies(dask, project):
    shared("MNIST")
    victim, _ = dask.workers(2)
    options = ["experiment=mnist_sweep", "prepare.max_train=8000"]
    alone, spread = project(*options).run(), project(*options, f"compute.scheduler={dask.address}")
    run_and_kill(spread, victim)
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


def test_auto_makes_the_same_choice_although_a_worker_dies(dask, project):
    victim, _ = dask.workers(2)
    options = ["dataset=digits", "reducer=auto", "classifier=auto"]
    alone, spread = project(*options).run(), project(*options, f"compute.scheduler={dask.address}")
    run_and_kill(spread, victim)
    table = "data/stages/evaluation/candidates.csv"
    assert (spread.root / table).read_text() == (alone.root / table).read_text()
    assert spread.metrics == alone.metrics
