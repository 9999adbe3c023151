"""The stored project of each earlier layout opens whole."""

import shutil
from contextlib import suppress

import pytest
from helpers import lowdim_command, ran, stored_project

from lowdim.pipeline.catalogue import read_yaml
from lowdim.project import upgrade
from lowdim.project.composition import compose_params
from lowdim.project.parameters import read_params

OWN_STAGE = """
  # Ours, with layout=3.
  count:
    cmd: wc -c data/reduced/train.npy data/raw/mine.csv > count.txt
    deps: [./data/reduced, data/raw/mine.csv, /lab/data/raw, ../data/raw, reports/timings/plot.json]
    outs: [count.txt]
vars:
  - note: ours
"""


@pytest.fixture
def old(tmp_path):
    return stored_project(1, tmp_path)


@pytest.mark.long
def test_it_gives_its_old_metrics_and_keeps_its_history(old):
    metrics, log = old.metrics, old.call("git", "log")
    for command in (["dvc", "repro"], ["dvc", "exp", "run"], ["lowdim", "export", "m"]):
        assert "lowdim upgrade" in old.call(*command, fails=True)
    assert "conf/classifier/svc.yaml" in old.call("lowdim", "upgrade")
    assert "download" in ran(old.dvc("repro")) and metrics.items() <= old.metrics.items()
    metrics = old.metrics  # with those that were added since
    # Composing again writes out the options that were added since, and DVC sees that as a change.
    assert ran(old.experiment()) == ["download", "prepare", "plot"] and old.metrics == metrics
    assert ran(old.experiment()) == [] and old.call("git", "log") == log
    assert "0.6296" in old.dvc("exp", "show", "--csv")

    old.experiment("classifier=svc", "study=sweep", "study.repeats=1")
    assert (old.metrics["accuracy"], old.study["validation_accuracy"]) == (0.6296, 0.7302)
    old.commit()
    old.dvc("repro", "--force", "--single-item", "train")
    assert old.call("git", "status", "--short") == ""

    old.dvc("exp", "apply", "baseline")  # from before the upgrade
    old.call("lowdim", "upgrade")
    old.dvc("repro")
    assert old.metrics == metrics


def test_it_keeps_only_its_own_settings_and_choices(old):
    old.edit("conf/classifier/logistic.yaml", "max_iter: 2000\n", "")
    old.edit("conf/classifier/tree.yaml", "criterion", "# Ask before a change.\ncriterion")
    lowdim_command(old.root, "upgrade")
    assert "conf/ has changed" in lowdim_command(old.root, "export", "m", code=1)  # as before
    params = read_params(old.root)
    assert compose_params(old.root) | {"seal": params["seal"]} == params
    assert len(list((old.root / "conf").rglob("*.yaml"))) == 11
    assert old.files["conf/classifier/knn.yaml"] == b"n_neighbors: 3  # our classes are small\n"
    assert old.files["conf/classifier/tree.yaml"] == b"# Ask before a change.\n"
    assert compose_params(old.root, ["classifier=tree"])["classifier"]["criterion"] == "gini"
    assert "max_iter" not in compose_params(old.root, ["classifier=logistic"])["classifier"]


def test_the_users_files_and_stages_stay(old):
    mine = [
        "data/raw/mine.csv",
        "data/raw/train.npy",
        "data/mine/rows.npy",
        "reports/figures/poster.png",
    ]
    for path in mine:
        old.write(path, "mine")
    pipeline = (old.root / "dvc.yaml").read_text() + OWN_STAGE
    old.write("dvc.yaml", pipeline)
    assert "Kept your own stages: count" in lowdim_command(old.root, "upgrade")
    left = [path for path in old.files if path.startswith(("data/", "reports/figures"))]
    assert sorted(left) == sorted(mine) and old.files["dvc.yaml.layout-1"] == pipeline.encode()
    found = read_yaml(old.root / "dvc.yaml")
    assert found["vars"] == [{"note": "ours"}] and "show" in found["stages"]
    assert found["stages"]["count"] == {
        "cmd": "wc -c data/stages/reduced/train.npy data/raw/mine.csv > count.txt",
        "deps": [
            *("data/stages/reduced", "data/raw/mine.csv", "/lab/data/raw", "../data/raw"),
            "data/stages/timings/plot.json",
        ],
        "outs": ["count.txt"],
    }


def test_an_upgrade_may_stop_anywhere_and_be_repeated(old, monkeypatch, tmp_path):
    shutil.rmtree(old.root / ".dvc/cache")
    whole = old.copy(tmp_path / "whole")
    assert list(upgrade.upgrade(whole.root)) and not list(upgrade.upgrade(whole.root))
    assert read_params(whole.root) | {"seal": None} == compose_params(whole.root) | {"seal": None}

    def stopping(change):
        def once_done(*arguments):
            before = old.files
            change(*arguments)
            if old.files != before:
                raise KeyboardInterrupt

        return once_done

    stops = 0
    with monkeypatch.context() as patch:
        patch.setattr(upgrade, "write_text", stopping(upgrade.write_text))
        patch.setattr(upgrade, "_remove", stopping(upgrade._remove))
        patch.setattr(upgrade, "load_as_hydra", read_yaml)  # the same here, and quicker
        while old.files != whole.files:
            assert "lowdim upgrade" in lowdim_command(old.root, "adopt", code=1) and stops < 200
            with suppress(KeyboardInterrupt):
                list(upgrade.upgrade(old.root))
            stops += 1
    assert stops > 100


def test_a_later_layout_asks_for_a_later_lowdim(project):
    run = project()
    run.edit("dvc.yaml", "layout 5", "layout 99")
    for command in ("upgrade", "adopt"):
        assert "Install a later lowdim" in lowdim_command(run.root, command, code=1)


@pytest.mark.long
@pytest.mark.parametrize(
    "layout",
    [2, pytest.param(3, marks=pytest.mark.release), pytest.param(4, marks=pytest.mark.release), 5],
)
def test_a_later_project_gives_its_metrics(layout, tmp_path):
    project = stored_project(layout, tmp_path)
    metrics = project.metrics
    project.call("lowdim", "upgrade")
    project.dvc("repro", "--force")
    assert metrics.items() <= project.metrics.items() and metrics["n_components"] == 1
    project.experiment("regressor=knn", "metric=auto")  # no edit by hand is suspected


def test_layout_2_gains_the_new_parameters_and_keeps_an_edit_and_a_stage(tmp_path):
    project = stored_project(2, tmp_path)
    project.edit("params.yaml", "seed: ", "seed: 1")
    before = read_yaml(project.root / "params.yaml")
    project.write("dvc.yaml", (project.root / "dvc.yaml").read_text() + OWN_STAGE)
    said = lowdim_command(project.root, "upgrade")
    assert "Kept your own stages: count" in said and "stage.py had edits" not in said
    after = read_yaml(project.root / "params.yaml")
    assert after["reducer"].pop("center") == "auto"
    assert {key: after.pop(key) for key in before} == before
    assert after.keys() == {"encoder", "regressor", "metric", "calibrate", "choose"}
    assert (
        "data/reduced/train.npy" in read_yaml(project.root / "dvc.yaml")["stages"]["count"]["cmd"]
    )
    assert not list(upgrade.upgrade(project.root))
