"""Probabilities and intervals hold their rates, and rows that deserve no trust are marked."""

import io

import numpy as np
import pandas as pd
import pytest
import tifffile
from helpers import lowdim_command, normal, notes_of, saved, shared
from numpy.testing import assert_allclose
from PIL import Image
from scipy import sparse
from sklearn.base import clone

import lowdim
from lowdim.evaluation.predictions import Predictions
from lowdim.pipeline.doubts import doubts
from lowdim.pipeline.exchange import save_model
from lowdim.views import curves

pytestmark = pytest.mark.usefixtures("fixed_defaults")


def subjects(rng, n, repeats=1, width=6):
    """Each has its own truth, which its rows share, and its own quirks, which tell it apart."""
    truth = rng.normal(size=n).repeat(repeats)
    X = rng.normal(size=(n, width)).repeat(repeats, axis=0) + 0.3 * rng.normal(
        size=(len(truth), width)
    )
    X[:, 0] += 1.5 * truth
    return X, truth, np.arange(len(truth)) // repeats


def fitted(X, y, groups=None, **settings):
    return lowdim.run(X, y, groups, **settings).model


def calibration_error(chances, came_true):
    bins = np.minimum(chances * 10, 9).astype(int)
    return np.abs(np.bincount(bins, chances - came_true)).sum() / len(chances)


@pytest.mark.parametrize(
    ("cuts", "repeats", "settings"),
    [
        ([0], 1, {}),
        ([-0.5, 0.5], 1, {}),
        ([1.1], 1, {"classifier": {"name": "logistic", "class_weight": "balanced"}}),
        ([0], 4, {"classifier": {"name": "knn", "n_neighbors": 3}}),
        ([0], 1, {"reducer": {"name": "pls", "n_components": 2}, "classifier": "linear_svm"}),
    ],
)
def test_calibrated_probabilities_come_true_at_their_rate(cuts, repeats, settings):
    rng, chances, outcomes = np.random.default_rng(0), [], []
    width = 300 if "reducer" in settings else 6  # which it overfits
    for _ in range(8):
        (X, truth, groups), (new, theirs, _) = (
            subjects(rng, n, r, width) for n, r in ((300, repeats), (1500, 1))
        )
        model = fitted(X, np.digitize(truth, cuts), groups, calibrate=True, **settings)
        chances.append(shares := model.predict_proba(new))
        outcomes.append(np.digitize(theirs, cuts)[:, None] == model.classes_)
        assert_allclose(shares.sum(axis=1), 1)
    assert calibration_error(np.ravel(chances), np.ravel(outcomes)) < 0.035


def test_calibrating_changes_no_prediction_and_leaves_room_for_doubt():
    plain, calibrated = (
        lowdim.run(dataset={"name": "iris", "classes": ["setosa", "virginica"]}, calibrate=c)
        for c in (False, True)
    )
    assert plain.tables["predictions"].equals(calibrated.tables["predictions"])
    assert "log_loss" not in plain.metrics and 0.002 < calibrated.metrics["log_loss"] < 0.1


@pytest.mark.parametrize(
    ("n", "repeats", "width", "settings"),
    [
        (10, 1, 2, {}),
        (60, 1, 6, {}),
        (40, 4, 6, {"regressor": "knn"}),
        (60, 1, 200, {"reducer": {"name": "select", "n_components": 8}, "regressor": "linear"}),
    ],
)
def test_intervals_hold_nine_in_ten(n, repeats, width, settings):
    rng, held = np.random.default_rng(0), []
    for _ in range(25):
        (X, y, groups), (new, truth, _) = (
            subjects(rng, n, repeats, width),
            subjects(rng, 400, 1, width),
        )
        found = lowdim.predict(fitted(X, y, groups, **settings), new)
        held.append(np.mean((found.low <= truth) & (truth <= found.high)))
    assert 0.875 < np.mean(held) < 0.96


def test_a_model_with_probabilities_or_an_interval_can_be_fitted_again():
    X, truth, _ = subjects(np.random.default_rng(0), 400)
    again = lowdim.predict(clone(fitted(X, truth)).fit(X[:300], truth[:300]), X[300:])
    assert np.mean((again.low < truth[300:]) & (truth[300:] < again.high)) > 0.8
    assert again.unfamiliar.mean() < 0.03
    shares = clone(fitted(X, truth > 0, calibrate=True)).fit(X, truth > 0).predict_proba(X)
    assert calibration_error(shares[:, 1], truth > 0) < 0.1


ORDINARY = {
    "few columns": lambda rng, n: rng.normal(size=(n, 3)),
    "heavy tails": lambda rng, n: rng.standard_t(3, (n, 30)),
    "skewed and wide": lambda rng, n: rng.lognormal(size=(n, 800)),
    "rare flags": lambda rng, n: 1.0 * (rng.random((n, 40)) < 0.03),
    "gaps": lambda rng, n: np.where(rng.random((n, 12)) < 0.05, np.nan, rng.normal(size=(n, 12))),
    "sparse": lambda rng, n: sparse.random_array((n, 500), density=0.02, random_state=rng).tocsr(),
}


@pytest.mark.parametrize("kind", ORDINARY)
@pytest.mark.parametrize("n_rows", [50, 120, 1500])
def test_few_ordinary_rows_are_marked_and_no_column_is_blamed(kind, n_rows):
    rng, marked, notes = np.random.default_rng(0), [], []
    for _ in range(12 if n_rows < 1000 else 2):
        settings = {
            "reducer": {"n_components": 2},
            "prepare": {"scale": "standard", "test_size": 0},
        }
        model = fitted(ORDINARY[kind](rng, n_rows), None, **settings)
        found = doubts(model["prepare"], model["prepare"].read(ORDINARY[kind](rng, 300)))
        marked.append(found.unfamiliar.mean())
        notes.append(any("unlike the training rows" not in note for note in found.notes))
    assert np.mean(marked) <= 0.03
    # Those with long tails do have a value far out now and then.
    assert np.mean(notes) <= 0.25 or kind in ("heavy tails", "skewed and wide", "sparse")


def people(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 30))).add_prefix("lab ")
    frame.insert(0, "height", rng.normal(172, 9, n))
    return frame.assign(kind=np.where(frame.height > 172, "tall", "short"))


@pytest.fixture(scope="module")
def of_people(tmp_path_factory):
    save_model(
        fitted(people(400, 0), "kind", classifier="logistic"),
        path := tmp_path_factory.mktemp("m") / "m.skops",
    )
    return path


@pytest.mark.parametrize(
    ("rows", "change"),
    [
        (slice(None), lambda cm: cm / 100),
        (slice(None), lambda cm: cm / 2.54),
        (slice(1000, None), lambda cm: cm / 100),
        (slice(1000, None), lambda cm: cm / 2.54),
        (slice(None, None, 3), lambda cm: -999),
        (slice(1400, 1401), lambda cm: 10 * cm),
        (slice(None), lambda cm: np.nan),
    ],
)
def test_a_column_that_went_wrong_is_named_and_its_rows_are_marked(
    rows, change, of_people, tmp_path
):
    frame, is_wrong = people(1500, 1), np.zeros(1500, bool)
    is_wrong[rows] = True
    frame.loc[is_wrong, "height"] = change(frame.height[is_wrong])
    command = "predict", saved(tmp_path, frame), "--model", of_people
    found = pd.read_csv(io.StringIO(lowdim_command(tmp_path, *command)))
    assert found.unfamiliar[is_wrong].all() and found.unfamiliar[~is_wrong].sum() < 0.03 * 1500
    assert "height" in (notes := notes_of(tmp_path, *command)) and "lab " not in notes
    in_python = lowdim.predict(of_people, frame)
    assert_allclose(in_python.iloc[:, 1:].astype(float), found.iloc[:, 2:].astype(float), 1e-4)
    assert list(found)[:5] == [
        "row",
        "prediction",
        "probability",
        "probability_short",
        "probability_tall",
    ]


@pytest.mark.parametrize("reducer", ["pca", "pls", "kernel_pca", "none"])
def test_a_model_of_coffee_doubts_milk_zeros_noise_and_an_empty_row(reducer):
    coffee = pd.read_csv(shared("as-saved/nir_coffee.csv"))
    result = lowdim.run(coffee, "Coffee Type", reducer=reducer, classifier="logistic")
    milk = pd.read_csv(shared("as-saved/nir_milk.csv")).to_numpy()[:, 2:].astype(float)
    others = np.vstack([milk, np.zeros(601), normal(1, 601), np.full(601, np.nan)])
    assert lowdim.predict(result.model, others).unfamiliar.all()
    assert result.metrics["n_unfamiliar"] == 0


def test_a_model_of_8_bit_images_doubts_other_depths(digits, tmp_path):
    pictures = (digits[0].reshape(-1, 8, 8) * 255 / 16).astype(np.uint8)
    for i, (picture, digit) in enumerate(zip(pictures[:600], digits[1], strict=False)):
        (tmp_path / f"known/{digit}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(tmp_path / f"known/{digit}/{i}.png")
    model, new = fitted(tmp_path / "known", None), pictures[600:700]
    (tmp_path / "deep").mkdir()
    for i, picture in enumerate(new):
        tifffile.imwrite(tmp_path / f"deep/{i}.tif", picture.astype(np.uint16) * 16)
    assert lowdim.predict(model, new).unfamiliar.mean() <= 0.03
    for found in (lowdim.predict(model, rows) for rows in (new / 255, tmp_path / "deep")):
        assert found.unfamiliar.all() and "Check their scale" in " ".join(found.attrs["notes"])


def test_a_stray_training_row_is_listed_and_does_not_become_familiar():
    frame = people(60, 0)
    frame.loc[17, "lab 3"] = 40
    result = lowdim.run(frame, "kind", prepare={"test_size": 0})
    assert result.tables["outliers"].iloc[:, 0].tolist() == [17]
    assert "Training rows that stand out" in result._repr_html_()
    assert lowdim.predict(result.model, people(5, 1).assign(**{"lab 9": 30})).unfamiliar.all()


def test_a_model_reads_the_array_that_it_learned_from(tmp_path):
    X, truth, _ = subjects(np.random.default_rng(0), 300)
    np.savez(path := tmp_path / "cells.npz", X=X[::-1], raw=X, y=truth > 0)
    result = lowdim.run(path, dataset={"array": "raw"})
    assert lowdim.predict(result, path).prediction.tolist() == result.model.predict(X).tolist()


def test_a_stray_value_does_not_blind_its_column():
    frame, new = people(400, 0), people(50, 1)
    frame.loc[7, "height"] = -999
    model = fitted(frame, "kind", prepare={"test_size": 0})
    assert lowdim.predict(model, new.assign(height=new.height / 2.54)).unfamiliar.all()


def test_sparse_rows_are_judged_as_dense_ones():
    model = fitted(X := normal(300, 4), X[:, 0])
    assert lowdim.predict(model, sparse.csr_array(X)).unfamiliar.equals(
        lowdim.predict(model, X).unfamiliar
    )


def test_the_training_rows_of_wide_data_are_familiar():
    X = np.random.default_rng(0).normal(size=(80, 200))
    assert not lowdim.predict(lowdim.run(X, np.arange(80) % 2), X).unfamiliar.any()


def test_a_threshold_from_the_report_gives_its_recall_and_precision():
    rng, actual = np.random.default_rng(0), (np.arange(400) % 10 == 0).astype(int)
    risk = 1 / (1 + np.exp(2 - 2 * actual - rng.normal(size=400)))
    shares = np.column_stack([1 - risk, risk])
    said = Predictions(actual, 0 * actual, scores=np.log(shares), probabilities=shares, positive=1)
    for row in curves.ranking(said, np.array(["no", "yes"]), "Test rows").table:
        alarm = risk >= row["probability_from"]
        assert (alarm[actual == 1].mean(), actual[alarm].mean()) == (
            row["recall"],
            row["precision"],
        )
