"""Clusters, in words and pictures."""

from typing import Any

import numpy as np

from lowdim.report.findings.base import Findings
from lowdim.studies.results import ClusterResult
from lowdim.views.exhibits import Chart, Curves, Exhibit, Gallery, Series, Strip, Table
from lowdim.views.viewer import Viewer, strips_of

_MOST_DRAWN, _MOST_LISTED = 30, 3  # clusters; rows of each
_WEAK_SILHOUETTE = 0.25  # Kaufman and Rousseeuw's bound for "no substantial structure"


def explain(result: ClusterResult, viewer: Viewer) -> Findings:
    best, used, elbow = result.best, result.used, result.elbow
    headline = f"{best.k} clusters fit best, in {result.n_components:,} dimensions"
    weak = (best.silhouette or 0) < _WEAK_SILHOUETTE
    detail = f"They have the highest silhouette, {best.silhouette or 0:.2f}."
    detail += f" The elbow is at {elbow}." if elbow else ""
    if (ari := used.ari.get("test", used.ari.get("train"))) is not None:
        detail += f" With {used.k} clusters, the ARI against the labels is {ari:.3f}; chance is 0."
    if result.n_components < result.n_offered:
        detail += f" Of the reducer's {result.n_offered:,} dimensions, it takes those that stand"
        detail += " above noise: at least 10, and at most 100."
    marks: dict[str, float] = {f"elbow: {elbow}": elbow} if elbow else {}
    return Findings(
        headline + (", but they are not clearly apart." if weak else "."),
        detail,
        [
            _curves(result.tables()["cluster"], marks, best.k),
            _overview(result, viewer),
            _typical(result, viewer),
        ],
    )


def _curves(table: Table, elbow_mark: dict[str, float], best: int) -> Exhibit:
    def series(name: str, label: str = "") -> Series:
        return Series(label, [row["k"] for row in table], [row[name] for row in table])

    agreement = [series(f"{p}_ari", p) for p in ("train", "test") if f"{p}_ari" in table[0]]
    charts = [
        Chart("clusters", "mean distance to the centre", [series("mean_distance")], elbow_mark),
        Chart("clusters", "silhouette", [series("silhouette")], {f"best: {best}": best}),
        *([Chart("clusters", "ARI against the labels", agreement)] if agreement else []),
    ]
    caption = "The choice rests on the training rows' silhouette. Labels play no part in it."
    return Curves(
        name="cluster", title="How many clusters", caption=caption, table=table, charts=charts
    )


def _overview(result: ClusterResult, viewer: Viewer) -> Exhibit:
    cells = zip(result.sizes.tolist(), result.highest, result.lowest, strict=True)
    table = [
        {"cluster": number, "rows": size, "highest": ", ".join(high), "lowest": ", ".join(low)}
        for number, (size, high, low) in enumerate(cells)
    ]
    text: dict[str, Any] = {"name": "cluster_centres", "title": "The clusters", "table": table}
    if result.means is None:
        named = ", and the features that are farthest from their usual value in each"
        return Exhibit(caption=f"Their sizes{named if any(result.highest) else ''}.", **text)
    if viewer.axis is not None:
        spectra = viewer.recipe.restore(result.means)
        spectra -= np.average(spectra, axis=0, weights=result.sizes)
        series = [
            Series(f"cluster {i}", viewer.axis, s, look="curve") for i, s in enumerate(spectra)
        ]
        caption = "How each cluster's mean spectrum differs from that of all rows."
        return Curves(
            charts=[Chart(viewer.axis_title, "difference", series)], caption=caption, **text
        )
    means = viewer.pictures(result.means[:_MOST_DRAWN])
    strips = strips_of(means, [f"cluster {number}" for number in range(len(means))])
    return Gallery(strips=strips, caption="The mean of each cluster's training images.", **text)


def _typical(result: ClusterResult, viewer: Viewer) -> Exhibit:
    table, strips = [], []
    for number, rows in enumerate(result.typical):
        shown = rows if viewer.most_pictures else rows[:_MOST_LISTED]
        table += viewer.listed(shown, cluster=[number] * len(shown))
        if (
            len(rows)
            and number < _MOST_DRAWN
            and (pictures := viewer.pictures_of(rows)) is not None
        ):
            strips.append(Strip(f"cluster {number}", pictures))
    text: dict[str, Any] = {
        "name": "cluster_rows",
        "title": "Typical rows",
        "caption": "The training rows that are nearest to the centre of each cluster.",
        "table": table,
    }
    return Gallery(strips=strips, **text) if strips else Exhibit(**text)
