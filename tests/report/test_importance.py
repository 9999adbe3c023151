import numpy as np
import pandas as pd
import pytest
from helpers import normal, shared
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import decomposition, linear_model
from sklearn.cross_decomposition import PLSRegression
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import MultinomialNB

import lowdim
from lowdim.evaluation import importance
from lowdim.views.exhibits import Bars, Curves, Shades

pytestmark = pytest.mark.usefixtures("fixed_defaults")


def exhibit(result, name="importance"):
    return next(e for e in result._report.exhibits if e.name == name)


@pytest.fixture
def planted():
    """Five of 100 features share the signal, and five others a louder factor that says nothing."""
    X, y = normal(300, 102), np.arange(300) % 2
    X[:, 40:45] += 1.5 * y[:, None]
    X[:, :5] += 3 * X[:, [100]]
    return X[:, :100], y


def test_vip_is_that_of_the_textbook_formula_on_scikit_learns_weights():
    X = normal(60, 30) * np.arange(1, 31)
    y = X[:, 3] + X[:, 20] / 4 + normal(60, 31)[:, -1]
    theirs = PLSRegression(3, scale=False).fit(X, y)
    explained = np.square(theirs.y_loadings_[0]) * np.square(theirs.x_scores_).sum(axis=0)
    expected = np.sqrt(30 * np.square(theirs.x_weights_) @ explained / explained.sum())
    pls = lowdim.PLS(3).fit(X, y)
    assert_allclose(
        importance.of_pls(pls, X, pls.transform(X), y, evenly=False).values, expected, rtol=1e-6
    )
    even = importance.of_pls(pls, X, pls.transform(X), y, evenly=True)
    assert_allclose(even.beside["vip"], expected, rtol=1e-6)
    assert (even.values[expected < 1] < 1).all()


@pytest.mark.parametrize("reducer", [lowdim.PCA(7, whiten=True), decomposition.PCA(7), None])
def test_coefficients_are_what_a_step_of_one_deviation_does(reducer, planted):
    X, y = planted[0], planted[0][:, 40] + planted[0][:, 2]
    apply = reducer.fit(X).transform if reducer else np.asarray
    model = linear_model.Ridge().fit(apply(X), y)
    steps = model.predict(apply(np.diag(X.std(axis=0)))) - model.predict(apply(0 * X[:1]))
    found = importance.of_model(reducer, model, X, y)
    assert found.measure == "coefficient"
    assert_allclose(found.values, np.abs(steps), rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize(
    ("reducer", "classifier", "measure"),
    [
        ({"n_components": 10}, "svc", "slope"),
        ({"n_components": 10}, "forest", "slope"),
        ({"name": "kernel_pca", "n_components": 10}, "logistic", "change when permuted"),
        ({"name": "pls", "n_components": 2}, "svc", "VIP"),
        ("lda", "discriminant", "coefficient"),
        ({"name": "select", "n_components": 5}, "svc", "share of folds"),
        ("none", "svc", "change when permuted"),
        ("none", "forest", "share of the splits"),
    ],
)
def test_the_planted_features_come_first_and_the_loud_ones_do_not(
    planted, reducer, classifier, measure
):
    scale = "standard" if "permuted" in measure else "none"  # or a loud one moves any kernel
    result = lowdim.run(*planted, prepare={"scale": scale}, reducer=reducer, classifier=classifier)
    first = result.tables["importance"][:5]
    assert sorted(first.feature) == ["40", "41", "42", "43", "44"] and set(first.highest_in) == {1}
    assert isinstance(exhibit(result), Bars) and exhibit(result).measure.startswith(measure)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_lone_feature_is_found_among_many_that_vary_together(form):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(300, 60)).repeat(3, axis=1), rng.normal(size=300)]
    result = lowdim.run(form(X), X[:, -1] > 0, reducer=SelectKBest(k=3), classifier="knn")
    assert result.tables["importance"].feature[0] == "180" and len(result.tables["importance"]) == 3


def test_permutation_finds_an_interaction_and_takes_a_category_whole():
    frame = pd.DataFrame(normal(400, 4), columns=list("abcd"))
    frame["site"] = np.array(["north", "south", "east"])[np.arange(400) % 3]
    y = (frame.a > 0) ^ (frame.site == "north")
    ranked = lowdim.run(frame, y, reducer="none").tables["importance"]
    assert set(ranked.feature[:2]) == {"a", "site"} and len(ranked) == 5
    assert ranked.importance[1] > 2 * ranked.importance[2]


def test_select_keeps_a_true_feature_in_every_fold_and_a_lucky_one_less_often():
    X, y = normal(60, 500), np.arange(60) % 2
    X[:, 7] += 3 * y
    ranked = lowdim.run(X, y, reducer={"name": "select", "n_components": 4}).tables["importance"]
    assert (ranked.feature[0], ranked.importance[0]) == ("7", 1)
    assert ranked.importance.sum() == pytest.approx(4) and ranked.importance[3] < 0.8


def test_test_rows_play_no_part(planted):
    X, y = planted
    tables = [
        lowdim.run(X[:200], y[:200], dataset={"test_path": rows, "test_label": labels}).tables[
            "importance"
        ]
        for rows, labels in ((X[200:], y[200:]), (5 * X[200:, ::-1], 1 - y[200:]))
    ]
    pd.testing.assert_frame_equal(*tables)


def test_a_spectrum_gets_a_curve_and_pixels_get_a_picture():
    waves, (amount, other) = np.arange(900, 1100, 2), np.random.default_rng(1).random((2, 210))
    peaks = np.exp(-np.square((waves - np.array([[950], [1040]])) / 8))
    spectra = pd.DataFrame(np.c_[amount, 3 * other] @ peaks + normal(210, 100) / 500, columns=waves)
    result = lowdim.run(spectra, amount, prepare={"scale": "center"}, reducer={"n_components": 2})
    assert isinstance(curve := exhibit(result), Curves)
    assert curve.charts[0].series[0].x[curve.charts[0].series[0].y.argmax()] == 950
    mixed = spectra.assign(site=["north", "south"] * 105)[["site", *waves]]
    result = lowdim.run(mixed, amount, prepare={"scale": "center"}, reducer={"n_components": 3})
    line = exhibit(result, "importance_spectrum").charts[0].series[0]
    assert line.x[line.y.argmax()] == 950 and exhibit(result).labels[0] == "950"
    assert "952" not in exhibit(result).labels

    images, y = normal(210, 120).reshape(-1, 10, 12), np.arange(210) % 2
    images[:, 2, 9] += 4 * y
    assert isinstance(picture := exhibit(lowdim.run(images, y, classifier="logistic")), Shades)
    assert np.argwhere(picture.values == picture.values.max()).tolist() == [[2, 9]]


def test_an_embedding_shows_the_texts_at_the_ends_of_the_dimension_that_matters():
    vectors, y = normal(200, 20), np.arange(200) % 2
    vectors[:, 0] *= 9
    vectors[:, 1] += 6 * y
    texts = [f"this is {'good' if label else 'bad'} item {n}" for n, label in enumerate(y)]
    frame = pd.DataFrame({"vector": list(vectors), "review": texts})
    result = lowdim.run(frame, y, reducer={"n_components": 3}, prepare={"scale": "center"})
    ends = pd.DataFrame(exhibit(result, "dimensions").table)
    assert ends.dimension[:6].tolist() == [2] * 6
    assert ends.review[:6].str.contains("good").tolist() == [False] * 3 + [True] * 3


def test_a_model_that_refuses_other_rows_costs_only_the_ranking(planted):
    X, y = np.maximum(planted[0], 0), planted[1]
    result = lowdim.run(X, y, reducer=decomposition.NMF(3), classifier=MultinomialNB())
    assert "accuracy" in result.metrics and "importance" not in result.tables
    assert "could not be ranked: Negative values" in exhibit(result).caption


@pytest.mark.long
def test_zyxin_is_among_the_first_genes_for_leukaemia(auto_defaults):
    golub = shared("as-saved/golub")
    dataset = {"transpose": True, "test_path": golub / "data_set_ALL_AML_independent.csv"}
    result = lowdim.run(golub / "data_set_ALL_AML_train.csv", golub / "actual.csv", dataset=dataset)
    assert "X95735_at" in set(result.tables["importance"].feature[:20])
