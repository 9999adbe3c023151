"""Score a fitted reducer and model, and gather what there is to show of them."""

from dataclasses import dataclass, replace
from typing import Any

from lowdim.estimators.traits import traits
from lowdim.evaluation import scores
from lowdim.evaluation.scores import Table
from lowdim.pipeline.judging import Judgement, judge
from lowdim.pipeline.modelling import Trained
from lowdim.pipeline.preparing import Prepared, Sides
from lowdim.pipeline.screening import Screening
from lowdim.pipeline.spec import Spec
from lowdim.views import outliers, reducers, scatters
from lowdim.views.account import Account
from lowdim.views.exhibits import Exhibit
from lowdim.views.viewer import Viewer


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, Any]
    tables: dict[str, Table]
    exhibits: list[Exhibit]
    account: Account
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
    chosen = reducers.selection(reducer, viewer) if can.selects else None
    strays = outliers.table(viewer, split.train, screening.measures.train, limits)
    of_reducer = [
        reducers.variance(reducer, reduced.train.shape[1]),
        reducers.components(reducer, viewer),
        reducers.reconstructions(reducer, viewer, *restorable),
        *scatters.first_dimensions(
            viewer,
            reducer,
            trained.estimator,
            split,
            train=(reduced.train, labels.train),
            test=(reduced.test, labels.test),
        ),
    ]
    exhibits = [chosen, *judged.exhibits, *of_reducer, outliers.exhibit(strays)]
    unfamiliar = (screening.measures.test > limits).any(axis=1)
    metrics = judged.metrics | {
        "n_components": reduced.train.shape[1],
        "explained_variance": scores.variance_kept(reducer),
        "reconstruction_mse": scores.reconstruction_mse(reducer, *restorable),
        "n_train": len(split.train),
        "n_test": len(split.test) or None,
        "n_unfamiliar": int(unfamiliar.sum()) if len(split.test) else None,
        "n_features": features.train.shape[1],
    }
    tables = {"variance": reducers.variance_table(reducer), "outliers": strays} | judged.tables
    tables["selected"] = chosen.table if chosen else []
    account = replace(
        judged.account,
        kept=viewer.kept(reduced.train.shape[1], can.keeps_features),
        selected=[row["feature"] for row in tables["selected"]],
    )
    return Evaluation(metrics, tables, list(filter(None, exhibits)), account, judged.seconds)
