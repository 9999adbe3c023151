"""A validated grid over the options of the reducer and of the classifier."""

from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Annotated, Any

import numpy as np
from annotated_types import MinLen

from lowdim.choice import Choice
from lowdim.errors import LowdimError
from lowdim.evaluation.exhibits import Exhibit, HeatMap, Planes, Table
from lowdim.studies import validation
from lowdim.studies.base import Findings, Setting
from lowdim.studies.trials import Candidate, Outcome, run_trials
from lowdim.studies.validation import ValidatedStudy, pooled, score_columns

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
class Search(ValidatedStudy):
    reducer: _Grid = None
    classifier: _Grid = None

    def check(self, reducer: Choice, classifier: Choice) -> None:
        if self.validation == "none":
            raise LowdimError("study=search makes a choice, so it needs study.validation.")
        axes = self._axes(reducer, classifier)
        size = prod(map(len, axes.values()))
        if not axes or size > MOST_CANDIDATES:
            raise LowdimError(
                f"The search's grid has {size if axes else 0:,} points. Give from 1 to "
                f"{MOST_CANDIDATES:,}, such as 'study.classifier={{C:[1,10]}}'."
            )
        for (group, option), values in axes.items():
            for value in values:
                choice = reducer if group == "reducer" else classifier
                choice.with_options(**{option: value}).check(f"study.{group}")

    def run(self, setting: Setting) -> Findings:
        splits = self.validation_splits(setting)
        axes = self._axes(setting.reducer, setting.classifier)
        points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
        candidates = [
            Candidate(
                _varied(setting.reducer, "reducer", p), _varied(setting.classifier, "classifier", p)
            )
            for p in points
        ]
        results = run_trials(setting, candidates, splits)
        notes = validation.trial_notes(results)
        scores = {
            i: s for i, outcomes in enumerate(results) if (s := pooled(setting, splits, outcomes))
        }
        winner = max(scores, key=lambda i: scores[i].accuracy.value)  # the first of any that tie
        ((final,),) = run_trials(setting, [candidates[winner]], [setting.split], examine=True)
        notes += validation.trial_notes([[final]])
        test = pooled(setting, [setting.split], [final])

        table = [
            {".".join(key): value for key, value in point.items()}
            | score_columns("validation_accuracy", scores.get(i))
            | {
                "fit_seconds": sum(o.fit_seconds or 0 for o in results[i]) / len(splits),
                "winner": i == winner,
                "error": validation.first_error(results[i]),
            }
            for i, point in enumerate(points)
        ]
        detail = f"By {validation.describe(splits)}, it scores {scores[winner].accuracy.value:.4f}."
        detail += f" On the test rows it scores {test.accuracy}." if test else ""
        if final.reconstruction_mse is not None:
            detail += f" Its pre-image error is {final.reconstruction_mse:.5g}."
        metrics = {
            f"best_{group}_{option}": value for (group, option), value in points[winner].items()
        }
        findings = Findings(
            answer=f"{_setting_text(points[winner], groups=True)} is the best of {len(points)}.",
            detail=detail,
            metrics=metrics
            | {
                "validation_accuracy": scores[winner].accuracy.value,
                "test_accuracy": test and test.accuracy.value,
                "reconstruction_mse": final.reconstruction_mse,
            },
            tables={"search": table},
            exhibits=[_heat_map(axes, table, winner), *_embedding(setting, final)],
            notes=list(dict.fromkeys(notes)),
        )
        if not validation.beats_guessing(setting, scores[winner], len(scores)):
            return replace(findings, answer=validation.NO_SIGNAL)
        return replace(findings, adopt=vars(candidates[winner]))

    def _axes(self, reducer: Choice, classifier: Choice) -> dict[tuple[str, str], list[Any]]:
        grids = {"reducer": self.reducer or {}, "classifier": self.classifier or {}}
        if self.reducer is None and self.classifier is None:
            for group, choice in (("reducer", reducer), ("classifier", classifier)):
                grids[group] = dict(
                    [item for item in _USUAL[group].items() if choice.accepts(item[0])][:1]
                )
        return {
            (group, option): values for group in grids for option, values in grids[group].items()
        }


def _varied(choice: Choice, group: str, point: dict[tuple[str, str], Any]) -> Choice:
    return choice.with_options(**{key[1]: value for key, value in point.items() if key[0] == group})


def _setting_text(point: dict[tuple[str, str], Any], groups: bool = False) -> str:
    def shown(value: Any) -> str:
        return (
            f"{value:.3g}" if isinstance(value, float) else "null" if value is None else str(value)
        )

    return ", ".join(
        f"{'.'.join(key)}={shown(v)}" if groups else shown(v) for key, v in point.items()
    )


def _heat_map(axes: dict[tuple[str, str], list[Any]], table: Table, winner: int) -> Exhibit:
    """The last option runs across, and every combination of the others runs down."""
    *down, across = axes
    values = np.array([row["validation_accuracy"] for row in table], float).reshape(
        -1, len(axes[across])
    )
    return HeatMap(
        name="search",
        title="The grid",
        caption="Validation accuracy of each setting. The winner is outlined.",
        table=table,
        values=values,
        texts=[
            ["failed" if np.isnan(value) else f"{value:.3f}" for value in row] for row in values
        ],
        rows=[
            _setting_text(dict(zip(down, v, strict=True)))
            for v in product(*(axes[key] for key in down))
        ],
        columns=[_setting_text({across: value}) for value in axes[across]],
        row_title=", ".join(option for _, option in down),
        column_title=across[1],
        scale_title="validation accuracy",
        outlined=divmod(winner, values.shape[1]),
    )


def _embedding(setting: Setting, final: Outcome) -> list[Exhibit]:
    if final.embedding is None:
        return []
    return [
        Planes(
            name="search_embedding",
            title="The winner's embedding",
            caption="The training rows in the winner's two dimensions, and its decision regions.",
            planes=[replace(final.embedding, title="embedding"), *final.regions],
            classes=[str(name) for name in np.unique(setting.train_labels)],
            columns=1 + len(final.regions),
        )
    ]
