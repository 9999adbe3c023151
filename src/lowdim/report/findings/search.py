"""A search, in words and as a heat map."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from lowdim.report.findings.base import (
    Findings,
    by_validation,
    loss_text,
    of_ranking,
    on_test_rows,
    validation_text,
)
from lowdim.search.outcomes import Outcome
from lowdim.studies.results import Option, SearchResult
from lowdim.views.exhibits import Exhibit, HeatMap, Planes, Table
from lowdim.views.viewer import Viewer


def explain(result: SearchResult, viewer: Viewer) -> Findings:
    best, table = result.best, result.tables()["search"]
    final = result.standings[best].final
    detail = (
        f"{by_validation(result)}, its {result.metric.title} is {validation_text(result, best)}."
    )
    detail += on_test_rows(result, best)
    if (
        final.reconstruction_mse is not None
        and result.standings[best].method.reducer.name == "kernel_pca"
    ):
        detail += f" Its reconstruction error is {final.reconstruction_mse:.5g}."
    if (chosen := result.chosen) is not None and chosen != best:
        detail += (
            f" Choose {_setting_text(result.points[chosen], groups=True)}: it validates within "
            f"{loss_text(result)} of that, with {result.standings[chosen].n_components:,} "
            f"dimension(s) instead of {final.n_components:,}."
        )
    return of_ranking(
        result,
        f"{_setting_text(result.points[best], groups=True)} is the best of {len(table)}.",
        detail,
        [_heat_map(result, table), *_embedding(viewer, final)],
    )


def _setting_text(point: dict[Option, Any], groups: bool = False) -> str:
    def shown(value: Any) -> str:
        return (
            f"{value:.3g}" if isinstance(value, float) else "null" if value is None else str(value)
        )

    return ", ".join(
        f"{'.'.join(key)}={shown(v)}" if groups else shown(v) for key, v in point.items()
    )


def _heat_map(result: SearchResult, table: Table) -> Exhibit:
    """The last option runs across, and every combination of the others runs down."""
    axes, metric = result.axes, result.metric
    *down, across = axes
    values = np.array([row[f"validation_{metric.name}"] for row in table], float)
    values = values.reshape(-1, len(axes[across]))
    return HeatMap(
        name="search",
        title="The grid",
        caption=f"Validation {metric.title} of each setting. The winner is outlined.",
        table=table,
        values=values,
        texts=[
            ["failed" if np.isnan(value) else metric.text(value) for value in row] for row in values
        ],
        rows=[
            _setting_text(dict(zip(down, v, strict=True)))
            for v in product(*(axes[key] for key in down))
        ],
        columns=[_setting_text({across: value}) for value in axes[across]],
        row_title=", ".join(option for _, option in down),
        column_title=across[1],
        scale_title=f"validation {metric.title}",
        outlined=divmod(result.best, values.shape[1]),
    )


def _embedding(viewer: Viewer, final: Outcome) -> list[Exhibit]:
    if final.embedding is None:
        return []
    return [
        Planes(
            name="search_embedding",
            title="The winner's embedding",
            caption="The training rows in the winner's two dimensions"
            + (", and its decision regions." if final.regions else "."),
            planes=[replace(final.embedding, title="embedding"), *final.regions],
            columns=1 + len(final.regions),
            **viewer.colours,
        )
    ]
