"""Every fault ends, after another `dvc repro`, with the uninterrupted run's metrics."""

import os
import signal
import sys

import pytest
from helpers import FOLDERS, STAGES, ran, wait_for, without_times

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


def test_a_full_disk(clone, finished):
    # A limit on file size makes writes fail part-way, as a full disk does.
    limited = f"ulimit -f 2; exec {sys.executable} src/stage.py download"
    clone.call("rm", "-r", ".dvc/cache", FOLDERS["download"])
    assert "Free some disk space" in clone.call("sh", "-c", limited, fails=True)
    assert not (clone.root / FOLDERS["download"]).exists()
    assert "download" in ran(clone.dvc("repro")) and clone.metrics == finished.metrics


def test_a_project_moved_to_a_path_with_spaces_and_other_letters(clone, finished):
    clone.root = clone.root.rename(clone.root.with_name("mes données, 数据"))
    assert ran(clone.dvc("repro")) == []
    assert ran(clone.experiment("classifier.tol=0.0001")) == ["train", "evaluate", "plot"]
    assert clone.metrics == finished.metrics
