import numpy as np
import pytest
from helpers import normal
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, sparse

from lowdim import LowdimError
from lowdim.datasets.dataset import Layout
from lowdim.datasets.scaling import fit_recipe

TRAIN = np.arange(30)
SPECTRA = np.exp(normal(40, 50).cumsum(axis=1) / 9)


def treated(X, scale, window=11, **layout):
    return fit_recipe(X, TRAIN, Layout("table", X.shape[1], **layout), scale, window).transform(X)


def scatter_corrected(X):
    lines = [np.polyfit(X[TRAIN].mean(axis=0), row, 1) for row in X]
    return np.array([(row - offset) / gain for row, (gain, offset) in zip(X, lines, strict=True)])


REFERENCES = {
    "center": lambda X: X,
    "log": np.log,
    "msc": scatter_corrected,
    "derivative1": lambda X: signal.savgol_filter(X, 7, 2, deriv=1),
    "derivative2": lambda X: signal.savgol_filter(X, 7, 2, deriv=2),
}


@pytest.mark.parametrize("scale", REFERENCES)
def test_each_is_its_formula_centred_on_the_training_rows(scale):
    X = SPECTRA + np.linspace(0, 3, 50)
    expected = REFERENCES[scale](X)
    assert_allclose(
        found := treated(X, scale, 7), expected - expected[TRAIN].mean(axis=0), 1e-4, 1e-6
    )
    X[30:] *= 99
    assert_array_equal(treated(X, scale, 7)[TRAIN], found[TRAIN])


def test_counts_get_the_logarithm_of_one_more_in_any_unit():
    counts = np.random.default_rng(0).poisson(1.5, (40, 6)).astype(float)
    logs = np.log1p(counts)
    assert_allclose(treated(counts * 1e-5, "log"), logs - logs[TRAIN].mean(axis=0), atol=1e-6)
    assert_allclose(treated(sparse.csr_array(counts), "log").toarray(), logs, atol=1e-6)


@pytest.mark.parametrize("scale", ["snv", "msc", "derivative2"])
def test_a_column_beside_the_spectrum_is_no_part_of_it(scale):
    X = np.column_stack([np.arange(40) % 2, 300 + 40 * normal(40, 1), SPECTRA])
    found = treated(X, scale, categorical=[0], levels=[["a", "b"]], spectrum=[2, 52])
    alone = treated(SPECTRA, scale)
    assert_allclose(found[:, 1:51], alone - alone[TRAIN].mean(axis=0), 1e-4, 1e-5)
    assert found[TRAIN, 0].var() == pytest.approx(alone[TRAIN].var(axis=0).mean(), rel=1e-3)


def test_what_cannot_be_treated_is_refused():
    with pytest.raises(LowdimError, match="11 points"):
        treated(SPECTRA[:, :5], "derivative1")
    with pytest.raises(LowdimError, match="every zero"):
        treated(sparse.csr_array(SPECTRA), "msc")
