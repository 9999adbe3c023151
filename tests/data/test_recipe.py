import numpy as np
import pytest
from helpers import normal
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn import preprocessing

from lowdim import LowdimError
from lowdim.datasets.dataset import Layout
from lowdim.datasets.scaling import fit_recipe

TRAIN = np.arange(60)


def features(X, scale, layout=None):
    return fit_recipe(X, TRAIN, layout or Layout("array", X.shape[1]), scale).transform(X)


@pytest.mark.parametrize(
    ("scale", "reference"),
    [
        ("standard", preprocessing.StandardScaler()),
        ("unit", preprocessing.MinMaxScaler()),
        ("l2", preprocessing.Normalizer()),
        ("snv", preprocessing.FunctionTransformer(lambda X: stats.zscore(X, axis=1))),
        ("auto", preprocessing.FunctionTransformer()),
    ],
)
def test_scaling_is_learned_from_the_training_rows_alone(scale, reference):
    X = normal(100, 4) * [1, 10, 100, 0] + 7
    X[60:, :3] += 50
    assert_allclose(features(X, scale), reference.fit(X[TRAIN]).transform(X), 1e-5, 1e-6)


@pytest.mark.parametrize(
    ("scale", "reference"),
    [
        ("standard", preprocessing.StandardScaler(with_mean=False)),
        ("unit", preprocessing.MaxAbsScaler()),
        ("l2", preprocessing.Normalizer()),
    ],
)
def test_sparse_rows_stay_sparse(scale, reference):
    X = sparse.random_array((100, 30), density=0.1, format="csr", random_state=0)
    assert_allclose(
        features(X, scale).toarray(), reference.fit(X[TRAIN]).transform(X).toarray(), 1e-6
    )


def test_missing_values_and_categories_come_from_training_rows():
    X = np.column_stack([np.r_[np.full(60, 2.0), np.full(40, 100.0)], np.arange(100) % 2 + 5])
    X[[0, 99], 0], X[99, 1] = np.nan, 77  # a category that only a test row has
    result = features(X, "none", Layout("table", 2, categorical=[1]))
    assert_array_equal(result[[0, 1, 99]], [[2, 1, 0], [2, 0, 1], [2, 0, 0]])


def test_pixels_are_divided_by_their_white():
    X = np.full((100, 2), 51, np.uint8)
    assert_allclose(features(X, "auto", Layout("pixels", 2, pixel_max=255)), 0.2)


def test_float32_does_not_swallow_a_spread_on_a_large_offset():
    X = normal(100, 2) + 1.7e9
    assert_allclose(features(X, "auto").std(axis=0), X.std(axis=0), 1e-5)


def test_values_beyond_float32_are_refused():
    with pytest.raises(LowdimError, match="beyond float32"):
        features(normal(100, 2) * 1e200, "none")
