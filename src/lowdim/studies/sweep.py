"""Accuracy against the number of dimensions, and the fewest that are enough."""

from dataclasses import dataclass, replace
from typing import Annotated

from annotated_types import Ge, Lt, MinLen

from lowdim.pipeline.spec import Method
from lowdim.search.choosing import first_good_enough
from lowdim.search.dimensions import check_grid, resized, resolve_grid
from lowdim.search.setting import Setting
from lowdim.search.validation import Validated, beats_guessing, standings
from lowdim.studies.base import Study
from lowdim.studies.results import SweepResult


@dataclass(frozen=True, kw_only=True)
class Sweep(Validated, Study):
    n_components: Annotated[list[int | float], MinLen(1)] | None = None
    max_loss: Annotated[float, Ge(0), Lt(1)] | None = None

    def check(self, method: Method) -> None:
        check_grid(self.n_components, method)

    def run(self, setting: Setting) -> SweepResult:
        prepared, method, splits = setting.prepared, setting.method, self.validation_splits(setting)
        counts, _ = resolve_grid(
            self.n_components, method, prepared.features.train, prepared.labels.train
        )
        result = SweepResult(
            standings=standings(setting, [resized(method, count) for count in counts], splits),
            held_out=[len(split.test) for split in splits],
            counts=counts,
            max_loss=self.max_loss,
        )
        scores = {i: s.validation for i, s in enumerate(result.standings) if s.validation}
        if not scores:
            return result
        best = max(scores, key=lambda i: scores[i].accuracy.value)
        if not beats_guessing(prepared, scores[best], len(scores)):
            return replace(result, best=best, has_signal=False)
        chosen = first_good_enough([score.accuracy for score in scores.values()], self.max_loss)
        return replace(result, best=best, chosen=list(scores)[chosen])
