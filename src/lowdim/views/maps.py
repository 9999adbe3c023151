"""The still pictures of the map: the first two axes, and t-SNE."""

from typing import Any

import numpy as np

from lowdim.views.atlas import Atlas, Column
from lowdim.views.exhibits import Plane, Planes, named_table

_MOST_POINTS, _MOST_NAMED = 5000, 4
_FAR = 9.21  # the square of Hotelling's distance that one ordinary row in a hundred is beyond


def score_plot(atlas: Atlas) -> Planes:
    points, names = atlas.places.axes[:_MOST_POINTS, :2], atlas.places.names
    centred = points - points.mean(axis=0, dtype=float)
    distances = (centred @ np.linalg.pinv(np.cov(centred.T)) * centred).sum(axis=1)
    ranked = np.argsort(-distances, kind="stable")
    far, odd = (
        ranked[distances[ranked] > _FAR],
        ranked[np.isin(ranked, atlas.flagged("unfamiliar"))],
    )
    named = [*far[:_MOST_NAMED].tolist(), *odd[:_MOST_NAMED].tolist()]
    caption = " Named rows are the farthest beyond Hotelling's 99% ellipse, or unfamiliar."
    return _still(
        atlas,
        points,
        named,
        caption * bool(named),
        name="scatter",
        title="Score plot",
        is_detail=True,
        axis_labels=(names[0], names[1]),
    )


def tsne_plot(atlas: Atlas, points: np.ndarray) -> Planes:
    axes = "t-SNE 1", "t-SNE 2"
    shown = points[:_MOST_POINTS]
    return _still(
        atlas, shown, [], "", name="map", title="t-SNE", axis_labels=axes, has_ticks=False
    )


def _still(atlas: Atlas, points: np.ndarray, named: list[int], remark: str, **text: Any) -> Planes:
    n, total = len(points), atlas.places.n_rows
    name, colour = atlas.columns[0], atlas.column("cluster", "position", "actual")
    values: Any = None if colour is None else colour.values[:n]
    levels = (colour and colour.levels) or []
    wrong = (wrong := atlas.flagged("wrong"))[wrong < n]
    caption = f"All {n:,} rows" if n == total else f"A sample of {n:,} of {total:,} rows"
    caption += f", by {colour.colours_as}." if colour else "."
    verdict = atlas.column("wrong")
    cells = {}
    if colour:
        cells[colour.name] = (np.array(levels, object)[values] if levels else values).tolist()
    cells |= dict(zip("xy", points.T.tolist(), strict=True))
    plane = Plane(
        "",
        points,
        codes=values if levels else None,
        shades=None if levels else values,
        named={place: _called(name, place) for place in named},
        ringed=wrong,
    )
    return Planes(
        caption=caption + remark,
        table=named_table(name.name, name.values[:n].tolist(), cells),
        planes=[plane],
        ring_title=verdict.levels[1] if len(wrong) and verdict and verdict.levels else "",
        classes=[f"cluster {level}" for level in levels] if atlas.column("cluster") else levels,
        shade_title=atlas.shade_title,
        **text,
    )


def _called(names: Column, place: int) -> str:
    """A bare number could pass for a class."""
    name = str(names.values[place])
    return f"{names.name} {name}" if name.isdecimal() else name
