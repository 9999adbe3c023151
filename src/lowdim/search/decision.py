"""What `auto` decided, and on which evidence. It holds no time, so its bytes repeat."""

from dataclasses import dataclass, field
from typing import Any

from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.tasks import Score
from lowdim.pipeline.spec import Method, Recommendation
from lowdim.storage.tables import Table


@dataclass(frozen=True)
class Entry:
    """A candidate, with its validation score in one round."""

    method: Method
    n_components: int
    value: float
    may_win: bool = True  # else it only shows the price of reducing


@dataclass(frozen=True)
class Round:
    n_train: int  # rows of each fit
    n_scored: int  # distinct held-out rows
    entries: list[Entry]  # the best first


@dataclass(frozen=True, kw_only=True)
class Evidence:
    given: Method  # with its parts that were `auto`
    rounds: list[Round]
    validation: Score  # of the choice, in the last round
    chosen: Entry
    best: Entry  # of any size
    linear: Entry | None  # on all features
    has_signal: bool
    nested: Predictions | None  # with the choice made again in each fold

    @property
    def n_candidates(self) -> int:
        return len({entry.method.key for heat in self.rounds for entry in heat.entries})

    def leaders(self) -> dict[str, Method]:
        """Each reducer's best candidate, by its name. Those that came farthest come first."""
        found: dict[str, Method] = {}
        for heat in reversed(self.rounds):
            for entry in heat.entries:
                if entry.may_win:
                    found.setdefault(entry.method.reducer.name, entry.method)
        return found

    def metrics(self) -> dict[str, Any]:
        name, method = f"validation_{self.validation.task.metric.name}", self.chosen.method
        return {
            "chosen_scale": method.scale,
            **{f"chosen_{group}": choice.name for group, choice in method.choices.items()},
            "n_candidates": self.n_candidates,
            name: self.chosen.value,
            f"best_{name}": self.best.value,
            "best_n_components": self.best.n_components,
            f"linear_{name}": self.linear and self.linear.value,
        }

    def table(self) -> Table:
        """Every candidate, as it stood in the last round that it reached. The best come first."""
        metric, rows = self.validation.task.metric, dict[str, dict[str, Any]]()
        for number, heat in reversed(list(enumerate(self.rounds, 1))):
            for entry in heat.entries:
                method = entry.method
                row = method.described() | {
                    "n_components": entry.n_components,
                    f"validation_{metric.name}": entry.value,
                    "round": number,
                    "scored_rows": heat.n_scored,
                    "chosen": method.key == self.chosen.method.key,
                }
                rows.setdefault(method.key, row)
        return list(rows.values())


@dataclass(frozen=True)
class Decision:
    """`method` is None if nothing was `auto`, and `evidence` if no rows could decide."""

    method: Method | None = None
    evidence: Evidence | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def settings(self) -> Recommendation:
        return self.method.settings if self.method else {}
