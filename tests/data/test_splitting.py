import numpy as np
import pytest
from helpers import normal
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import train_test_split

from lowdim import LowdimError
from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.splitting import folds, holdout, require_members, split_rows


def dataset(X, y=None, **fields):
    return Dataset(X, Layout("array", X.shape[1]), y, **fields)


@given(st.lists(st.integers(8, 60), min_size=2, max_size=6), st.integers(0, 999))
def test_splits_and_folds_are_stratified_partitions(sizes, seed):
    y = np.repeat(np.arange(len(sizes)), sizes)
    data = dataset(normal(len(y), 2), y)
    split = split_rows(data, seed=seed)
    assert_array_equal(np.sort(np.r_[split.train, split.test]), np.arange(len(y)))
    assert np.abs(np.bincount(y[split.test]) - 0.2 * np.array(sizes)).max() < 1
    parts = folds(data, split, 5, seed)
    assert_array_equal(np.sort(np.concatenate([part.test for part in parts])), split.train)
    for part in parts:
        assert_array_equal(np.sort(np.r_[part.train, part.test]), split.train)
        assert np.abs(np.bincount(y[part.test]) - np.bincount(y[split.train]) / 5).max() < 1


@given(st.integers(0, 999), st.booleans(), st.sampled_from([np.asarray, sparse.csr_array]))
def test_groups_and_copies_never_cross_a_split(seed, pure, form):
    rng = np.random.default_rng(seed)
    groups, X = rng.integers(80, size=300), normal(300, 3)
    y = groups % 2 if pure else rng.integers(2, size=300)
    X[:12] = X[-12:]
    data = dataset(form(X), y, groups=groups)
    split = split_rows(data, seed=seed)
    for part in [split, *folds(data, split, 3, seed), *holdout(data, split, 0.2, seed)]:
        assert not set(groups[part.train]) & set(groups[part.test])
        assert not set(X[part.train, 0]) & set(X[part.test, 0])


def test_a_file_of_triplicates_does_not_leak_and_a_coarse_table_still_splits():
    X = np.tile(normal(100, 4), (3, 1))
    split = split_rows(dataset(X), seed=0)
    assert not set(X[split.train, 0]) & set(X[split.test, 0])
    coarse = np.random.default_rng(0).integers(2, size=(300, 2))
    split = split_rows(dataset(coarse, coarse[:, 0] ^ coarse[:, 1]), seed=0)
    assert len(np.unique(coarse[split.train], axis=0)) == 4


def test_training_rows_that_copy_the_users_test_rows_are_left_out():
    X, is_test = normal(50, 3), np.arange(50) >= 40
    X[3] = X[45]
    assert 3 not in split_rows(dataset(X, is_test=is_test), seed=0).train
    assert 3 in split_rows(dataset(X, is_test=is_test, published=True), seed=0).train


def test_the_plain_split_is_scikit_learns():
    split = split_rows(dataset(normal(150, 2)), seed=42, split="plain")
    assert_array_equal(
        split.test, train_test_split(np.arange(150), test_size=0.2, random_state=42)[1]
    )


def test_limits_take_a_stratified_sample_or_the_first_rows():
    y = np.repeat([0, 1], [750, 250])
    sample = split_rows(dataset(normal(1000, 2), y), seed=0, max_train=100, max_test=20)
    assert (list(np.bincount(y[sample.train])), list(np.bincount(y[sample.test]))) == (
        [75, 25],
        [15, 5],
    )
    first = split_rows(dataset(normal(1000, 2)), seed=0, test_size=0, max_train=9, take="first")
    assert (list(first.train), len(first.test)) == (list(range(9)), 0)
    with pytest.raises(LowdimError, match="no training rows: 1"):
        split_rows(dataset(normal(1000, 2), y), seed=0, max_train=9, take="first")


def test_a_class_too_small_for_the_folds_is_named():
    data = dataset(normal(44, 2), np.repeat(["big", "rare"], [40, 4]))
    with pytest.raises(LowdimError, match=r"'rare' has 3 .* study\.folds=3"):
        require_members(data, split_rows(data, seed=0), 5, "5 folds")
