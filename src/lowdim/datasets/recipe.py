"""From raw rows to float32 features: impute, treat, scale and encode."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from lowdim.datasets import treatments
from lowdim.datasets.dataset import Layout
from lowdim.datasets.treatments import nonzero
from lowdim.datasets.weighting import weighted
from lowdim.errors import Cure, LowdimError
from lowdim.numerics.blocks import (
    Rows,
    is_sparse,
    map_rows,
    stored_width,
)

WINDOW = 11  # points of a spectrum, for a derivative


@dataclass(frozen=True)
class Recipe:
    """Numeric columns become `(treated - offset) / divisor`; a 0-or-1 column per level follows.

    Last come the weighted terms of a text.
    An exported model stores these fields, so a new one needs a default.
    """

    offset: np.ndarray
    divisor: np.ndarray
    fill: np.ndarray | None = None
    per_row: str | None = None
    categorical: list[int] = field(default_factory=list)
    levels: list[np.ndarray] = field(default_factory=list)
    span: list[int] | None = None  # of the numeric columns that `per_row` treats; None is all
    reference: np.ndarray | None = None
    window: int = WINDOW
    log: np.ndarray | None = None  # each column's unit, and its shift
    terms: np.ndarray | None = None  # those that are features, among the counted ones
    term_weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    notes: list[str] = field(default_factory=list)

    @property
    def n_features(self) -> int:
        return len(self.offset) + sum(map(len, self.levels)) + len(self.term_weights)

    def apart(self, block: Rows) -> tuple[Rows, Rows | None]:
        """The raw rows without the counts of terms, and any such counts."""
        if self.terms is None:
            return block, None
        n_own = len(self.offset) + len(self.categorical)
        return block[:, :n_own].toarray(), block[:, n_own:] if n_own else block

    def transform(self, rows: Rows, index: np.ndarray | None = None) -> Rows:
        index = np.arange(rows.shape[0]) if index is None else index
        width = stored_width(rows) if is_sparse(rows) else self.n_features
        return map_rows(lambda part: self._apply(rows[part]), index, width, title="Preparing")

    def restore(self, features: np.ndarray) -> np.ndarray:
        """Undo the scaling of the numeric columns, to show features as the user knows them."""
        return features[:, : len(self.offset)] * self.divisor + self.offset

    def feature_names(self, layout: Layout, level_names: dict[float, str]) -> list[str]:
        names = layout.column_names(n_own := len(self.offset) + len(self.categorical))
        terms = [] if self.terms is None else [names[n_own + place] for place in self.terms]
        encoded = [
            f"{names[column]} = {level_names[code]}"
            for column, codes in zip(self.categorical, self.levels, strict=True)
            for code in codes
        ]
        return [*np.delete(np.array(names[:n_own], object), self.categorical), *encoded, *terms]

    def source_columns(self) -> np.ndarray:
        """For each feature, the raw column that it is made from, unless there is a `per_row`."""
        numeric = np.delete(np.arange(len(self.offset) + len(self.categorical)), self.categorical)
        encoded = np.repeat(np.array(self.categorical, int), list(map(len, self.levels)))
        return np.concatenate([numeric, encoded])

    def narrowed(self, columns: np.ndarray) -> Self:
        """For rows that hold only these raw columns, in this order."""
        numeric = self.source_columns()[: len(self.offset)]
        kept = numeric.searchsorted(columns[np.isin(columns, numeric)])
        by_column = {name: getattr(self, name) for name in ("offset", "divisor", "fill", "log")}
        levels = dict(zip(self.categorical, self.levels, strict=True))
        return replace(
            self,
            categorical=[i for i, column in enumerate(columns) if column in levels],
            levels=[levels[column] for column in columns if column in levels],
            **{name: v[..., kept] for name, v in by_column.items() if v is not None},
        )

    def treated(self, block: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The numeric columns, filled and treated, and not yet scaled."""
        values: Any = _numeric(block, self.categorical).astype(dtype)
        if self.fill is not None and block.dtype.kind == "f":
            np.copyto(values, self.fill, where=np.isnan(values), casting="same_kind")
        if self.log is not None:
            return treatments.logarithm(values, *self.log)
        if self.per_row and len(values):
            part = values[:, slice(*self.span or [0, values.shape[1]])]
            part[:] = treatments.per_row(self.per_row, part, self.reference, self.window)
        return values

    def _apply(self, block: Rows) -> Rows:
        own, counts = self.apart(block)
        if counts is None:
            return self._scaled(own)
        from scipy import sparse

        terms = weighted(counts[:, self.terms], self.term_weights)
        if not own.size:
            return terms
        return sparse.hstack([sparse.csr_array(self._scaled(own)), terms], "csr")

    def _scaled(self, block: Rows) -> Rows:
        with np.errstate(over="ignore"):
            features = self._apply_sparse(block) if is_sparse(block) else self._apply_dense(block)
        values = features.data if is_sparse(features) else features
        if block.dtype.kind == "f" and not np.isfinite(values).all():
            raise LowdimError(
                "Some values are missing, infinite or beyond float32's 3e38 after scaling.",
                "correct them",
                Cure("use {}", "prepare.scale", "standard"),
            )
        return features

    def _apply_dense(self, block: np.ndarray) -> np.ndarray:
        exact_in_float32 = block.dtype.itemsize <= 2 and not self.offset.any()
        dtype = np.float32 if exact_in_float32 else np.float64
        values = self.treated(block, dtype)
        if self.offset.any():
            values -= self.offset
        values /= self.divisor.astype(dtype)
        if not self.categorical:
            return values.astype(np.float32, copy=False)
        encoded = [
            block[:, [c]] == codes for c, codes in zip(self.categorical, self.levels, strict=True)
        ]
        return np.hstack([values, *encoded], dtype=np.float32)

    def _apply_sparse(self, block: Rows) -> Rows:
        if self.offset.any() or self.per_row not in (None, "l2"):
            return self._apply_dense(block.toarray())  # fitted on dense rows
        block = block.astype(np.float64)
        if self.log is not None:
            block.data = treatments.logarithm(block.data, *self.log[:, block.indices])
        block.data /= self.divisor[block.indices]
        if self.per_row == "l2":
            norms = nonzero(np.sqrt(np.asarray(block.power(2).sum(axis=1)).ravel()))
            block.data /= np.repeat(norms, np.diff(block.indptr))
        return block.astype(np.float32)


def _numeric(block: np.ndarray, categorical: list[int]) -> np.ndarray:
    return np.delete(block, categorical, axis=1) if categorical else block
