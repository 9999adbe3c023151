"""Exhibits of a fitted reducer. Each function returns None where it does not apply."""

from typing import Any

import numpy as np

from lowdim.estimators.traits import traits
from lowdim.numerics.blocks import Rows, dense
from lowdim.views.exhibits import Chart, Curves, Exhibit, Gallery, HeatMap, Series, Table
from lowdim.views.viewer import GALLERY_WIDTH, MOST_NAMED, Viewer, spread_rows, strips_of


def variance_table(reducer: Any) -> Table:
    shares = getattr(reducer, "spectrum_", getattr(reducer, "explained_variance_ratio_", []))
    return [
        {"n_components": number, "share": share, "cumulative_variance": total}
        for number, (share, total) in enumerate(zip(shares, np.cumsum(shares), strict=True), 1)
    ]


def variance(reducer: Any, n_components: int) -> Exhibit | None:
    if not (table := variance_table(reducer)):
        return None
    x, shares, totals = zip(*(row.values() for row in table), strict=True)
    kept = totals[min(n_components, len(totals)) - 1]
    marks: dict[str, float] = {f"{n_components} kept: {kept:.1%}": n_components}
    caption = "Each component's share of the training rows' variance, and their running total."
    if rank := getattr(reducer, "rank_", None):
        caption += f" The data has rank {rank:,}: further directions hold only rounding."
    charts = [
        Chart("components", "variance kept", [Series("", x, totals)], marks),
        Chart(
            "component",
            "share of the variance",
            [Series("", x, shares)],
            {f"rank {rank}": rank} if rank else {},
            log_x=len(x) > 100,
            log_y=min(shares) < max(shares) / 100,
        ),
    ]
    return Curves(
        name="variance",
        title="Variance",
        caption=caption,
        table=table,
        is_detail=True,
        charts=charts,
    )


def components(reducer: Any, viewer: Viewer) -> Exhibit | None:
    """With labels, a few features of many would pass for those that tell the labels apart."""
    axes, has_labels = _axes(reducer, viewer), viewer.dataset.labels is not None
    shows_all = viewer.is_smooth or len(viewer.names) <= MOST_NAMED
    if axes is None or (has_labels and not shows_all):
        return None
    text: dict[str, Any] = {"name": "components", "title": "Components", "is_detail": has_labels}
    if viewer.shape:
        axes = axes[: 2 * GALLERY_WIDTH]
        shades = 0.5 + 0.5 * axes / np.abs(axes).max(axis=1, keepdims=True)
        numbers = [str(number + 1) for number in range(len(axes))]
        caption = "The leading directions as images. Mid-grey is zero; light is positive."
        shares = getattr(reducer, "explained_variance_ratio_", [])[: len(axes)]
        table = [{"component": i, "share": share} for i, share in enumerate(shares, 1)]
        strips = strips_of(shades.reshape(-1, *viewer.shape), numbers)
        return Gallery(strips=strips, caption=caption, table=table, **text)
    axes, names = axes[:8], viewer.names
    is_whole = viewer.axis is not None or len(names) <= MOST_NAMED
    strongest = np.arange(len(names)) if is_whole else np.array(_strongest(axes, MOST_NAMED))
    table = [
        {"feature": names[f]} | {f"component_{c + 1}": axes[c, f] for c in range(len(axes))}
        for f in strongest
    ]
    caption = "The weight of each feature in the leading components."
    if viewer.axis is not None:
        series = [Series(f"component {i}", viewer.axis, a) for i, a in enumerate(axes[:4], 1)]
        return Curves(
            charts=[Chart(viewer.axis_title, "loading", series)],
            caption=caption,
            table=table,
            **text,
        )
    if len(strongest) < len(names):
        caption += f" Of {len(names):,}, these are the strongest in each."
    return HeatMap(
        values=axes[:, strongest].T,
        texts=[[f"{value:z.2f}" for value in row] for row in axes[:, strongest].T],
        rows=[names[f] for f in strongest],
        columns=[str(number + 1) for number in range(len(axes))],
        row_title="feature",
        column_title="component",
        scale_title="loading",
        signed=True,
        caption=caption,
        table=table,
        **text,
    )


def weightiest(reducer: Any, viewer: Viewer, count: int) -> list[str]:
    """The features that weigh most in the first components, if features have telling names."""
    if (axes := _axes(reducer, viewer)) is None or viewer.is_smooth:
        return []
    return [viewer.names[feature] for feature in _strongest(axes[:3], count)]


def _axes(reducer: Any, viewer: Viewer) -> np.ndarray | None:
    """Its weights on the features, if it has any, and if they mean something."""
    axes = dense(getattr(reducer, "components_", ()))
    return axes if axes.shape[1:] == (len(viewer.names),) and not viewer.is_an_embedding else None


def _strongest(axes: np.ndarray, count: int) -> list[int]:
    """Equally many for each axis, in the order of the axes."""
    ranked = np.argsort(-np.abs(axes), axis=1, kind="stable")[:, : -(-count // len(axes))]
    return list(dict.fromkeys(ranked.ravel().tolist()))[:count]


def selection(reducer: Any, viewer: Viewer) -> Exhibit:
    names, measure = viewer.names, "F statistic" if reducer.ranking == "f" else "importance"
    return Exhibit(
        name="selected",
        title="Selected features",
        is_detail=True,
        caption=f"By their {measure} on the training rows. Of features that vary together, other "
        "rows could well pick others.",
        table=[
            {"rank": rank, "feature": names[column], "score": float(score)}
            for rank, (column, score) in enumerate(
                zip(reducer.columns_, reducer.scores_, strict=True), 1
            )
        ],
    )


def reconstructions(reducer: Any, viewer: Viewer, reduced: Rows, features: Rows) -> Exhibit | None:
    if not traits(reducer).invertible or not viewer.is_smooth:
        return None
    rows = spread_rows(features.shape[0])
    originals, restored = dense(features[rows]), reducer.inverse_transform(reduced[rows])
    errors = np.square(originals - restored).mean(axis=1)
    return viewer.side_by_side(
        {"original": originals, "restored": restored},
        name="reconstructions",
        title="Reconstructions",
        is_detail=True,
        caption=f"Originals, and what {reduced.shape[1]:,} dimensions keep of them.",
        table=[{"example": i, "mse": float(error)} for i, error in enumerate(errors, 1)],
    )
