"""k-means in the reduced space: how many groups are there, and do they follow the labels?"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, MinLen
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.utils import get_tags

from lowdim import fitting
from lowdim.choice import Choice
from lowdim.errors import LowdimError
from lowdim.evaluation import kmeans, planes
from lowdim.evaluation.choosing import elbow
from lowdim.evaluation.exhibits import Chart, Curves, Exhibit, Gallery, Planes, Series, Table
from lowdim.evaluation.reducer_views import Viewer, strips_of
from lowdim.evaluation.scores import sample_of
from lowdim.numerics.blocks import Rows, dense, rows_per_block
from lowdim.studies.base import Findings, Setting, Study
from lowdim.studies.points import run_points

_SILHOUETTE_ROWS = 2000
_WEAK_SILHOUETTE = 0.25  # Kaufman and Rousseeuw's bound for "no substantial structure"
_Count = Annotated[int, Ge(1)]


@dataclass(frozen=True, kw_only=True)
class Cluster(Study):
    needs_labels = False

    k: Annotated[list[_Count], MinLen(1)] | None = None
    n_clusters: _Count | None = None
    n_init: _Count = 10

    def check(self, reducer: Choice, classifier: Choice) -> None:
        if get_tags(reducer.build(0)).target_tags.required:
            raise LowdimError(
                f"reducer={reducer.name} learns from the labels, so clusters would find them even "
                "in noise. Choose another, such as reducer=pca."
            )

    def run(self, setting: Setting) -> Findings:
        ks = self._counts(len(setting.split.train))
        fitted = fitting.fit(setting.reducer.build(setting.seed), setting.train_features, None)
        reduced = {"train": fitting.transform(fitted.estimator, setting.train_features)}
        if len(setting.split.test):
            reduced["test"] = fitting.transform(fitted.estimator, setting.test_features)

        labels = {part: setting.dataset.labels_at(getattr(setting.split, part)) for part in reduced}
        fits = {k: partial(_point, k, self.n_init, setting.seed) for k in ks}
        points = run_points(fits, (reduced, labels), setting.checkpoints)
        table = [row for _, row in points.values()]
        bend = ks[elbow(ks, [row["mean_distance"] for row in table])] if len(ks) > 2 else None
        best = max(table, key=lambda row: -2 if row["silhouette"] is None else row["silhouette"])
        centres, used = points[self.n_clusters or best["k"]]
        members = {part: kmeans.assign(X, centres)[0] for part, X in reduced.items()}

        answer = f"{best['k']} clusters fit best, in {centres.shape[1]:,} dimensions"
        weak = (best["silhouette"] or 0) < _WEAK_SILHOUETTE
        detail = f"They have the highest silhouette, {best['silhouette'] or 0:.2f}."
        detail += f" The elbow is at {bend}." if bend else ""
        if (ari := used.get("test_ari", used.get("train_ari"))) is not None:
            detail += (
                f" With {used['k']} clusters, the ARI against the labels is {ari:.3f}; chance is 0."
            )
        marks: dict[str, float] = {f"elbow: {bend}": bend} if bend else {}
        return Findings(
            answer=answer + (", but they are not clearly apart." if weak else "."),
            detail=detail,
            metrics={"recommended_k": best["k"], "elbow_k": bend} | used,
            tables={"cluster": table, "cluster_assignments": _assignments(setting, members)},
            exhibits=[
                _curves(table, marks, best["k"]),
                *_pictures(setting, reduced["train"], members["train"], len(centres)),
            ],
            notes=fitted.notes,
        )

    def _counts(self, n_rows: int) -> list[int]:
        ks = {*(self.k or range(1, min(13, n_rows))), *filter(None, [self.n_clusters])}
        if max(ks) >= n_rows:
            raise LowdimError(
                f"The study asks for {max(ks)} clusters of {n_rows} training rows. "
                f"Keep study.k and study.n_clusters below {n_rows}."
            )
        return sorted(ks)


def _point(k: int, n_init: int, seed: int, shared: Any) -> tuple[np.ndarray, dict[str, Any]]:
    reduced, labels = shared
    train = reduced["train"]
    centres = kmeans.fit_centres(train, k, n_init, seed)
    members, distances = kmeans.assign(train, centres)
    rows = sample_of(len(members), min(_SILHOUETTE_ROWS, 4 * rows_per_block(train.shape[1])), seed)
    silhouette = None
    if 1 < len(np.unique(members[rows])) < len(rows):
        silhouette = float(silhouette_score(dense(train[rows]), members[rows]))
    row = {"k": k, "mean_distance": float(distances.mean()), "silhouette": silhouette}
    for part, X in reduced.items():
        if labels[part] is not None:
            row[f"{part}_ari"] = adjusted_rand_score(labels[part], kmeans.assign(X, centres)[0])
    return centres, row


def _assignments(setting: Setting, members: dict[str, np.ndarray]) -> Table:
    table = []
    for part, clusters in members.items():
        heading, names = setting.dataset.row_names(getattr(setting.split, part))
        pairs = zip(names, clusters.tolist(), strict=True)
        table += [{heading: name, "set": part, "cluster": cluster} for name, cluster in pairs]
    return table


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


def _pictures(setting: Setting, reduced: Rows, members: np.ndarray, k: int) -> list[Exhibit]:
    viewer, exhibits = Viewer(setting.dataset, setting.recipe), list[Exhibit]()
    table = [
        {"cluster": i, "rows": int(n)} for i, n in enumerate(np.bincount(members, minlength=k))
    ]
    names = [f"cluster {i}" for i in range(k)]
    if viewer.shape:
        means = viewer.pictures(kmeans.mean_rows(setting.train_features, members, k)[:60])
        exhibits.append(
            Gallery(
                name="cluster_centres",
                title="Cluster centres",
                caption="The mean of each cluster's training images.",
                table=table,
                strips=strips_of(means, names[:60]),
            )
        )
    if reduced.shape[1] > 1 and not (viewer.shape and setting.reducer.name == "none"):
        exhibits.append(
            Planes(
                name="cluster_scatter",
                title="The clusters",
                caption="Training rows in the first two dimensions, by cluster.",
                table=table,
                planes=[planes.scatter("", reduced, members, np.arange(k))],
                classes=names,
            )
        )
    return exhibits
