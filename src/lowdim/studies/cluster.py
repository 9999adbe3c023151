"""k-means in the reduced space: how many groups are there, and do they follow the labels?"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, MinLen
from sklearn.metrics import adjusted_rand_score, silhouette_score

from lowdim.datasets.treatments import nonzero
from lowdim.errors import Cure, LowdimError
from lowdim.evaluation import kmeans
from lowdim.evaluation.sketch import count_above_noise
from lowdim.numerics.blocks import Rows, dense, rows_per_block, sample_of
from lowdim.numerics.moments import column_moments
from lowdim.pipeline import modelling
from lowdim.pipeline.catalogue import built_in_config
from lowdim.pipeline.placing import place
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Method, Spec
from lowdim.reducers.components import is_share
from lowdim.search.choosing import elbow
from lowdim.search.dimensions import reducer_traits
from lowdim.search.points import run_points
from lowdim.search.setting import Setting
from lowdim.storage.tables import Table
from lowdim.studies.base import Study
from lowdim.studies.results import Clustering, ClusterResult
from lowdim.views.exhibits import named_table
from lowdim.views.viewer import Viewer

_SILHOUETTE_ROWS = 2000
_HARMLESS = 10  # dimensions, of which a few faint ones may be all that sets a small cluster apart
_MOST_TYPICAL, _MOST_MARKERS = 10, 5
_LEAST_LEAD = 0.02  # standard deviations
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
        n_offered = reduced.rows.train.shape[1]
        count = _count(method, prepared.features.train, n_offered)
        sides = reduced.rows if count == n_offered else reduced.rows.map(lambda X: X[:, :count])
        rows = sides.filled()
        fits = {k: partial(_point, k, self.n_init, method.seed) for k in ks}
        classes = {} if prepared.dataset.class_labels is None else vars(prepared.labels)
        points = run_points(fits, (rows, classes), setting.checkpoints)

        found = [clustering for _, clustering in points.values()]
        best = max(found, key=lambda c: -2 if c.silhouette is None else c.silhouette)
        centres, used = points[self.n_clusters or best.k]
        assigned = {side: kmeans.assign(X, centres) for side, X in rows.items()}
        members, train = np.full(len(prepared.dataset), -1), prepared.split.train
        for side, (nearest, _) in assigned.items():
            members[getattr(prepared.split, side)] = nearest
        central = train[np.argsort(assigned["train"][1], kind="stable")]
        means = kmeans.mean_rows(prepared.features.train, members[train], used.k)
        viewer, columns = (
            Viewer(prepared.dataset, prepared.recipe),
            column_moments(prepared.features.train),
        )
        leads = (means - columns.mean) / nonzero(np.sqrt(columns.scatter / columns.count))
        return ClusterResult(
            clusterings=found,
            best=best,
            used=used,
            elbow=ks[elbow(ks, [c.mean_distance for c in found])] if len(ks) > 2 else None,
            n_components=count,
            n_offered=n_offered,
            assignments=_assignments(prepared, members),
            members=members,
            sizes=np.bincount(members[members >= 0], minlength=used.k),
            typical=[central[members[central] == k][:_MOST_TYPICAL] for k in range(used.k)],
            highest=_markers(viewer, leads),
            lowest=_markers(viewer, -leads),
            means=means if viewer.is_smooth else None,
            places=place(prepared, reduced.reducer.estimator, sides, train[:0]),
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


def _count(method: Method, features: Rows, n_offered: int) -> int:
    """The usual share of the variance is mostly noise in wide data, and noise hides clusters."""
    size, usual = "n_components", built_in_config("reducer", method.reducer.name)
    is_usual = is_share(wanted := method.reducer.options.get(size)) and wanted == usual.get(size)
    if not is_usual or n_offered <= _HARMLESS or not reducer_traits(method).nested:
        return n_offered
    return min(max(count_above_noise(features, method.seed), _HARMLESS), n_offered)


def _markers(viewer: Viewer, leads: np.ndarray) -> list[list[str]]:
    """`leads` are each cluster's means, in standard deviations from those of all rows."""
    if viewer.is_smooth or viewer.is_an_embedding:
        return [[] for _ in leads]
    leads = leads * list(map(viewer.is_whole, viewer.names))
    highest = np.argsort(-leads, axis=1, kind="stable")[:, :_MOST_MARKERS]
    return [
        [viewer.names[f] for f in best if lead[f] > _LEAST_LEAD]
        for best, lead in zip(highest, leads, strict=True)
    ]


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


def _assignments(prepared: Prepared, members: np.ndarray) -> Table:
    table = []
    for side in ("train", "test"):
        heading, names = prepared.dataset.row_names(rows := getattr(prepared.split, side))
        columns: dict[str, Any] = {"set": [side] * len(rows), "cluster": members[rows].tolist()}
        table += named_table(heading, names, columns)
    return table
