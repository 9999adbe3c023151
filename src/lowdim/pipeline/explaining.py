"""Rank the features by what the fitted reducer and model do with them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lowdim.datasets import splitting
from lowdim.estimators.traits import traits
from lowdim.evaluation import importance
from lowdim.evaluation.importance import Importance
from lowdim.numerics.blocks import Rows
from lowdim.numerics.overhearing import overheard
from lowdim.numerics.resources import TooLarge
from lowdim.pipeline.preparing import Prepared
from lowdim.reducers.pls import PLS
from lowdim.storage.tables import Table
from lowdim.views import drivers
from lowdim.views.exhibits import Exhibit
from lowdim.views.viewer import Viewer

_FOLDS, _MOST_LEADING = 5, 6


@dataclass(frozen=True)
class Explanation:
    exhibits: list[Exhibit | None] = field(default_factory=list)
    table: Table = field(default_factory=list)
    leading: list[str] = field(default_factory=list)


def explain(prepared: Prepared, reducer: Any, model: Any, reduced: Rows, seed: int) -> Explanation:
    """`reduced` are the training rows. Without labels, there is no `model`."""
    viewer, train = Viewer(prepared.dataset, prepared.recipe), prepared.split.train
    X, y, embeds = prepared.features.train, prepared.labels.train, viewer.has_an_embedding
    if model is None:
        return Explanation([drivers.ends(viewer, train, reduced, None) if embeds else None])
    try:
        with overheard():
            found = _of_features(prepared, viewer, reducer, model, reduced, seed)
            order = importance.of_model(None, model, reduced, y).order if embeds else None
    except TooLarge:
        raise  # the budget may stop a run, and never changes what it gives
    except ValueError as error:  # a user's estimator may refuse new rows, such as negative ones
        return Explanation([drivers.unranked(str(error))])
    table = drivers.table(found, viewer, X, y)
    exhibits: list[Exhibit | None] = [*drivers.exhibits(found, table, viewer, train)]
    exhibits += [drivers.ends(viewer, train, reduced, order)] if embeds else []
    return Explanation(exhibits, table, drivers.leading(found, table, viewer, _MOST_LEADING))


def _of_features(
    prepared: Prepared, viewer: Viewer, reducer: Any, model: Any, reduced: Rows, seed: int
) -> Importance:
    X, y = prepared.features.train, prepared.labels.train
    split, recipe = prepared.split, prepared.recipe
    if isinstance(reducer, PLS):
        # Along a spectrum, in a picture and among weighted terms, a larger spread does say more.
        has_one_scale = viewer.is_smooth or viewer.dataset.layout.encoder
        return importance.of_pls(reducer, X, reduced, y, evenly=not has_one_scale)
    if not traits(reducer).selects:
        columns = recipe.source_columns() if recipe.categorical and recipe.terms is None else None
        return importance.of_model(reducer, model, X, y, columns, viewer.is_smooth)
    rounds = range(4 if len(y) < splitting.FEW_ROWS else 1)
    folds = [f for r in rounds for f in splitting.folds(prepared.dataset, split, _FOLDS, seed + r)]
    rows = [np.flatnonzero(np.isin(split.train, fold.train)) for fold in folds or [split]]
    return importance.of_selection(reducer, X, y, rows)
