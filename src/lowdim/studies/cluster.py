"""k-means in the reduced space: how many groups are there, and do they follow the labels?"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, MinLen
from sklearn.metrics import adjusted_rand_score, silhouette_score

from lowdim.errors import Cure, LowdimError
from lowdim.evaluation import kmeans
from lowdim.evaluation.scores import Table, sample_of
from lowdim.numerics.blocks import dense, rows_per_block
from lowdim.pipeline import modelling
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Spec
from lowdim.search.choosing import elbow
from lowdim.search.dimensions import reducer_traits
from lowdim.search.points import run_points
from lowdim.search.setting import Setting
from lowdim.studies.base import Study
from lowdim.studies.results import Clustering, ClusterResult
from lowdim.views import planes

_SILHOUETTE_ROWS = 2000
_Count = Annotated[int, Ge(1)]


@dataclass(frozen=True, kw_only=True)
class Cluster(Study):
    needs_labels = False

    k: Annotated[list[_Count], MinLen(1)] | None = None
    n_clusters: _Count | None = None
    n_init: _Count = 10

    def check(self, spec: Spec) -> None:
        method = spec.method(is_regression=False).as_usual()
        if reducer_traits(method).needs_labels:
            raise LowdimError(
                f"The reducer {method.reducer.name} learns from the labels, so clusters would find "
                "them even in noise.",
                Cure("choose another, such as {}", "reducer", "pca"),
            )

    def run(self, setting: Setting) -> ClusterResult:
        prepared, method = setting.prepared, setting.method
        ks = self._counts(len(prepared.split.train))
        reduced = modelling.reduce(method, prepared.features, None)
        rows = reduced.rows.filled()
        fits = {k: partial(_point, k, self.n_init, method.seed) for k in ks}
        classes = {} if prepared.dataset.class_labels is None else vars(prepared.labels)
        points = run_points(fits, (rows, classes), setting.checkpoints)

        found = [clustering for _, clustering in points.values()]
        best = max(found, key=lambda c: -2 if c.silhouette is None else c.silhouette)
        centres, used = points[self.n_clusters or best.k]
        members = {side: kmeans.assign(X, centres)[0] for side, X in rows.items()}
        mean_pictures = scatter = None
        if pictures := prepared.dataset.layout.picture_shape:
            mean_pictures = kmeans.mean_rows(prepared.features.train, members["train"], used.k)
        two_pixels = pictures and reducer_traits(method).keeps_features
        if centres.shape[1] > 1 and not two_pixels:
            scatter = planes.scatter("", rows["train"], members["train"], np.arange(used.k))
        return ClusterResult(
            clusterings=found,
            best=best,
            used=used,
            elbow=ks[elbow(ks, [c.mean_distance for c in found])] if len(ks) > 2 else None,
            n_components=centres.shape[1],
            assignments=_assignments(prepared, members),
            sizes=np.bincount(members["train"], minlength=used.k),
            mean_pictures=mean_pictures,
            scatter=scatter,
            recipe=prepared.recipe,
            notes=reduced.reducer.notes,
        )

    def _counts(self, n_rows: int) -> list[int]:
        ks = {*(self.k or range(1, min(13, n_rows))), *filter(None, [self.n_clusters])}
        if max(ks) >= n_rows:
            raise LowdimError(
                f"The study asks for {max(ks)} clusters of {n_rows} training rows.",
                Cure("lower {}", "study.n_clusters" if max(ks) == self.n_clusters else "study.k"),
            )
        return sorted(ks)


def _point(k: int, n_init: int, seed: int, shared: Any) -> tuple[np.ndarray, Clustering]:
    reduced, labels = shared
    train = reduced["train"]
    centres = kmeans.fit_centres(train, k, n_init, seed)
    members, distances = kmeans.assign(train, centres)
    rows = sample_of(len(members), min(_SILHOUETTE_ROWS, 4 * rows_per_block(train.shape[1])), seed)
    silhouette = None
    if 1 < len(np.unique(members[rows])) < len(rows):
        silhouette = float(silhouette_score(dense(train[rows]), members[rows]))
    ari = {
        side: adjusted_rand_score(labels[side], kmeans.assign(X, centres)[0])
        for side, X in reduced.items()
        if side in labels
    }
    return centres, Clustering(k, float(distances.mean()), silhouette, ari)


def _assignments(prepared: Prepared, members: dict[str, np.ndarray]) -> Table:
    table = []
    for side, clusters in members.items():
        heading, names = prepared.dataset.row_names(getattr(prepared.split, side))
        pairs = zip(names, clusters.tolist(), strict=True)
        table += [{heading: name, "set": side, "cluster": cluster} for name, cluster in pairs]
    return table
