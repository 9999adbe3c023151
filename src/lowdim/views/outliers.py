"""The training rows that stand out from the others."""

import numpy as np

from lowdim.evaluation.familiarity import REASONS
from lowdim.views.exhibits import Exhibit, Table
from lowdim.views.viewer import Viewer

_MOST_SHOWN = 10


def table(viewer: Viewer, rows: np.ndarray, measures: np.ndarray, limits: np.ndarray) -> Table:
    """Those beyond a limit, the farthest first."""
    strays = np.flatnonzero((measures > limits).any(axis=1))
    times = np.where(measures[strays] > limits, measures[strays] / np.where(limits, limits, 1), 0)
    heading, names = viewer.dataset.row_names(rows[strays])
    texts = viewer.texts_of(rows[strays])
    labels = viewer.dataset.labels_at(rows[strays])
    return [
        {heading: names[i]}
        | ({} if labels is None else {"actual": labels[i].item()})
        | {"sign": REASONS[times[i].argmax()], "times_the_limit": round(times[i].max(), 2)}
        | {name: values[i] for name, values in texts.items()}
        for i in np.argsort(-times.max(axis=1), kind="stable")
    ]


def exhibit(strays: Table) -> Exhibit | None:
    if not strays:
        return None
    caption = f"{len(strays):,} training row(s) would be marked as unfamiliar if they were new."
    caption += f" These are the {_MOST_SHOWN} farthest." * (len(strays) > _MOST_SHOWN)
    return Exhibit(
        name="outliers",
        title="Training rows that stand out",
        caption=f"{caption} The model has learned from them, so check them.",
        table=strays[:_MOST_SHOWN],
    )
