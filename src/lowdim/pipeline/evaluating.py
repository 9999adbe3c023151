"""Score a fitted reducer and model, and gather what there is to show of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lowdim.estimators.traits import traits
from lowdim.evaluation import scores
from lowdim.pipeline.explaining import explain
from lowdim.pipeline.judging import Judgement, judge
from lowdim.pipeline.modelling import Trained
from lowdim.pipeline.placing import place
from lowdim.pipeline.preparing import Prepared, Sides
from lowdim.pipeline.screening import Screening
from lowdim.pipeline.spec import Spec
from lowdim.storage.tables import Table
from lowdim.views import outliers, reducers, regions
from lowdim.views.account import Account
from lowdim.views.exhibits import Exhibit
from lowdim.views.scene import Scene, Verdicts
from lowdim.views.viewer import Viewer

TABLES = (
    *("variance", "classes", "confusion", "predictions"),
    *("importance", "selected", "outliers", "candidates"),
)


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, Any]
    tables: dict[str, Table]
    exhibits: list[Exhibit]
    account: Account
    scene: Scene
    predict_seconds: float | None

    def with_more(self, metrics: dict[str, Any], **tables: Table) -> "Evaluation":
        return replace(self, metrics=self.metrics | metrics, tables=self.tables | tables)


def evaluate(
    spec: Spec,
    prepared: Prepared,
    reducer: Any,
    reduced: Sides,
    screening: Screening,
    trained: Trained,
) -> Evaluation:
    split, features, labels = prepared.split, prepared.features, prepared.labels
    viewer, can = Viewer(prepared.dataset, prepared.recipe), traits(reducer)
    restorable, limits = (reduced.scored, features.scored), screening.familiar.limits
    judged = Judgement() if trained.model is None else judge(spec, prepared, reduced, trained)
    explained = explain(prepared, reducer, trained.estimator, reduced.train, spec.seed)
    excess = screening.measures.map(lambda side: outliers.excess(side, limits))
    leading = (
        explained.leading if trained.model is not None else reducers.weightiest(reducer, viewer, 6)
    )
    scene = replace(_scene(prepared, reducer, reduced, excess, judged.verdicts), leading=leading)
    chosen = reducers.selection(reducer, viewer) if can.selects else None
    strays, of_strays = outliers.strays(viewer, split.train, excess.train)
    sides = {"train": (reduced.train, labels.train), "test": (reduced.test, labels.test)}
    exhibits = [
        *judged.exhibits,
        *explained.exhibits,
        chosen,
        regions.exhibit(viewer, trained.estimator, scene.places.names, **sides),
        reducers.variance(reducer, reduced.train.shape[1]),
        reducers.components(reducer, viewer),
        reducers.reconstructions(reducer, viewer, *restorable),
        of_strays,
    ]
    metrics = judged.metrics | {
        "n_components": reduced.train.shape[1],
        "explained_variance": scores.variance_kept(reducer),
        "reconstruction_mse": scores.reconstruction_mse(reducer, *restorable),
        "n_train": len(split.train),
        "n_test": len(split.test) or None,
        "n_unfamiliar": int(excess.test.any(axis=1).sum()) if len(split.test) else None,
        "n_features": features.train.shape[1],
    }
    tables = {"variance": reducers.variance_table(reducer), "outliers": strays} | judged.tables
    tables |= {"selected": chosen.table if chosen else [], "importance": explained.table}
    account = replace(
        judged.account,
        kept=viewer.kept(reduced.train.shape[1], can.keeps_features),
        leading=explained.leading,
        selected=[row["feature"] for row in tables["selected"]],
    )
    return Evaluation(metrics, tables, list(filter(None, exhibits)), account, scene, judged.seconds)


def _scene(
    prepared: Prepared, reducer: Any, reduced: Sides, excess: Sides, verdicts: Verdicts | None
) -> Scene:
    split, everyone = prepared.split, np.arange(len(prepared.dataset))
    doubts = np.zeros(len(everyone), np.int8)
    for rows, times in ((split.train, excess.train), (split.test, excess.test)):
        doubts[rows] = np.where(times.any(axis=1), times.argmax(axis=1) + 1, 0)
    notable = np.flatnonzero(doubts)
    if verdicts and verdicts.is_wrong is not None:
        notable = np.union1d(notable, verdicts.rows[verdicts.is_wrong])
    return Scene(
        places=place(prepared, reducer, reduced, notable),
        is_test=np.isin(everyone, split.test),
        groups=split.groups,
        doubts=doubts,
        verdicts=verdicts,
    )
