"""A validated grid over the options of the reducer and of the model."""

from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Annotated, Any

from annotated_types import MinLen

from lowdim.errors import Cure, LowdimError
from lowdim.pipeline.catalogue import ESTIMATOR_GROUPS
from lowdim.pipeline.spec import Method, Spec
from lowdim.search.choosing import best_of, fewest_enough, validated
from lowdim.search.decision import Decision
from lowdim.search.dimensions import count_of, limit_of, reducer_traits
from lowdim.search.scoring import beats_guessing
from lowdim.search.setting import Setting
from lowdim.studies.base import Study
from lowdim.studies.results import Option, SearchResult
from lowdim.studies.validation import Validated, standings

MOST_CANDIDATES = 2000
_Grid = dict[str, Annotated[list[Any], MinLen(1)]] | None

# Without a grid, each estimator's first option from this list is varied.
_USUAL: dict[str, dict[str, list[Any]]] = {
    "reducer": {
        "n_neighbors": [5, 10, 20],
        "shrinkage": [0.01, 0.1, 0.5],
        "n_components": [0.8, 0.9, 0.95],
    },
    "classifier": {
        "C": [0.1, 1, 10, 100],
        "n_neighbors": [1, 3, 9],
        "max_depth": [4, 8, 16, None],
        "shrinkage": [0.01, 0.1, 0.5],
    },
    "regressor": {
        "C": [0.1, 1, 10, 100],
        "n_neighbors": [1, 3, 9],
        "max_depth": [4, 8, 16, None],
        "alpha": [0.0001, 0.001, 0.01, 0.1, 1],
    },
}
_USUAL_COUNTS = [1, 2, 4, 8, 16, 32]  # for a reducer that takes no share, or that `auto` chose


@dataclass(frozen=True, kw_only=True)
class Search(Validated, Study):
    reducer: _Grid = None
    classifier: _Grid = None
    regressor: _Grid = None

    def check(self, spec: Spec) -> None:
        if self.validation == "none":
            raise LowdimError(
                "A search makes a choice, so it needs validation.",
                Cure("use {}", "study.validation", "auto"),
            )
        if self._given():
            model = self.classifier or self.regressor or {}
            _check_size([*(self.reducer or {}).values(), *model.values()])
        for group, grid in self._given().items():
            for option, values in grid.items():
                for value in values:
                    getattr(spec, group).as_usual(group).with_options(**{option: value}).check(
                        f"study.{group}"
                    )

    def start(self, given: Method, decision: Decision) -> Method:
        """A grid for what is `auto` is for the usual choice, whose options it names."""
        usual, chosen = given.as_usual(), super().start(given, decision)
        if given.reducer.is_auto and self.reducer is not None:
            chosen = replace(chosen, scale=usual.scale, reducer=usual.reducer)
        elif given.reducer.is_auto and decision.evidence and not self._given():
            leaders = decision.evidence.leaders().values()
            chosen = chosen if count_of(chosen) else next(filter(count_of, leaders), usual)
        has_grid = given.model.is_auto and given.role in self._given()
        return replace(chosen, model=usual.model) if has_grid else chosen

    def run(self, setting: Setting) -> SearchResult:
        splits, axes = self.validation_splits(setting.problem), self._axes(setting)
        points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
        candidates = [_varied(setting.method, point) for point in points]
        found = standings(setting, candidates, splits, test=False)
        scores = validated(found)
        best, chosen = best_of(scores, found), fewest_enough(found, setting.max_loss)
        if scores[chosen].merit == scores[best].merit:
            best = chosen
        for place in {best, chosen}:
            (found[place],) = standings(setting, [candidates[place]], splits, examine=True)
        has_signal = beats_guessing(scores[best], len(scores) + setting.n_rivals)
        return SearchResult(
            standings=found,
            held_out=[len(split.test) for split in splits],
            cross_validated=self.cross_validated(setting, lambda _: candidates),
            max_loss=setting.max_loss,
            after_auto=setting.evidence is not None,
            best=best,
            has_signal=has_signal,
            chosen=chosen if has_signal else None,
            axes=axes,
            points=points,
        )

    def _given(self) -> dict[str, dict[str, list[Any]]]:
        grids = {group: getattr(self, group) for group in ESTIMATOR_GROUPS}
        return {group: grid for group, grid in grids.items() if grid is not None}

    def _axes(self, setting: Setting) -> dict[Option, list[Any]]:
        grids, role = self._given() or _usual_grids(setting), setting.method.role
        if not self._given() and not any(grids.values()):
            raise LowdimError(
                f"lowdim knows no option to vary for this reducer and this {role}.",
                Cure("give a grid as {}", f"study.{role}"),
            )
        if role not in grids and (other := grids.keys() - {"reducer"}):
            raise LowdimError(
                f"The labels call for a {role}, and the grid is for the {other.pop()}.",
                Cure("give it as {}", f"study.{role}"),
            )
        used = (group for group in ("reducer", role) if group in grids)
        axes = {
            (group, option): values for group in used for option, values in grids[group].items()
        }
        _check_size(list(axes.values()))
        return axes


def _usual_grids(setting: Setting) -> dict[str, dict[str, list[Any]]]:
    method, prepared, grids = setting.method, setting.prepared, {}
    for group, choice in method.choices.items():
        # Ridge tunes its own penalty, on a scale that no fixed grid would suit.
        usual = (
            item for item in _USUAL[group].items() if item[0] != "alpha" or choice.accepts("kernel")
        )
        grids[group] = dict([item for item in usual if choice.accepts(item[0])][:1])
    by_counts = setting.evidence or not reducer_traits(method).takes_shares
    if "n_components" in grids["reducer"] and by_counts:
        limit = limit_of(method, prepared.features.train.shape, prepared.labels.train)
        grids["reducer"] = {"n_components": [count for count in _USUAL_COUNTS if count <= limit]}
    metric = setting.problem.task.metric
    if not (metric.weighs_rows_alike or metric.needs) and method.model.accepts("class_weight"):
        grids[method.role] = {"class_weight": [None, "balanced"]} | grids[method.role]
    return grids


def _check_size(axes: list[list[Any]]) -> None:
    if not 0 < (size := prod(map(len, axes)) if axes else 0) <= MOST_CANDIDATES:
        raise LowdimError(
            f"The search's grid has {size:,} points.",
            Cure(
                f"give from 1 to {MOST_CANDIDATES:,}, such as {{}}",
                "study.reducer",
                {"n_components": [2, 4]},
            ),
        )


def _varied(method: Method, point: dict[Option, Any]) -> Method:
    for (group, option), value in point.items():
        part = "reducer" if group == "reducer" else "model"
        method = replace(method, **{part: getattr(method, part).with_options(**{option: value})})
    return method
