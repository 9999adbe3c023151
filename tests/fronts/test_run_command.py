import json
import shlex
import sys

import pandas as pd
import pytest
from helpers import Project, lowdim_command, normal, notes_of, saved
from sklearn.datasets import load_iris

import lowdim

pytestmark = pytest.mark.usefixtures("fixed_defaults")


@pytest.fixture
def folder(tmp_path):
    load_iris(as_frame=True).frame.to_csv(tmp_path / "my iris.csv", index=False)
    return tmp_path


def run(folder, *options, code=0):
    quick = ["--label", "target", "-S", "plot.dpi=40"]
    return lowdim_command(folder, "run", "my iris.csv", *quick, *options, code=code)


def test_from_a_file_to_a_model_and_on_to_the_recommended_one(folder):
    said, out = run(folder, "-S", "study=sweep", "-S", "classifier.C=2"), folder / "my iris-lowdim"
    assert {path.name for path in folder.iterdir()} == {"my iris.csv", out.name}
    assert "Accuracy against dimensions" in (out / "report.html").read_text()
    count = json.loads((out / "study.json").read_text())["sweep"]["recommended_n_components"]
    predict = ["predict", "my iris.csv", "--model", out]
    for text in (said, notes_of(folder, *predict)):
        assert f"not the one that the last study recommended (reducer.n_components={count})" in text

    (out / "tables/figure 2.csv").write_bytes((out / "tables/sweep.csv").read_bytes())
    command = shlex.split(said.partition("Adopt it:")[2].splitlines()[0])
    assert "recommended" not in lowdim_command(folder, *command[1:]) + notes_of(folder, *predict)
    model = lowdim.load_model(out / "model.skops")
    assert (model["reducer"].n_components_, model["classifier"].C) == (count, 2)
    assert json.loads((out / "study.json").read_text()) == {}
    assert not (out / "tables/sweep.csv").exists() and (out / "tables/figure 2.csv").exists()


@pytest.mark.parametrize("name", ["metrics.json", "model.skops", "tables/predictions.csv"])
def test_a_file_of_the_users_is_replaced_only_by_force(folder, name):
    (folder / "out/tables").mkdir(parents=True)
    for file in (name, "tables/mine.csv"):
        (folder / "out" / file).write_text("mine")
    assert "--force" in run(folder, "-o", "out", code=1)
    assert (folder / "out" / name).read_text() == "mine"
    run(folder, "-o", "out", "--force")
    assert (folder / "out" / name).read_bytes() != b"mine"
    assert (folder / "out/tables/mine.csv").read_text() == "mine"


def test_the_files_are_written_although_the_reader_has_gone(folder):
    Project(folder).call("sh", "-c", "PYTHONUNBUFFERED=1 lowdim run -S dataset=iris | head -1")
    assert (folder / "iris-lowdim/model.skops").exists()


def test_a_built_in_data_set_needs_no_file(tmp_path):
    assert "Accuracy 1.0000" in lowdim_command(tmp_path, "run", "-S", "experiment=iris_svm")
    assert (tmp_path / "iris-lowdim/report.html").exists()
    assert "Give DATA" in lowdim_command(tmp_path, "run", code=2)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("n_components=2", "Did you mean 'reducer.n_components'"),
        ("classifier.c=2", "Did you mean 'classifier.C'"),
        ("classifier.C=1,10", "study=search"),
        ("reducer=pcaa", "Did you mean 'pca'"),
        ("study.folds=3", "needs a study"),
        ("+study.folds=3", "none is chosen"),
        ("dataset=digits", "Give only one"),
    ],
)
def test_a_slip_in_a_setting_names_its_cure(folder, override, message):
    assert message in run(folder, "-S", override, code=2 if "dataset" in override else 1)


def test_each_command_words_advice_for_its_own_options(folder):
    assert "--label names 'targe'" in run(folder, "--label", "targe", code=1)
    assert "not a folder" in run(folder, "-o", "my iris.csv/out", code=1)
    assert "'typo' is not a parameter" in run(folder, "-S", "+typo=1", code=1)
    assert [path.name for path in folder.iterdir()] == ["my iris.csv"]

    run(folder, "-o", "out")
    (folder / "doubtful.csv").write_text("5.1,3.5,oops,0.2\n" + "4.9,3.0,1.4,0.2\n" * 9)
    predict = ["predict", "doubtful.csv", "--model", "out/model.skops"]
    assert "-S dataset.header=true" in lowdim_command(folder, "run", "doubtful.csv", code=1)
    assert "with --header, or --no-header" in lowdim_command(folder, *predict, code=1)
    assert "dataset." not in lowdim_command(folder, *predict, "--no-header", code=1)
    with pytest.raises(lowdim.LowdimError, match=r"dataset=\{'header': True\}"):
        lowdim.run(folder / "doubtful.csv")


def test_class_names_beyond_the_terminals_encoding(project, tmp_path, monkeypatch):
    path = saved(tmp_path, pd.DataFrame(normal(20, 2)).assign(kind=["猫", "犬"] * 10))
    run = project("dataset=table", f"dataset.path={path}", "dataset.label=kind")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    run.call(sys.executable, "src/stage.py", "fingerprint")
    assert "2 classes: \\u72ac" in run.call(sys.executable, "src/stage.py", "download")
