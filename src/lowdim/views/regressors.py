"""Exhibits of a fitted regressor."""

from typing import Any

import numpy as np

from lowdim.evaluation.predictions import Predictions
from lowdim.numerics.blocks import sample_of
from lowdim.views.exhibits import Chart, Curves, Exhibit, Series, named_table
from lowdim.views.scene import Verdicts
from lowdim.views.viewer import Viewer

_MOST_POINTS, _MOST_ERRORS = 3000, 10


def fit(sets: dict[str, Predictions], model: Any, viewer: Viewer) -> Exhibit:
    """`sets` are by the name of their rows."""
    measured, residuals, table = [], [], []
    for name, found in sets.items():
        shown = sample_of(len(found) // found.rounds, _MOST_POINTS, 0)
        actual, predicted = found.actual[shown], found.predicted[shown]
        assert found.rows is not None
        cells = {
            "set": [name] * len(shown),
            "actual": actual.tolist(),
            "predicted": predicted.tolist(),
        }
        table += named_table(*viewer.dataset.row_names(found.rows[shown]), cells)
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


def largest_errors(viewer: Viewer, verdicts: Verdicts, whose: str) -> Exhibit:
    errors = np.abs(verdicts.predicted - viewer.dataset.labels_at(verdicts.rows))
    worst = np.argsort(-errors, kind="stable")[:_MOST_ERRORS]
    said = {"predicted": verdicts.predicted[worst].tolist()}
    if verdicts.is_wrong is not None:
        said["outside_the_interval"] = verdicts.is_wrong[worst].tolist()
    return Exhibit(
        name="errors",
        title="Largest errors",
        caption=f"{whose} that the regressor missed by most.",
        table=viewer.listed(verdicts.rows[worst], **said),
    )
