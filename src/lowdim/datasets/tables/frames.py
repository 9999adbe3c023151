"""The cells of a DataFrame, so that it is read by the rules of a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lowdim.datasets.tables.cells import CHUNK_CELLS, Cells, Line, cell_text
from lowdim.errors import LowdimError
from lowdim.numerics.blocks import spans


@dataclass(frozen=True)
class FrameCells(Cells):
    """The named levels of the index come first, as in a saved file. Rows count from 0."""

    frame: Any = None

    @property
    def is_typed(self) -> bool:
        return True

    @property
    def n_index(self) -> int:
        return len(self._levels)

    def __iter__(self) -> Iterator[Line]:
        frame, names = with_lists_spread(self.frame), self.frame.index.names
        yield -1, [cell_text(name) for name in (*(names[i] for i in self._levels), *frame.columns)]
        for part in spans(len(frame), max(CHUNK_CELLS // max(frame.shape[1], 1), 16)):
            rows = frame.iloc[part]
            index = pd.DataFrame(
                {i: rows.index.get_level_values(i) for i in self._levels}, range(len(rows))
            )
            yield from enumerate(np.hstack([*map(self._texts, (index, rows))]).tolist(), part.start)

    @property
    def _levels(self) -> list[int]:
        names = enumerate(self.frame.index.names)
        return [i for i, name in names if name is not None and name not in self.frame.columns]

    def _texts(self, rows: Any) -> np.ndarray:
        texts = np.empty(rows.shape, object)
        kinds = np.array([t.kind if isinstance(t, np.dtype) else "O" for t in rows.dtypes], str)
        for kind in set(kinds):
            values = rows.iloc[:, kinds == kind]
            if kind in "fiu":  # all at once, which is many times quicker
                numbers = pa.array(values.to_numpy(f"{kind}8").ravel(), from_pandas=True)
                cells = numbers.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False)
            else:
                cells = values.astype(object).to_numpy()
                cells = np.where(pd.isna(cells), "", np.frompyfunc(cell_text, 1, 1)(cells))
            texts[:, kinds == kind] = cells.reshape(values.shape)
        return np.where(np.isin(texts, list(self.blanks)), "", texts) if self.blanks else texts


def with_lists_spread(frame: Any) -> Any:
    """A column of lists, such as embeddings, becomes a column for each place, as in Parquet."""
    firsts = frame.iloc[0].tolist() if len(frame) else []
    pieces, start = [], 0
    for place in (i for i, first in enumerate(firsts) if isinstance(first, list | np.ndarray)):
        name = frame.columns[place]
        try:
            spread = pd.DataFrame(np.stack(frame.iloc[:, place].tolist()), frame.index)
        except ValueError as error:
            raise LowdimError(
                f"The lists in the column '{name}' differ in length. Complete or drop it."
            ) from error
        pieces += [frame.iloc[:, start:place], spread.add_prefix(f"{name}_")]
        start = place + 1
    return pd.concat([*pieces, frame.iloc[:, start:]], axis=1) if pieces else frame
