import numpy as np
import pytest
from helpers import normal
from numpy.testing import assert_allclose
from sklearn import decomposition, discriminant_analysis, manifold
from sklearn.datasets import load_wine, make_swiss_roll
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from lowdim import LDA, LLE, PCA, SVC, Isomap, KernelPCA, LowdimError


def assert_same_up_to_sign(ours, theirs, atol):
    assert_allclose(ours * np.sign(np.sum(ours * theirs, axis=0)), theirs, atol=atol)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "sigmoid", "cosine"])
def test_kernel_pca_matches_the_reference_on_new_rows(digits, kernel):
    train, new = digits[0][:300] / 16, digits[0][300:400] / 16
    ours = KernelPCA(5, kernel=kernel, gamma=0.02).fit(train)
    theirs = decomposition.KernelPCA(5, kernel=kernel, gamma=0.02, eigen_solver="dense").fit(train)
    assert_same_up_to_sign(ours.transform(new), theirs.transform(new), 1e-8)


@pytest.mark.parametrize("max_exact_rows", [3000, 100])
def test_the_linear_kernel_is_pca_with_its_signs(digits, max_exact_rows):
    X = digits[0][:600]
    kernel_pca = KernelPCA(0.95, kernel="linear", max_exact_rows=max_exact_rows, n_landmarks=550)
    assert_allclose(kernel_pca.fit_transform(X), PCA(0.95).fit_transform(X), atol=0.05)


def test_landmarks_come_close_to_the_exact_solution(digits):
    X = digits[0][:1200]
    exact, quick = KernelPCA(5).fit(X), KernelPCA(5, max_exact_rows=500, n_landmarks=400).fit(X)
    assert (exact.solver_, quick.solver_) == ("exact", "400 landmarks")
    assert_same_up_to_sign(quick.transform(X), exact.transform(X), 0.03)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid"])
def test_the_default_gamma_follows_the_scale(digits, kernel):
    X, y = digits
    model = make_pipeline(KernelPCA(20, kernel=kernel), SVC()).fit(X[:500], y[:500])
    assert model.score(X[1000:], y[1000:]) > 0.92


def test_the_sigmoid_kernel_keeps_its_positive_eigenvalues():
    fitted = KernelPCA(kernel="sigmoid").fit(normal(20, 3))
    assert fitted.eigenvalues_.min() > 0 and 3 <= fitted.n_components_ < 19


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_preimage_keeps_the_mean_and_the_shape(kernel):
    X = normal(100, 2) * 50 + 1e4
    fitted = KernelPCA(0.99, kernel=kernel).fit(X)
    assert np.square(fitted.inverse_transform(fitted.transform(X)) - X).mean() < 0.05 * X.var()


def test_lda_matches_the_reference():
    X, y = load_wine(return_X_y=True)
    theirs = discriminant_analysis.LinearDiscriminantAnalysis().fit(X, y).transform(X)
    ours = LDA(shrinkage=0).fit(X, y).transform(X)
    assert_same_up_to_sign(ours / ours.std(axis=0), theirs / theirs.std(axis=0), 1e-4)


@pytest.mark.parametrize("shrinkage", ["auto", 0])
def test_lda_keeps_a_perfect_feature(shrinkage):
    y = np.arange(200) % 2
    X = np.column_stack([y, normal(200, 1)])
    assert make_pipeline(LDA(shrinkage=shrinkage), LogisticRegression()).fit(X, y).score(X, y) == 1


def test_lda_refuses_more_than_the_classes_allow(digits):
    with pytest.raises(LowdimError, match="from 1 to 9"):
        LDA(10).fit(*digits)


def test_manifold_learners_unroll_the_swiss_roll():
    X, along = make_swiss_roll(800, random_state=0)
    ours = Isomap().fit_transform(X)
    assert_same_up_to_sign(ours, manifold.Isomap(n_neighbors=10).fit(X).transform(X), 1e-5)
    for embedded in (ours, LLE().fit_transform(X)):
        assert abs(np.corrcoef(embedded[:, 0], along)[0, 1]) > 0.95


@pytest.mark.parametrize("learner", [Isomap, LLE])
def test_manifold_learners_refuse_a_size_that_cannot_fit(learner):
    with pytest.raises(LowdimError, match=r"at most 10,000 training rows.*Use kernel PCA"):
        learner().fit(normal(60_000, 3))
