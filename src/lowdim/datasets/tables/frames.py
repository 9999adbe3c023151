"""The cells of a DataFrame, so that it is read by the rules of a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lowdim.datasets.tables.cells import CHUNK_CELLS, Cells, Line, cell_text
from lowdim.numerics.blocks import spans


@dataclass(frozen=True)
class FrameCells(Cells):
    """An index other than 0, 1, 2... comes first, as in a saved file. Rows count from 1."""

    frame: Any = None

    @property
    def is_typed(self) -> bool:
        return True

    @property
    def n_index(self) -> int:
        index = self.frame.index
        return (
            0 if index.name is None and index.equals(pd.RangeIndex(len(index))) else index.nlevels
        )

    @property
    def delimiter_used(self) -> None:
        return None

    def notes(self) -> list[str]:
        return []

    def __iter__(self) -> Iterator[Line]:
        levels = self.frame.index.names[: self.n_index]
        levels = [None if name in self.frame.columns else name for name in levels]
        yield 0, [cell_text(name) for name in (*levels, *self.frame.columns)]
        for part in spans(len(self.frame), max(CHUNK_CELLS // max(self.frame.shape[1], 1), 16)):
            rows = self.frame.iloc[part]
            texts = [self._texts(rows.index.to_frame())] if levels else []
            yield from enumerate(np.hstack([*texts, self._texts(rows)]).tolist(), part.start + 1)

    def _texts(self, rows: Any) -> np.ndarray:
        texts = np.empty(rows.shape, object)
        real = np.array([isinstance(t, np.dtype) and t.kind == "f" for t in rows.dtypes], bool)
        numbers = pa.array(rows.iloc[:, real].to_numpy(float).ravel(), from_pandas=True)
        numbers = numbers.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False)
        texts[:, real] = numbers.reshape(len(rows), -1)
        others = rows.iloc[:, ~real].astype(object).to_numpy()
        texts[:, ~real] = np.where(pd.isna(others), "", np.frompyfunc(cell_text, 1, 1)(others))
        return np.where(np.isin(texts, list(self.blanks)), "", texts) if self.blanks else texts
