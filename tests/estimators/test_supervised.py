"""The reducers that see the labels, the discriminant and the regressors."""

import numpy as np
import pytest
from helpers import estimators, normal
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import feature_selection, kernel_ridge, linear_model
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import r2_score

import lowdim
from lowdim.estimators import fitting
from lowdim.pipeline.catalogue import BUILT_IN, read_yaml
from lowdim.pipeline.choice import Choice

SHAPES = {"tall": (300, 12), "wide": (40, 500)}


def problem(shape, n_classes=0):
    X = normal(*shape) * np.linspace(1, 3, shape[1]) + 5
    y = X[:, :3] @ [3, -2, 1] + np.random.default_rng(1).normal(size=len(X))
    return X, y.argsort().argsort() * n_classes // len(y) if n_classes else y


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_pls_gives_scikit_learns_scores(shape, n_classes, form):
    X, y = problem(SHAPES[shape], n_classes)
    reference = PLSRegression(5, scale=False, tol=1e-20, max_iter=10**5)
    reference.fit(X, np.eye(n_classes)[y] if n_classes else y)
    pls, expected = lowdim.PLS(5).fit(form(X), y), reference.transform(X + 1)
    scores = pls.transform(form(X + 1))
    assert_allclose(scores * np.sign(scores[0] * expected[0]), expected, atol=1e-5)
    assert_allclose(pls.inverse_transform(scores), reference.inverse_transform(expected), atol=1e-5)
    restored = pls.inverse_transform(pls.transform(X))
    assert pls.explained_variance_ratio_.sum() == pytest.approx(
        r2_score(X, restored, multioutput="variance_weighted")
    )


def test_pls_stops_once_the_labels_are_fitted():
    X = np.repeat(normal(50, 2), 4, axis=1)
    pls = lowdim.PLS(6).fit(X, X[:, 0] + 2 * X[:, -1])
    assert pls.n_components_ == 2 and np.isfinite(pls.transform(X)).all() and pls.remarks()


@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_select_ranks_by_scikit_learns_f(n_classes, form):
    X, y = problem(SHAPES["wide"], n_classes)
    f = (feature_selection.f_classif if n_classes else feature_selection.f_regression)(X, y)[0]
    select = lowdim.Select(7).fit(form(X), y)
    assert_array_equal(select.columns_, np.argsort(-f)[:7])
    assert_allclose(select.scores_, f[select.columns_])
    assert_array_equal(select.transform(form(X)), X[:, select.columns_])
    assert list(select.get_feature_names_out()) == [f"x{column}" for column in select.columns_]


def test_select_takes_a_perfect_feature_first_and_a_constant_one_last():
    X, y = problem(SHAPES["tall"], 2)
    X[:, 4], X[:, 7] = 0.1, y
    assert lowdim.Select(12).fit(X, y).columns_[[0, -1]].tolist() == [7, 4]


@pytest.mark.parametrize("unit", [None, 1e-12, 1])
def test_a_forest_selects_features_that_tell_only_together(unit):
    product = (X := normal(600, 15))[:, 3] * X[:, 9]
    y = product > 0 if unit is None else product * unit + 1000 * unit
    assert set(lowdim.Select(2, ranking="forest", n_estimators=60).fit(X, y).columns_) == {3, 9}


@pytest.mark.parametrize("Reducer", [lowdim.PLS, lowdim.Select])
def test_they_are_nested(Reducer):
    X, y = problem(SHAPES["wide"], 3)
    assert_allclose(Reducer(9).fit(X, y).truncated(3).transform(X), Reducer(3).fit_transform(X, y))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_discriminant_without_shrinkage_is_scikit_learns(n_classes):
    X, y = problem(SHAPES["tall"])
    y = np.digitize(y, np.quantile(y, [0.2, 0.5, 0.6][: n_classes - 1]))
    reference = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    ours = lowdim.Discriminant(shrinkage=0).fit(X, y)
    assert_allclose(ours.predict_proba(X), reference.predict_proba(X), atol=1e-4)
    balanced = lowdim.Discriminant(shrinkage=0, class_weight="balanced").fit(X, y)
    evened = reference.predict_proba(X) / reference.priors_
    assert_array_equal(balanced.predict(X), evened.argmax(axis=1))


@pytest.mark.parametrize("name", estimators("regressor"))
def test_a_regressors_defaults_hold_in_any_unit(name):
    X, y = problem((300, 4))
    X, choice = (
        X.astype(np.float32),
        Choice.from_config(read_yaml(BUILT_IN / f"regressor/{name}.yaml")),
    )

    def quality(unit, offset, size=1):
        model = fitting.fit(choice.build(0), size * X[:200], unit * y[:200] + offset).estimator
        return r2_score(y[200:], (fitting.predict(model, size * X[200:]) - offset) / unit)

    assert (usual := quality(1, 0)) > 0.6
    for case in (1e-10, 0), (1e7, 0), (1, 1e9), (-1, 273), (1, 0, 1e-4):
        assert quality(*case) == pytest.approx(usual, abs=0.01)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_ridge_is_scikit_learns(form):
    X, y = problem(SHAPES["wide"])
    ours = lowdim.Ridge().fit(form(X), y)
    assert_allclose(
        ours.predict(X), linear_model.Ridge(ours.alpha_).fit(X, y).predict(X), 1e-5, 1e-5
    )


def test_ridge_is_scikit_learns_on_data_that_is_large_both_ways():
    X = sparse.random_array((1600, 1700), density=0.01, format="csr", random_state=0)
    y = X[:, :200].sum(axis=1) + 1e6
    assert_allclose(
        lowdim.Ridge(2.0).fit(X, y).predict(X),
        linear_model.Ridge(2.0).fit(X.toarray(), y).predict(X),
        0,
        1e-4,
    )


def test_replicates_do_not_talk_ridge_out_of_its_penalty():
    rng, groups = np.random.default_rng(0), np.arange(400) // 5
    samples, new = rng.normal(size=(80, 60)), rng.normal(size=(2000, 60))
    X, y = (
        samples[groups] + 0.05 * rng.normal(size=(400, 60)),
        (samples[:, 0] + rng.normal(size=80))[groups],
    )
    model = lowdim.run(X, y, groups, reducer="none").model
    assert r2_score(new[:, 0], model.predict(new)) > 0


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_kernel_ridge_is_scikit_learns_about_the_mean(kernel):
    X, y = problem(SHAPES["tall"])
    ours = lowdim.KernelRidge(kernel=kernel).fit(X, y)
    theirs = kernel_ridge.KernelRidge(0.1, kernel=kernel, gamma=1 / X.shape[1] / X.var())
    assert_allclose(ours.predict(X), theirs.fit(X, y - y.mean()).predict(X) + y.mean(), atol=1e-6)
    with lowdim.compute(memory="128MB"), pytest.raises(lowdim.LowdimError, match="4,000 x 4,000"):
        ours.fit(*problem((4000, 3)))


def test_landmarks_give_nystroems_ridge_and_gamma_takes_a_multiple():
    X, y = problem((400, 3))
    ours = lowdim.KernelRidge(0.01, gamma="0.3*scale", n_landmarks=60).fit(X[:300], y[:300])
    assert ours.gamma_ == pytest.approx(0.3 / (3 * X[:300].var()))
    features = (
        Nystroem(gamma=ours.gamma_, n_components=len(ours.X_fit_)).fit(ours.X_fit_).transform(X)
    )
    theirs = linear_model.Ridge(0.01, fit_intercept=False).fit(
        features[:300], y[:300] - y[:300].mean()
    )
    assert_allclose(ours.predict(X), theirs.predict(features) + y[:300].mean(), atol=1e-3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_forward_selection_is_scikit_learns_on_the_training_error(form):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 12)) @ rng.normal(size=(12, 12)) + 5
    y, everyone = X[:, :6] @ rng.normal(size=6) + rng.normal(size=80), np.arange(80)
    ours = lowdim.Select(14, ranking="forward").fit(form(np.c_[X, X[:, :1], np.ones(80)]), y)
    assert sorted(ours.columns_) == list(range(14))
    for count in (1, 3, 5):
        line = linear_model.LinearRegression()
        theirs = SequentialFeatureSelector(line, n_features_to_select=count, cv=[(everyone,) * 2])
        kept = theirs.fit(X, y).get_support(indices=True)
        assert sorted(ours.columns_[:count] % 12) == list(kept)
        assert ours.scores_[:count].sum() == pytest.approx(
            line.fit(X[:, kept], y).score(X[:, kept], y)
        )
