"""Curves of a classifier's scores and probabilities. Each is None where it does not apply."""

import numpy as np

from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.statistics import wilson
from lowdim.views.exhibits import Chart, Curves, Exhibit, Series

_MOST_CLASSES, _MOST_STEPS, _MOST_BINS = 10, 2000, 10
_LEAST_TO_CALIBRATE = 60  # rows; with fewer, the band would fill the picture
_DIAGONAL = Series("", [0.0, 1.0], [0.0, 1.0], look="guide")


def ranking(predictions: Predictions, classes: np.ndarray, rows: str) -> Exhibit | None:
    """`rows` says which these are."""
    if predictions.scores is None or len(classes) > _MOST_CLASSES:
        return None
    roc, precision, table = [], [], []
    for code, order, starts in predictions.rankings():
        is_own, name = predictions.actual[order] == code, str(classes[code])
        found, false = (np.add.reduceat(m, starts, dtype=int).cumsum() for m in (is_own, ~is_own))
        recall, alarms, right = found / found[-1], false / false[-1], found / (found + false)
        kept = np.unique(np.linspace(0, len(found) - 1, _MOST_STEPS).astype(int))
        roc.append(Series(name, np.r_[0, alarms[kept]], np.r_[0, recall[kept]], look="curve"))
        steps = np.r_[0, recall[kept]].repeat(2)[1:-1], right[kept].repeat(2)
        precision.append(Series(name, *steps, look="curve"))
        for i in np.unique(recall.searchsorted([0.5, 0.8, 0.9, 1])):
            row = {"class": name, "recall": recall[i], "precision": right[i]}
            table.append(row | {"false_alarm_rate": alarms[i]})
            if (shares := predictions.probabilities) is not None and len(classes) == 2:
                table[-1]["probability_from"] = shares[order[: found[i] + false[i]], code].min()
    if not roc:
        return None
    subject = f"the class {roc[0].label}" if len(roc) == 1 else "each class against the rest"
    return Curves(
        name="ranking",
        title="ROC and precision-recall",
        caption=f"{rows}: finding {subject}, as the threshold moves.",
        table=table,
        is_detail=True,
        charts=[
            Chart("share of the other rows taken for it", "recall", [*roc, _DIAGONAL]),
            Chart("recall", "precision", precision),
        ],
    )


def calibration(predictions: Predictions, classes: np.ndarray, rows: str) -> Exhibit | None:
    n = len(predictions) // predictions.rounds
    if (shares := predictions.probabilities) is None or n < _LEAST_TO_CALIBRATE:
        return None
    named = np.full(n, predictions.positive) if len(classes) == 2 else predictions.predicted[:n]
    said, came_true = shares[np.arange(n), named], predictions.actual[:n] == named
    n_bins = int(np.clip(n // 20, 2, _MOST_BINS))
    bins = np.minimum(said * n_bins, n_bins - 1).astype(int)
    table = [
        {"probability": float(said[inside].mean()), "rows": int(inside.sum())}
        | wilson(float(came_true[inside].mean()), int(inside.sum())).columns("observed")
        for inside in (bins == number for number in np.unique(bins))
    ]
    names = ("probability", "observed", "observed_low", "observed_high")
    x, y, low, high = ([row[name] for row in table] for name in names)
    subject = f"the class {classes[named[0]]}" if len(classes) == 2 else "the predicted class"
    return Curves(
        name="calibration",
        title="Calibration",
        caption=f"{rows}, by their probability of {subject}. A true probability lies on the "
        "diagonal. The band is a 95% interval.",
        table=table,
        is_detail=True,
        charts=[
            Chart("probability", "share that came true", [Series("", x, y, low, high), _DIAGONAL])
        ],
    )
