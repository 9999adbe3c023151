from dataclasses import replace

import numpy as np
import pytest
from helpers import normal, without_times
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn import decomposition, svm
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lowdim import LowdimError
from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.splitting import split_rows
from lowdim.estimators import fitting
from lowdim.evaluation import kmeans
from lowdim.pipeline.catalogue import BUILT_IN, read_yaml
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.preparing import prepare
from lowdim.pipeline.spec import Method
from lowdim.report.findings import explain
from lowdim.report.findings.base import NO_SIGNAL
from lowdim.search.setting import Setting
from lowdim.studies.cluster import Cluster
from lowdim.studies.compare import Compare
from lowdim.studies.denoise import Denoise
from lowdim.studies.search import Search
from lowdim.studies.sweep import Sweep
from lowdim.views.viewer import Viewer


def config(group, name, **options):
    return read_yaml(BUILT_IN / group / f"{name}.yaml") | {"_label_": name} | options


def setting(X, y, reducer="pca", classifier="svc", scale="none", seed=0, **splitting):
    dataset = Dataset(X, Layout("array", X.shape[1]), y)
    split = split_rows(dataset, seed=seed, **splitting)
    chosen = (
        Choice.from_config(config(*c)) for c in (("reducer", reducer), ("classifier", classifier))
    )
    method = Method(scale, *chosen, seed)
    return Setting(prepare(dataset, split, method), method)


def headline(study, run):
    return explain(study.run(run), Viewer(run.prepared.dataset, run.prepared.recipe)).headline


def planted(seed, rows=600):
    """Four strong directions that each decide the class, among twenty of noise."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(rows, 4))
    X = np.hstack([signal * [9, 7, 5, 3], rng.normal(size=(rows, 20))])
    return X @ np.linalg.qr(rng.normal(size=(24, 24)))[0], signal.sum(axis=1) > 0


STUDIES = {
    "sweep": Sweep(),
    "search": Search(classifier={"C": [0.1, 1, 10]}),
    "compare": Compare(
        reducers=[config("reducer", name) for name in ("none", "lda")],
        classifiers=[config("classifier", name) for name in ("svc", "logistic")],
    ),
}


@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.parametrize("reducer", ["pca", "lda"])
def test_pure_noise_scores_chance_and_gets_no_recommendation(name, reducer):
    findings = STUDIES[name].run(run := setting(normal(200, 150), np.arange(200) % 2, reducer))
    assert headline(STUDIES[name], run) == NO_SIGNAL and not findings.recommended()
    assert all(0.36 < row["validation_accuracy"] < 0.62 for row in findings.tables()[name])


def test_clusters_of_pure_noise_follow_no_label():
    findings = Cluster(n_init=1).run(run := setting(normal(500, 20), np.arange(500) % 2))
    assert abs(findings.metrics()["test_ari"]) < 0.05
    assert "not clearly apart" in headline(Cluster(n_init=1), run)


def test_denoising_pure_noise_gains_nothing_on_test_rows():
    findings = Denoise(sigma=1.0).run(setting(normal(2000, 20), None))
    assert all(
        row["test_mse"] == pytest.approx(1, abs=0.06) for row in findings.tables()["denoise"]
    )


def test_the_studies_find_a_planted_dimension():
    sweeps = [Sweep().run(setting(*planted(seed), classifier="logistic")) for seed in range(12)]
    assert sum(found.metrics()["recommended_n_components"] == 4 for found in sweeps) >= 10
    assert (
        Denoise(sigma=2.0).run(setting(planted(0)[0], None)).metrics()["recommended_n_components"]
        == 4
    )


def test_validation_intervals_cover_the_true_accuracy():
    covered = []
    for seed in range(150):
        rng, y = np.random.default_rng(seed), np.arange(400) % 2
        X = rng.normal(size=(400, 2)) + np.outer(y, [2.0, 0])
        study = Sweep(n_components=[2])
        (row,) = study.run(setting(X, y, classifier="linear_svm", seed=seed)).tables()["sweep"]
        covered.append(
            [
                row[f"{n}_accuracy_low"] <= norm.cdf(1) <= row[f"{n}_accuracy_high"]
                for n in ("validation", "test")
            ]
        )
    assert np.mean(covered, axis=0).min() > 0.9


@pytest.mark.parametrize("name", [*STUDIES, "cluster"])
def test_test_rows_steer_no_choice(name):
    honest = setting(*planted(0, 300), scale="standard")
    dataset, split = honest.prepared.dataset, honest.prepared.split
    X, y, test = dataset.rows.copy(), dataset.labels.copy(), split.test
    X[test], y[test] = X[test] * 50 + 9, np.random.default_rng(0).permutation(y[test])
    tampered = Setting(
        prepare(replace(dataset, rows=X, labels=y), split, honest.method), honest.method
    )
    first, second = (STUDIES.get(name, Cluster(n_init=1)).run(s) for s in (honest, tampered))

    def choices(findings):
        steering = [
            [v for k, v in row.items() if k.startswith(("validation", "silh"))]
            for row in findings.tables()[name]
        ]
        return findings.recommended(), findings.metrics().get("recommended_k"), steering

    assert choices(first) == choices(second)
    assert first.metrics() != second.metrics()


def test_a_search_equals_grid_search_with_scaling_inside_each_fold(digits):
    X, y = digits[0][:600], digits[1][:600]
    study = Search(reducer={"n_components": [5, 20]}, classifier={"C": [0.1, 10]}, folds=3)
    table = study.run(setting(X, y, scale="standard", test_size=0, split="plain")).tables()[
        "search"
    ]
    pipeline = make_pipeline(StandardScaler(), decomposition.PCA(svd_solver="full"), svm.SVC())
    grid = GridSearchCV(
        pipeline, {"pca__n_components": [5, 20], "svc__C": [0.1, 10]}, cv=StratifiedKFold(3)
    )
    expected = grid.fit(X, y).cv_results_["mean_test_score"]
    assert_allclose([row["validation_accuracy"] for row in table], expected, atol=0.002)
    assert [row["winner"] for row in table] == [i == grid.best_index_ for i in range(4)]


def test_a_reducer_is_fitted_once_per_fold_and_finished_points_are_kept(monkeypatch):
    fits, fit, run = [], fitting.fit, setting(*planted(0, 8000), classifier="discriminant")

    def counting(estimator, *data):
        fits.append(type(estimator).__name__)
        if fits.count("Discriminant") == 8:
            fits.append("Discriminant")
            raise KeyboardInterrupt
        return fit(estimator, *data)

    study = Sweep(n_components=[1, 2, 4], folds=3)
    whole = study.run(replace(run, checkpoints={}))
    monkeypatch.setattr(fitting, "fit", counting)
    with pytest.raises(KeyboardInterrupt):
        study.run(run)
    assert (fits.count("PCA"), len(run.checkpoints)) == (1 + 3, 7)
    assert without_times(study.run(run).tables()["sweep"]) == without_times(whole.tables()["sweep"])
    assert fits.count("Discriminant") == 9 + 5


def test_a_failing_candidate_is_a_marked_row():
    classifiers = [config("classifier", "knn", n_neighbors=9999), config("classifier", "svc")]
    findings = Compare(reducers=[config("reducer", "pca")], classifiers=classifiers).run(
        setting(*planted(0))
    )
    failed, kept = findings.tables()["compare"]
    assert (failed["verdict"], kept["verdict"]) == ("failed", "leader")
    assert "n_neighbors" in failed["error"] and kept["test_accuracy"] > 0.8


def test_a_grid_beyond_the_rank_is_refused_and_the_default_is_clipped():
    X, y = planted(0)
    run = setting(np.hstack([X[:, :5], X[:, :5]]), y)
    with pytest.raises(LowdimError, match="rank 5"):
        Sweep(n_components=[2, 8]).run(run)
    with pytest.raises(LowdimError, match="at most 10"):
        Search(reducer={"n_components": [2, 50]}).run(run)
    assert "the best of up to 2" in headline(Sweep(n_components=[1, 2]), run)
    assert [row["n_components"] for row in Sweep(folds=2).run(run).tables()["sweep"]] == [
        1,
        2,
        3,
        4,
        5,
    ]


def test_blocked_kmeans_matches_the_reference():
    X, _ = make_blobs(30_000, 5, centers=4, cluster_std=3, random_state=0)
    distances = kmeans.assign(X, kmeans.fit_centres(X, 4, 3, 0))[1]
    assert np.square(distances).sum() == pytest.approx(
        KMeans(4, n_init=3, random_state=0).fit(X).inertia_, 1e-4
    )
