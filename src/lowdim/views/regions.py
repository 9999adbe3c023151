"""The regions of a classifier that has just two dimensions."""

from typing import Any

import numpy as np

from lowdim.numerics.blocks import Rows
from lowdim.views import planes
from lowdim.views.exhibits import Exhibit, Planes
from lowdim.views.viewer import Viewer


def exhibit(
    viewer: Viewer, model: Any, axes: list[str], **sides: tuple[Rows, Any]
) -> Exhibit | None:
    """`sides` are the reduced rows and labels of `train` and `test`."""
    classes = viewer.dataset.classes
    if sides["train"][0].shape[1] != 2 or not len(classes):
        return None
    regions = planes.decision_planes(model, classes, **sides)
    caption = "The class that the classifier gives to each point of the plane."
    if regions[0].support is not None:
        caption += " Dashed lines are the margins, and rings mark the support vectors."
    assert regions[0].regions is not None
    areas = np.bincount(regions[0].regions.ravel(), minlength=len(classes))
    return Planes(
        name="regions",
        title="Decision regions",
        caption=caption,
        table=[
            {"class": c.item(), "share_of_plane": area / areas.sum()}
            for c, area in zip(classes, areas, strict=True)
        ],
        is_detail=True,
        planes=regions,
        columns=len(regions),
        axis_labels=(axes[0], axes[1]),
        **viewer.colours,
    )
