import pickle

import numpy as np
import pytest
from helpers import normal
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import hinge_loss
from sklearn.svm import SVC

import lowdim
from lowdim import FuzzyTreeClassifier, ReferenceFuzzyTree, SoftmaxClassifier, SubgradientSVM


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: make_moons(1100, noise=0.35, random_state=seed),
        lambda seed: make_blobs(
            1100, centers=[[0, 5], [10, 20], [20, 5]], cluster_std=[10, 5, 10], random_state=seed
        ),
    ],
    ids=["moons", "blobs"],
)
def test_the_fuzzy_tree_is_as_accurate_as_the_package(make):
    gaps = []
    for X, y in map(make, range(5)):
        ours, theirs = (
            model().fit(X[:100], y[:100]).score(X[100:], y[100:])
            for model in (FuzzyTreeClassifier, ReferenceFuzzyTree)
        )
        gaps.append(ours - theirs)
    assert np.mean(gaps) > -0.02


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_one_split_is_the_packages_split(criterion):
    X, y = np.arange(30.0)[:, None], np.arange(30) >= 12
    ours, theirs = (
        m(max_depth=1, criterion=criterion).fit(X, y)
        for m in (FuzzyTreeClassifier, ReferenceFuzzyTree)
    )
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=2e-3)


def test_the_fuzzy_tree_ignores_row_order_and_threads(digits):
    X, y = digits
    order = np.random.default_rng(0).permutation(len(y))
    with lowdim.compute(n_jobs=1):
        first = FuzzyTreeClassifier().fit(X, y)
    assert pickle.dumps(FuzzyTreeClassifier().fit(X[order], y[order])) == pickle.dumps(first)
    assert_allclose(first.predict_proba(X).sum(axis=1), 1)


def test_one_outlier_does_not_flatten_a_feature():
    X = normal(500, 1)
    y = X[:, 0] > 0
    X[0], y[0] = 1e9, True
    assert FuzzyTreeClassifier().fit(X, y).score(X, y) > 0.97


@pytest.mark.parametrize("model", [FuzzyTreeClassifier, ReferenceFuzzyTree])
def test_fuzzy_trees_fit_two_rows_and_keep_none(model):
    assert_array_equal(model().fit([[0.0], [1.0]], [0, 1]).predict([[0.0], [1.0]]), [0, 1])
    X = normal(30, 2)
    assert X[7].tobytes() not in pickle.dumps(model().fit(X, X[:, 0] > 0))


@pytest.mark.parametrize("scale", [0.05, 1, 10])
def test_subgradient_descent_comes_near_the_exact_optimum(scale):
    X, y = make_blobs(600, 5, centers=2, cluster_std=7, random_state=0)
    X = X * scale + 100

    def objective(model):
        return np.square(model.coef_).sum() / 2 + len(y) * hinge_loss(y, model.decision_function(X))

    ours = SubgradientSVM().fit(X, y)
    assert ours.loss_curve_[-1] == pytest.approx(objective(ours))
    assert objective(ours) < 1.03 * objective(lowdim.SVC(kernel="linear").fit(X, y))
    assert_array_equal(ours.support_, np.flatnonzero((2 * y - 1) * ours.decision_function(X) < 1))


def test_subgradient_descent_handles_many_classes(digits):
    X, y = digits[0] / 16, digits[1]
    ours, exact = (
        m.fit(X[::2], y[::2]).score(X[1::2], y[1::2])
        for m in (SubgradientSVM(), SVC(kernel="linear"))
    )
    assert ours > exact - 0.04


def test_softmax_reaches_logistic_regression():
    X, y = load_iris(return_X_y=True)
    ours = SoftmaxClassifier().fit(X, y)
    assert_allclose(
        ours.predict_proba(X),
        LogisticRegression(max_iter=999).fit(X, y).predict_proba(X),
        atol=0.05,
    )
    assert ours.loss_curve_[0] == pytest.approx(np.log(3))  # it starts from zero weights


@pytest.mark.parametrize("model", [SubgradientSVM, SoftmaxClassifier])
def test_too_few_epochs_are_reported(model, digits):
    with pytest.warns(ConvergenceWarning):
        model(max_iter=2).fit(*digits)
