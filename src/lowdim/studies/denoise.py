"""Add noise, project and reconstruct: how many dimensions bring the clean data back?"""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Gt, MinLen

from lowdim.errors import LowdimError
from lowdim.evaluation.scores import reconstruction_mse
from lowdim.numerics.blocks import is_sparse, rows_per_block, spans, stack
from lowdim.numerics.moments import column_moments
from lowdim.pipeline.modelling import fit_reducer
from lowdim.pipeline.spec import Spec
from lowdim.search.dimensions import check_grid, reducer_traits, resized, resolve_grid
from lowdim.search.points import run_points
from lowdim.search.setting import Setting
from lowdim.studies.base import Study
from lowdim.studies.results import DenoiseResult, Restoration
from lowdim.views.viewer import spread_rows


@dataclass(frozen=True, kw_only=True)
class Denoise(Study):
    needs_labels = False

    sigma: Annotated[float, Gt(0)] | None = None
    n_components: Annotated[list[int | float], MinLen(1)] | None = None

    def check(self, spec: Spec) -> None:
        check_grid(self.n_components, method := spec.method(is_regression=False).as_usual())
        if not ((can := reducer_traits(method)).invertible and can.nested) or can.needs_labels:
            raise LowdimError(
                f"This study reconstructs its rows without labels, which the reducer "
                f"{method.reducer.name} cannot. Choose pca or kernel_pca."
            )

    def run(self, setting: Setting) -> DenoiseResult:
        clean, method = setting.prepared.features.filled(), setting.method
        if is_sparse(clean["train"]):
            raise LowdimError(
                "Noise would fill in every zero of sparse data. Choose another study."
            )
        columns = column_moments(clean["train"])
        sigma = self.sigma or float(np.sqrt(columns.scatter.mean() / columns.count))
        (rng,) = np.random.default_rng(method.seed).spawn(1)  # not the stream that made the data
        noisy = {side: _with_noise(X, sigma, rng) for side, X in clean.items()}

        # The reducer never sees a clean row, as in real use.
        configured = fit_reducer(method, noisy["train"], None)
        counts, widest = resolve_grid(self.n_components, method, noisy["train"], None)
        reducers = {count: widest.truncated(count) for count in counts}
        reducers[own := configured.estimator.n_components_] = configured.estimator
        points = {count: partial(_restore, reducers[count]) for count in sorted(reducers)}
        found = run_points(points, (noisy, clean), setting.checkpoints)
        best = min(found.values(), key=lambda restoration: restoration.errors["train"])

        side, reducer = list(clean)[-1], reducers[best.n_components]
        rows = spread_rows(len(clean[side]))
        restored = reducer.inverse_transform(reducer.transform(noisy[side][rows]))
        return DenoiseResult(
            sigma=sigma,
            restorations=list(found.values()),
            best=best,
            best_method=resized(method, best.n_components),
            as_configured=found[own],
            examples={"clean": clean[side][rows], "noisy": noisy[side][rows], "restored": restored},
            recipe=setting.prepared.recipe,
            notes=configured.notes,
        )


def _with_noise(X: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    blocks = (X[part] for part in spans(len(X), rows_per_block(X.shape[1])))
    return stack((b + sigma * rng.standard_normal(b.shape, np.float32) for b in blocks), len(X))


def _restore(reducer: Any, shared: Any) -> Restoration:
    noisy, clean = shared
    errors = {
        side: reconstruction_mse(reducer, reducer.transform(noisy[side]), clean[side]) or 0.0
        for side in clean
    }
    return Restoration(int(reducer.n_components_), errors)
