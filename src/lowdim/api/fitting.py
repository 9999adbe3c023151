"""The steps from a split to a model, which `lowdim.run` and the `Auto` estimators share."""

from typing import NamedTuple

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.splitting import Split
from lowdim.numerics.progress import announce
from lowdim.pipeline.modelling import Reduced, Trained, reduce
from lowdim.pipeline.preparing import Prepared, prepare
from lowdim.pipeline.spec import Spec
from lowdim.search.decision import Decision
from lowdim.search.training import train


class Fit(NamedTuple):
    decision: Decision
    spec: Spec  # with nothing `auto` left
    prepared: Prepared
    reduced: Reduced
    trained: Trained


def fit(given: Spec, dataset: Dataset, split: Split, nest: bool) -> Fit:
    decision = Decision()
    if given.method(dataset.is_regression).is_open:
        from lowdim.search.automatic import decide  # late, because a fixed run needs no search

        announce("Choosing")
        decision = decide(given, dataset, split, checkpoints={}, nest=nest)
    spec = given.following(decision.settings)
    prepared = prepare(dataset, split, method := spec.method(dataset.is_regression))
    announce(f"Fitting {method.reducer.name}")
    reduced = reduce(method, prepared.features, prepared.labels.train)
    announce(f"Fitting {method.model.name}")
    trained = train(spec, prepared, reduced.rows.train, decision.evidence)
    return Fit(decision, spec, prepared, reduced, trained)
