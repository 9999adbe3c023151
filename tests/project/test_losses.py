"""No file of the user's is lost, and no number comes from a file that changed or was damaged."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import FOLDERS, Project, lowdim_command, normal, ran, wait_for

import lowdim
from lowdim import LowdimError
from lowdim.datasets.source import Source
from lowdim.project import concurrency, paths

pytestmark = pytest.mark.usefixtures("fixed_defaults")

HELD_UP = """
import os, time
from sklearn.neighbors import NearestCentroid
class HeldUp(NearestCentroid):
    def fit(self, X, y):
        open("input/fitting", "w").close()
        while not os.path.exists("input/go"):
            time.sleep(0.01)
        return super().fit(X, y)
"""


def table(width=3):
    y = np.arange(60) % 2
    frame = pd.DataFrame(normal(60, width) + 9 * y[:, None]).add_prefix("x")
    return frame.assign(kind=y).to_csv(index=False)


def reading(path):
    return ["dataset=table", f"dataset.path={path}", "dataset.label=kind"]


@pytest.mark.long
def test_the_only_copy_of_the_data_survives_wherever_it_is(clone):
    for path in ("data/stages/raw/mine.csv", "reports/study/mine.csv"):
        clone.write(path, table())
        assert "overlaps" in clone.experiment(*reading(path), fails=True)
        assert f"did not write {path}" in clone.experiment("seed=1", fails=True)
        assert f"did not write {path}" in clone.dvc("repro", "--force", fails=True)
        assert (clone.root / path).read_text() == table()
        (clone.root / path).unlink()
    clone.write("data/raw/mine.csv", table())
    clone.experiment(*reading("data/raw/mine.csv"))
    assert (clone.root / "data/raw/mine.csv").read_text() == table()
    assert clone.metrics["accuracy"] == 1


@pytest.mark.parametrize(
    "path", ["reports/figures/variance.png", "reports/study/.notes", "data/stages/raw/rows.npy"]
)
def test_a_file_from_before_the_first_run_is_not_deleted(project, path):
    run = project("dataset=iris")
    run.write(path, "mine")
    with pytest.raises(LowdimError, match=f"did not write {path}"):
        run.run()


def test_an_output_replaces_only_its_own_kind(tmp_path):
    (tmp_path / "train.csv").write_text(table())
    (tmp_path / "new.csv").write_text(table())
    lowdim.run(tmp_path / "train.csv", "kind", plot={"dpi": 40}).save(tmp_path)
    shutil.copy(tmp_path / "model.skops", tmp_path / "other.skops")
    np.save(tmp_path / "mine.npy", normal(60, 1))
    (tmp_path / "theirs.csv").write_text("row,prediction,margin\n1,0,1.5\n")
    os.link(tmp_path / "new.csv", tmp_path / "link.csv")

    def write(command, *output, code=0):
        arguments = ["new.csv", "--model", "model.skops", "-o", *output]
        return lowdim_command(tmp_path, command, *arguments, code=code)

    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    for name in ("train.csv", "theirs.csv"):
        assert "--force" in write("predict", name, code=1)
    assert "--force" in write("transform", "mine.npy", code=1)
    for name in ("other.skops", "model.skops", "mine.npy", "p.xlsx", "p.onnx"):
        assert "End the name in .csv" in write("predict", name, "--force", code=1)
    assert "overwrite an input" in write("predict", "link.csv", "--force", code=1)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before

    for command, name in [("predict", "p.csv"), ("transform", "z.npy")] * 2:
        write(command, name)
    assert "--force" in write("transform", "p.csv", code=1)
    shutil.copy(tmp_path / "p.csv", tmp_path / "kept.csv")
    assert "--force" in write("predict", "kept.csv", code=1)
    Project(tmp_path).edit("p.csv", "\n1,0", "\n1,1")  # corrected by hand
    assert "--force" in write("predict", "p.csv", code=1)
    write("predict", "p.csv", "--force")
    assert "\n1,0" in (tmp_path / "p.csv").read_text()


@pytest.mark.parametrize("change", ["replaced", "cut short", "put back"])
def test_an_input_that_changes_while_it_is_read_is_not_kept(project, tmp_path, monkeypatch, change):
    (data := tmp_path / "t.csv").write_text(table())
    run, load = project(*reading(data)), Source.load

    def meddling(source, downloads):
        data.write_text(table()[:30] if change == "cut short" else table(4))
        dataset = load(source, downloads)
        if change == "put back":
            data.write_text(table())
        return dataset

    with monkeypatch.context() as patch:
        patch.setattr(Source, "load", meddling)
        for attempt in (run.run, lambda: lowdim.run(data, "kind")):
            data.write_text(table())
            with pytest.raises(LowdimError, match="changed while it was being read"):
                attempt()
    assert not (run.root / FOLDERS["download"]).exists()
    data.write_text(table())
    assert run.run().metrics["n_features"] == 3


@pytest.mark.long
@pytest.mark.release
def test_inside_an_outer_pipeline_a_project_reads_its_own_file(tmp_path):
    outer, inner = Project(tmp_path / "outer"), Project(tmp_path / "inner")
    for place, width in ((outer, 5), (inner, 3)):
        place.write("input/t.csv", table(width))
        lowdim_command(place.root, "init", ".", "--data", "input/t.csv", "--label", "kind")
    outer.write(
        "dvc.yaml", "stages: {inner: {cmd: cd ../inner && dvc repro, always_changed: true}}"
    )
    for width in (3, 4):
        inner.write("input/t.csv", table(width))
        outer.dvc("repro")
        assert inner.metrics["n_features"] == width


def test_only_a_copy_of_this_very_project_looks_for_its_inputs_elsewhere(project, monkeypatch):
    root = project().root
    monkeypatch.setenv("DVC_ROOT", "/elsewhere")
    for copy in ("tmp1", "standalone/tmp1", f"tmp1/{root.name}"):
        assert paths.home_of(root / ".dvc/tmp/exps" / copy) == root
    for other in (root, root / "inner", root / ".dvc/tmp/exps/tmp1/inner"):
        assert paths.home_of(other) == other


@pytest.mark.long
@pytest.mark.parametrize("file", ["reduced/train.npy", "classifier/record.json"])
def test_a_damaged_file_from_a_remote_is_refused_and_then_made_again(clone, tmp_path, file):
    clone.dvc("remote", "add", "-d", "store", tmp_path / "store")
    clone.commit()
    clone.dvc("push")
    content = (clone.root / paths.OUTPUTS / file).read_bytes()
    (stored,) = (p for p in tmp_path.glob("store/files/*/*/*") if p.read_bytes() == content)
    stored.chmod(0o644)
    stored.write_bytes(content[:200] + content[200:][::-1])

    subprocess.run(["git", "clone", "-q", clone.root, tmp_path / "other"], check=True)
    other = Project(tmp_path / "other")
    other.dvc("pull")
    if "reduced" in file:  # so that a stage reads it; the other is met with nothing to run
        other.edit("params.yaml", "C: 1.0", "C: 1.00001")
    refusal = other.dvc("repro", fails=True)
    assert f"{file} is damaged" in refusal and stored.name in refusal
    other.dvc("repro")
    assert other.metrics == clone.metrics


def test_a_damaged_model_makes_no_prediction(clone):
    (file := clone.root / FOLDERS["train"] / "trained.pickle").chmod(0o644)
    file.write_bytes(file.read_bytes()[:-1] + b"!")
    assert "trained.pickle is damaged" in clone.call("lowdim", "export", "m", fails=True)


def test_an_experiment_that_has_not_reached_its_first_stage_counts_as_running(project):
    run = project()
    concurrency.claim_for_a_run(run.root)
    assert f"(process {os.getpid()}" in run.call("lowdim", "adopt", fails=True)


@pytest.mark.long
def test_a_second_experiment_is_refused_and_the_first_finishes(clone):
    clone.write("src/held_up.py", HELD_UP)
    clone.write("conf/classifier/held_up.yaml", "name: held_up\n_target_: held_up.HeldUp\n")
    clone.commit()
    first = clone.start("dvc", "exp", "run", "-S", "classifier=held_up")
    try:
        wait_for((clone.root / "input/fitting").exists)
        assert "Another run is using" in clone.experiment("reducer.n_components=3", fails=True)
        assert "Another run is using" in clone.call("lowdim", "adopt", fails=True)
        clone.dvc("exp", "run", "--queue", "-S", "reducer.n_components=3")
    finally:
        clone.write("input/go", "")
        output = first.communicate(timeout=300)[0]
    assert first.returncode == 0 and "classifier held_up" in output, output
    assert clone.metrics["n_components"] == 1 and ran(clone.dvc("repro")) == []
