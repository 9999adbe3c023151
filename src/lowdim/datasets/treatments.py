"""What comes before the scaling of columns: a logarithm, or a spectrum's pretreatment."""

import numpy as np

PER_ROW = ("l2", "snv", "msc", "derivative1", "derivative2")
_POLYNOMIAL = 2  # the degree of Savitzky and Golay's fit


def per_row(name: str, rows: np.ndarray, reference: np.ndarray | None, window: int) -> np.ndarray:
    """`reference` is the mean training row, for `msc`."""
    if name == "l2":
        return rows / nonzero(np.linalg.norm(rows, axis=1, keepdims=True))
    if name.startswith("derivative"):
        from scipy.signal import savgol_filter

        return savgol_filter(rows, window, _POLYNOMIAL, deriv=int(name[-1]), axis=1)
    centred = rows - rows.mean(axis=1, keepdims=True)
    if name == "snv":
        return centred / nonzero(centred.std(axis=1, keepdims=True))
    assert reference is not None
    shape = reference - reference.mean()
    gains = centred @ shape / nonzero(shape @ shape)
    return centred / np.where(gains == 0, 1, gains)[:, None] + reference.mean()


def logarithm(values: np.ndarray, unit: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """`unit` is a column's least positive value, and `shift` is 1 if it also has zeros, else 0.

    So counts become log(1 + x), and positive amounts log(x), whatever their unit.
    """
    return np.log(np.maximum(values / unit + shift, (1 + shift) / 2))


def nonzero(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, 1.0)
