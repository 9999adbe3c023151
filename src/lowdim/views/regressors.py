"""Exhibits of a fitted regressor."""

from typing import Any

import numpy as np

from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.scores import sample_of
from lowdim.views.exhibits import Chart, Curves, Exhibit, Series, Table

_MOST_POINTS, _MOST_ERRORS = 3000, 10


def fit(sets: dict[str, Predictions], model: Any) -> Exhibit:
    """`sets` are by the name of their rows."""
    measured, residuals = [], []
    for name, found in sets.items():
        shown = sample_of(len(found) // found.rounds, _MOST_POINTS, 0)
        actual, predicted = found.actual[shown], found.predicted[shown]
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
        charts=[
            Chart("measured", "predicted", [*measured, Series("", ends, ends, look="guide")]),
            Chart(
                "predicted",
                "measured less predicted",
                [*residuals, Series("", ends, [0, 0], [-half] * 2, [half] * 2, look="guide")],
            ),
        ],
    )


def largest_errors(predictions: Table) -> Exhibit:
    ranked = sorted(predictions, key=lambda row: -abs(row["actual"] - row["predicted"]))
    return Exhibit(
        name="errors",
        title="Largest errors",
        caption="The test rows that the regressor missed by most. Check their measured values.",
        table=ranked[:_MOST_ERRORS],
    )
