"""Every fault ends, after another `dvc repro`, with the uninterrupted run's metrics."""

import os
import signal

import pytest
from helpers import (
    FOLDERS,
    STAGES,
    Project,
    lowdim_command,
    ran,
    shared,
    stored_project,
    wait_for,
    without_times,
)
from sklearn.datasets import load_wine

import lowdim
from lowdim.project import paths

pytestmark = pytest.mark.long

# Holds a stage just before it renames its first output, so that the signal finds it half done.
PAUSE = """
import os, shutil, sys, time
if sys.argv[-1] == os.environ.get("PAUSE_IN"):
    def pause(*_):
        open("paused", "w").close()
        time.sleep(120)
    shutil.move = pause
"""
# Dies with its nth file written aside, and not yet renamed.
KILLED_AT_A_WRITE = """
import itertools, os, pathlib, sys
from lowdim.project.upgrade import upgrade
count, replace = itertools.count(1), pathlib.Path.replace
pathlib.Path.replace = lambda *paths: (
    os.kill(os.getpid(), 9) if next(count) == int(sys.argv[1]) else replace(*paths)
)
list(upgrade(pathlib.Path.cwd()))
"""


def without_room(project, command, blocks=2):
    """A limit on file size makes writes fail part-way, as a full disk does."""
    limit = f"export PYTHONDONTWRITEBYTECODE=1; ulimit -f {blocks}"  # Python would keep half a .pyc
    return project.call("sh", "-c", f"{limit}; exec {command}", fails=True)


def interrupt(project, command, condition, signal_number):
    process = project.start(*command)
    try:
        wait_for(condition)
    finally:
        os.killpg(process.pid, signal_number)
    output = process.communicate(timeout=60)[0]
    assert process.returncode and "Traceback" not in output, output
    return output


@pytest.mark.parametrize(
    "signal_number",
    [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.release)],
    ids=["kill", "ctrl-c"],
)
def test_an_interruption_in_every_stage(clone, finished, signal_number, monkeypatch):
    clone.edit("src/stage.py", "import sys\n", PAUSE)
    clone.call("rm", "-r", ".dvc/cache", *FOLDERS.values(), paths.FIGURES)
    paused = clone.root / "paused"
    for stage in ["fingerprint", *STAGES]:
        monkeypatch.setenv("PAUSE_IN", stage)
        output = interrupt(clone, ["dvc", "repro"], paused.exists, signal_number)
        paused.unlink()
        assert signal_number == signal.SIGKILL or "lowdim: interrupted" in output
        assert not (clone.root / FOLDERS.get(stage, "absent")).exists()
    monkeypatch.delenv("PAUSE_IN")
    assert ran(clone.dvc("repro")) == ["plot"]
    assert clone.metrics == finished.metrics


@pytest.mark.parametrize(
    "signal_number",
    [pytest.param(signal.SIGKILL, marks=pytest.mark.release), signal.SIGINT],
    ids=["kill", "ctrl-c"],
)
def test_a_study_continues_after_an_interruption(clone, project, signal_number):
    options = ["study=sweep", "classifier=forest", "classifier.n_estimators=40", "study.folds=3"]
    command = ["dvc", "exp", "run", *(f"-S{option}" for option in options)]
    checkpoints = clone.root / paths.SCRATCH / "checkpoints"
    branch = clone.call("git", "branch", "--show-current").strip()
    interrupt(clone, command, lambda: len(list(checkpoints.glob("*/[!.]*"))) >= 3, signal_number)
    clone.call("git", "switch", branch)  # kill -9 leaves HEAD detached
    assert "Continuing after" in clone.call(*command)
    whole = project("dataset=iris", "reducer.n_components=1", *options).run()
    assert without_times(clone.table("sweep")) == without_times(whole.table("sweep"))
    assert (clone.study, clone.metrics) == (whole.study, whole.metrics)


def test_choose_continues_after_a_full_disk_and_a_kill(project, tmp_path):
    load_wine(as_frame=True).frame.to_csv(wine := tmp_path / "wine.csv")
    options = ["dataset=table", f"dataset.path={wine}", "dataset.label=target"]
    whole, broken = project(*options).run("evaluate"), project(*options).run("download")
    assert "Free some disk space" in without_room(broken, "python src/stage.py choose")
    checkpoints = broken.root / paths.SCRATCH / "checkpoints"
    command = ["python", "src/stage.py", "choose"]
    interrupt(broken, command, lambda: len(list(checkpoints.glob("*/[!.]*"))) >= 3, signal.SIGKILL)
    assert "Continuing after" in broken.call(*command)
    assert broken.run("evaluate").metrics == whole.metrics


def test_an_encoder_continues_after_a_full_disk_and_a_kill(tmp_path, monkeypatch):
    texts = shared("as-saved/banking77/test.csv").read_text().splitlines(keepends=True)
    (tmp_path / "t.csv").write_text("".join(texts[:1] + texts[41:641]))
    fixed = "-Sreducer=pca -Sreducer.n_components=8 -Sclassifier=discriminant"
    command = f"lowdim run t.csv --label=category -Sencoder=pretrained {fixed}"
    monkeypatch.setenv("LOWDIM_DATA", str(tmp_path / "whole"))
    settings = {"reducer": {"name": "pca", "n_components": 8}, "classifier": "discriminant"}
    whole = lowdim.run(tmp_path / "t.csv", "category", encoder="pretrained", **settings)

    def kept():
        return sum(file.stat().st_size for file in tmp_path.glob("cache/encodings/*.sqlite"))

    monkeypatch.setenv("LOWDIM_DATA", str(tmp_path / "cache"))
    here = Project(tmp_path)
    assert "free some disk space" in without_room(here, command, blocks=600).lower()
    before = kept()
    interrupt(here, command.split(), lambda: kept() > before + 50_000, signal.SIGKILL)
    assert before and kept() < 600 * 384 * 4
    resumed = lowdim.run(tmp_path / "t.csv", "category", encoder="pretrained", **settings)
    assert resumed.metrics == whole.metrics


def test_an_upgrade_continues_after_a_full_disk_and_a_kill(tmp_path):
    whole, broken = (stored_project(1, tmp_path / name) for name in ("whole", "broken"))
    lowdim_command(whole.root, "upgrade")
    assert "Free some disk space" in without_room(broken, "lowdim upgrade")
    for write in (1, 3, 1, 2):
        killed = broken.start("python", "-c", KILLED_AT_A_WRITE, write)
        assert killed.communicate(timeout=60) and killed.returncode == -signal.SIGKILL
    lowdim_command(broken.root, "upgrade")
    assert broken.files == whole.files


def test_a_full_disk(clone, finished):
    clone.call("rm", "-r", ".dvc/cache", FOLDERS["download"])
    assert "Free some disk space" in without_room(clone, "python src/stage.py download")
    assert not (clone.root / FOLDERS["download"]).exists()
    assert "download" in ran(clone.dvc("repro")) and clone.metrics == finished.metrics


def test_a_project_moved_to_a_path_with_spaces_and_other_letters(clone, finished):
    clone.root = clone.root.rename(clone.root.with_name("mes données, 数据"))
    assert ran(clone.dvc("repro")) == []
    assert ran(clone.experiment("classifier.tol=0.0001")) == ["train", "evaluate", "plot"]
    assert clone.metrics == finished.metrics
