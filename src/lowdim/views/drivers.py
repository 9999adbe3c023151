"""Exhibits of what drives a result: a curve for a spectrum, a picture for pixels, or else bars."""

from typing import Any

import numpy as np

from lowdim.datasets.treatments import nonzero
from lowdim.evaluation.importance import Importance
from lowdim.evaluation.scores import sample_of
from lowdim.numerics.blocks import Rows, dense, rows_per_block
from lowdim.numerics.moments import column_moments
from lowdim.reducers.supervised import cross_products, target_columns
from lowdim.views.exhibits import (
    Bars,
    Chart,
    Curves,
    Exhibit,
    Gallery,
    Series,
    Shades,
    Strip,
    Table,
)
from lowdim.views.viewer import Viewer

_TITLE = "What drives the result"
_MOST_LISTED, _MOST_BARS = 20_000, 20
_MOST_ENDS, _ROWS_AT_AN_END = 4, 5
# By measure: its axis, and its method.
_WORDS = {
    "coefficient": (
        "coefficient times spread",
        "The size of a feature's coefficient, through the reducer, times its standard deviation.",
    ),
    "slope": (
        "slope times spread",
        "How steeply the model responds to each feature, through the reducer and around a sample "
        "of training rows, times its standard deviation.",
    ),
    "permutation": (
        "change when permuted",
        "How far the model's output moves when training rows swap their values of a column.",
    ),
    "splits": ("share of the splits' gain", "What the trees' splits gain from each feature."),
    "vip": (
        "VIP",
        "Each feature's importance in the projection (VIP) of PLS. Above 1 is more than average.",
    ),
    "even_vip": (
        "VIP per standard deviation",
        "Each feature's importance in the projection (VIP) of PLS, with its weights taken per "
        "standard deviation. The plain VIP, which is in the table, favours large values.",
    ),
    "kept": (
        "share of folds that keep it",
        "How often select keeps each feature, when it learns anew from each fold of the training "
        "rows. Ties go by their places in the folds' rankings.",
    ),
}


def table(found: Importance, viewer: Viewer, X: Rows, y: np.ndarray) -> Table:
    """With what each feature has to do with the labels by itself."""
    order, columns, targets = found.order[:_MOST_LISTED], column_moments(X), target_columns(y)
    cross, sizes = cross_products(X, columns.mean, targets)[:, order], targets.power(2).sum(axis=0)
    correlations = cross.T / np.sqrt(np.outer(nonzero(columns.scatter[order]), nonzero(sizes)))
    if viewer.dataset.is_regression:
        alone = {"correlation": correlations[:, 0]}
    else:
        alone = {
            "highest_in": np.unique(y)[(cross.T / sizes).argmax(axis=1)],
            "variance_between_classes": np.square(correlations).sum(axis=1),
        }
    measures = {name: v[order] for name, v in ({"importance": found.values} | found.beside).items()}
    cells = {name: values.tolist() for name, values in (measures | alone).items()}
    whole = viewer.categories if found.measure == "permutation" else {}
    return [
        {"rank": place + 1, "feature": whole.get(feature, viewer.names[feature])}
        | {name: values[place] for name, values in cells.items()}
        | dict.fromkeys(alone if feature in whole else ())
        for place, feature in enumerate(order.tolist())
    ]


def exhibit(found: Importance, ranked: Table, viewer: Viewer, train: np.ndarray) -> Exhibit | None:
    if not ranked or viewer.is_an_embedding:  # whose columns mean nothing by themselves
        return None
    measure, caption = _WORDS[found.measure]
    text: dict[str, Any] = {"name": "importance", "title": _TITLE, "table": ranked}
    if viewer.shape or viewer.axis is not None:
        rows = train[sample_of(len(train), min(500, rows_per_block(len(found.values)) + 1), 0)]
    if viewer.shape:
        pixels = found.values.reshape(*viewer.shape[:2], -1)
        return Shades(
            values=np.sqrt(np.square(pixels).mean(axis=2)),
            usual=np.asarray(viewer.pictures_of(rows)).mean(axis=0),
            measure=measure,
            caption=caption,
            **text,
        )
    if (axis := viewer.axis) is not None:
        usual = viewer.spectra_of(rows).mean(axis=0)
        curve = [Series("", axis, found.values, look="curve")]
        curve += [Series("", axis[[0, -1]], [1, 1], look="guide")] * (found.measure == "vip")
        charts = [
            Chart("", measure, curve),
            Chart(
                "place in the spectrum", "mean spectrum", [Series("", axis, usual, look="curve")]
            ),
        ]
        caption += " It is of the pretreated spectrum." * bool(viewer.recipe.per_row)
        return Curves(charts=charts, stacked=True, caption=caption, **text)
    shown = _telling(ranked, viewer, _MOST_BARS)
    if viewer.dataset.layout.terms:
        caption += " These are the first whole words; the table has the parts of words too."
    elif len(ranked) > len(shown):
        caption += f" These are the first {len(shown)} of {len(found.values):,}."
    return Bars(
        labels=[row["feature"] for row in shown],
        values=[row["importance"] for row in shown],
        remarks=list(map(_leaning, shown)),
        measure=measure,
        caption=f"{caption} Features that vary together share their part.",
        **text,
    )


def unranked(why: str) -> Exhibit:
    return Exhibit(
        name="importance", title=_TITLE, caption=f"The features could not be ranked: {why}"
    )


def leading(found: Importance, ranked: Table, viewer: Viewer, count: int) -> list[str]:
    """Of a spectrum, its highest peaks. A pixel and an embedding's column have no telling name."""
    if viewer.shape or viewer.is_an_embedding:
        return []
    if viewer.axis is None:
        return [row["feature"] for row in _telling(ranked, viewer, count)]
    peaks, reach = list[int](), max(len(found.values) // 40, 1)
    for place in found.order.tolist():
        if len(peaks) < count and all(abs(place - peak) > reach for peak in peaks):
            peaks.append(place)
    return np.array(viewer.names, object)[peaks].tolist()


def ends(
    viewer: Viewer, train: np.ndarray, reduced: Rows, order: np.ndarray | None
) -> Exhibit | None:
    """For an embedding. `order` ranks the reduced dimensions by what the model does with them."""
    which = "leading dimensions" if order is None else "dimensions that the model leans on most"
    dimensions = (np.arange(reduced.shape[1]) if order is None else order)[:_MOST_ENDS].tolist()
    strips, rows = [], []
    for dimension in dimensions:
        ranks = np.argsort(dense(reduced[:, [dimension]]).ravel(), kind="stable")
        count = min(_ROWS_AT_AN_END if viewer.most_pictures else 3, len(ranks) // 2)
        shown = train[np.r_[ranks[:count], ranks[-count:]]]
        sides = ["low"] * count + ["high"] * count
        rows += viewer.listed(shown, dimension=[dimension + 1] * len(shown), end=sides)
        if (pictures := viewer.pictures_of(shown)) is not None:
            strips.append(Strip(f"{dimension + 1}", pictures, viewer.captions(shown, sides)))
    text: dict[str, Any] = {
        "name": "dimensions",
        "title": _TITLE if order is not None else "What the dimensions stand for",
        "caption": f"An embedding's columns have no names. These training rows lie at the two "
        f"ends of the {which}.",
        "table": rows,
    }
    return Gallery(strips=strips, **text) if strips else Exhibit(**text) if rows else None


def _telling(ranked: Table, viewer: Viewer, count: int) -> Table:
    """The first few with distinct names, but for parts of words, unless there is nothing else."""
    named = {row["feature"]: row for row in reversed(ranked) if viewer.is_whole(row["feature"])}
    return sorted(named.values(), key=lambda row: row["rank"])[:count] or ranked[:count]


def _leaning(row: dict[str, Any]) -> str:
    if row.get("highest_in") is not None:
        return f"highest in {row['highest_in']}"
    return "" if row.get("correlation") is None else f"r = {row['correlation']:z.2f}"
