"""The commands of docs/recipes.md, on public data under the names that the page gives."""

import json
import re
import shutil

import numpy as np
import pytest
from helpers import REPO, Project, read_rows, shared
from sklearn.metrics import roc_auc_score

pytestmark = pytest.mark.long


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(heading, **links):
        for name, target in links.items():
            (tmp_path / name).symlink_to(shared(target))
        section = (REPO / "docs/recipes.md").read_text().split(f"## {heading}\n")[1]
        commands = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
        return Project(tmp_path).call("bash", "-ec", commands)

    return run


def held_back(source, folder, old, new, header):
    """Every fifth row is new."""
    lines = shared(source).read_text().splitlines(keepends=True)
    top, rows = lines[:header], lines[header:]
    (folder / old).write_text("".join(top + [row for i, row in enumerate(rows) if i % 5]))
    (folder / new).write_text("".join(top + rows[::5]))
    return [row.strip().split(",") for row in rows[::5]]


def test_spectra(follow, tmp_path):
    new = held_back("as-saved/gasoline.csv", tmp_path, "gasoline.csv", "new_spectra.csv", 1)
    follow("Spectra to a number")
    truth, rows = np.array([float(row[0]) for row in new]), read_rows("octane.csv")
    assert np.std(truth - [float(row["prediction"]) for row in rows]) < truth.std() / 4
    assert {"low", "high", "unfamiliar"} <= set(rows[0])


def test_genes(follow):
    files = {
        "expression.csv": "as-saved/golub/data_set_ALL_AML_train.csv",
        "new_patients.csv": "as-saved/golub/data_set_ALL_AML_independent.csv",
        "samples.csv": "as-saved/golub/actual.csv",
    }
    follow("Genes to a short list", **files)
    assert len(read_rows("genes/tables/selected.csv")) < 100
    truth = {row["patient"]: row["cancer"] for row in read_rows("samples.csv")}
    hits = [truth[next(iter(r.values()))] == r["prediction"] for r in read_rows("diagnoses.csv")]
    assert len(hits) == 34 and sum(hits) >= 27


def test_a_rare_event(follow, tmp_path):
    new = held_back("as-saved/ozone.data", tmp_path, "ozone.data", "new_days.data", 0)
    follow("A rare event")
    truth = [float(row[-1]) for row in new]
    risk = [float(list(row.values())[-2]) for row in read_rows("risk.csv")]
    assert roc_auc_score(truth, risk) > 0.85
    assert np.mean(risk) == pytest.approx(np.mean(truth), abs=0.03)


def test_photos(follow, tmp_path):
    for number, file in enumerate(sorted(shared("flowers").glob("*/*.jpg"))):
        is_new = number < 100 and number % 10 == 1
        if is_new or number % 4 == 0:
            folder = tmp_path / ("new_photos" if is_new else f"flowers/{file.parent.name}")
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, folder)
    follow("Photos")
    assert json.loads((tmp_path / "flowers-lowdim/metrics.json").read_text())["cv_accuracy"] > 0.8
    assert np.mean([row["prediction"] == "daisy" for row in read_rows("names.csv")]) >= 0.8


def test_embeddings(follow):
    vectors = np.loadtxt(shared("optdigits/optdigits.tes"), np.float32, delimiter=",")[:, :-1]
    np.save("vectors.npy", vectors)
    found = re.findall(r"\d+", follow("Embeddings for search").rsplit("[[")[-1])
    nearest = np.argsort(-vectors @ vectors[0] / np.linalg.norm(vectors, axis=1))[:10]
    assert len(set(map(int, found)) & set(nearest)) >= 8
