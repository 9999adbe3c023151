"""The score against the number of dimensions, and the fewest that are enough."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from annotated_types import Ge, Lt, MinLen

from lowdim.pipeline.spec import Spec
from lowdim.search.choosing import best_of, first_good_enough
from lowdim.search.dimensions import check_grid, reducer_traits, resized, resolve_grid
from lowdim.search.outcomes import Standing
from lowdim.search.setting import Setting
from lowdim.search.validation import Validated, beats_guessing, standings, validated
from lowdim.studies.base import Study
from lowdim.studies.results import SweepResult


@dataclass(frozen=True, kw_only=True)
class Sweep(Validated, Study):
    n_components: Annotated[list[int | float], MinLen(1)] | None = None
    max_loss: Annotated[float, Ge(0), Lt(1)] | None = None

    def check(self, spec: Spec) -> None:
        check_grid(self.n_components, spec.method(is_regression=False))

    def choose(self, found: Sequence[Standing]) -> int:
        return first_good_enough(validated(found), self.max_loss)

    def run(self, setting: Setting) -> SweepResult:
        prepared, method, splits = setting.prepared, setting.method, self.validation_splits(setting)
        counts, _ = resolve_grid(
            self.n_components, method, prepared.features.train, prepared.labels.train
        )
        candidates = [resized(method, count) for count in counts]
        result = SweepResult(
            standings=standings(setting, candidates, splits),
            held_out=[len(split.test) for split in splits],
            cross_validated=self.cross_validated(setting, candidates),
            counts=counts,
            max_loss=self.max_loss,
            are_features=reducer_traits(method).keeps_features,
        )
        if not (scores := validated(result.standings)):
            return result
        if not beats_guessing(scores[best := best_of(scores)], len(scores)):
            return replace(result, best=best, has_signal=False)
        return replace(result, best=best, chosen=self.choose(result.standings))
