"""One split's rows, with what many fits would each compute from them."""

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar

import numpy as np
from scipy import sparse

from lowdim.numerics.blocks import (
    Rows,
    dense,
    float_type,
    is_sparse,
    map_rows,
    rows_per_block,
    spans,
)
from lowdim.numerics.moments import Moments, column_moments
from lowdim.reducers import spectrum
from lowdim.reducers.lda import scaled_columns

Value = TypeVar("Value")


class _kept(Generic[Value]):
    """Python 3.11's `cached_property` has one lock for all instances, so folds would queue."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


class Coordinates:
    """Features, or what a reducer made of them. `labels` are those of the training rows."""

    def __init__(self, train: Rows, test: Rows, labels: np.ndarray) -> None:
        self.train, self.test, self.labels = train, test, labels
        self._narrower: Self | None = None

    @property
    def width(self) -> int:
        return int(self.train.shape[1])

    def first(self, count: int) -> Self:
        """The last one asked for is kept, so ask in order."""
        if count >= self.width:
            return self
        if not self._narrower or self._narrower.width != count:
            sides = (map_rows(np.ascontiguousarray, X[:, :count]) for X in (self.train, self.test))
            self._narrower = self._with(*sides)
        return self._narrower

    @_kept
    def classes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their names, each training row's place among them, and their sizes."""
        return np.unique(self.labels, return_inverse=True, return_counts=True)

    @_kept
    def columns(self) -> Moments:
        return column_moments(self.train)

    @_kept
    def standardised(self) -> Self:
        spread = np.sqrt(self.columns.scatter / self.columns.count)
        if np.abs(spread[spread > 0] - 1).max(initial=0) < 1e-5:
            return self
        factors = np.divide(1, spread, out=np.zeros(self.width), where=spread > 0)
        return self._with(*(scaled_columns(X, factors) for X in (self.train, self.test)))

    @_kept
    def principal(self) -> Self:
        """On every principal axis that holds variance, centred, in float64."""
        (n, width), dtype = self.train.shape, float_type(self.train)
        spectrum.require_square(min(n, width), "Exact PCA")
        if width <= n:
            found = spectrum.from_scatter(Moments.with_products(self.train), dtype, np.float64)
            rank, axes = found.rank, found.axes[: found.rank].T
            sides = [(dense(X) - found.mean) @ axes for X in (self.train, self.test)]
        else:
            among, against = self._products
            squares, weights = spectrum.row_weights(among, self.columns, dtype)
            rank, sides = len(squares), [weights.T * squares, (weights @ against).T]
        spectrum.require_variance(rank)
        return self._with(*sides)

    @_kept
    def distances(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An order of the training rows by label, and in it their squared distances to each other
        and to the test rows.
        """
        order, (among, against) = np.argsort(self.labels, kind="stable"), self._products
        own, mean = among.diagonal()[order], self.columns.mean
        new = map_rows(lambda block: np.square(block - mean).sum(axis=1), self.test)
        among = among[order][:, order] * -2 + own + own[:, None]
        against = against[order] * -2 + new + own[:, None]
        return order, np.ascontiguousarray(among.clip(0)), np.ascontiguousarray(against.clip(0))

    @_kept
    def _products(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the centred training rows: with each other, and with the test rows."""
        n, mean = self.train.shape[0], self.columns.mean
        if is_sparse(self.train):
            both = sparse.vstack([self.train, self.test], "csr", np.float64)
            products = dense(both[:n] @ both.T)
            products -= products.mean(axis=0)
            products -= products[:, :n].mean(axis=1, keepdims=True)
            return products[:, :n], products[:, n:]
        among, against = np.zeros((n, n)), np.zeros((n, len(self.test)))
        for part in spans(self.width, rows_per_block(n)):
            block = self.train[:, part] - mean[part]
            among += block @ block.T
            against += block @ (self.test[:, part] - mean[part]).T
        return among, against

    def _with(self, *sides: Rows) -> Self:
        train, test = sides
        return type(self)(train, test, self.labels)
