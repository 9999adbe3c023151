"""What holds for every estimator, and for every config."""

import pickle

import numpy as np
import pytest
from helpers import estimators
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

import lowdim
from lowdim.datasets.dataset import Layout
from lowdim.estimators import fitting
from lowdim.pipeline.catalogue import BUILT_IN, read_yaml
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.exchange import save_model

CONFIGS = [
    (group, name) for group in ("reducer", "classifier", "regressor") for name in estimators(group)
]
KNOWN_FAILURES = {
    lowdim.SVC: {
        "check_sample_weight_equivalence_on_dense_data": "as in libsvm, gamma ignores weights"
    },
    lowdim.Calibrated: {
        "check_classifiers_train": "the prediction need not be the likeliest class"
    },
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        lowdim.PCA(),
        lowdim.PCA(1, solver="randomized"),
        lowdim.PCA(solver="incremental", whiten=True),
        lowdim.TorchPCA(),
        lowdim.KernelPCA(),
        lowdim.LDA(),
        lowdim.Isomap(1, n_neighbors=5),
        lowdim.LLE(1, n_neighbors=5),
        lowdim.Identity(),
        lowdim.PLS(),
        lowdim.Select(),
        lowdim.Select(ranking="forward"),
        lowdim.Select(1, ranking="forest", n_estimators=5),
        lowdim.Discriminant(),
        lowdim.Ridge(),
        lowdim.KernelRidge(),
        lowdim.KernelRidge(gamma="0.3*scale", n_landmarks=150),
        pytest.param(lowdim.AutoClassifier(effort="quick"), marks=pytest.mark.long),
        pytest.param(
            lowdim.AutoRegressor(effort="quick"), marks=[pytest.mark.long, pytest.mark.release]
        ),
        lowdim.SVR(),
        lowdim.ForestRegressor(5),
        lowdim.Calibrated(lowdim.Discriminant()),
        lowdim.Bracketed(lowdim.Ridge()),
        lowdim.SVC(),
        lowdim.SVC(kernel="linear"),
        lowdim.FuzzyTreeClassifier(),
        lowdim.SubgradientSVM(max_iter=60),
        lowdim.SoftmaxClassifier(max_iter=40, learning_rate=0.1),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    known = KNOWN_FAILURES.get(type(estimator))
    results = check_estimator(estimator, expected_failed_checks=known, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@pytest.mark.parametrize(("group", "name"), CONFIGS)
def test_every_config_fits_repeats_and_survives_saving(group, name, digits, tmp_path):
    choice = Choice.from_config(read_yaml(BUILT_IN / group / f"{name}.yaml"))
    choice.check(group)
    assert choice.name == name
    rows, width = (40, 3) if name == "fuzzy_tree_reference" else (150, 14)
    X = lowdim.PCA(width).fit_transform(digits[0][: rows + 30] / 16).astype(np.float32)
    y = np.array(list("abcdefghij"))[digits[1][:rows]]
    y = 40 + X[:rows, :3] @ np.array([3.0, 2, 1]) if group == "regressor" else y
    X.flags.writeable = False
    untouched, method = X.copy(), "transform" if group == "reducer" else "predict"

    def fitted(n_jobs):
        with lowdim.compute(n_jobs=n_jobs):
            return fitting.fit(choice.build(seed=3), X[:rows], y).estimator

    estimator = fitted(1)
    result = getattr(estimator, method)(X)
    assert_array_equal(getattr(fitted(2), method)(X), result)
    assert_array_equal(getattr(pickle.loads(pickle.dumps(estimator)), method)(X), result)
    assert_array_equal(X, untouched)
    one_by_one = np.concatenate([getattr(estimator, method)(row[None]) for row in X[-5:]])
    if group != "classifier":
        assert_allclose(one_by_one, result[-5:], atol=1e-4)
    else:
        assert_array_equal(one_by_one, result[-5:])
        assert np.mean(result[:rows] == y) > 0.7

    prepare = lowdim.Preprocessor(vars(Layout("array", width)), "none").fit(X)
    steps = {"prepare": prepare, "reducer": lowdim.Identity().fit(X)} | {group: estimator}
    save_model(Pipeline(list(steps.items())), tmp_path / "m")
    assert_array_equal(getattr(lowdim.load_model(tmp_path / "m"), method)(X), result)
