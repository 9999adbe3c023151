"""Add noise, project and reconstruct: how many dimensions bring the clean data back?"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Gt, MinLen

from lowdim import fitting
from lowdim.choice import Choice
from lowdim.errors import LowdimError
from lowdim.evaluation.exhibits import Chart, Curves, Exhibit, Series, Table
from lowdim.evaluation.reducer_views import Viewer, spread_rows
from lowdim.evaluation.scores import reconstruction_mse
from lowdim.numerics.blocks import is_sparse, rows_per_block, spans, stack
from lowdim.numerics.moments import column_moments
from lowdim.studies.base import Findings, Setting, Study
from lowdim.studies.dimensions import check_grid, resolve_grid
from lowdim.studies.points import run_points


@dataclass(frozen=True, kw_only=True)
class Denoise(Study):
    needs_labels = False

    sigma: Annotated[float, Gt(0)] | None = None
    n_components: Annotated[list[int | float], MinLen(1)] | None = None

    def check(self, reducer: Choice, classifier: Choice) -> None:
        check_grid(self.n_components, reducer, "denoise")
        if not all(hasattr(reducer.resolve(), name) for name in ("inverse_transform", "truncated")):
            raise LowdimError(
                f"study=denoise reconstructs its rows, which reducer={reducer.name} cannot. "
                "Choose pca or kernel_pca."
            )

    def run(self, setting: Setting) -> Findings:
        if is_sparse(setting.train_features):
            raise LowdimError(
                "Noise would fill in every zero of sparse data. Choose another study."
            )
        clean = {"train": setting.train_features}
        if len(setting.split.test):
            clean["test"] = setting.test_features
        columns = column_moments(clean["train"])
        sigma = self.sigma or float(np.sqrt(columns.scatter.mean() / columns.count))
        (rng,) = np.random.default_rng(setting.seed).spawn(1)  # not the stream that made the data
        noisy = {part: _with_noise(X, sigma, rng) for part, X in clean.items()}

        # The reducer never sees a clean row, as in real use.
        grid = self.n_components
        configured = fitting.fit(setting.reducer.build(setting.seed), noisy["train"], None)
        own = configured.estimator.n_components_
        counts, widest = resolve_grid(grid, setting.reducer, noisy["train"], None, setting.seed)
        reducers = {count: widest.truncated(count) for count in counts} | {
            own: configured.estimator
        }
        points = {count: partial(_errors, reducers[count]) for count in sorted(reducers)}
        table = list(run_points(points, (noisy, clean), setting.checkpoints).values())
        best = min(table, key=lambda row: row["train_mse"])
        as_configured = next(row for row in table if row["n_components"] == own)
        part, count = list(clean)[-1], best["n_components"]
        after = best[f"{part}_mse"]

        rows = spread_rows(len(clean[part]))
        restored = reducers[count].inverse_transform(reducers[count].transform(noisy[part][rows]))
        versions = {"clean": clean[part][rows], "noisy": noisy[part][rows], "restored": restored}
        examples = Viewer(setting.dataset, setting.recipe).side_by_side(
            versions,
            name="denoise_examples",
            title="Examples",
            caption=f"Restored from {count:,} dimensions.",
            table=[
                {"version": n, "mse": float(np.square(X - versions["clean"]).mean())}
                for n, X in versions.items()
            ],
        )
        return Findings(
            answer=f"{count:,} of {setting.recipe.n_features:,} dimensions remove the most noise: "
            f"the squared error goes from {sigma**2:.3g} to {after:.3g}.",
            detail=f"The noise has sigma {sigma:.3g}. The reducer's own setting keeps {own:,} "
            f"dimensions, with an error of {as_configured[f'{part}_mse']:.3g}.",
            metrics={
                "sigma": sigma,
                "noisy_mse": sigma**2,
                "n_components": own,
                "denoised_mse": as_configured[f"{part}_mse"],
                "recommended_n_components": count,
                "recommended_mse": after,
            },
            tables={"denoise": table},
            exhibits=[_curve(table, list(clean), sigma, count), examples],
            notes=configured.notes,
        )


def _with_noise(X: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    blocks = (X[part] for part in spans(len(X), rows_per_block(X.shape[1])))
    return stack((b + sigma * rng.standard_normal(b.shape, np.float32) for b in blocks), len(X))


def _errors(reducer: Any, shared: Any) -> dict[str, Any]:
    noisy, clean = shared
    return {"n_components": reducer.n_components_} | {
        f"{part}_mse": reconstruction_mse(reducer, reducer.transform(noisy[part]), clean[part])
        for part in clean
    }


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
