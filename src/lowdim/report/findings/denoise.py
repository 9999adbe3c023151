"""Denoising, in words and pictures."""

import numpy as np

from lowdim.report.findings.base import Findings
from lowdim.studies.results import DenoiseResult
from lowdim.views.exhibits import Chart, Curves, Exhibit, Series, Table
from lowdim.views.viewer import Viewer


def explain(result: DenoiseResult, viewer: Viewer) -> Findings:
    sigma, best, own, versions = result.sigma, result.best, result.as_configured, result.examples
    examples = viewer.side_by_side(
        versions,
        name="denoise_examples",
        title="Examples",
        caption=f"Restored from {best.n_components:,} dimensions.",
        table=[
            {"version": name, "mse": float(np.square(X - versions["clean"]).mean())}
            for name, X in versions.items()
        ],
    )
    return Findings(
        f"The least noise is left with {viewer.kept(best.n_components)}: "
        f"the squared error goes from {sigma**2:.3g} to {best.error:.3g}.",
        f"The noise has sigma {sigma:.3g}. The reducer's own setting keeps {own.n_components:,} "
        f"dimensions, with an error of {own.error:.3g}.",
        [_curve(result.tables()["denoise"], list(best.errors), sigma, best.n_components), examples],
    )


def _curve(table: Table, parts: list[str], sigma: float, best: int) -> Exhibit:
    x = [row["n_components"] for row in table]
    series = [Series(part, x, [row[f"{part}_mse"] for row in table]) for part in parts]
    series.append(Series("before denoising", [x[0], x[-1]], [sigma**2] * 2))
    chart = Chart(
        "dimensions", "mean squared error", series, {f"best: {best}": best}, log_x=x[-1] > 12
    )
    return Curves(
        name="denoise",
        title="Error against the clean data",
        caption="Too few dimensions lose the signal, and too many keep the noise.",
        table=table,
        charts=[chart],
    )
