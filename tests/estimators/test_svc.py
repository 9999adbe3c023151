import signal
import threading
import time

import numpy as np
import pytest
from helpers import normal
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import laplacian_kernel, pairwise_kernels, rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import lowdim
from lowdim import PCA, SVC
from lowdim.classifiers.svm import pairs, shrinking, winners
from lowdim.numerics import resources


def problem(kind, n=1400, classes=2, seed=0):
    X, y = make_classification(
        n + 1000,
        8,
        n_informative=6,
        n_classes=classes,
        weights=[0.97] if kind == "unbalanced" else None,
        flip_y=1.0 if kind == "inseparable" else 0.03,
        random_state=seed,
    )
    if kind == "unscaled":
        X *= np.geomspace(1e-2, 1e3, 8)
    if kind == "offset":
        X += 1e4
    if kind == "duplicated":
        X[n // 2 : n] = X[: n // 2]  # some with the other label
    return X[:n], y[:n], X[n:]


@pytest.fixture(params=["whole kernel", "working sets", "shrinking"])
def route(request, monkeypatch):
    """Sends a quick problem the way that a larger one would go."""
    monkeypatch.setattr(pairs, "_SMALL", 10**4 if request.param == "whole kernel" else 0)
    if request.param == "shrinking":
        monkeypatch.setattr(shrinking, "_CROWDED", 0)


def gram(model, X):
    centred = X - X.mean(axis=0) if model.kernel in ("rbf", "linear") else X
    options = {"gamma": model.gamma_, "degree": model.degree, "coef0": model.coef0}
    return pairwise_kernels(centred, metric=model.kernel, filter_params=True, **options)


def multipliers(model, n):
    beta = np.zeros(n)
    beta[model.support_] = model.dual_coef_[0]
    return beta


def assert_optimal(ours, theirs, X, y, costs):
    K, beta, signs = gram(ours, X), multipliers(ours, len(X)), 2 * y - 1
    assert abs(beta.sum()) < 1e-8 * costs.max() and np.all(beta * signs >= 0)
    assert np.all(np.abs(beta) <= costs * (1 + 1e-12))
    gradient, at_cost = signs - K @ beta, np.abs(beta) >= costs * (1 - 1e-12)
    can_rise, can_fall = (
        np.where(signs > 0, ~at_cost, beta < 0),
        np.where(signs > 0, beta > 0, ~at_cost),
    )
    assert gradient[can_rise].max() - gradient[can_fall].min() < 1.3 * ours.tol
    mine, libsvm = (np.abs(b).sum() - b @ K @ b / 2 for b in (beta, multipliers(theirs, len(X))))
    assert mine >= libsvm * (1 - 1e-5)


@pytest.mark.parametrize("C", [1e-3, 1, 1e3])
@pytest.mark.parametrize(
    "kind", ["plain", "unscaled", "offset", "duplicated", "unbalanced", "inseparable"]
)
@pytest.mark.usefixtures("route")
def test_the_optimum_is_libsvms(kind, C):
    X, y, new = problem(kind)
    ours = SVC(C=C).fit(X, y)
    theirs = svm.SVC(C=C).fit(X, y)
    assert_optimal(ours, theirs, X, y, np.full(len(y), C))
    # Both stop within `tol` of the optimum, so only rows that near the boundary may differ.
    clear = np.abs(theirs.decision_function(new)) > (0.05 if C > 1 else 2e-3)
    assert_array_equal(ours.predict(new)[clear], theirs.predict(new)[clear])


@given(st.integers(0, 9999), st.sampled_from(["rbf", "linear", "poly"]), st.floats(-2, 1.5))
def test_weighted_problems_reach_the_optimum(seed, kernel, log_c):
    X, y, _ = problem("plain", n=120, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.2, 3, len(y))
    options = {"C": 10**log_c, "kernel": kernel, "coef0": 1.0, "class_weight": {0: 2.0}}
    ours, theirs = (model(**options).fit(X, y, weights) for model in (SVC, svm.SVC))
    assert_optimal(ours, theirs, X, y, options["C"] * weights * np.where(y == 0, 2, 1))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kernel": "linear", "C": 0.1},
        {"kernel": "poly", "degree": 2, "coef0": 1.0, "class_weight": "balanced"},
        {"kernel": "sigmoid", "gamma": 0.005, "coef0": -0.5},
        {"kernel": laplacian_kernel},
        {"gamma": "auto", "decision_function_shape": "ovo"},
    ],
)
def test_decisions_and_attributes_match_libsvm(options, classes, monkeypatch):
    monkeypatch.setattr(pairs, "_SMALL", 276)  # some of the four classes are larger
    X, y, new = problem("plain", n=1100, classes=classes)
    labels = np.array(["b", "d", "a", "c"])[y]
    ours, theirs = (model(tol=1e-6, **options).fit(X, labels) for model in (SVC, svm.SVC))
    assert_array_equal(ours.predict(new), theirs.predict(new))
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), atol=1e-3)
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=2e-2)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)


def test_a_precomputed_kernel_works_in_a_search():
    X, y, new = problem("plain", n=300, classes=3)
    ours, theirs = (
        GridSearchCV(model(kernel="precomputed"), {"C": [0.1, 3]}, cv=3).fit(laplacian_kernel(X), y)
        for model in (SVC, svm.SVC)
    )
    assert_allclose(ours.best_score_, theirs.best_score_)
    assert (
        np.mean(ours.predict(laplacian_kernel(new, X)) == theirs.predict(laplacian_kernel(new, X)))
        > 0.998
    )


def test_a_pipeline_search_agrees_with_the_stock_one(digits):
    X, y = digits[0][:500], digits[1][:500]
    grid = {"pca__n_components": [5, 20], "svc__C": [0.1, 10]}
    ours, theirs = (
        GridSearchCV(make_pipeline(PCA(), model()), grid, cv=3).fit(X, y)
        for model in (SVC, svm.SVC)
    )
    assert_allclose(
        ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"], atol=3e-3
    )


def test_a_weight_is_a_repeated_row():
    X, y, new = problem("plain", n=100)
    counts, model = np.arange(100) % 3, SVC(gamma=0.1, tol=1e-9)
    repeated = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).decision_function(new)
    assert_allclose(model.fit(X, y, counts).decision_function(new), repeated, atol=1e-7)


def test_float64_is_used_only_where_it_is_needed():
    X, y, _ = problem("plain")
    assert SVC().fit(X, y).precision_ == SVC().fit(X + 1e4, y).precision_ == "float32"
    assert SVC(C=1e4).fit(X, y).precision_ == SVC(gamma=1e3).fit(X, y).precision_ == "float64"


@pytest.mark.parametrize("classes", [2, 3])
def test_threads_and_cache_size_change_no_bit(classes):
    X, y, new = problem("plain", n=5000, classes=classes)
    X, new = np.tile(X, 10), np.tile(new, 10)
    results = []
    for n_jobs, megabytes in [(1, 4000), (3, 4000), (2, 53), (1, 57)]:
        with resources.using(n_jobs=n_jobs, memory=megabytes * resources.MB):
            results.append(SVC().fit(X, y).decision_function(new))
        assert_array_equal(results[-1], results[0])


def test_a_hopeless_problem_ends_and_says_so():
    y = np.random.default_rng(0).integers(2, size=100)
    with pytest.warns(ConvergenceWarning):
        assert SVC(kernel="linear").fit(normal(100, 2) * 1e4, y).n_iter_[0] == 10**7


def test_ctrl_c_stops_every_thread():
    X, y = normal(3000, 2) * 1e4, np.arange(3000) % 4
    SVC(max_iter=10**6).fit(normal(9, 2), np.arange(9) % 2)  # compile first
    threads = threading.active_count()
    main = threading.main_thread().ident
    timer = threading.Timer(1, signal.pthread_kill, (main, signal.SIGINT))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt), lowdim.compute(n_jobs=2):
            SVC(kernel="linear", max_iter=10**15).fit(X, y)
    finally:
        timer.join()
        signal.signal(signal.SIGINT, usual)
    time.sleep(0.1)
    assert not [t for t in threading.enumerate()[threads:] if "ThreadPool" in t.name]


@pytest.mark.parametrize(("classes", "rows"), [(2, 40), (26, 45), (40, 8), (150, 4), (30, 1)])
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_many_small_classes_get_libsvms_decisions(classes, rows):
    y = np.tile(np.arange(classes), rows + 5)
    X = normal(len(y), 20) + np.random.default_rng(1).normal(size=(classes, 20))[y]
    X, y, new = X[: classes * rows], y[: classes * rows], X[classes * rows :]
    ours, theirs = (m(tol=1e-5, decision_function_shape="ovo").fit(X, y) for m in (SVC, svm.SVC))
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), atol=1e-4)
    assert_array_equal(ours.predict(new), theirs.predict(new))


def test_trying_the_likeliest_class_first_changes_no_prediction(monkeypatch):
    centres = 1.5 * np.random.default_rng(1).normal(size=(12, 4))
    y = np.arange(6000) % 12
    X = normal(6000, 4) + centres[y]
    model, full_votes, vote = SVC().fit(X[:2000], y[:2000]), [], winners._by_full_vote
    counted = model.predict(X)
    monkeypatch.setattr(winners, "_LEAST_WORK", 0)
    monkeypatch.setattr(
        winners, "_by_full_vote", lambda e, X: full_votes.append(len(X)) or vote(e, X)
    )
    assert_array_equal(model.predict(X), counted)
    assert len(full_votes) == 2 and sum(full_votes) < 600


def test_the_margin_is_the_winners_narrowest_decision():
    X, y, new = problem("plain", n=300, classes=4)
    model = SVC(decision_function_shape="ovo").fit(X, y)
    table, (a, b) = np.full((len(new), 4, 4), np.inf), np.triu_indices(4, 1)
    table[:, a, b] = model.decision_function(new)
    table[:, b, a] = -table[:, a, b]
    assert_array_equal(
        model.margin(new), table[np.arange(len(new)), model.predict(new)].min(axis=1)
    )


def test_shrinking_finds_the_points_that_it_left_aside_wrongly(monkeypatch):
    X = normal(6000, 3)
    y = (np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] > 0).astype(int)
    sizes, solve = [], shrinking.dual.solve
    monkeypatch.setattr(shrinking, "_CROWDED", 0)
    monkeypatch.setattr(shrinking.dual, "solve", lambda *a: sizes.append(len(a[0])) or solve(*a))
    ours = SVC(C=30).fit(X, y)
    assert len(sizes) > 2 and max(sizes[1:]) < len(X) / 2
    assert_optimal(ours, svm.SVC(C=30).fit(X, y), X, y, np.full(len(y), 30))


def test_more_free_points_than_a_working_set_holds():
    X, y = normal(2500, 12), np.arange(2500) % 2
    ours, theirs = (model(C=100, gamma=0.3).fit(X, y) for model in (SVC, svm.SVC))
    assert np.sum(np.abs(ours.dual_coef_) < 100) > 2000
    assert_optimal(ours, theirs, X, y, np.full(len(y), 100))


@pytest.mark.parametrize("change", [{"C": 1.5}, {"C": 0.6}, {"gamma": 0.045}])
@pytest.mark.usefixtures("route")
def test_a_warm_start_reaches_the_optimum_in_fewer_steps(change):
    X, y, _ = problem("plain")
    warm = SVC(gamma=0.04, warm_start=True).fit(X, y).set_params(**change).fit(X, y)
    cold, theirs = (model(**{"gamma": 0.04} | change).fit(X, y) for model in (SVC, svm.SVC))
    assert_optimal(warm, theirs, X, y, np.full(len(y), warm.C))
    assert warm.n_iter_.sum() < cold.n_iter_.sum()


@pytest.mark.usefixtures("route")
def test_a_warm_start_on_one_kernel_follows_any_change_of_costs_or_rows():
    X, y, new = problem("plain", n=300, classes=3)
    K, new, weights = laplacian_kernel(X), laplacian_kernel(new, X), np.arange(300) % 3
    warm = SVC(kernel="precomputed", tol=1e-6, warm_start=True)
    for C, n, labels, weight in [
        (1, 300, y, None),
        (100, 300, y, weights),
        (0.5, 300, y, None),
        (3, 300, np.roll(y, 1), None),
        (3, 200, y, None),
        (3, 300, y, None),
        (3, 300, y % 2, None),
    ]:
        theirs = svm.SVC(kernel="precomputed", tol=1e-6, C=C)
        kept = np.arange(n) if weight is None else np.flatnonzero(weight)
        theirs.fit(K[np.ix_(kept, kept)], labels[kept], None if weight is None else weight[kept])
        warm.set_params(C=C).fit(K[:n, :n], labels[:n], weight)
        assert_allclose(
            warm.decision_function(new[:, :n]), theirs.decision_function(new[:, kept]), atol=1e-3
        )


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_plain_arrays_are_still_checked(value):
    X, y, new = problem("plain", n=50)
    model, new[3, 3] = SVC().fit(X, y), value
    for bad in (lambda: model.predict(new), lambda: SVC().fit(new[:50], y)):
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            bad()
    with pytest.raises(ValueError, match="inconsistent"):
        SVC().fit(X, y[1:])
    with pytest.raises(ValueError, match="expecting 8 features"):
        model.predict(X[:, 1:])


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(
    ("options", "scale"),
    [
        ({"kernel": "poly", "degree": 400, "gamma": 100.0}, 1),
        ({"kernel": "poly", "gamma": 1.0}, np.where(np.arange(600) == 3, 1e103, 1)[:, None]),
        ({"kernel": "linear"}, 1e160),
        ({"kernel": lambda A, B: np.where(A @ B.T < -2, -np.inf, A @ B.T)}, 1),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_kernel_that_overflows_is_refused(options, scale):
    with pytest.raises(lowdim.LowdimError, match="overflows"):
        SVC(**options).fit(scale * normal(600, 3), np.arange(600) % 2)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("weight", [None, "balanced"])
def test_a_start_does_not_choose_among_equally_good_intercepts(weight):
    for seed in range(10):  # so small a C leaves no point free
        X, y, _ = problem("plain", n=100, seed=seed)
        warm = SVC(class_weight=weight, warm_start=True).fit(X, y).set_params(C=0.01).fit(X, y)
        assert_allclose(
            warm.intercept_, SVC(C=0.01, class_weight=weight).fit(X, y).intercept_, atol=5e-3
        )


def test_threads_change_no_bit_of_a_kernel_from_blas():
    X, y, new = problem("plain", n=3200, classes=4)
    X, new, results = np.tile(X, 3), np.tile(new, 3), []
    for n_jobs in (1, 3):
        with lowdim.compute(n_jobs=n_jobs):
            results.append(SVC(kernel=rbf_kernel).fit(X, y).decision_function(new))
    assert_array_equal(*results)


def test_it_takes_scikit_learns_parameters(digits, capsys):
    X, y = digits[0], digits[1] % 2  # classes that are large enough for the cache
    theirs = svm.SVC(shrinking=False, cache_size=1, verbose=True, random_state=3).get_params()
    del theirs["probability"]
    ours = SVC(**theirs).fit(X, y)
    assert f"{len(ours.support_)} support vectors" in capsys.readouterr().out
    assert_array_equal(ours.dual_coef_, SVC().fit(X, y).dual_coef_)


def test_ties_are_broken_as_scikit_learn_breaks_them():
    rng = np.random.default_rng(0)
    X, y, new = rng.normal(size=(90, 2)), np.arange(90) % 3, rng.normal(size=(2000, 2))
    found = SVC(break_ties=True, tol=1e-6).fit(X, y).predict(new)
    assert_array_equal(found, svm.SVC(break_ties=True, tol=1e-6).fit(X, y).predict(new))
    assert (found != SVC(tol=1e-6).fit(X, y).predict(new)).any()
