"""Exhibits of a fitted regressor."""

from typing import Any

import numpy as np

from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.scores import sample_of
from lowdim.views.exhibits import Chart, Curves, Exhibit, Series, Table

_MOST_POINTS, _MOST_ERRORS = 3000, 10


def as_written(model: Any, predicted: np.ndarray) -> dict[str, np.ndarray]:
    """With any interval. Digits below a thousandth of that are noise, whatever the unit."""
    if not (half := getattr(model, "half_width_", None)):
        return {"prediction": predicted} | (
            {} if half is None else dict.fromkeys(("low", "high"), predicted)
        )
    columns = {"prediction": predicted, "low": predicted - half, "high": predicted + half}
    return {name: v.round(3 - int(np.floor(np.log10(half)))) for name, v in columns.items()}


def fit(predictions: Predictions, model: Any, rows: str) -> Exhibit:
    """`rows` says which these are."""
    shown = sample_of(len(predictions) // predictions.rounds, _MOST_POINTS, 0)
    actual, predicted = predictions.actual[shown], predictions.predicted[shown]
    ends = np.array([min(actual.min(), predicted.min()), max(actual.max(), predicted.max())])
    guides = [Series("", ends, [0, 0], look="guide")]
    caption = f"{rows}. A curve or a funnel on the right means that the model misses something."
    if half := getattr(model, "half_width_", None):
        guides = [Series("", ends, [0, 0], [-half] * 2, [half] * 2, look="guide")]
        caption += " The band is the 90% interval."
    diagonal = Series("", ends, ends, look="guide")
    errors = Series("", predicted, actual - predicted, look="points")
    return Curves(
        name="predicted",
        title="Predicted against measured",
        caption=caption,
        charts=[
            Chart(
                "measured", "predicted", [Series("", actual, predicted, look="points"), diagonal]
            ),
            Chart("predicted", "residual: measured less predicted", [errors, *guides]),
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
