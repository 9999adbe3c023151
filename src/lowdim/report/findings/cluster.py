"""Clusters, in words and pictures."""

from lowdim.report.findings.base import Findings
from lowdim.studies.results import ClusterResult
from lowdim.views.exhibits import Chart, Curves, Exhibit, Gallery, Planes, Series, Table
from lowdim.views.viewer import Viewer, strips_of

_WEAK_SILHOUETTE = 0.25  # Kaufman and Rousseeuw's bound for "no substantial structure"


def explain(result: ClusterResult, viewer: Viewer) -> Findings:
    best, used, elbow = result.best, result.used, result.elbow
    headline = f"{best.k} clusters fit best, in {result.n_components:,} dimensions"
    weak = (best.silhouette or 0) < _WEAK_SILHOUETTE
    detail = f"They have the highest silhouette, {best.silhouette or 0:.2f}."
    detail += f" The elbow is at {elbow}." if elbow else ""
    if (ari := used.ari.get("test", used.ari.get("train"))) is not None:
        detail += f" With {used.k} clusters, the ARI against the labels is {ari:.3f}; chance is 0."
    marks: dict[str, float] = {f"elbow: {elbow}": elbow} if elbow else {}
    return Findings(
        headline + (", but they are not clearly apart." if weak else "."),
        detail,
        [_curves(result.tables()["cluster"], marks, best.k), *_pictures(result, viewer)],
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


def _pictures(result: ClusterResult, viewer: Viewer) -> list[Exhibit]:
    exhibits: list[Exhibit] = []
    table = [{"cluster": i, "rows": int(n)} for i, n in enumerate(result.sizes)]
    names = [f"cluster {i}" for i in range(len(table))]
    if result.mean_pictures is not None:
        means = viewer.pictures(result.mean_pictures[:60])
        exhibits.append(
            Gallery(
                name="cluster_centres",
                title="Cluster centres",
                caption="The mean of each cluster's training images.",
                table=table,
                strips=strips_of(means, names[:60]),
            )
        )
    if result.scatter:
        exhibits.append(
            Planes(
                name="cluster_scatter",
                title="The clusters",
                caption="Training rows in the first two dimensions, by cluster.",
                table=table,
                planes=[result.scatter],
                classes=names,
            )
        )
    return exhibits
