"""What a study gets, and what it gives back."""

from collections.abc import MutableMapping
from dataclasses import dataclass, field
from typing import Any

from lowdim.choice import Choice
from lowdim.datasets.dataset import Dataset
from lowdim.datasets.recipe import Recipe
from lowdim.datasets.splitting import Split
from lowdim.evaluation.exhibits import Exhibit, Table
from lowdim.numerics.blocks import Rows


@dataclass(frozen=True)
class Setting:
    """The run that a study varies. `recipe` was fitted on all training rows: no fold may use it."""

    dataset: Dataset
    split: Split
    scale: str
    recipe: Recipe
    train_features: Rows
    test_features: Rows
    reducer: Choice
    classifier: Choice
    seed: int
    checkpoints: MutableMapping[str, Any] = field(default_factory=dict)

    @property
    def train_labels(self) -> Any:
        return self.dataset.labels_at(self.split.train)


@dataclass(frozen=True)
class Findings:
    answer: str  # one sentence
    detail: str
    metrics: dict[str, Any]
    tables: dict[str, Table]  # saved as reports/study/<key>.csv
    exhibits: list[Exhibit]
    adopt: dict[str, Choice] = field(default_factory=dict)  # the groups to change, to act on it
    notes: list[str] = field(default_factory=list)


class Study:
    """A subclass is a dataclass, whose fields are its options in `conf/study/`."""

    needs_labels = True

    def check(self, reducer: Choice, classifier: Choice) -> None:
        """Refuse a combination that makes no sense, before any data is read."""

    def run(self, setting: Setting) -> Findings:
        raise NotImplementedError
