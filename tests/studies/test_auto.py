"""`auto`: what it finds, what it leaves fixed, and that its answer is honest."""

import shlex

import numpy as np
import pandas as pd
import pytest
from helpers import Project, lowdim_command, shared
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_wine, make_friedman1
from sklearn.linear_model import LassoCV
from sklearn.naive_bayes import MultinomialNB

import lowdim
from lowdim import AutoClassifier, AutoRegressor, LowdimError
from lowdim.pipeline.catalogue import Catalogue
from lowdim.project.checkpoints import Checkpoints
from lowdim.search import automatic, fits, space

QUICK = {"choose": {"effort": "quick"}}


def faint(seed=0, rows=260):
    """The class lies in two weak directions, behind six strong ones that say nothing."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 3
    hidden = rng.normal(size=(rows, 30)) * np.r_[[40] * 6, [1] * 24]
    hidden[:, 6:8] += np.array([[0, 0], [7, 0], [0, 7]])[y]
    return hidden @ np.linalg.qr(rng.normal(size=(30, 30)))[0], y


def few_columns(seed=0, rows=260, width=300):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(rows, width)), np.arange(rows) % 2
    X[:, :2] += 2.5 * y[:, None]
    return X, y


def test_it_finds_what_the_variance_hides():
    X, y = faint()
    usual = lowdim.run(X, y, reducer={"name": "pca", "n_components": 0.95}, classifier="svc")
    found = lowdim.run(X, y)
    assert usual.metrics["accuracy"] < 0.5 and found.metrics["accuracy"] > 0.97
    assert (
        found.metrics["n_components"] == 2
        and "A tuned linear model on all features" in found.answer
    )


def test_it_selects_columns_that_tell_only_together():
    X = np.random.default_rng(0).uniform(-1, 1, size=(900, 25))
    model = AutoClassifier().fit(X[:600], (y := X[:, 3] * X[:, 11] > 0)[:600])
    assert sorted(model.reducer_.columns_) == [3, 11] and model.score(X[600:], y[600:]) > 0.95


def test_it_treats_spectra_whose_baseline_wanders():
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 80)
    amount = rng.uniform(size=150)
    X = np.outer(amount, np.exp(-np.square(x - 0.3) / 0.005)) + np.exp(-np.square(x - 0.7) / 0.005)
    X = (X + rng.normal(size=(150, 1))) * rng.uniform(0.3, 3, size=(150, 1))
    X += rng.normal(size=X.shape) / 1000
    model = AutoRegressor().fit(X[:100], amount[:100])
    assert model.best_["prepare"] == {"scale": "snv"} and model.score(X[100:], amount[100:]) > 0.999


@pytest.mark.parametrize("most_exact", [2000, 300], ids=["exact", "landmarks"])
def test_it_fits_a_curve_and_its_interval_covers(most_exact, monkeypatch):
    monkeypatch.setattr(space, "_EXACT_KERNEL_ROWS", most_exact)
    monkeypatch.setattr(space, "_LANDMARKS", 150)
    rows = 400
    X, y = make_friedman1(rows + 3000, 12, noise=0.5, random_state=0)
    model = AutoRegressor().fit(X[:rows], y[:rows])
    low, high = model.predict_interval(X[rows:]).T
    assert model.score(X[rows:], y[rows:]) > 0.9 and model.n_components_ <= 8
    assert 0.86 < np.mean((low <= y[rows:]) & (y[rows:] <= high)) < 0.95


def test_its_probabilities_come_true():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5600, 20))
    truth = 1 / (1 + np.exp(-2 * X[:, 0]))
    model = AutoClassifier().fit(X[:600], (rng.random(len(X)) < truth)[:600])
    said = model.predict_proba(X[600:])[:, 1]
    fifths = np.split(np.argsort(said), 5)
    assert np.mean([abs(said[rows].mean() - truth[600:][rows].mean()) for rows in fifths]) < 0.05


@pytest.mark.parametrize("metric", ["auto", "macro_f1", "roc_auc", "average_precision", "log_loss"])
def test_it_finds_a_rare_class_under_every_metric(metric):
    X = np.random.default_rng(0).normal(size=(600, 10))
    X[:, :2] += 1.6 * (y := np.arange(600) % 15 == 0)[:, None]
    found = lowdim.run(X, y, metric=metric, **QUICK)
    assert found.metrics["roc_auc"] > 0.85
    if metric == "auto":
        assert found.chosen["classifier"]["class_weight"] == "balanced"


def test_it_takes_the_fewest_within_the_allowed_loss(digits):
    counts = []
    for max_loss in (0, None, 0.1):
        model = AutoClassifier(effort="quick", max_loss=max_loss).fit(*(v[:700] for v in digits))
        last = model.results_[model.results_["round"] == model.results_["round"].max()]
        scores, (own,) = last.validation_accuracy, last.validation_accuracy[last.chosen]
        assert own >= scores.max() - (0.01 if max_loss is None else max_loss) - 1e-4
        assert not (scores[last.n_components < model.n_components_] >= own).any()
        counts.append(model.n_components_)
    assert counts[0] >= counts[1] > counts[2]


def test_it_keeps_all_features_if_each_counts():
    X = np.random.default_rng(0).normal(size=(400, 4))
    found = lowdim.run(X, np.square(X).sum(axis=1) > 3.36, **QUICK)
    assert found.metrics["chosen_reducer"] == "none" and "It keeps all features" in found.answer


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"reducer": "pca"}, {"reducer": {"pca"}, "scale": {"standard", "center"}}),
        ({"reducer": {"name": "pca", "n_components": 9}}, {"scale": {"auto"}}),
        ({"reducer": {"n_components": 5}}, {"n_components": {5}}),
        ({"reducer": {"n_components": 0.9}}, {"reducer": {"pca"}}),
        ({"reducer": {"whiten": True}}, {"reducer": {"pca (whiten=True)"}}),
        ({"reducer": "none"}, {"n_components": {30}}),
        ({"prepare": {"scale": "unit"}}, {"scale": {"unit"}}),
        ({"classifier": "knn"}, {"classifier": {"knn"}}),
        ({"classifier": {"C": 3, "gamma": 0.5}}, {"classifier": {"svc (C=3, gamma=0.5)"}}),
    ],
)
def test_what_the_user_fixes_stays_fixed(settings, expected):
    table = lowdim.run(*faint(), **settings, **QUICK).tables["candidates"]
    is_baseline = (table.reducer == "none") & table.classifier.str.startswith("discriminant")
    rivals = table[~is_baseline | table.chosen]
    assert {column: set(rivals[column]) for column in expected} == expected


def test_a_fixed_run_searches_nothing():
    found = lowdim.run(*faint(), reducer={"name": "pca", "n_components": 8}, classifier="knn")
    assert found.chosen is None and "candidates" not in found.tables


def test_without_labels_it_is_pca_and_a_preset_keeps_its_own_model():
    X, y = faint()
    found = lowdim.run(X)
    assert found.metrics == lowdim.run(X, reducer={"name": "pca", "n_components": 0.95}).metrics
    assert lowdim.run(X, reducer="pca").metrics == found.metrics
    assert Catalogue.for_data("table", "mnist_sweep").usual("reducer")["n_components"] == 0.95
    clusters = lowdim.run(X, y, study={"name": "cluster", "k": [2, 3]}, **QUICK).study["cluster"]
    assert clusters["train_ari"] < 0.1  # it would be 1 in the chosen directions


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"classifier": {"n_neighbors": 3}}, "No classifier that auto tries takes.*Name one"),
        ({"classifier": {"gama": 3}}, "Did you mean 'gamma'"),
        ({"classifier": {"C": -1}}, "'C' parameter"),
        ({"reducer": {"n_components": 31}}, "at most 30"),
        ({"choose": {"effort": "high"}}, "quick"),
        ({"choose": {"max_loss": 5}}, "less than 1"),
    ],
    ids=str,
)
def test_a_setting_that_cannot_hold_is_refused(settings, message):
    with pytest.raises(LowdimError, match=message):
        lowdim.run(*faint(), **settings)


def test_sparse_rows():
    X, y = few_columns(width=3000)
    X = sparse.csr_array(np.where(X > 1.5, X, 0))
    assert lowdim.run(X, y, **QUICK).metrics["accuracy"] > 0.85


def test_many_rows_get_only_linear_models_and_a_note(monkeypatch):
    for module in (space, automatic):
        monkeypatch.setattr(module, "MOST_KERNEL_ROWS", 100)
    found = lowdim.run(*faint(), **QUICK)
    assert not found.tables["candidates"].classifier.str.contains("svc").any()
    assert any("only linear models" in note for note in found.notes)


@pytest.mark.parametrize("rows", [4, 30], ids=["folds", "samples"])
def test_groups_hold_in_every_fold(rows):
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(60), rows)
    X = rng.normal(size=(60, 80))[subjects] + rng.normal(size=(len(subjects), 80))
    model = AutoClassifier(effort="quick")
    assert model.fit(X, subjects % 2).results_.validation_accuracy[0] > 0.9
    assert model.fit(X, subjects % 2, groups=subjects).results_.validation_accuracy[0] < 0.72
    assert model.has_signal_ is False


def wide(seed, shift):
    """A shift of 0.72 lets the best methods score about 0.85, and guessing scores 0.65."""
    X, y = np.random.default_rng(seed).normal(size=(62, 1000)), np.arange(62) < 22
    X[:, :50] += shift * y[:, None]
    return X, y


def test_noise_gets_a_nested_headline_and_no_signal():
    found = lowdim.run(*wide(0, 0), metric="balanced_accuracy")
    assert found.answer.startswith("It found no signal. Cross-validated")
    nested, own = (found.metrics[f"{k}_balanced_accuracy"] for k in ("cv", "validation"))
    assert nested < 0.62 and nested < own - 0.03


@pytest.mark.long
@pytest.mark.parametrize(("shift", "trials", "found"), [(0, 40, (0, 2)), (0.72, 20, (18, 20))])
@pytest.mark.release
def test_noise_has_no_signal_and_a_weak_one_is_found(shift, trials, found):
    train = np.arange(62) % 5 != 2
    data = (wide(seed, shift) for seed in range(trials))
    hits = sum(AutoClassifier().fit(X[train], y[train]).has_signal_ for X, y in data)
    assert found[0] <= hits <= found[1]


@pytest.mark.parametrize("rows", [200, 1400], ids=["folds", "samples"])
def test_threads_and_the_budget_change_no_choice(digits, rows):
    found = []
    for n_jobs, memory in ((1, "128MB"), (4, "4GB")):
        with lowdim.compute(n_jobs, memory):
            found.append(AutoClassifier(effort="quick").fit(*(v[:rows] for v in digits)))
    assert found[0].results_.equals(found[1].results_)
    assert_array_equal(*(model.predict_proba(digits[0]) for model in found))


@pytest.fixture
def wine(tmp_path):
    frame = load_wine(as_frame=True).frame
    pd.concat([frame, frame[:40] * np.r_[np.linspace(0.9, 1.1, 13), 1]]).to_csv(
        tmp_path / "wine.csv", index=False
    )
    return tmp_path / "wine.csv"


def test_its_line_gives_the_same_model_with_no_search(wine):
    said = lowdim_command(wine.parent, "run", wine, "--label", "target", "-o", "auto")
    (line,) = (text for text in said.splitlines() if text.startswith("Fix this choice"))
    again = lowdim_command(wine.parent, *shlex.split(line)[4:], "-o", "fixed")
    assert "auto chose" in said and "auto chose" not in again
    ours, theirs = (
        lowdim.predict(wine.with_name(name) / "model.skops", wine) for name in ("auto", "fixed")
    )
    assert_array_equal(ours.prediction, theirs.prediction)
    assert_allclose(ours.probability, theirs.probability, atol=1e-4)
    assert "against dimensions, by reducer" in (wine.parent / "auto/report.html").read_text()


def test_a_project_resumes_and_gives_a_named_reducer_its_count(wine, project, monkeypatch):
    options = ["dataset=table", f"dataset.path={wine}", "dataset.label=target"]
    whole, broken = project(*options).run("evaluate"), project(*options)
    trials, trial, update = [], fits.trial, Checkpoints.update
    monkeypatch.setattr(fits, "trial", lambda *given: trials.append(1) or trial(*given))

    def stopping(checkpoints, found):
        update(checkpoints, found)
        if len(checkpoints) > 300:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoints, "update", stopping)
        broken.run()
    trials.clear()
    assert broken.run("evaluate").metrics == whole.metrics
    resumed = len(trials)
    assert broken.run("choose") and len(trials) > 2 * resumed + 300
    assert broken.compose("reducer=pls").run("evaluate").metrics["n_candidates"] > 10


def test_the_estimator_gives_the_runs_choice():
    X, y = faint()
    model = AutoClassifier().fit(X, names := np.array(["a", "b", "c"])[y])
    whole = lowdim.run(X, names, dataset={"test_path": X[:9] + 1, "test_label": names[:9]})
    assert whole.chosen.items() >= model.best_.items()
    assert_array_equal(whole.model.predict(X), model.predict(X))
    assert model.transform(X).shape == (len(X), model.n_components_)


@pytest.mark.long
def test_coffee_through_the_command_and_through_dvc(tmp_path):
    given = [shared("as-saved/nir_coffee.csv"), "--label", "Coffee Type"]
    said = lowdim_command(tmp_path, "run", *given, "-o", "out")
    lowdim_command(tmp_path, "init", "study", "--data", *given)
    study = Project(tmp_path / "study")
    assert next(t for t in said.splitlines() if "auto chose" in t) in study.dvc("repro")
    assert study.metrics["accuracy"] >= 13 / 14 - 1e-4 and study.metrics["n_test"] == 14


@pytest.mark.long
def test_the_wide_tables():
    """On each one's first split. `make bench` has them all."""
    scores, counts = [], []
    for path in sorted(shared("wide").glob("*.npz")):
        table = np.load(path)
        X, y, test = table["X"], table["y"], table["is_test"][0]
        model = AutoClassifier("accuracy").fit(X[~test], y[~test])
        scores.append(model.score(X[test], y[test]))
        counts.append(model.n_components_)
    assert len(scores) == 10 and np.mean(scores) > 0.92 and np.median(counts) <= 16


def test_a_sweep_has_the_best_of_auto_at_each_count():
    X, y = faint()
    found = lowdim.run(X, y, study={"name": "sweep", "n_components": [1, 2, 8]}, **QUICK)
    assert found.answer.startswith("With lda and") and "cv_accuracy" not in found.study["sweep"]
    followed = lowdim.run(X, y, **found.recommended)
    assert followed.metrics["accuracy"] == found.study["sweep"]["test_accuracy"] > 0.97
    assert followed.metrics["n_components"] == 2 and followed.chosen is None


def test_a_sweep_of_a_fixed_model_names_it_and_a_linear_one_that_does_better():
    fixed = {"reducer": {"name": "pca", "n_components": 2}, "study": "sweep"}
    answer = lowdim.run(*faint(), classifier="svc", **fixed).answer
    assert answer.startswith("With svc") and "linear model does clearly better" in answer
    assert "clearly better" not in lowdim.run(*faint(), classifier="logistic", **fixed).answer


def test_compare_also_judges_pca_at_the_count_that_suits_it():
    fixed = {"reducer": {"name": "pca", "n_components": 0.95}, "classifier": "svc"}
    study = {"name": "compare", "classifiers": ["discriminant"]}
    table = lowdim.run(*faint(), study=study, **fixed).tables["compare"].set_index("reducer")
    assert table.test_accuracy["pca"] < 0.5 < 0.97 < table.test_accuracy.iloc[-1]
    assert table.n_components.iloc[-1] == 8


@pytest.mark.parametrize("study", ["compare", "search", "denoise", "cluster"])
@pytest.mark.parametrize("is_number", [False, True])
def test_every_study_starts_from_auto(study, is_number):
    X, y = faint()
    lists = {"classifiers": [None, "knn"], "regressors": [None, "knn"]}
    options = {"compare": lists, "cluster": {"k": [2, 3]}}.get(study, {})
    y = y + np.linspace(0, 0.1, len(y)) if is_number else y
    found = lowdim.run(X, y, study={"name": study} | options, **QUICK)
    assert "auto chose" in repr(found) and len(found.tables[study]) > 1
    if study in ("compare", "search"):
        followed = lowdim.run(X, y, **found.recommended).metrics
        assert followed["r2" if is_number else "accuracy"] > 0.75


def test_a_grid_for_auto_is_for_the_usual_choice():
    study = {"name": "search", "classifier": {"C": [1, 10]}, "reducer": {"n_components": [2, 8]}}
    found = lowdim.run(*faint(), study=study, **QUICK)
    assert len(found.tables["search"]) == 4


def test_a_candidate_that_fails_is_reported():
    X, y = faint()
    found = lowdim.run(
        np.abs(X), y, classifier=MultinomialNB(), prepare={"scale": "none"}, **QUICK
    )  # no negative values
    assert (
        found.metrics["chosen_reducer"] in ("none", "select")
        and "Negative values" in found.notes[-1]
    )


def test_a_few_features_that_add_up_are_found_as_the_lasso_finds_them():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1160, 1000))
    y = X[:, :10] @ np.linspace(1, 2, 10) + rng.normal(size=len(X)) / 2
    ours, lasso = (model.fit(X[:160], y[:160]) for model in (AutoRegressor(), LassoCV()))
    assert ours.score(X[160:], y[160:]) > lasso.score(X[160:], y[160:]) > 0.95


@pytest.mark.parametrize("metric", ["auto", "roc_auc"])
def test_a_class_of_two_rows_neither_steers_nor_hides_the_signal(metric):
    for seed in range(3):
        X = np.random.default_rng(seed).normal(size=(1300, 12))
        y = np.where(np.arange(1300) < 2, 2, X[:, 0] + X[:, 1] > 0)
        model = AutoClassifier(metric, "quick").fit(X[:300], y[:300])
        assert model.has_signal_ and model.score(X[300:], y[300:]) > 0.88


def test_columns_in_units_far_apart():
    X = np.random.default_rng(0).normal(size=(300, 5)) * [1e8, 10, 10, 10, 10]
    assert lowdim.run(X, X @ [1e-8, 8, 0, 0, 0], **QUICK).metrics["r2"] > 0.999


def test_a_fixed_option_may_equal_a_baselines_and_is_never_eased():
    X, y = faint(rows=2600)
    fixed = {"reducer": "none", "regressor": {"alpha": 1.0}}
    assert lowdim.run(X[:300], X[:300, 0], **fixed, **QUICK).metrics["chosen_regressor"] == "ridge"
    table = lowdim.run(X, y, reducer={"shrinkage": 0.8}, study="sweep", **QUICK).tables[
        "candidates"
    ]
    assert set(table.reducer) == {"none", "lda (shrinkage=0.8)"}


def test_a_study_keeps_autos_probabilities_and_its_allowed_loss():
    X, y = faint()
    found = lowdim.run(X, y, metric="log_loss", classifier={"C": 1.0}, study="sweep", **QUICK)
    assert found.recommended["calibrate"] and "flatters" in found.answer
    loose = lowdim.run(X, y, study="sweep", choose={"effort": "quick", "max_loss": 0.3})
    assert loose.study["sweep"]["recommended_n_components"] == 1


def test_class_weights_by_number_pass_through_a_project(project):
    options = ["dataset=moons", "classifier=auto", "choose.effort=quick"]
    run = project(*options).compose("classifier.class_weight={0:1,1:50}").run("evaluate")
    assert "1: 50" in (run.root / "data/stages/choice/classifier.yaml").read_text()
    assert run.metrics["accuracy"] > 0.7


def test_rows_that_allow_no_folds_get_the_usual_settings_and_a_note():
    X, y = faint(rows=60)
    found = lowdim.run(X, y, np.arange(60) // 30)
    assert found.chosen is None and any("usual settings" in note for note in found.notes)
