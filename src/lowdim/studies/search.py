"""A validated grid over the options of the reducer and of the classifier."""

from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Annotated, Any

from annotated_types import MinLen

from lowdim.errors import Cure, LowdimError
from lowdim.pipeline.spec import Method
from lowdim.search.setting import Setting
from lowdim.search.validation import Validated, beats_guessing, standings
from lowdim.studies.base import Study
from lowdim.studies.results import Option, SearchResult

MOST_CANDIDATES = 2000
_Grid = dict[str, Annotated[list[Any], MinLen(1)]] | None

# Without a grid, each estimator's first option from this list is varied.
_USUAL: dict[str, dict[str, list[Any]]] = {
    "reducer": {
        "n_neighbors": [5, 10, 20],
        "shrinkage": [0.01, 0.1, 0.5],
        "n_components": [0.8, 0.9, 0.95],
    },
    "classifier": {"C": [0.1, 1, 10, 100], "n_neighbors": [1, 3, 9], "max_depth": [4, 8, 16, None]},
}


@dataclass(frozen=True, kw_only=True)
class Search(Validated, Study):
    reducer: _Grid = None
    classifier: _Grid = None

    def check(self, method: Method) -> None:
        if self.validation == "none":
            raise LowdimError(
                "A search makes a choice, so it needs validation.",
                Cure("use {}", "study.validation", "auto"),
            )
        axes = self._axes(method)
        size = prod(map(len, axes.values()))
        if not axes or size > MOST_CANDIDATES:
            raise LowdimError(
                f"The search's grid has {size if axes else 0:,} points.",
                Cure(
                    f"give from 1 to {MOST_CANDIDATES:,}, such as {{}}",
                    "study.classifier",
                    {"C": [1, 10]},
                ),
            )
        for (group, option), values in axes.items():
            for value in values:
                getattr(method, group).with_options(**{option: value}).check(f"study.{group}")

    def run(self, setting: Setting) -> SearchResult:
        splits, axes = self.validation_splits(setting), self._axes(setting.method)
        points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
        candidates = [_varied(setting.method, point) for point in points]
        found = standings(setting, candidates, splits, test=False)
        scores = {i: s.validation for i, s in enumerate(found) if s.validation}
        winner = max(scores, key=lambda i: scores[i].accuracy.value)  # the first of any that tie
        (tested,) = standings(setting, [candidates[winner]], [], examine=True)
        found[winner] = replace(found[winner], final=tested.final, test=tested.test)
        has_signal = beats_guessing(setting.prepared, scores[winner], len(scores))
        return SearchResult(
            standings=found,
            held_out=[len(split.test) for split in splits],
            best=winner,
            has_signal=has_signal,
            chosen=winner if has_signal else None,
            axes=axes,
            points=points,
        )

    def _axes(self, method: Method) -> dict[Option, list[Any]]:
        grids = {"reducer": self.reducer or {}, "classifier": self.classifier or {}}
        if self.reducer is None and self.classifier is None:
            for group, usual in _USUAL.items():
                accepted = [
                    item for item in usual.items() if getattr(method, group).accepts(item[0])
                ]
                grids[group] = dict(accepted[:1])
        return {
            (group, option): values for group in grids for option, values in grids[group].items()
        }


def _varied(method: Method, point: dict[Option, Any]) -> Method:
    for (group, option), value in point.items():
        method = replace(method, **{group: getattr(method, group).with_options(**{option: value})})
    return method
