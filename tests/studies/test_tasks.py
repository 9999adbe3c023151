"""Whole runs under each task and metric."""

import numpy as np
import pandas as pd
import pytest
from helpers import estimators, load, normal, saved, shared
from numpy.testing import assert_allclose
from sklearn import decomposition, linear_model, metrics, model_selection
from sklearn.datasets import load_iris
from sklearn.neighbors import RadiusNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lowdim
from lowdim.evaluation.tasks import METRICS
from lowdim.report.findings.base import NO_SIGNAL

pytestmark = pytest.mark.usefixtures("fixed_defaults")

ONE_ROUND = {"repeats": 1, "folds": 3}


def planted(rows=240, seed=0):
    """Three strong directions that each add to the target, among twelve of noise."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(rows, 3))
    X = np.hstack([signal * [9, 6, 3], rng.normal(size=(rows, 12))])
    return X, signal.sum(axis=1) + 0.3 * rng.normal(size=rows)


def labels_for(metric, y):
    return y if METRICS[metric].is_for_numbers else y > np.quantile(y, 0.7)


def test_gasoline_gives_the_published_errors(tmp_path):
    frame = pd.read_csv(shared("as-saved/gasoline.csv"))
    table = lowdim.run(
        saved(tmp_path, frame[:50]),
        "octane",
        dataset={"test_path": saved(tmp_path, frame[50:], "test.csv")},
        prepare={"scale": "center"},
        reducer="pls",
        regressor="linear",
        study={"name": "sweep", "n_components": [1, 2, 3, 4, 5], "folds": 50},
    ).tables["sweep"]
    assert [float(f"{e:.4g}") for e in table.validation_rmse] == [
        1.357,
        0.2966,
        0.2524,
        0.2476,
        0.2398,
    ]
    assert_allclose(table.test_rmse, [1.1696, 0.2445, 0.2341, 0.3287, 0.2780], atol=5.5e-5)


def test_tecator_gives_its_errors_with_each_option_chosen_by_validation():
    meat = load(shared("as-saved/tecator.arff"), "fat", columns=["absorbance_*"])
    X, y, train, test = meat.rows, meat.labels, slice(172), slice(172, 215)

    def error(scale, reducer, regressor, **grid):
        steps = lowdim.Preprocessor(vars(meat.layout), scale), reducer, regressor
        features = steps[0].fit(X[train]).transform(X).astype(float)
        search = model_selection.GridSearchCV(
            make_pipeline(*steps[1:]),
            grid,
            cv=model_selection.KFold(shuffle=True, random_state=0),
            scoring="neg_root_mean_squared_error",
        ).fit(features[train], y[train])
        return round(-search.score(features[test], y[test]), 2), search.best_params_

    line = linear_model.LinearRegression()
    assert error("center", lowdim.PCA(10), line)[0] == 2.78
    assert error("center", lowdim.PLS(), line, pls__n_components=range(1, 26)) == (
        2.10,
        {"pls__n_components": 13},
    )
    grid = {
        "kernelridge__alpha": np.logspace(-7, -1, 7),
        "kernelridge__gamma": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3],
    }
    for scale, count, expected in (("derivative2", 4, 0.83), ("snv", 8, 0.73)):
        assert (
            error(scale, lowdim.PCA(count, whiten=True), lowdim.KernelRidge(), **grid)[0]
            == expected
        )


def test_the_discriminant_tells_milk_spectra_apart():
    result = lowdim.run(
        shared("as-saved/nir_milk.csv"),
        "labels",
        classifier="discriminant",
        reducer={"n_components": 24},
    )
    assert result.metrics["accuracy"] > 0.97


def test_ozone_is_found_by_a_balanced_model():
    path, study = (
        shared("as-saved/ozone.data"),
        {"name": "search", "classifier": {"class_weight": [None, "balanced"]}},
    )
    result = lowdim.run(path, -1, reducer="none", classifier="logistic", study=study)
    assert result.recommended["classifier"]["class_weight"] == "balanced"
    assert 0.79 < result.study["search"]["validation_balanced_accuracy"] < 0.85
    assert "class_weight" in " ".join(result.notes)
    adopted = lowdim.run(path, -1, **result.recommended)
    assert adopted.metrics["accuracy"] < adopted.metrics["baseline_accuracy"]
    assert adopted.metrics["balanced_accuracy_low"] > 0.6 and adopted.metrics["roc_auc"] > 0.85
    assert adopted.answer.startswith("Balanced accuracy") and "not measurably" not in adopted.answer


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("reducer", ["pls", "select"])
def test_a_noise_target_gets_no_recommendation(metric, reducer):
    X, y = normal(60, 400), labels_for(metric, np.random.default_rng(1).normal(size=60))
    study = {"name": "sweep", "n_components": [1, 4, 12]}
    result = lowdim.run(
        X, y, metric=metric, reducer=reducer, classifier="discriminant", study=study
    )
    assert result.answer.startswith(NO_SIGNAL) and result.recommended is None
    assert "not measurably better than guessing" in repr(result)


@pytest.mark.parametrize("metric", METRICS)
def test_every_study_follows_the_metric(metric):
    X, y = planted()
    y, title = labels_for(metric, y), METRICS[metric].title
    settings = {"metric": metric, "classifier": "logistic", "reducer": {"n_components": 2}}
    sweep = lowdim.run(X, y, study={"name": "sweep", "n_components": [1, 2, 3, 6]}, **settings)
    assert sweep.study["sweep"]["recommended_n_components"] == 3 and title in sweep.answer
    assert sweep.tables["sweep"][f"test_{metric}"][1] == sweep.metrics[metric]
    assert sweep.metrics[f"{metric}_low"] < sweep.metrics[metric] < sweep.metrics[f"{metric}_high"]
    search = lowdim.run(
        X, y, study={"name": "search", "reducer": {"n_components": [1, 3]}}, **settings
    )
    assert search.study["search"]["best_reducer_n_components"] == 3 and title in search.answer
    reducers = [{"name": "pca", "n_components": n} for n in (1, 3)]
    lists = {"reducers": reducers, "classifiers": [None], "regressors": [None]}
    compare = lowdim.run(X, y, study={"name": "compare"} | lists, **settings)
    assert compare.tables["compare"].verdict.tolist() == ["worse", "leader"]


@pytest.mark.parametrize("metric", ["rmse", "mae", "r2", "balanced_accuracy", "log_loss"])
def test_validation_is_scikit_learns_cross_validation(metric):
    X, y = planted()
    y, is_number = labels_for(metric, y), METRICS[metric].is_for_numbers
    result = lowdim.run(
        X,
        y,
        metric=metric,
        prepare={"scale": "standard", "test_size": 0, "split": "plain"},
        reducer={"n_components": 9},
        regressor="linear",
        classifier="logistic",
    )
    model = linear_model.LinearRegression() if is_number else linear_model.LogisticRegression()
    pipeline = make_pipeline(StandardScaler(), decomposition.PCA(9), model)
    method = "predict_proba" if metric == "log_loss" else "predict"
    held_out = model_selection.cross_val_predict(pipeline, X, y, method=method)
    names = {
        "rmse": "root_mean_squared_error",
        "mae": "mean_absolute_error",
        "log_loss": "log_loss",
    }
    expected = getattr(metrics, names.get(metric, f"{metric}_score"))(y, held_out)
    assert result.metrics[f"cv_{metric}"] == pytest.approx(expected, abs=2e-4)
    assert result.answer.startswith("Cross-validated")


def test_the_log_loss_of_an_svc_needs_calibration():
    X, y = planted()
    with pytest.raises(lowdim.LowdimError, match="calibrate=True"):
        lowdim.run(X, y > 0, metric="log_loss")
    study = {"name": "sweep", "n_components": [1, 3]}
    result = lowdim.run(
        X, y > 0, metric="log_loss", calibrate=True, reducer={"n_components": 3}, study=study
    )
    assert result.study["sweep"]["test_log_loss"] == result.metrics["log_loss"] < 0.4


@pytest.mark.parametrize("regressor", estimators("regressor"))
def test_the_targets_unit_changes_no_answer(regressor):
    X, y = planted(220)
    settings = {
        "regressor": regressor,
        "reducer": "pls",
        "study": {"name": "sweep", "n_components": [1, 3]} | ONE_ROUND,
    }
    first, second = (lowdim.run(X, target, **settings) for target in (y, 1e-7 * y + 40))
    assert first.recommended == second.recommended
    assert second.metrics["rmse"] == pytest.approx(1e-7 * first.metrics["rmse"], rel=0.03)
    found = (second.tables["predictions"].predicted - 40) * 1e7
    assert metrics.r2_score(first.tables["predictions"].actual, found) == pytest.approx(
        second.metrics["r2"], abs=1e-3
    )


def test_the_baseline_is_the_best_constant_on_the_test_rows():
    X, y, test = normal(300, 4), np.arange(300) % 5 < 3, np.arange(100) < 46
    result = lowdim.run(X, y, dataset={"test_path": normal(100, 4) + 0.1, "test_label": test})
    assert result.metrics["baseline_accuracy"] == 0.54


def test_on_few_rows_cross_validation_is_steadier_than_the_test_score():
    X, y = planted(60)
    found = pd.DataFrame(lowdim.run(X, y > 0, seed=seed).metrics for seed in range(12))
    assert found.cv_accuracy.std() < 0.6 * found.accuracy.std()
    assert (
        "cv_accuracy"
        not in lowdim.run(
            *load_iris(return_X_y=True),
            dataset={"test_path": normal(99, 4), "test_label": np.arange(99) % 3},
        ).metrics
    )


def test_a_studys_own_score_does_not_flatter_its_winner():
    grid = {"reducer": {"n_components": [1, 2, 4, 8]}, "classifier": {"n_neighbors": [1, 3, 9]}}
    rng, y = np.random.default_rng(0), np.arange(50) % 2
    study = {"name": "search"} | grid | ONE_ROUND
    runs = (
        lowdim.run(rng.normal(size=(50, 30)), y, classifier="knn", study=study) for _ in range(5)
    )
    found = pd.DataFrame(result.study["search"] for result in runs).mean()
    assert found.validation_accuracy > 0.56 and found.cv_accuracy < found.validation_accuracy - 0.07


def test_test_rows_of_another_kind_are_said_to_disagree():
    (X, y), (other, theirs) = planted(120), planted(40, seed=1)
    for shift, disagrees in ((0, False), (4, True)):
        result = lowdim.run(X, y, dataset={"test_path": other, "test_label": theirs + shift})
        assert any("more than luck" in note for note in result.notes) == disagrees


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metric": "accuracy"}, "Choose from rmse"),
        ({"metric": "auc"}, "roc_auc"),
        ({"classifier": linear_model.Ridge()}, "is a regressor"),
        ({"regressor": RadiusNeighborsRegressor(0.1)}, "no number"),
        ({"reducer": "lda"}, "needs classes"),
        ({"study": {"name": "search", "classifier": {"C": [1]}}}, "call for a regressor"),
        ({"reducer": "pls", "study": "denoise"}, "without labels"),
        ({"prepare": {"scale": "derivative1", "window": 4}}, "odd"),
        ({"reducer": {"name": "select", "score": "t"}}, "forest"),
    ],
)
def test_settings_that_do_not_suit_a_quantity_are_refused(settings, message):
    with pytest.raises(lowdim.LowdimError, match=message):
        lowdim.run(*planted(), **settings)


def test_a_class_that_a_fold_lacks_is_not_impossible_there():
    y = np.r_[np.arange(116) % 2, [2] * 4]
    groups = np.r_[np.arange(116), [-5] * 4]
    X = normal(120, 3) + 6 * np.eye(3)[y]
    result = lowdim.run(
        X, y, groups + 5, metric="log_loss", classifier="logistic", prepare={"test_size": 0}
    )
    assert result.metrics["cv_log_loss"] < 0.3 and "not measurably" not in result.answer


def test_a_classifier_for_a_quantity_is_said_to_play_no_part():
    assert "plays no part" in " ".join(lowdim.run(*planted(), classifier="knn").notes)


@pytest.mark.parametrize("study", ["none", "sweep", "compare", "search", "cluster", "denoise"])
@pytest.mark.long
def test_a_regression_goes_through_a_project(study, project):
    overrides = ["dataset=diabetes", "reducer.n_components=2", f"study={study}"]
    run = project(*overrides, *["study.regressors=[ridge,knn]"] * (study == "compare")).run("plot")
    assert {"predicted", "scatter"} <= run.figures and "confusion" not in run.figures
    assert run.metrics == lowdim.run(dataset="diabetes", reducer={"n_components": 2}).metrics
    page = (run.root / "reports/report.html").read_text()
    assert "RMSE" in page and "accuracy" not in page.lower()
