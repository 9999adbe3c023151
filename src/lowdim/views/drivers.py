"""Exhibits of what drives a result: a curve for a spectrum, a picture for pixels, or else bars."""

from typing import Any

import numpy as np

from lowdim.datasets.treatments import nonzero
from lowdim.evaluation.importance import Importance
from lowdim.numerics.blocks import Rows, dense, rows_per_block, sample_of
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
_MOST_CELLS = 2**21  # of classes times listed features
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
    "shortlist": (
        "change when permuted",
        "How far the model's output moves when training rows swap their values of a feature. It "
        "was tried on the 64 that seemed likeliest.",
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
    targets = target_columns(y)
    order = found.order[: min(_MOST_LISTED, _MOST_CELLS // targets.shape[1])]
    if not len(order):
        return []
    columns, sizes = column_moments(X), targets.power(2).sum(axis=0)
    cross = cross_products(X, columns.mean, targets, order)
    correlations = cross.T / np.sqrt(np.outer(nonzero(columns.scatter[order]), nonzero(sizes)))
    if viewer.dataset.is_regression:
        alone = {"correlation": correlations[:, 0]}
    else:
        alone = {
            "highest_in": np.unique(y)[(cross.T / sizes).argmax(axis=1)],
            "variance_between_classes": np.square(correlations).sum(axis=1),
        }
    measures = {name: v[order] for name, v in ({"importance": found.values} | found.beside).items()}
    places = np.unravel_index(order, viewer.shape) if viewer.shape else ()
    measures |= dict(zip(("y", "x", "channel"), places, strict=False))
    cells = {name: values.tolist() for name, values in (measures | alone).items()}
    whole = viewer.categories if found.measure == "permutation" else {}
    return [
        {"rank": place + 1, "feature": whole.get(feature, viewer.names[feature])}
        | {name: values[place] for name, values in cells.items()}
        | dict.fromkeys(alone if feature in whole else ())
        for place, feature in enumerate(order.tolist())
    ]


def exhibits(found: Importance, ranked: Table, viewer: Viewer, train: np.ndarray) -> list[Exhibit]:
    if not ranked or viewer.is_an_embedding:  # whose columns mean nothing by themselves
        return []
    measure, caption = _WORDS[found.measure]
    if viewer.recipe.per_row and not viewer.dataset.layout.terms:
        caption += f" All of this is of the values after the pretreatment {viewer.recipe.per_row}."
    text: dict[str, Any] = {
        "name": "importance",
        "title": _TITLE,
        "caption": caption,
        "table": ranked,
    }
    rows = train[sample_of(len(train), min(500, rows_per_block(len(found.values)) + 1), 0)]
    if viewer.shape:
        pixels = np.sqrt(np.square(found.values.reshape(*viewer.shape[:2], -1)).mean(axis=2))
        usual = np.asarray(viewer.pictures_of(rows)).mean(axis=0)
        return [Shades(values=pixels, usual=usual, measure=measure, **text)]
    if viewer.axis is not None:
        return [_along_the_spectrum(found, viewer, rows, text)]
    shown = _telling(found, ranked, viewer, _MOST_BARS)
    if viewer.dataset.layout.terms:
        caption += " These are the first whole words; the table has signs and parts of words too."
    elif viewer.spectrum:
        caption += " Of the spectrum, these are only the peaks."
    elif len(ranked) > len(shown):
        caption += f" These are the first {len(shown)} of {len(found.values):,}."
    part = text | {"name": "importance_spectrum", "title": "Along the spectrum"}
    text["caption"] = f"{caption} Features that vary together share their part."
    bars = Bars(
        labels=[row["feature"] for row in shown],
        values=[row["importance"] for row in shown],
        remarks=list(map(_leaning, shown)),
        measure=measure,
        **text,
    )
    return [bars, _along_the_spectrum(found, viewer, rows, part)] if viewer.spectrum else [bars]


def _along_the_spectrum(found: Importance, viewer: Viewer, rows: np.ndarray, text: Any) -> Exhibit:
    assert viewer.spectrum
    features, axis = viewer.spectrum
    curve = [Series("", axis, found.values[features], look="curve")]
    if found.measure == "vip":
        curve.append(Series("", axis[[0, -1]], [1, 1], look="guide"))
    usual = Series("", axis, viewer.spectra_of(rows).mean(axis=0), look="curve")
    charts = [
        Chart("", _WORDS[found.measure][0], curve),
        Chart(viewer.axis_title, "mean spectrum", [usual]),
    ]
    return Curves(charts=charts, stacked=True, **text)


def unranked(why: str) -> Exhibit:
    return Exhibit(
        name="importance", title=_TITLE, caption=f"The features could not be ranked: {why}"
    )


def leading(found: Importance, ranked: Table, viewer: Viewer, count: int) -> list[str]:
    """Those not far behind the first. A pixel and an embedding's column have no telling name."""
    rows = [] if viewer.shape or viewer.is_an_embedding else _telling(found, ranked, viewer, count)
    return [row["feature"] for row in rows if row["importance"] >= rows[0]["importance"] / 4]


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


def _telling(found: Importance, ranked: Table, viewer: Viewer, count: int) -> Table:
    """The first few, but for parts of words and for the neighbours of a spectrum's peaks."""
    span, rows, peaks = (
        viewer.spectrum[0] if viewer.spectrum else slice(0, 0),
        list[Any](),
        list[int](),
    )
    reach = (span.stop - span.start) // 40 + 1
    for feature, row in zip(found.order.tolist(), ranked, strict=False):
        is_inside = span.start <= feature < span.stop
        is_flank = is_inside and any(abs(feature - peak) <= reach for peak in peaks)
        if len(rows) < count and not is_flank and viewer.is_whole(row["feature"]):
            rows.append(row)
            peaks += [feature] if is_inside else []
    return rows or ranked[:count]


def _leaning(row: dict[str, Any]) -> str:
    if row.get("highest_in") is not None:
        name = str(row["highest_in"])
        return f"highest in class {name}" if name.isdecimal() else f"highest in {name}"
    return "" if row.get("correlation") is None else f"r = {row['correlation']:z.2f}"
