"""What the studies that choose by validation share: their folds, and their refusals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Le

from lowdim.datasets.splitting import Split, count_independent, require_members
from lowdim.errors import Cure, LowdimError
from lowdim.evaluation.tasks import Score
from lowdim.pipeline.spec import Method
from lowdim.search import scoring
from lowdim.search.choosing import fewest_enough, validated
from lowdim.search.dimensions import check_count
from lowdim.search.outcomes import Standing
from lowdim.search.resampling import FOLDS, held_out_splits, holds_out
from lowdim.search.setting import Problem, Setting


@dataclass(frozen=True, kw_only=True)
class Validated:
    """A study that chooses by validation."""

    validation: Literal["auto", "folds", "holdout", "none"] = "auto"
    folds: Annotated[int, Ge(2)] = FOLDS
    repeats: Annotated[int, Ge(1), Le(100)] | None = None

    def loss_allowed(self, setting: Setting) -> float | None:
        return setting.max_loss

    def validation_splits(self, problem: Problem) -> list[Split]:
        dataset, split = problem.dataset, problem.split
        if self.validation == "none":
            if not len(split.test):
                raise LowdimError(
                    "With no validation and no test rows, there is nothing to score on.",
                    Cure("use {}", "study.validation", "auto"),
                    Cure("{}", "prepare.test_size", 0.2),
                )
            return []
        if holds_out(split, self.validation) or self.folds >= count_independent(split):
            require_members(dataset, split, 2, "a held-out part")
        else:
            require_members(dataset, split, self.folds, f"{self.folds} folds")
        if splits := held_out_splits(problem, self.validation, self.folds, self.repeats):
            return splits
        raise LowdimError(
            "There are too few rows or groups to hold some out.",
            *[Cure("use {}", "study.validation", "folds")] * (self.validation == "holdout"),
            "add some",
        )

    def cross_validated(
        self, setting: Setting, candidates: Callable[[Problem], Sequence[Method]]
    ) -> Score | None:
        """The score of choosing itself, where the test rows are too few to give it.

        There is none if `auto` chose the study's start, having seen every training row.
        """

        def choose(inner: Problem) -> Standing | None:
            splits = held_out_splits(inner, self.validation, self.folds, repeats=1)
            found = scoring.standings(inner, candidates(inner), splits) if splits else []
            return (
                found[fewest_enough(found, self.loss_allowed(setting))]
                if validated(found)
                else None
            )

        problem = setting.problem
        if self.validation == "none" or not problem.split.is_too_small or setting.n_rivals:
            return None
        predictions = scoring.nested(problem, choose)
        return problem.task.score(predictions) if predictions else None


def standings(
    setting: Setting,
    candidates: Sequence[Method],
    splits: Sequence[Split],
    test: bool = True,
    examine: bool = False,
) -> list[Standing]:
    """As in `scoring`, but a study that can learn nothing from them is refused."""
    for method in candidates:
        check_count(method, setting.prepared.features.train.shape, setting.prepared.labels.train)
    found = scoring.standings(setting.problem, candidates, splits, test, examine)
    return require_a_score(found, splits)


def require_a_score(found: list[Standing], splits: Sequence[Split]) -> list[Standing]:
    if all(standing.error for standing in found):
        raise LowdimError(f"Every candidate of the study failed. The first: {found[0].error}")
    if splits and not validated(found):
        raise LowdimError(
            f"The held-out rows are too alike to give the {found[0].task.metric.title}.",
            Cure("use {}", "study.validation", "folds"),
        )
    return found
