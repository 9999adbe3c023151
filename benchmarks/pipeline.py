"""Whole runs through DVC, beside a plain script and beside DVC by itself."""

import csv
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import data, measure
from lowdim.pipeline.inputs import downloads
from lowdim.project import paths
from lowdim.project.graph import STAGES
from lowdim.project.parameters import read_params

SCRIPT = Path(__file__).with_name("plain_script.py")
CHECKOUT, FIRST_RELEASE = Path(__file__).parents[1], "c544533"


def start_up():
    """Runs that are nearly all start-up. The first of each also compiles."""
    with tempfile.TemporaryDirectory() as folder:
        default, earlier = data.project(folder, "default"), Path(folder, "earlier")
        measure.command("git", "clone", CHECKOUT, earlier, cwd=folder)
        measure.command("git", "checkout", FIRST_RELEASE, cwd=earlier)
        in_turn = [_cold(root) for root in (default, earlier) * 4]
        ours, theirs = measure.best(in_turn[::2]), measure.best(in_turn[1::2])
        yield _row(
            "The default `dvc repro`, cold",
            ours,
            f"`{FIRST_RELEASE}`",
            theirs,
            _stage_times(default),
        )

        X, y, *_ = data.pixels()
        images = np.rint(255 * X[:5000]).astype(np.uint8).reshape(-1, 28, 28)
        np.savez(Path(folder, "digits.npz"), X=images, y=y[:5000])
        run = ["lowdim", "run", "digits.npz", "-S", "reducer=pca", "-S", "classifier=svc"]
        run += ["-S", "reducer.n_components=0.95"]
        imports = [sys.executable, "-c", "import sklearn, matplotlib.pyplot"]
        ours, theirs = (
            measure.best(measure.command(*words, cwd=folder) for _ in range(5))
            for words in (run, imports)
        )
        remark = f"{ours.seconds - theirs.seconds:.1f} s more"
        yield _row(
            "`lowdim run` on 5,000 digits", ours, "importing `sklearn` and `pyplot`", theirs, remark
        )

        bare = Path(folder, "bare")
        bare.mkdir()
        (bare / "dvc.yaml").write_text(
            "stages: {one: {cmd: touch out, deps: [.dvcignore], outs: [out]}}"
        )
        setup = "export DVC_NO_ANALYTICS=1; git init && dvc init && dvc config core.analytics false"
        setup += " && dvc config core.check_update false && dvc repro"
        measure.command("sh", "-c", setup, cwd=bare)
        ours, theirs = (
            measure.best(measure.command("dvc", "repro", cwd=root) for _ in range(7))
            for root in (default, bare)
        )
        yield _row("`dvc repro` with nothing to do", ours, "a one-stage project", theirs, "")


def whole_run():
    data.pixels()  # download first
    with tempfile.TemporaryDirectory() as folder:
        mnist = data.project(folder, "mnist", "dataset=mnist", "reducer.n_components=154")
        ours = measure.command("dvc", "repro", cwd=mnist)
        theirs = measure.command(
            sys.executable, SCRIPT, downloads(Path.cwd()), 10_000, 154, cwd=folder
        )
        accuracy = json.loads((mnist / paths.METRICS).read_text())["accuracy"]
        remark = f"accuracy {accuracy} against {theirs.result.split()[-1]}; {_stage_times(mnist)}"
        yield _row("Cold `dvc repro`, MNIST at 154", ours, "a plain script", theirs, remark)


def sweep():
    data.pixels()
    with tempfile.TemporaryDirectory() as folder:
        root = data.project(folder, "sweep", "experiment=mnist_sweep")
        ours = measure.command("dvc", "repro", cwd=root)
        shares = read_params(root)["study"]["n_components"]
        theirs = measure.command(
            sys.executable, SCRIPT, downloads(Path.cwd()), 1000, *shares, cwd=folder
        )
        found = [
            [float(row[c]) for c in ("n_components", "test_accuracy")] for row in sweep_table(root)
        ]
        gaps = np.abs(np.array(found) - np.array(theirs.result.split(), float).reshape(-1, 2)).max(
            axis=0
        )
        remark = f"dimensions differ by {gaps[0]:.0f}, accuracy by at most {gaps[1]:.3f}"
        yield _row("The sweep, cold through DVC", ours, "a plain loop", theirs, remark)
        study = measure.command(sys.executable, "src/stage.py", "study", cwd=root)
        yield _row("Its `study` stage alone", study, "a plain loop", theirs, "")


def sweep_table(root):
    with (root / paths.STUDY_TABLES / "sweep.csv").open() as file:
        return list(csv.DictReader(file))


def _cold(root):
    for folder in (".dvc/cache", ".dvc/tmp", "data", "reports"):
        shutil.rmtree(root / folder, ignore_errors=True)
    (root / "dvc.lock").unlink(missing_ok=True)
    return measure.command("dvc", "repro", cwd=root)


def _stage_times(root):
    times = {s: json.loads((root / paths.TIMINGS / f"{s}.json").read_text()) for s in STAGES}
    return ", ".join(f"{stage} {found['stage_seconds']:.1f}" for stage, found in times.items())


def _row(case, ours, peer, theirs, remark):
    return {
        "Case": case,
        "Peer": peer,
        "lowdim, s": ours.seconds,
        "Peer, s": theirs.seconds,
        "Ratio": theirs.seconds / ours.seconds,
        "Peak MB, lowdim / peer": measure.peaks([ours, theirs]),
        "Remark": remark,
    }
