import tracemalloc

import numpy as np
import pandas as pd
import pytest
from helpers import normal
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import decomposition
from sklearn.datasets import load_iris

import lowdim
from lowdim import PCA, LowdimError

SOLVERS = ["covariance", "gram", "randomized", "incremental"]


def reference(X, n_components=None, **options):
    return decomposition.PCA(n_components, svd_solver="full", **options).fit(X.astype(float))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("whiten", [False, True])
def test_every_solver_gives_the_full_svd_with_its_signs(digits, solver, form, whiten):
    X = digits[0][:400]
    ours = PCA(10, solver=solver, whiten=whiten, batch_size=64).fit(form(X))
    theirs = reference(X, 10, whiten=whiten)
    for name in ["components", "explained_variance", "explained_variance_ratio", "singular_values"]:
        assert_allclose(getattr(ours, f"{name}_"), getattr(theirs, f"{name}_"), 1e-5, 1e-4)
    assert_allclose(ours.noise_variance_, theirs.noise_variance_, 1e-5)
    scores = ours.transform(form(X))
    assert_allclose(scores, theirs.transform(X), atol=5e-3)
    assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=5e-3)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("turned", [False, True])
def test_without_centring_every_solver_gives_the_truncated_svd(digits, solver, form, turned):
    X = digits[0][:400].T if turned else digits[0][:400]
    ours = PCA(5, center=False, solver=solver, batch_size=16).fit(form(X))
    left, values, right = np.linalg.svd(X, full_matrices=False)
    assert_allclose(ours.singular_values_, values[:5], 1e-6)
    restored = ours.inverse_transform(ours.transform(form(X)))
    assert_allclose(restored, left[:, :5] * values[:5] @ right[:5], atol=1e-2)
    left_over = np.mean((restored - X) ** 2) / X.var(axis=0).mean()
    assert_allclose(ours.explained_variance_ratio_.sum(), 1 - left_over, 1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
def test_without_centring_the_mean_does_not_fill_a_share(solver):
    X = normal(300, 40) * 0.9 ** np.arange(40) + 10
    assert (
        0
        <= PCA(0.95, center=False, solver=solver).fit(X).n_components_
        - reference(X, 0.95).n_components_
        <= 1
    )


def test_without_centring_wide_rows_come_back_whole_and_in_batches():
    X = normal(12, 5000) + 1
    whole = PCA(center=False).fit(X)
    assert_allclose(whole.inverse_transform(whole.transform(X)), X, atol=1e-9)
    for width in (30, 5000):
        batched = PCA(3, center=False).partial_fit(X[:6, :width]).partial_fit(X[6:, :width])
        assert_allclose(batched.singular_values_, np.linalg.svd(X[:, :width])[1][:3])


def test_auto_leaves_only_rows_of_unit_length_uncentred():
    X = normal(50, 40) + 1
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    with_a_blank, with_a_stray = np.vstack([unit, 0 * X[0]]), np.vstack([unit, X[0]])
    for rows in (unit, unit.astype(np.float16), unit.round(3), sparse.csr_array(with_a_blank)):
        assert not PCA(2, center="auto").fit(rows).mean_.any()
    for pca, rows in ((PCA(2), unit), (PCA(2, center="auto"), with_a_stray)):
        assert_allclose(pca.fit(rows).mean_, rows.mean(axis=0))


@given(st.integers(3, 40), st.integers(1, 400), st.sampled_from([0, 1e6]), st.integers(0, 999))
def test_any_shape_gives_orthonormal_axes_and_the_true_variances(rows, columns, offset, seed):
    X = np.random.default_rng(seed).normal(size=(rows, columns)) + offset
    pca = PCA().fit(X)
    assert pca.n_components_ == pca.rank_ == min(rows - 1, columns)
    assert_allclose(pca.components_ @ pca.components_.T, np.eye(pca.rank_), atol=1e-7)
    assert_allclose(pca.explained_variance_, reference(X).explained_variance_[: pca.rank_], 1e-6)
    assert_allclose(pca.inverse_transform(pca.transform(X)), X, atol=1e-6, rtol=0)


@pytest.mark.parametrize("solver", SOLVERS)
def test_an_offset_in_float32_loses_nothing(solver):
    X = (normal(1000, 3) * [3, 2, 1] + 1e4).astype(np.float32)
    assert_allclose(PCA(3, solver=solver).fit(X).explained_variance_, [8.844, 3.731, 1.044], 1e-3)


def test_large_float32_data_keeps_a_faint_direction():
    rng = np.random.default_rng(0)
    mixing = np.linalg.qr(rng.normal(size=(200, 200)))[0]
    X = (rng.normal(size=(260_000, 200)) * np.geomspace(1e3, 1e-1, 200) @ mixing).astype(np.float32)
    truth = np.linalg.eigvalsh(np.cov(X.T, dtype=float))[::-1]
    for count in (5, 190):
        assert_allclose(PCA(count).fit(X).explained_variance_, truth[:count], 1e-4)


def test_whitening_drops_directions_without_variance(digits):
    X = digits[0][:1000]
    pca, odd = PCA(whiten=True).fit(X), X[:1].copy()
    odd[0, 0] = 1
    assert pca.n_components_ == np.linalg.matrix_rank(X - X.mean(axis=0)) < 64
    assert np.abs(pca.transform(odd)).max() < 10


@pytest.mark.parametrize("solver", ["auto", "randomized"])
def test_runs_repeat_to_the_byte(solver):
    X = normal(600, 100)
    assert_array_equal(
        PCA(10, solver=solver).fit_transform(X), PCA(10, solver=solver).fit(X).transform(X)
    )


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_variance_share_works_with_every_solver(digits, solver):
    assert PCA(0.95, solver=solver).fit(digits[0]).n_components_ == 29


@pytest.mark.parametrize("wanted", [0, 1.0, 10.0, 65, -1, True, "most"])
def test_impossible_counts_get_the_range(digits, wanted):
    with pytest.raises(LowdimError, match="from 1 to 64"):
        PCA(wanted).fit(digits[0])


def test_mle_agrees_with_the_reference():
    iris = load_iris().data
    assert (PCA("mle").fit(iris).n_components_, PCA(0.97).fit(iris).n_components_) == (3, 2)
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(80, 12)) * rng.choice([1, 1, 1.4, 3], 12)
        assert PCA("mle").fit(X).n_components_ == reference(X, "mle").n_components_


@pytest.mark.parametrize(
    ("X", "cause"),
    [(normal(5, 20), "more rows than"), (np.vstack([np.eye(4), -np.eye(4)]), "same variance")],
)
def test_mle_names_why_it_cannot_choose(X, cause):
    with pytest.raises(LowdimError, match=cause):
        PCA("mle").fit(X)


def test_the_published_worked_example():
    X = [
        [84, 65, 61, 72, 79, 81],
        [64, 77, 77, 76, 55, 70],
        [65, 67, 63, 49, 57, 67],
        [74, 80, 69, 75, 63, 74],
        [84, 74, 70, 80, 74, 82],
    ]
    pca = PCA(3).fit(X)
    assert_allclose(np.abs(pca.transform(X)[0]), [16.14860528, 12.48396235, 2.05120596])
    assert_allclose(pca.inverse_transform(pca.transform(X))[0, 0], 84.6267619)


def test_partial_fits_add_up_to_one_fit(digits):
    pca = PCA(0.9)
    for batch in np.split(digits[0], [5, 6, 700]):
        pca.partial_fit(batch)
    assert_allclose(pca.components_, reference(digits[0], 0.9).components_, atol=1e-8)
    continued = PCA(0.9).fit(digits[0][:40]).partial_fit(digits[0][40:])
    assert_allclose(continued.components_, pca.components_, atol=1e-8)


def test_the_truncated_incremental_solver_finds_the_leading_directions():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 6)) * [9, 8, 7, 6, 5, 4] @ rng.normal(size=(6, 5000))
    X += rng.normal(size=X.shape) + np.arange(300)[:, None] / 10
    ours, theirs = PCA(5, solver="incremental", batch_size=50).fit(X), reference(X, 5)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_, 1e-4)
    assert_allclose(ours.components_, theirs.components_, atol=1e-4)
    assert "approximate" in ours.remarks()[0]


def test_a_memmap_is_neither_copied_nor_written(tmp_path):
    np.save(tmp_path / "X.npy", normal(50_000, 100).astype(np.float32))
    before, X = (tmp_path / "X.npy").read_bytes(), np.load(tmp_path / "X.npy", mmap_mode="r+")
    PCA(2).fit(X[:10])
    tracemalloc.start()
    with lowdim.compute(n_jobs=2):
        PCA(10, solver="incremental", batch_size=500).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    X.flush()
    assert peak < X.nbytes / 5
    assert (tmp_path / "X.npy").read_bytes() == before


def test_an_unreachable_share_of_huge_data_is_refused_early():
    X = sparse.random_array((6000, 6000), density=0.002, format="csr", random_state=0)
    with pytest.raises(LowdimError, match="Give a count"):
        PCA(0.95).fit(X)


def uneven(rows, columns, dtype=np.float64):
    X = sparse.random_array((rows, columns), density=0.05, format="csr", random_state=0)
    return sparse.csr_array(X * np.arange(1, columns + 1) ** -0.5, dtype=dtype)


@pytest.mark.parametrize("shape", [(900, 400), (400, 3000)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csr_array.toarray])
def test_iterating_from_either_side_gives_the_full_svd(shape, dtype, form):
    X = uneven(*shape, dtype)
    ours, theirs = PCA(30, solver="randomized").fit(form(X)), reference(X.toarray(), 30)
    assert_allclose(ours.explained_variance_, theirs.explained_variance_, 1e-5)
    assert_allclose(ours.components_, theirs.components_, atol=2e-3)
    assert_allclose(ours.components_ @ ours.components_.T, np.eye(30), atol=1e-5)
    with lowdim.compute(n_jobs=1):
        assert_array_equal(PCA(30, solver="randomized").fit(form(X)).components_, ours.components_)


@pytest.mark.parametrize("shape", [(900, 400), (400, 3000)])
@pytest.mark.parametrize(("scale", "offset"), [(1e4, 0), (2e5, 0), (1, 1e4)])
def test_one_large_column_does_not_drown_the_iteration(shape, scale, offset):
    X = uneven(*shape, np.float32).toarray()
    X[:, 0] = X[:, 0] * scale + offset
    ours = PCA(10, solver="randomized").fit(sparse.csr_array(X))
    assert_allclose(ours.explained_variance_, reference(X, 10).explained_variance_, 1e-4)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_iteration_does_not_mind_the_unit(scale):
    X = normal(700, 450)
    found = PCA(10, solver="randomized").fit(scale * X).explained_variance_ / scale**2
    assert_allclose(found, reference(X, 10).explained_variance_, 1e-5)


@pytest.mark.parametrize("wanted", [5, 0.5])
def test_wide_rows_that_are_all_alike_are_refused(wanted):
    with pytest.raises(LowdimError, match="are the same"):
        PCA(wanted, solver="randomized").fit(np.ones((450, 700)))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("rows", [3, slice(None)])
@pytest.mark.filterwarnings("error")
def test_every_solver_refuses_what_is_not_finite(solver, value, rows):
    X = normal(30, 8)
    X[:, :2], X[rows, 4] = 0, value
    with pytest.raises(ValueError, match=r"contains (NaN|infinity)"):
        PCA(2, solver=solver).fit(X)


def test_a_variance_is_found_as_often_as_it_occurs():
    levels = np.r_[np.repeat(np.arange(40), 12), np.repeat(np.arange(40, 700), 660 * [11])]
    X = sparse.csr_array(
        (np.linspace(1, 0.5, 700).round(1)[levels], (np.arange(len(levels)), levels))
    )
    ours = PCA(50, solver="randomized").fit(X)
    assert_allclose(ours.explained_variance_, reference(X.toarray(), 50).explained_variance_, 1e-5)


@pytest.mark.parametrize("shape", [(900, 400), (400, 3000)])
def test_iterating_past_the_rank_finds_no_variance_there(shape):
    X = normal(shape[0], 3) @ normal(3, shape[1])
    pca = PCA(10, solver="randomized").fit(X)
    assert_allclose(pca.explained_variance_[:3], reference(X, 3).explained_variance_)
    assert not pca.explained_variance_[3:].any()
    assert_allclose(pca.components_ @ pca.components_.T, np.eye(pca.n_components_), atol=1e-9)


def test_columns_that_are_constant_in_some_blocks_count_in_the_others():
    X = normal(300, 20)
    X[:100, :8], X[100:, 5:12], X[:, 19] = 3, -2, 7
    ours, theirs = PCA(19, solver="incremental", batch_size=100).fit(X), reference(X, 19)
    assert_allclose(ours.explained_variance_, theirs.explained_variance_, atol=1e-12)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-9)


def test_truncating_equals_fitting_fewer(digits):
    cut, fitted = (
        PCA(30, whiten=True).fit(digits[0]).truncated(7),
        PCA(7, whiten=True).fit(digits[0]),
    )
    assert_allclose(cut.transform(digits[0]), fitted.transform(digits[0]), atol=1e-10)
    assert cut.noise_variance_ == pytest.approx(fitted.noise_variance_)


def test_feature_names():
    frame = pd.DataFrame(normal(9, 3), columns=list("abc"))
    pca = PCA(2).set_output(transform="pandas").fit(frame)
    assert list(pca.feature_names_in_) == list("abc")
    assert list(pca.transform(frame).columns) == ["pca0", "pca1"]


def test_torch_pca_is_exact_on_tensors(digits):
    import torch

    X, theirs = torch.tensor(digits[0], dtype=torch.float32), reference(digits[0], 10)
    pca = lowdim.TorchPCA(10).fit(X)
    assert_allclose(pca.explained_variance_, theirs.explained_variance_, 1e-4)
    scores = pca.transform(X)
    assert isinstance(scores, torch.Tensor) and isinstance(
        pca.inverse_transform(scores), torch.Tensor
    )
    assert_allclose(scores, theirs.transform(digits[0]), atol=1e-3)


def test_a_few_components_of_wide_sparse_rows_need_no_room_for_all_directions():
    X = sparse.random_array((400, 50_000), density=0.002, format="csr", random_state=0)
    with lowdim.compute(memory="128MB"):
        found = lowdim.PCA(5).fit(X).explained_variance_
    assert_allclose(found, lowdim.PCA(5, solver="gram").fit(X).explained_variance_, rtol=1e-4)
