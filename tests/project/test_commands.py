import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import skops.io
from helpers import STORED, Project, lowdim_command, normal, read_rows, saved
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

import lowdim

pytestmark = pytest.mark.usefixtures("fixed_defaults")


def predicted(text, key):
    frame = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    return dict(zip(frame[key], frame.prediction, strict=True))


def assert_equal_to_evaluate(project, text, key):
    found, rows = (
        predicted(text, key),
        read_rows(project.root / "data/stages/evaluation/predictions.csv"),
    )
    assert [found[row[key]] for row in rows] == [row["predicted"] for row in rows]


@pytest.fixture
def frame():
    kinds = np.repeat(["007", "NA", "=1+1"], 30)
    frame = pd.DataFrame(
        normal(90, 3) + np.repeat([0, 2, 4], 30)[:, None], columns=["a", "b", "400"]
    )
    frame.loc[::7, "b"] = np.nan
    return frame.assign(sample=[f"s{i}" for i in range(90)], site=["x", "y", None] * 30, kind=kinds)


@pytest.fixture
def table_project(tmp_path, frame):
    frame.to_csv(tmp_path / "meine, Daten ü.csv", index=False)
    said = lowdim_command(
        tmp_path,
        "init",
        "p",
        "--data",
        "meine, Daten ü.csv",
        "--label",
        "kind",
        "-S",
        "classifier.C=2",
    )
    assert "90 rows, 4 features, 3 classes" in said and "sample (ID)" in said
    return Project(tmp_path / "p").run()


def test_a_table_from_init_to_an_exported_model(table_project, frame, tmp_path):
    root = table_project.root
    assert "C: 2" in (root / "conf/classifier/svc.yaml").read_text()
    assert table_project.call("git", "log", "--format=%an %s") == "lowdim Start a lowdim project\n"
    frame.drop(columns="kind").iloc[::-1, ::-1].to_csv(
        tmp_path / "new.csv", sep=";", decimal=",", index=False
    )
    text = lowdim_command(root, "predict", "../new.csv")
    assert_equal_to_evaluate(table_project, text, "sample")
    assert set(predicted(text, "sample").values()) == {"007", "NA", "'=1+1"}

    lowdim_command(root, "export", "../m.skops")
    assert lowdim_command(tmp_path, "predict", "new.csv", "--model", "m.skops") == text
    model = lowdim.load_model(tmp_path / "m.skops")
    labels = [label.lstrip("'") for label in predicted(text, "sample").values()]
    assert isinstance(model, Pipeline) and list(model.predict(frame)) == labels[::-1]
    assert clone(model).fit(frame, frame.kind).score(frame, frame.kind) > 0.85

    lowdim_command(root, "transform", "../new.csv", "-o", "z.csv")
    lowdim_command(root, "transform", "../new.csv", "-o", "z.npy")
    assert_array_equal(pd.read_csv(root / "z.csv").iloc[:, 1:].astype("f"), np.load(root / "z.npy"))
    assert_allclose(np.load(root / "z.npy")[::-1], model[:-1].transform(frame), atol=1e-5)


def test_commands_refuse_what_would_be_wrong_or_lost(table_project, frame, tmp_path):
    root, data = table_project.root, tmp_path / "meine, Daten ü.csv"
    frame.rename(columns={"site": "sites"}).to_csv(tmp_path / "new.csv", index=False)
    assert "site. Add or rename them. Did you mean 'sites'" in lowdim_command(
        root, "predict", "../new.csv", code=1
    )
    assert "overwrite an input" in lowdim_command(root, "predict", "../new.csv", "-o", data, code=1)
    for name in (data, "m.onnx", "m.pkl"):
        assert "End the name in .skops" in lowdim_command(root, "export", name, code=1)
    (root / "taken.skops").write_text("mine")
    assert "--force" in lowdim_command(root, "export", "taken.skops", code=1)
    assert "already holds" in lowdim_command(tmp_path, "init", "p", code=1)
    assert "Did you mean 'kind'" in lowdim_command(
        tmp_path, "init", "q", "--data", data, "--label", "kin", code=1
    )
    assert not (tmp_path / "q").exists()
    assert "not a lowdim project" in lowdim_command(tmp_path, "predict", "new.csv", code=1)
    assert "does not exist" in lowdim_command(root, "predict", "absent.csv", code=2)
    frame.assign(a=frame.a * 1000, site="new").to_csv(tmp_path / "new.csv", index=False)
    said = table_project.call("lowdim", "predict", "../new.csv")
    assert "values of site: new" in said and "training range: a in" in said
    frame[1:].to_csv(data, index=False)
    assert "out of date" in lowdim_command(root, "predict", data, code=1)


def test_a_half_updated_project_gives_no_model(table_project):
    table_project.edit("params.yaml", "scale: auto", "scale: unit")
    table_project.run(until="prepare")
    assert "cache stage is out of date" in lowdim_command(table_project.root, "export", "m", code=1)


def test_a_file_of_labels_is_tracked_whatever_its_name(tmp_path):
    np.save(tmp_path / "X.npy", normal(40, 3))
    (tmp_path / "answers").write_text("cat, old\ndog, old\n" * 20)
    lowdim_command(tmp_path, "init", ".", "--data", "X.npy", "--label", "answers")
    Project(tmp_path).run()
    assert set(predicted(lowdim_command(tmp_path, "predict", "X.npy"), "row").values()) == {
        "cat, old",
        "dog, old",
    }
    (tmp_path / "answers").write_text("a\nb\n" * 20)
    assert "out of date" in lowdim_command(tmp_path, "predict", "X.npy", code=1)


def test_images_inside_the_project_stay_out_of_git(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(24):
        (folder := tmp_path / "my photos" / ["red", "green"][number % 2]).mkdir(
            parents=True, exist_ok=True
        )
        pixels = rng.integers(100, size=(20 + number % 3, 30, 3), dtype=np.uint8)
        pixels[..., number % 2] += 100
        Image.fromarray(pixels).save(folder / f"{number}.jpg")
    lowdim_command(tmp_path, "init", ".", "--data", "my photos")
    project = Project(tmp_path).run(until="plot")
    assert project.metrics["accuracy"] == 1 and "photos" not in project.call("git", "status", "-s")
    assert_equal_to_evaluate(project, lowdim_command(tmp_path, "predict", "my photos"), "file")
    assert predicted(lowdim_command(tmp_path, "predict", "my photos/green/1.jpg"), "file") == {
        "1.jpg": "green"
    }
    assert set(
        predicted(lowdim_command(tmp_path, "predict", "my photos/red"), "file").values()
    ) == {"red"}


@pytest.mark.parametrize("options", [[], ["-S", "reducer=none", "-S", "classifier=logistic"]])
def test_a_sparse_matrix(tmp_path, options):
    y = np.arange(200) % 2
    X = sparse.random_array((200, 500), density=0.02, random_state=0).toarray()
    X[np.arange(200), y] = 3
    sparse.save_npz(tmp_path / "X.npz", sparse.csr_array(X))
    np.save(tmp_path / "y.npy", y)
    lowdim_command(
        tmp_path,
        "init",
        "p",
        "--data",
        "X.npz",
        "--label",
        "y.npy",
        "-S",
        "study=cluster",
        "-S",
        "study.k=[2]",
        *options,
    )
    project = Project(tmp_path / "p").run(until="plot")
    assert project.metrics["accuracy"] == project.study["test_ari"] == 1
    assert_equal_to_evaluate(project, lowdim_command(project.root, "predict", "../X.npz"), "row")


@pytest.mark.parametrize("study", ["cluster", "denoise"])
def test_without_labels_everything_but_predicting_works(tmp_path, study):
    pd.DataFrame(normal(60, 30).cumsum(axis=1), columns=range(400, 700, 10)).to_csv(
        tmp_path / "s.csv", index=False
    )
    lowdim_command(tmp_path, "init", "p", "--data", "s.csv", "-S", f"study={study}")
    project = Project(tmp_path / "p").run(until="plot")
    assert (
        "accuracy" not in project.metrics
        and {study, "components", "reconstructions"} <= project.figures
    )
    assert len(lowdim_command(project.root, "transform", "../s.csv").splitlines()) == 61
    assert "without labels" in lowdim_command(project.root, "predict", "../s.csv", code=1)


def test_a_model_of_format_1_still_opens(tmp_path):
    found = lowdim_command(STORED, "predict", "rows.csv", "--model", "format-1.skops")
    expected = pd.read_csv(STORED / "predictions.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(found)), expected, atol=1e-3)


def test_damaged_foreign_and_newer_models_get_a_message(tmp_path):
    def attempt(name):
        return lowdim_command(tmp_path, "predict", STORED / "rows.csv", "--model", name, code=1)

    def with_manifest(name, version):
        with zipfile.ZipFile(tmp_path / name, "a") as archive:
            archive.writestr("lowdim.json", json.dumps({"format": version, "lowdim": "9"}))
        return name

    whole = (STORED / "format-1.skops").read_bytes()
    (tmp_path / "cut").write_bytes(whole[:-99])
    (tmp_path / "holed").write_bytes(whole[:300] + bytes(200) + whole[500:])
    skops.io.dump(Pipeline([("reducer", FunctionTransformer(json.loads))]), tmp_path / "foreign")
    assert all("not a lowdim model" in attempt(name) for name in ("cut", "holed", "foreign"))
    assert "json.loads" in attempt(with_manifest("foreign", 1))
    assert "upgrade" in attempt(with_manifest("newer", 99))


def test_help_and_version(tmp_path):
    assert lowdim.__version__ in lowdim_command(tmp_path, "--version")
    for command in ("run", "init", "adopt", "upgrade", "predict", "transform", "export"):
        assert f"  lowdim {command}" in lowdim_command(tmp_path, command, "--help")


def test_init_leaves_what_it_read_to_the_first_run_unless_the_file_changes(tmp_path, monkeypatch):
    frame = pd.DataFrame(normal(30, 3)).assign(kind=["a", "b"] * 15)
    for name in ("same", "changed"):
        lowdim_command(tmp_path, "init", name, "--data", saved(tmp_path, frame), "--label", "kind")
    with monkeypatch.context() as patch:
        patch.setattr("lowdim.stages.download.read", None)
        assert Project(tmp_path / "same").run().metrics["n_features"] == 3
    saved(tmp_path, frame.drop(columns=0))
    assert Project(tmp_path / "changed").run().metrics["n_features"] == 2
    assert not list(tmp_path.glob("*/.dvc/tmp/**/rows.npy"))


def test_init_adds_to_a_folders_own_gitignore(tmp_path):
    (tmp_path / ".gitignore").write_text("secret.txt\n*.lock\n*.json\ndata/")
    lowdim_command(tmp_path, "init", ".", "-S", "dataset=iris")
    names = ["secret.txt", "dvc.lock", "reports/metrics.json", "reports/report.html", "input/a"]
    ignored = Project(tmp_path).call("git", "check-ignore", *names).split()
    assert ignored == ["secret.txt", "reports/report.html", "input/a"]
