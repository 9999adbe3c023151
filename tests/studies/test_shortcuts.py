"""Each shortcut gives what its estimator would."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lowdim.estimators import fitting
from lowdim.search import shortcuts
from lowdim.search.coordinates import Coordinates
from lowdim.search.families import built_in

SHAPES = {"tall": (90, 12), "wide": (40, 300)}


def fold(shape, n_classes, form=np.asarray):
    """Uneven classes in no order, or with none a quantity. One column is constant."""
    rng, (n, width) = np.random.default_rng(0), SHAPES[shape]
    X = rng.normal(size=(n + 25, width)) * rng.uniform(0.2, 3, width) + 1
    y = X[:, :3].sum(axis=1) + rng.normal(size=len(X))
    if n_classes:
        y = np.array(list("dcba"))[np.digitize(y, np.quantile(y, [0.2, 0.5, 0.7][: n_classes - 1]))]
    X[:, -1] = 2
    X = X.astype(np.float32)
    return Coordinates(form(X[:n]), form(X[n:]), y[:n])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("name", "options", "n_classes"),
    [
        ("pca", {}, 0),
        ("pca", {"whiten": True}, 0),
        ("pls", {}, 0),
        ("pls", {}, 4),
        ("lda", {"shrinkage": 0.3}, 4),
        ("lda", {"shrinkage": "auto"}, 4),
    ],
    ids=str,
)
def test_a_projection(name, options, n_classes, shape, form):
    rows, choice = fold(shape, n_classes, form), built_in("reducer", name)
    reducer = choice.with_options(n_components=3, **options).build(0)
    found = shortcuts.projection(choice, reducer, rows)
    reducer.fit(rows.train, rows.labels)
    signs = np.sign((reducer.transform(rows.train) * found.train).sum(axis=0))
    for ours, X in ((found.train, rows.train), (found.test, rows.test)):
        assert_allclose(ours * signs, reducer.transform(X), atol=2e-3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("weights", [None, "balanced"])
@pytest.mark.parametrize(
    ("name", "options"),
    [("svc", {"C": 10}), ("svc", {"gamma": "0.3*scale"}), ("discriminant", {"shrinkage": 0.3})],
    ids=str,
)
def test_a_classifier(name, options, weights, n_classes, shape):
    rows, choice = fold(shape, n_classes), built_in("classifier", name)
    model = choice.with_options(class_weight=weights, **options).build(0)
    found = shortcuts.response(choice, model, rows)
    assert_array_equal(found.predicted, model.fit(rows.train, rows.labels).predict(rows.test))
    assert_allclose(found.scores, fitting.class_scores(model, rows.test), atol=2e-3)
    if name == "discriminant":
        assert_allclose(found.probabilities, model.predict_proba(rows.test), atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("name", "options"),
    [("linear", {}), ("ridge", {"alpha": 30}), ("kernel_ridge", {"gamma": "3*scale"})],
    ids=str,
)
def test_a_regressor(name, options, shape):
    rows, choice = fold(shape, 0), built_in("regressor", name)
    found = shortcuts.response(choice, model := choice.with_options(**options).build(0), rows)
    expected = fitting.predict(fitting.fit(model, rows.train, rows.labels).estimator, rows.test)
    assert_allclose(found.predicted, expected, atol=1e-4)


def test_other_options_are_left_to_the_estimator():
    rows, svc = fold("tall", 2), built_in("classifier", "svc")
    for options in ({"kernel": "poly"}, {"max_iter": 3}, {"class_weight": {"c": 2}}):
        assert shortcuts.response(svc, svc.with_options(**options).build(0), rows) is None
