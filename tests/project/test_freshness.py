"""Never a stale number: every case drives real DVC in a scratch clone."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import FOLDERS, REPO, STAGES, Project, normal, ran

from lowdim.pipeline.catalogue import read_yaml
from lowdim.project import graph, paths, stamps
from lowdim.project.parameters import read_params
from lowdim.project.workspace import Workspace

FROM_TRAIN = ["train", "evaluate", "plot"]
OWN_CLASSIFIER = """
from sklearn.dummy import DummyClassifier
class Always(DummyClassifier):
    def predict(self, X):
        return self.classes_[[0] * len(X)]
"""


def test_each_parameter_reruns_only_what_it_affects(clone):
    first = clone.metrics
    assert ran(clone.experiment("classifier.C=0.001")) == FROM_TRAIN
    for table in (
        clone.dvc("metrics", "diff"),
        clone.dvc("exp", "show", "--only-changed", "--csv"),
    ):
        assert "accuracy" in table and "seconds" not in table
    assert clone.metrics != first
    assert ran(clone.experiment("plot.dpi=50")) == ["plot"]
    assert clone.metrics == first  # restored from the run cache
    assert ran(clone.experiment("metric=macro_f1")) == ["evaluate", "plot"]
    assert ran(clone.experiment("reducer.n_components=2")) == ["reduce", *FROM_TRAIN]
    plots = json.loads(clone.dvc("plots", "diff", "--json"))
    for name in ("variance", "confusion"):
        (plot,) = plots["data"][f"reports/plots/{name}.csv"]
        assert {row["rev"] for row in plot["content"]["data"]["values"]} == {"workspace", "HEAD"}
    assert ran(clone.experiment("compute.n_jobs=1", "compute.memory=200MB")) == []
    (clone.root / "README.md").write_text("A doc")
    assert ran(output := clone.dvc("repro")) == []
    assert f"Accuracy {first['accuracy']:.4f}" in output  # although nothing ran


@pytest.mark.long
def test_a_new_choice_reruns_only_the_stages_whose_part_it_changes(clone):
    auto = ["classifier=auto", "choose.effort=quick"]
    assert ran(clone.experiment(*auto)) == ["choose", "train", "evaluate", "study", "plot"]
    assert "chosen_classifier" in clone.dvc("metrics", "diff")
    clone.edit("src/lowdim/classifiers/discriminant.py", "\n\n", "\n\n# A comment.\n")
    assert ran(clone.dvc("repro"))[:2] == ["choose", "train"]


def test_one_is_not_one_point_zero(clone):
    clone.edit("params.yaml", "n_components: 1\n", "n_components: 1.0\n")
    assert "n_components=1.0 does not suit" in clone.dvc("repro", fails=True)
    assert (clone.root / "data/stages/reduced/train.npy").exists()


@pytest.mark.long
def test_a_change_of_source_or_of_a_library_reruns_its_stages(clone, monkeypatch, tmp_path):
    clone.edit("src/lowdim/classifiers/svm/svc.py", "classes_[winners(", "classes_[0 * winners(")
    assert ran(clone.dvc("repro")) == FROM_TRAIN
    assert clone.metrics["accuracy"] == 0.3333
    upgraded = tmp_path / "site" / "matplotlib-99.dist-info"
    upgraded.mkdir(parents=True)
    (upgraded / "METADATA").write_text("Name: matplotlib\nVersion: 99\n")
    monkeypatch.setenv("PYTHONPATH", str(upgraded.parent))
    assert ran(clone.dvc("repro")) == ["plot"]


def test_code_that_a_stage_does_not_run_leaves_it_alone(clone):
    for file in (
        "cli/models.py",
        "reducers/kernel_pca.py",
        "studies/sweep.py",
        "datasets/images/decoding.py",
    ):
        clone.edit(f"src/lowdim/{file}", "\n\n", "\n\n# A comment.\n")
    assert ran(clone.dvc("repro")) == []
    clone.edit("src/lowdim/report/findings/model.py", "which guessing", "which a guess")
    assert ran(output := clone.dvc("repro")) == ["plot"] and "which a guess" in output


def test_dvc_yaml_is_the_table_of_stages():
    written = read_yaml(REPO / paths.PIPELINE)["stages"]
    assert list(written) == ["fingerprint", *STAGES, "show"]
    assert written["show"]["deps"] == [str(FOLDERS["plot"])]
    for stage in (graph.FINGERPRINT, *graph.STAGES.values()):
        found = written[stage.name]
        deps = [stage.stamp] * (stage.name in STAGES) + [FOLDERS[name] for name in stage.reads]
        deps += [graph.decided(stage.follows)] if stage.follows else []
        in_git = [path for kind in ("metrics", "plots") for (path,) in found.get(kind, [])]
        assert found["cmd"] == f"python src/stage.py {stage.name}"
        assert found.get("deps", []) == list(map(str, deps))
        assert found.get("params", []) == list(stage.params)
        assert found["outs"] + in_git == list(map(str, stage.outputs))


def test_a_single_stage_refuses_an_old_stamp(clone):
    clone.edit("params.yaml", "C: 1.0", "C: 0.001")
    for how in ("-s", "--downstream"):
        assert "since the fingerprint" in clone.dvc("repro", how, "train", fails=True)
    clone.edit("params.yaml", "C: 0.001", "C: 1.0")
    clone.edit("params.yaml", "n_components: 1", "n_components: 2")
    assert "reduce stage is out of date" in clone.dvc("repro", "-sf", "train", fails=True)


@pytest.mark.long
def test_neither_conf_nor_params_is_silently_overruled(clone):
    clone.edit("params.yaml", "dpi: 110", "dpi: 50")
    edited = (clone.root / "params.yaml").read_text()
    for how in ([], ["--temp"], ["--queue"]):
        assert "edited by hand" in clone.dvc("exp", "run", *how, fails=True)
        assert (clone.root / "params.yaml").read_text() == edited
    assert ran(clone.dvc("repro")) == ["plot"]
    clone.write("conf/plot/default.yaml", "dpi: 60\n")
    assert "conf/ has changed" in clone.dvc("repro", fails=True)
    (clone.root / "params.yaml").unlink()
    assert ran(clone.experiment()) == ["plot"]
    assert read_params(clone.root)["plot"]["dpi"] == 60


@pytest.mark.long
def test_bad_parameters_stop_the_run_before_any_output_is_deleted(clone):
    for override, message in [
        ("+typo=1", "'typo' is not a parameter"),
        ("reducer=pcaa", "Available options"),
        ("dataset=table", "needs a path"),
        ("classifier.kernel='$(touch made)'", "'kernel' parameter"),
    ]:
        assert message in clone.experiment(override, fails=True)
    assert all((clone.root / path).exists() for path in [*FOLDERS.values(), paths.REPORT])
    assert not (clone.root / "made").exists()


@pytest.mark.long
def test_queued_experiments_run_their_snapshot_side_by_side(clone):
    (clone.root / "src/mine.py").write_text(OWN_CLASSIFIER)
    clone.write("conf/classifier/mine.yaml", "name: mine\n_target_: mine.Always\n")
    clone.commit()
    clone.dvc("exp", "run", "--queue", "-n", "own", "-S", "classifier=mine")
    clone.dvc("exp", "run", "--queue", "-n", "wide", "-S", "reducer.n_components=3")
    clone.edit(
        "src/lowdim/classifiers/svm/svc.py", "classes_[winners(", "classes_[1 / 0 * winners("
    )
    clone.edit("src/mine.py", "[0] * len(X)", "1 / 0")
    clone.dvc("exp", "run", "--run-all", "--jobs", "2")
    assert all(name in clone.dvc("exp", "show", "--csv") for name in ("own", "wide", "0.3333"))
    clone.dvc("exp", "apply", "wide")
    queued = clone.metrics
    assert queued["n_components"] == 3 and ran(clone.dvc("repro")) == []
    assert (
        Project.drafted(clone.root.with_name("fresh"), "dataset=iris", "reducer.n_components=3")
        .run()
        .metrics
        == queued
    )
    clone.dvc("exp", "apply", "own")
    clone.edit("src/mine.py", "[0] * len(X)", "[1] * len(X)")
    assert ran(clone.dvc("repro")) == FROM_TRAIN


@pytest.mark.long
def test_a_fresh_clone_runs_every_stage_and_gets_the_same_metrics(finished, tmp_path):
    subprocess.run(["git", "clone", "-q", finished.root, tmp_path / "fresh"], check=True)
    fresh = Project(tmp_path / "fresh")
    assert ran(fresh.dvc("repro")) == STAGES
    assert (fresh.root / paths.METRICS).read_bytes() == (finished.root / paths.METRICS).read_bytes()
    assert fresh.call("git", "status", "--short") == ""
    for folder in FOLDERS.values():  # the bytes repeat too, so DVC stores them once
        for path in (fresh.root / folder).iterdir():
            assert path.read_bytes() == (finished.root / folder / path.name).read_bytes(), path


@pytest.mark.long
def test_a_deselected_study_leaves_nothing(clone):
    assert ran(clone.experiment("study=sweep")) == ["study", "plot"]
    assert "sweep.recommended_n_components" in clone.dvc("metrics", "diff")
    (plot,) = json.loads(clone.dvc("plots", "diff", "--json"))["data"]["reports/plots/sweep.csv"]
    assert {row["set"] for row in plot["content"]["data"]["values"]} == {"validation", "test"}
    assert ran(clone.experiment()) == []
    assert clone.json("study") == {} and "sweep" not in clone.figures
    assert [path.name for path in (clone.root / paths.STUDY_TABLES).glob("*.csv")] == ["none.csv"]


@pytest.mark.long
def test_the_users_file_reruns_the_pipeline_and_stays_out_of_git(clone):
    np.savez(clone.root / "input/private.npz", X=normal(60, 3), y=np.arange(60) % 2)
    options = ["dataset=arrays", "dataset.path=input/private.npz", "dataset.label=y"]
    assert ran(clone.dvc("exp", "run", "--temp", *(f"-S{o}" for o in options))) == STAGES
    assert ran(clone.experiment(*options)) == []
    np.savez(clone.root / "input/private.npz", X=normal(60, 4), y=np.arange(60) % 2)
    assert ran(clone.dvc("repro")) == STAGES and clone.metrics["n_features"] == 4
    assert "private.npz" not in clone.call("git", "log", "--all", "--name-only", "--format=")


SPY = """
import json, sys
sys.path.insert(0, "src")
from lowdim.stages import main
main(layout=5)
files = [m.__file__ for n, m in sys.modules.items() if n.startswith("lowdim.")]
print(json.dumps([files, sorted({name.partition(".")[0] for name in sys.modules})]))
"""


@pytest.mark.parametrize("stage", STAGES)
def test_a_stamp_covers_what_its_stage_imports_and_heavy_libraries_stay_out(stage, clone):
    if stage in ("choose", "study"):
        busy = {"choose": ["reducer=auto", "choose.effort=quick"], "study": ["study=sweep"]}
        shutil.rmtree(clone.root)
        clone = Project.cloned(clone.root, "dataset=iris", *busy[stage]).run(until="cache")
    output = clone.call(sys.executable, "-c", SPY, stage)
    files, libraries = json.loads(output.splitlines()[-1])
    params = Workspace.open(clone.root).written_out
    covered = set().union(*(stamps.code_of(s, params) for s in graph.with_upstream((stage,))))
    covered = {file.relative_to(REPO / "src/lowdim").as_posix() for file in covered}
    assert {file.rpartition("src/lowdim/")[2] for file in files} <= covered
    assert not [file for file in covered if file.startswith(("cli/", "api/", "project/upgrade"))]
    heavy = {"torch", "distributed", "dvc"} | (
        {"sklearn"} if stage in ("prepare", "cache", "plot") else set()
    )
    heavy |= {"matplotlib"} if stage != "plot" else set()
    assert heavy.isdisjoint(libraries)
