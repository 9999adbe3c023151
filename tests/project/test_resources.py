"""The budget and the threads change speed, and never a result."""

import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from helpers import normal, without_times

from lowdim import LowdimError
from lowdim.numerics.resources import MB

pytestmark = pytest.mark.usefixtures("fixed_defaults")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path, y = tmp_path_factory.mktemp("large") / "large.npz", np.arange(80_000) % 3
    X = np.random.default_rng(0).standard_normal((80_000, 512), np.float32)
    X[np.arange(len(y)), y] += 6
    np.savez(path, X=X, y=y)
    return ["dataset=arrays", f"dataset.path={path}", "dataset.label=y", "prepare.scale=standard"]


@pytest.mark.long
def test_data_beyond_the_budget_gives_the_same_bytes_within_it(project, large):
    options = [*large, "reducer.n_components=3", "study=cluster", "study.k=[2,3]", "study.n_init=1"]
    roomy = project(*options, "compute.n_jobs=1").run()
    tracemalloc.start()
    tight = project(*options, "compute.memory=128MB", "compute.n_jobs=4").run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 128 * MB
    for name in (
        "data/stages/reduced/test.npy",
        "data/stages/classifier/trained.pickle",
        "reports/metrics.json",
    ):
        assert (tight.root / name).read_bytes() == (roomy.root / name).read_bytes()
    assert without_times(tight.table("cluster")) == without_times(roomy.table("cluster"))


@pytest.mark.long
@pytest.mark.parametrize(
    "reducer",
    [
        pytest.param("none", marks=pytest.mark.release),
        "pls",
        pytest.param("select", marks=pytest.mark.release),
    ],
)
def test_a_regression_beyond_the_budget_gives_the_same_metrics_within_it(project, large, reducer):
    options = [*large, "dataset.task=regression", f"reducer={reducer}"]
    roomy = project(*options, "compute.n_jobs=1").run()
    tracemalloc.start()
    tight = project(*options, "compute.memory=128MB", "compute.n_jobs=4").run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 128 * MB and tight.metrics == roomy.metrics and tight.metrics["r2"] > 0.8


@pytest.mark.long
@pytest.mark.parametrize("classifier", ["svc", "logistic", "fuzzy_tree"])
def test_a_classifier_that_cannot_fit_names_one_that_streams(project, large, classifier):
    with pytest.raises(LowdimError, match=r"needs \d+MB.*subgradient_svm"):
        project(*large, "reducer=none", f"classifier={classifier}", "compute.memory=128MB").run()


@pytest.mark.long
def test_a_table_streams(project, tmp_path):
    pd.DataFrame(normal(30_000, 100).round(3)).to_csv(tmp_path / "t.csv", index=False)
    run = project("dataset=table", f"dataset.path={tmp_path}/t.csv").run(until="download")
    tracemalloc.start()
    run.run(until="download")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64 * MB  # as Python strings, its cells would take 170 MB
    assert np.load(run.root / "data/stages/raw/rows.npy").shape == (30_000, 100)


def test_free_disk_is_checked_before_writing(project, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    run = project("dataset=digits")
    with pytest.raises(LowdimError, match="needs 1MB of disk"):
        run.run()
    assert not (run.root / "data/stages/raw").exists()
