"""Exhibits of the first two dimensions: the rows, and with only two the classifier's regions."""

from typing import Any

import numpy as np

from lowdim.datasets.splitting import Split
from lowdim.estimators.traits import traits
from lowdim.numerics.blocks import Rows
from lowdim.views import planes
from lowdim.views.exhibits import Exhibit, Planes, Table
from lowdim.views.viewer import Viewer


def first_dimensions(
    viewer: Viewer, reducer: Any, model: Any, split: Split, **sides: tuple[Rows, Any]
) -> list[Exhibit]:
    """`sides` are the reduced rows and labels of `train` and `test`."""
    reduced, labels = sides["train"]
    width, unreduced = reduced.shape[1], traits(reducer).keeps_features
    classes = viewer.dataset.classes
    if width < 2 or (unreduced and viewer.shape):  # two pixels show nothing
        return []
    axes = ["component 1", "component 2"]
    if unreduced:
        axes = np.array(viewer.names)[getattr(reducer, "columns_", np.arange(2))[:2]].tolist()
    shared: dict[str, Any] = viewer.colours | {"axis_labels": tuple(axes)}
    points = planes.scatter("", reduced, labels, classes, viewer.dataset.shades_at(split.train))
    exhibits: list[Exhibit] = [
        Planes(
            name="scatter",
            title="The first two dimensions",
            caption=f"{len(points.points):,} training rows.",
            table=_centres(points.points, points.codes, classes, axes),
            planes=[points],
            **shared,
        )
    ]
    if width == 2 and model is not None and len(classes):
        regions = planes.decision_planes(model, classes, **sides)
        caption = "The class that the classifier gives to each point of the plane."
        if regions[0].support is not None:
            caption += " Dashed lines are the margins, and rings mark the support vectors."
        assert regions[0].regions is not None
        areas = np.bincount(regions[0].regions.ravel(), minlength=len(classes))
        table = [
            {"class": c.item(), "share_of_plane": area / areas.sum()}
            for c, area in zip(classes, areas, strict=True)
        ]
        exhibits.append(
            Planes(
                name="regions",
                title="Decision regions",
                caption=caption,
                table=table,
                planes=regions,
                columns=len(regions),
                **shared,
            )
        )
    return exhibits


def _centres(
    points: np.ndarray, codes: np.ndarray | None, classes: np.ndarray, axes: list[str]
) -> Table:
    members = {
        classes[c].item(): points[codes == c] for c in (() if codes is None else np.unique(codes))
    }
    return [
        {"class": name, "rows": len(rows)}
        | {f"mean {axis}": float(mean) for axis, mean in zip(axes, rows.mean(axis=0), strict=True)}
        for name, rows in members.items()
    ]
