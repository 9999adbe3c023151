import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import normal
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import pairwise_kernels

from lowdim.classifiers.svm import matrices
from lowdim.numerics.kernels import Kernel


def columns_of(kernel, A, B, dtype):
    matrix = matrices.of_factors(kernel, kernel.left(A, dtype), kernel.left(B, dtype))
    return matrix.columns(np.arange(len(B)))


@given(
    st.integers(1, 30),
    st.integers(1, 140),
    st.integers(1, 70),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from(["rbf", "linear", "poly"]),
)
def test_blocks_and_their_sums_are_the_kernels(n_rows, n_columns, depth, dtype, name):
    A, B = np.split(normal(n_rows + n_columns, depth), [n_rows])
    options = {"gamma": 1 / depth, "degree": 2, "coef0": 1.0}
    truth = pairwise_kernels(A, B, name, filter_params=True, **options)
    columns, rows = columns_of(Kernel(name, **options), A, B, dtype), np.arange(n_rows)
    block, weights, limit = columns.block(rows), A[:, 0], 1000 * np.finfo(dtype).eps
    assert_allclose(block[:, :n_columns], truth, limit, limit)
    assert_allclose(sums := columns.sums(weights, rows), weights @ truth, limit, 10 * limit)
    for stored in (rows, rows[: n_rows // 6 * 6]):
        assert_array_equal(columns.sums(weights, rows, block, stored), sums)


@pytest.mark.parametrize(("dtype", "reach"), [(np.float32, 10), (np.float64, 36)])
def test_the_exponential_is_as_exact_as_its_argument(dtype, reach):
    x = np.linspace(0, reach, 10**5).astype(dtype)[:, None]
    found = columns_of(Kernel("rbf", 0.5), x[:1], x, dtype).block(np.arange(1))[0, : len(x)]
    exponents = x[:, 0].astype(np.longdouble) ** 2 / 2
    errors = np.abs(found / np.exp(-exponents) - 1)
    assert np.all(errors < np.finfo(dtype).eps * (3 + 1.5 * exponents))


FIT = """
import hashlib, sys
import numpy as np
from lowdim.numerics import simd
simd.HAS_AVX512 ^= sys.argv[1] == "other"
from lowdim import SVC
X = np.random.default_rng(0).normal(size=(2500, 70))
y = np.digitize(X[:, 0] + X[:, 1], [-2, -1, 0.3])
for rows in (2500, 101):
    model = SVC().fit(X[:rows], y[:rows])
    print(hashlib.md5(model.decision_function(X[:77]).tobytes()).hexdigest())
"""


@pytest.mark.long
@pytest.mark.release
def test_the_tile_of_another_vector_width_changes_no_bit(tmp_path):
    own = subprocess.check_output([sys.executable, "-c", FIT, "own"])
    apart = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", FIT, "other"], env=apart) == own
