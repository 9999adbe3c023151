"""The training rows that stand out from the others."""

from typing import Any

import numpy as np

from lowdim.evaluation.familiarity import REASONS
from lowdim.views.exhibits import Exhibit, Gallery, Strip, Table
from lowdim.views.viewer import GALLERY_WIDTH, Viewer


def excess(measures: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """How many times its limit each measure is, or 0 within it."""
    return np.where(measures > limits, measures / np.where(limits, limits, 1), 0)


def strays(viewer: Viewer, train: np.ndarray, times: np.ndarray) -> tuple[Table, Exhibit | None]:
    """All that are beyond a limit, the farthest first, and an exhibit of the first few."""
    places = np.argsort(-times.max(axis=1), kind="stable")[: np.count_nonzero(times.any(axis=1))]
    if not len(places):
        return [], None
    rows, times = train[places], times[places]
    signs = [REASONS[sign] for sign in times.argmax(axis=1)]
    table = viewer.listed(rows, sign=signs, times_the_limit=times.max(axis=1).round(2).tolist())
    caption = f"{len(rows):,} training row(s) would be marked as unfamiliar if they were new."
    caption += f" These are the {GALLERY_WIDTH} farthest." * (len(rows) > GALLERY_WIDTH)
    text: dict[str, Any] = {
        "name": "outliers",
        "title": "Training rows that stand out",
        "caption": f"{caption} The model has learned from them, so check them.",
        "table": table[:GALLERY_WIDTH],
        "is_detail": True,
    }
    if (pictures := viewer.pictures_of(shown := rows[:GALLERY_WIDTH])) is None:
        return table, Exhibit(**text)
    names = list(map(str, viewer.dataset.row_names(shown)[1]))
    return table, Gallery(strips=[Strip("", pictures, names)], **text)
