"""The score against the number of dimensions, and the fewest that are enough."""

from dataclasses import dataclass, replace
from typing import Annotated

from annotated_types import Ge, Lt, MinLen

from lowdim.pipeline.spec import Method, Spec
from lowdim.search.choosing import (
    MOST_LOSS,
    allowed_loss,
    best_of,
    by_rank,
    fewest_enough,
    validated,
)
from lowdim.search.decision import Decision
from lowdim.search.dimensions import (
    check_grid,
    count_of,
    limit_of,
    reducer_traits,
    resized,
    resolve_grid,
)
from lowdim.search.families import built_in
from lowdim.search.outcomes import Standing
from lowdim.search.scoring import beats_guessing
from lowdim.search.setting import Setting
from lowdim.studies.base import Study
from lowdim.studies.results import SweepResult
from lowdim.studies.validation import Validated, require_a_score, standings

_LINEAR = {"classifier": "discriminant", "regressor": "linear"}
_MOST_LINEAR_COUNT = 128
_CLEARLY = 0.01  # the paired test's p-value


@dataclass(frozen=True, kw_only=True)
class Sweep(Validated, Study):
    n_components: Annotated[list[int | float], MinLen(1)] | None = None
    max_loss: Annotated[float, Ge(0), Lt(1)] | None = None

    def check(self, spec: Spec) -> None:
        check_grid(self.n_components, spec.method(is_regression=False).as_usual())

    def start(self, given: Method, decision: Decision) -> Method:
        """PCA sets the grid, since it gives any count. The leaders of `auto` are its rivals."""
        if given.reducer.is_auto and decision.evidence:
            leaders = decision.evidence.leaders()
            return leaders.get("pca") or next(filter(count_of, leaders.values()), given.as_usual())
        return super().start(given, decision)

    def loss_allowed(self, setting: Setting) -> float | None:
        return setting.max_loss if self.max_loss is None else self.max_loss

    def run(self, setting: Setting) -> SweepResult:
        prepared, method = setting.prepared, setting.method
        splits = self.validation_splits(setting.problem)
        counts, _ = resolve_grid(
            self.n_components, method, prepared.features.train, prepared.labels.train
        )
        candidates = [resized(method, count) for count in counts]
        rivals = _rivals(setting, counts) if splits else []
        linear = _linear(setting, candidates) if splits else []
        found = standings(setting, candidates + rivals + linear, splits)
        own, linear_found = found[: len(counts)], found[len(counts) + len(rivals) :]
        for rival in found[len(counts) : len(counts) + len(rivals)]:
            place = counts.index(count_of(rival.method) or 0)
            own[place] = next(iter(by_rank([own[place], rival])), own[place])
        result = SweepResult(
            standings=require_a_score(own, splits),
            held_out=[len(split.test) for split in splits],
            cross_validated=self.cross_validated(setting, lambda _: candidates),
            counts=counts,
            max_loss=self.loss_allowed(setting),
            after_auto=setting.evidence is not None,
            are_features=reducer_traits(method).keeps_features,
            is_mixed=bool(rivals),
        )
        if not (scores := validated(own)):
            return result
        best = best_of(scores, own)
        result = replace(result, best=best, linear=_clearly_ahead(linear_found, own[best]))
        if not beats_guessing(scores[best], len(scores) + setting.n_rivals):
            return replace(result, has_signal=False)
        chosen = fewest_enough(own, result.max_loss)
        are_features = reducer_traits(own[chosen].method).keeps_features
        return replace(result, chosen=chosen, are_features=are_features)


def _rivals(setting: Setting, counts: list[int]) -> list[Method]:
    """The two best reducers of `auto`, at each count that they can give."""
    if not (setting.evidence and setting.given.reducer.is_auto):
        return []
    shape, labels = setting.prepared.features.train.shape, setting.prepared.labels.train
    leaders = [method for name, method in setting.evidence.leaders().items() if name != "none"]
    return [
        resized(method, count)
        for method in leaders[:2]
        for count in counts
        if method != setting.method and count <= min(limit_of(method, shape, labels), 256)
    ]


def _linear(setting: Setting, candidates: list[Method]) -> list[Method]:
    """A fixed model may see only the strongest components. This one weighs them all."""
    role = setting.method.role
    if setting.given.model.is_auto or setting.method.model.name == _LINEAR[role]:
        return []
    quick = (method for method in candidates if (count_of(method) or 0) <= _MOST_LINEAR_COUNT)
    return [replace(method, model=built_in(role, _LINEAR[role])) for method in quick]


def _clearly_ahead(found: list[Standing], leader: Standing) -> Standing | None:
    if not validated(found):
        return None
    rival = found[fewest_enough(found, None)]
    theirs, ours = rival.validation, leader.validation
    if not theirs or not ours or theirs.merit <= ours.merit + allowed_loss(ours, MOST_LOSS):
        return None
    is_clear = ours.task.metric.p_value(theirs.predictions, ours.predictions) < _CLEARLY
    return rival if is_clear and beats_guessing(theirs, len(found)) else None
