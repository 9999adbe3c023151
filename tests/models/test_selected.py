"""A model on selected features names them, and needs only them."""

import numpy as np
import pandas as pd
import pytest
from helpers import normal, saved, shared
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import cross_val_score

import lowdim
from lowdim.pipeline.exchange import save_model

pytestmark = pytest.mark.usefixtures("fixed_defaults")

THREE = {"name": "select", "n_components": 3}


def genes():
    frame = pd.DataFrame(normal(240, 40)).add_prefix("gene")
    frame.insert(5, "site", np.random.default_rng(1).choice(["north", "south", "west"], 240))
    frame.insert(0, "sample_id", [f"s{i}" for i in range(240)])
    return frame.assign(dose=1.2 * frame.gene31 + frame.gene2 + 3 * (frame.site == "west"))


def test_a_table_needs_only_its_selected_columns(tmp_path):
    result, frame = lowdim.run(saved(tmp_path, genes()), "dose", reducer=THREE), genes()
    names = ["site = west", "gene31", "gene2"]
    assert result.tables["selected"].feature.tolist() == names
    assert "3 of 43 features" in result.answer and ", ".join(names) in result.answer
    save_model(result.model, tmp_path / "m.skops")
    model = lowdim.load_model(tmp_path / "m.skops")
    assert model[:-1].get_feature_names_out().tolist() == names
    few, expected = frame[["gene31", "site", "gene2"]], model.predict(frame)
    assert expected == pytest.approx(frame.dose, abs=0.01)
    whole = frame.drop(columns=["sample_id", "dose"])
    for rows in (few, frame.assign(gene7="broken"), whole.to_numpy(), few.to_numpy()[:, [1, 0, 2]]):
        assert_array_equal(model.predict(rows), expected)
    found = lowdim.predict(model, saved(tmp_path, few, "few.csv"))
    assert found.prediction.to_numpy() == pytest.approx(expected, abs=1e-3)
    assert not lowdim.predict(model, frame.assign(gene7=1e9)).unfamiliar.mean() > 0.03
    with pytest.raises(lowdim.LowdimError, match="lacks columns of the training data: gene2"):
        model.predict(few[["gene31", "site"]])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_an_array_may_be_whole_or_just_those_columns(form, tmp_path):
    X = normal(200, 30)
    y = X[:, 20] + 0.7 * X[:, 4] + 0.5 * X[:, 11] > 0
    model = lowdim.run(form(X), y, reducer=THREE, dataset={"columns": list(range(29, 1, -1))}).model
    assert model[:-1].get_feature_names_out().tolist() == ["20", "4", "11"]
    np.save(tmp_path / "whole.npy", X)
    files = [
        saved(tmp_path, pd.DataFrame(v), f"{v.shape[1]}.csv", header=False)
        for v in (X, X[:, [20, 4, 11]])
    ]
    for rows in (form(X), X[:, [20, 4, 11]], tmp_path / "whole.npy", *files):
        assert np.mean(lowdim.predict(model, rows).prediction.to_numpy() == y) > 0.95


def test_the_sentence_tells_when_every_feature_is_needed():
    X, y = normal(200, 30), np.arange(200) % 2
    assert "3 components of 30 features" in lowdim.run(X, y, reducer={"n_components": 3}).answer
    assert "all 30 features" in lowdim.run(X, y, reducer="none").answer
    result = lowdim.run(X, y, reducer=THREE, prepare={"scale": "snv"})
    assert "3 pretreated values of 30 features" in result.answer
    with pytest.raises(lowdim.LowdimError, match="30 features"):
        result.model.predict(X[:, :3])


def test_golubs_genes():
    folder = shared("as-saved/golub")
    result = lowdim.run(
        folder / "data_set_ALL_AML_train.csv",
        folder / "actual.csv",
        dataset={"test_path": folder / "data_set_ALL_AML_independent.csv", "transpose": True},
        reducer="select",
        classifier="logistic",
    )
    genes = [name.partition("_")[0] for name in result.tables["selected"].feature[:3]]
    assert genes == ["U50136", "X95735", "M55150"] and "20 of 7,129 features" in result.answer
    assert round(34 * result.metrics["accuracy"]) == 30


def test_fitting_it_again_selects_again():
    X, y = normal(80, 2000), np.arange(80) % 2
    model = lowdim.run(X, y, reducer="select", classifier="logistic").model
    assert cross_val_score(model, X, y).mean() < 0.65
    columns = list(map(int, model[:-1].get_feature_names_out()))
    assert_array_equal(model.predict(pd.DataFrame(X)[sorted(columns)]), model.predict(X))
