"""Split the rows, learn their scaling from the training rows alone, and apply it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.recipe import Recipe
from lowdim.datasets.scaling import fit_recipe
from lowdim.datasets.splitting import Split, split_rows
from lowdim.pipeline.spec import Method, Spec


@dataclass(frozen=True)
class Sides:
    """The same thing for the training rows and for the test rows."""

    train: Any
    test: Any

    @property
    def scored(self) -> Any:
        """The test side, or the training side if there are no test rows."""
        return self.test if self.test.shape[0] else self.train

    def map(self, work: Callable[[Any], Any]) -> "Sides":
        return Sides(work(self.train), work(self.test))

    def filled(self) -> dict[str, Any]:
        """By name, without a test side that has no rows."""
        return {side: rows for side, rows in vars(self).items() if rows.shape[0]}


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    split: Split
    recipe: Recipe
    features: Sides

    @property
    def labels(self) -> Sides:
        return Sides(*map(self.dataset.labels_at, (self.split.train, self.split.test)))


def divide(dataset: Dataset, spec: Spec) -> Split:
    options = {
        name: value for name, value in vars(spec.prepare).items() if name not in ("scale", "window")
    }
    return split_rows(dataset, seed=spec.seed, **options)


def learn_recipe(dataset: Dataset, split: Split, method: Method) -> Recipe:
    return fit_recipe(dataset.rows, split.train, dataset.layout, method.scale, method.window)


def apply_recipe(dataset: Dataset, split: Split, recipe: Recipe) -> Prepared:
    features = (recipe.transform(dataset.rows, rows) for rows in (split.train, split.test))
    return Prepared(dataset, split, recipe, Sides(*features))


def prepare(dataset: Dataset, split: Split, method: Method) -> Prepared:
    return apply_recipe(dataset, split, learn_recipe(dataset, split, method))
