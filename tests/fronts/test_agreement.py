"""The stages, `lowdim run` and `lowdim.run` stand on one library, and give the same numbers."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import Project, lowdim_command, read_rows, shared, without_times
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine

import lowdim

CASES = {
    "none": ({"reducer": "pls", "seed": 3}, ["reducer=pls", "seed=3"]),
    "sweep": (
        {"study": "sweep", "choose": {"effort": "quick"}},
        ["study=sweep", "choose.effort=quick"],
    ),
    "search": (
        {"study": {"name": "search", "classifier": {"C": (1, 10)}}, "prepare": {"test_size": 0}},
        ["study=search", "study.classifier={C:[1,10]}", "prepare.test_size=0"],
    ),
    "compare": (
        {"study": {"name": "compare", "classifiers": ["svc", {"name": "knn", "n_neighbors": 1}]}},
        ["study=compare", "study.classifiers=[svc,{name:knn,n_neighbors:1}]"],
    ),
    "cluster": (
        {"study": {"name": "cluster", "k": range(2, 5)}},
        ["study=cluster", "study.k=[2,3,4]"],
    ),
    "denoise": (
        {"study": "denoise", "reducer": "kernel_pca"},
        ["study=denoise", "reducer=kernel_pca"],
    ),
}


def assert_the_fronts_agree(folder, data, label, settings, overrides):
    options = ["--label", label, *(f"-S{override}" for override in overrides)]
    said = lowdim_command(folder, "run", data, *options, "-o", "out")
    lowdim_command(folder, "init", "project", "--data", data, *options)
    project, frame = Project(folder / "project").run("plot"), pd.read_csv(data)
    saved = {n: json.loads((folder / f"out/{n}.json").read_text()) for n in ("metrics", "study")}
    assert saved == {"metrics": project.metrics, "study": project.json("study")}
    for table in (project.root / "reports/study").glob("[!n]*.csv"):
        ours = read_rows(folder / "out/tables" / table.name)
        assert without_times(ours) == without_times(read_rows(table))

    exported = lowdim.load_model(folder / "out/model.skops")
    apart = frame.drop(columns=label), frame[label]
    forms = [apart] if "study" in settings else [(data, label), (frame, label), apart]
    for arguments in forms:
        result = lowdim.run(*arguments, **settings)
        assert {"metrics": result.metrics, "study": result.study} == saved
        assert (answer := result.answer.partition("Fix this choice")[0]) in said
        assert_array_equal(result.model.predict(frame), exported.predict(frame))
    assert answer in (project.root / "data/stages/summary/summary.txt").read_text()
    return result


@pytest.mark.parametrize("study", CASES)
@pytest.mark.long
def test_every_study(study, tmp_path, request):
    if study not in ("none", "sweep"):
        request.getfixturevalue("fixed_defaults")
    wine = load_wine(as_frame=True).frame
    wine.loc[::11, "ash"] = np.nan
    wine.assign(cellar=["north", "south"] * 89).to_csv(tmp_path / "wine.csv")
    result = assert_the_fronts_agree(tmp_path, tmp_path / "wine.csv", "target", *CASES[study])
    assert list(result.study) == [study] * (study != "none")


@pytest.mark.long
def test_a_sweep_of_milk_spectra(tmp_path):
    data = shared("as-saved/nir_milk.csv")
    result = assert_the_fronts_agree(tmp_path, data, "labels", *CASES["sweep"])
    assert result.metrics["n_features"] == 601
