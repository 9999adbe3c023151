"""Change a sample of training rows, and see how a fitted reducer and model respond."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lowdim.datasets.dataset import is_quantity
from lowdim.estimators import fitting
from lowdim.evaluation.sketch import Sketch
from lowdim.numerics.blocks import Rows, dense, map_rows, rows_per_block, sample_of, stored_width
from lowdim.numerics.moments import column_moments

_PROBES = 8192  # predictions in all
_LEAST_ROWS, _MOST_ROWS, _DIRECTIONS = 12, 1000, 48


@dataclass(frozen=True)
class Probe:
    """With no `reducer`, the model takes `X`."""

    reducer: Any
    model: Any
    X: Rows
    y: np.ndarray

    def weights(self) -> np.ndarray | None:
        """A row for each dimension, if the reducer is linear. Whitening scales its components."""
        axes = np.asarray(getattr(self.reducer, "components_", ()))
        if axes.ndim != 2 or axes.shape != (self._reduced.shape[1], self.X.shape[1]):
            return None
        projected = np.asarray(self._sample @ axes.astype(float).T)
        projected, centred = (rows - rows.mean(axis=0) for rows in (projected, self._reduced))
        scales = (projected * centred).sum(axis=0) / np.square(projected).sum(axis=0).clip(1e-300)
        fits = np.linalg.norm(projected * scales - centred) <= 0.01 * np.linalg.norm(centred)
        return scales[:, None] * axes if fits else None

    def permuted(self, columns: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """The root mean square change, when rows take a column's value from other rows.

        `columns` has each feature's column, whose value goes to its first feature.
        """
        count = min(_PROBES // len(wanted), rows_per_block(self.X.shape[1]), _MOST_ROWS)
        pairs = np.random.default_rng(0).integers(
            self._sample.shape[0], size=(2, max(count, _LEAST_ROWS))
        )
        rows, donors = (dense(self._sample[side]) for side in pairs)
        usual, values = self._of_features(rows), np.zeros(len(columns))
        for column in wanted:
            changed = np.where(is_own := columns == column, donors, rows)
            changes = self._of_features(changed) - usual
            values[is_own.argmax()] = np.sqrt(np.square(changes, dtype=float).mean())
        return values

    def slopes_in_reduced(self) -> np.ndarray:
        rows = self._reduced
        return _slopes(self._of_reduced, rows, np.eye(rows.shape[1]), rows.std(axis=0))

    def slopes_in_sketch(self) -> tuple[np.ndarray, np.ndarray]:
        """Along the directions in which dense rows vary most; and those directions."""
        sketch = Sketch.of(self.X, _DIRECTIONS)
        spreads = np.sqrt(sketch.variances)
        return _slopes(self._of_features, self._sample, sketch.axes, spreads), sketch.axes

    def effects(self, slopes: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """The root mean square change for one standard deviation of each feature."""
        if weights is None:
            squares = np.square(slopes).sum(axis=0)
        else:
            squares = (slopes.T @ slopes @ weights * weights).sum(axis=0).clip(0)
        return np.sqrt(column_moments(self.X).scatter / len(self.y) * squares / len(slopes))

    @cached_property
    def _sample(self) -> Rows:
        most = np.clip(2 * rows_per_block(stored_width(self.X)), 4 * _LEAST_ROWS, _MOST_ROWS)
        return self.X[sample_of(len(self.y), most, 0)]

    @cached_property
    def _reduced(self) -> np.ndarray:
        return fitting.transform(self.reducer, self._sample)

    def _of_reduced(self, rows: np.ndarray) -> np.ndarray:
        if is_quantity(self.y):
            return fitting.predict(self.model, rows)[:, None]
        scores = fitting.class_scores(self.model, rows)
        return scores - scores.mean(axis=1, keepdims=True)

    def _of_features(self, rows: np.ndarray) -> np.ndarray:
        return self._of_reduced(
            rows if self.reducer is None else fitting.transform(self.reducer, rows)
        )


def _slopes(
    respond: Callable[[np.ndarray], np.ndarray],
    sample: np.ndarray,
    axes: np.ndarray,
    spreads: np.ndarray,
) -> np.ndarray:
    """A column for each axis, and a row for each output at each of a few rows.

    A step is a whole standard deviation, so that trees and neighbours respond too.
    """
    n_axes, spreads = len(axes), np.where(spreads > 0, spreads, 1)
    rows = sample[sample_of(len(sample), np.clip(_PROBES // (2 * n_axes), _LEAST_ROWS, 256), 0)]
    halves = (axes * spreads[:, None] / 2).astype(rows.dtype)

    def change(probes: np.ndarray) -> np.ndarray:
        at, step = rows[probes // n_axes], halves[probes % n_axes]
        return np.subtract(*np.split(respond(np.vstack([at + step, at - step])), 2))

    changes = map_rows(change, np.arange(len(rows) * n_axes), 2 * rows.shape[1])
    return changes.reshape(len(rows), n_axes, -1).swapaxes(1, 2).reshape(-1, n_axes) / spreads
