"""Means and centred sums that merge across blocks without losing digits to an offset."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from lowdim.numerics.blocks import (
    Rows,
    dense,
    is_sparse,
    map_blocks,
    rows_per_block,
    spans,
    stored_width,
)
from lowdim.numerics.devices import matmul

_UNIT_WITHIN = 0.01


@dataclass
class Moments:
    """The count, the mean, and the centred sum of squares: a matrix, or only its diagonal."""

    count: int
    mean: np.ndarray
    scatter: np.ndarray

    @classmethod
    def with_products(cls, block: Rows, dtype: type = np.float64) -> Self:
        """Products are taken in `dtype`, after centring; the rest is float64."""
        block = dense(block)
        varies = _varying_columns(block)
        if varies.all():
            return cls._with_all_products(block, dtype)
        # Pictures' margins and rare words are constant. One such column stands for all.
        taken = np.append(np.flatnonzero(varies), varies.argmin())
        some = cls._with_all_products(block.take(taken, axis=1), dtype)
        place = np.where(varies, np.cumsum(varies) - 1, len(taken) - 1)
        mean = np.where(varies, some.mean[place], block[0])
        some.scatter[-1] = some.scatter[:, -1] = 0
        return cls(len(block), mean, some.scatter.take(place, axis=1)[place])

    @classmethod
    def _with_all_products(cls, block: np.ndarray, dtype: type) -> Self:
        mean = block.mean(axis=0, dtype=np.float64)
        centre = mean.astype(dtype)
        centred = np.subtract(block, centre, dtype=dtype)
        scatter = matmul(centred.T, centred).astype(np.float64, copy=False)
        rounding = mean - centre
        if np.any(len(block) * rounding**2 > 1e-9 * scatter.diagonal()):
            _add_outer(scatter, rounding, -len(block))
        return cls(len(block), mean, scatter)

    @classmethod
    def of_columns(cls, block: Rows) -> Self:
        count, width = block.shape
        if not is_sparse(block):
            mean = block.mean(axis=0, dtype=np.float64)
            return cls(count, mean, np.square(block - mean).sum(axis=0))
        mean = np.bincount(block.indices, block.data, width) / count
        zeros = count - np.bincount(block.indices, minlength=width)
        stored = np.bincount(block.indices, (block.data - mean[block.indices]) ** 2, width)
        return cls(count, mean, stored + zeros * mean**2)

    def about_the_origin(self) -> Self:
        """The same sums without centring, as if the mean were zero."""
        products = np.outer if self.scatter.ndim == 2 else np.multiply
        scatter = self.scatter + self.count * products(self.mean, self.mean)
        return type(self)(self.count, np.zeros_like(self.mean), scatter)

    def absorb(self, other: "Moments") -> Self:
        """Add the rows of `other`, in place (Chan, Golub and LeVeque's update)."""
        total = self.count + other.count
        shift = other.mean - self.mean
        weight = self.count * other.count / total
        self.scatter += other.scatter
        if self.scatter.ndim == 1:
            self.scatter += weight * shift**2
        else:
            _add_outer(self.scatter, shift, weight)
        self.mean = self.mean + shift * (other.count / total)
        self.count = total
        return self


def column_moments(X: Rows) -> Moments:
    step = rows_per_block(stored_width(X))
    return reduce(Moments.absorb, map_blocks(Moments.of_columns, X, step, distribute=True))


def has_unit_rows(X: Rows, index: np.ndarray | None = None) -> bool:
    """As embeddings do, also once rounded. An empty text may have left a row of zeros."""
    index, n_unit = np.arange(X.shape[0]) if index is None else index, 0
    for part in (slice(1), *spans(len(index), rows_per_block(stored_width(X)))):
        block = X[index[part]].astype(float)
        with np.errstate(over="ignore"):
            squares = block.power(2) if is_sparse(block) else np.square(block)
            lengths = np.sqrt(dense(squares.sum(axis=1)))
        if not np.all((np.abs(lengths - 1) < _UNIT_WITHIN) | (lengths == 0)):
            return False
        n_unit += int(np.count_nonzero(lengths))
    return X.shape[1] > 1 and n_unit > len(index) / 2


def _varying_columns(block: np.ndarray) -> np.ndarray:
    """All count as varying, unless enough are constant to repay a copy of the others."""
    for rows in (block[:: len(block) // 256 + 1], block):
        if (varies := (rows != block[0]).any(axis=0)).mean() > 0.9:
            return np.ones_like(varies)
    return varies


def _add_outer(matrix: np.ndarray, vector: np.ndarray, weight: float) -> None:
    from scipy.linalg.blas import dger

    # The matrix is symmetric, so either layout serves, and BLAS updates it without a copy.
    by_columns = matrix if matrix.flags.f_contiguous else matrix.T
    dger(weight, vector, vector, a=by_columns, overwrite_a=True)
