"""Exhibits of a fitted regressor."""

from typing import Any

import numpy as np

from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.scores import sample_of
from lowdim.views.exhibits import Chart, Curves, Exhibit, Series
from lowdim.views.viewer import Viewer

_MOST_POINTS, _MOST_ERRORS = 3000, 10


def fit(sets: dict[str, Predictions], model: Any, viewer: Viewer) -> Exhibit:
    """`sets` are by the name of their rows."""
    measured, residuals, table = [], [], []
    for name, found in sets.items():
        shown = sample_of(len(found) // found.rounds, _MOST_POINTS, 0)
        actual, predicted = found.actual[shown], found.predicted[shown]
        assert found.rows is not None
        heading, names = viewer.dataset.row_names(found.rows[shown])
        table += [
            {heading: row, "set": name, "actual": a, "predicted": p}
            for row, a, p in zip(names, actual.tolist(), predicted.tolist(), strict=True)
        ]
        measured.append(Series(name, actual, predicted, look="points"))
        residuals.append(Series(name, predicted, actual - predicted, look="points"))
    values = np.concatenate([np.r_[series.x, series.y] for series in measured])
    ends, half = [values.min(), values.max()], getattr(model, "half_width_", 0)
    caption = "A curve or a funnel among the residuals means that the model misses something."
    return Curves(
        name="predicted",
        title="Predicted against measured",
        caption=f"The {' and the '.join(sets)}. {caption}"
        + " The band is the 90% interval." * bool(half),
        table=table,
        charts=[
            Chart("measured", "predicted", [*measured, Series("", ends, ends, look="guide")]),
            Chart(
                "predicted",
                "measured less predicted",
                [*residuals, Series("", ends, [0, 0], [-half] * 2, [half] * 2, look="guide")],
            ),
        ],
    )


def largest_errors(viewer: Viewer, test: np.ndarray, said: dict[str, np.ndarray]) -> Exhibit:
    errors = np.abs(said["predicted"] - viewer.dataset.labels_at(test))
    worst = np.argsort(-errors, kind="stable")[:_MOST_ERRORS]
    return Exhibit(
        name="errors",
        title="Largest errors",
        caption="The test rows that the regressor missed by most. Check their measured values.",
        table=viewer.listed(test[worst], **{name: v[worst].tolist() for name, v in said.items()}),
    )
