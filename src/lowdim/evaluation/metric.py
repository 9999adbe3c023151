"""What every metric offers: a value, its interval, a baseline, and tests."""

from typing import ClassVar, Literal

import numpy as np

from lowdim.evaluation import bootstrap
from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.statistics import Estimate

METRICS: dict[str, "Metric"] = {}


class Metric:
    """A subclass with a `name` is a choice for `metric`, once `tasks` imports its module."""

    name: ClassVar[str]
    title: ClassVar[str]  # inside a sentence
    is_for_numbers: ClassVar = False
    weighs_rows_alike: ClassVar = False  # so class weights cannot help
    weighs_classes_alike: ClassVar = False  # so balanced class weights always do
    is_error: ClassVar = False  # lower is better, and a change counts in proportion
    needs: ClassVar[Literal["scores", "probabilities"] | None] = None
    paired_test: ClassVar = "a paired bootstrap"

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            METRICS[cls.name] = cls()

    def value(self, predictions: Predictions) -> float:
        """NaN if these rows give it none."""
        raise NotImplementedError

    def estimate(self, predictions: Predictions) -> Estimate:
        raise NotImplementedError

    def baseline(self, predictions: Predictions) -> float:
        """The best that can be expected on these very rows without seeing their features."""
        raise NotImplementedError

    def lead(self, predictions: Predictions) -> float:
        """How far it is ahead of the baseline, in standard errors."""
        raise NotImplementedError

    def p_value(self, a: Predictions, b: Predictions) -> float:
        """Of the gap between two models on the same rows."""
        from scipy.special import stdtr

        (gap, error), n = self._gap(a, b), a.n_groups
        if not gap or n < 2:
            return 1.0
        p = 2 * stdtr(self._freedom(a), -abs(gap) / error) if error else 0
        return float(max(p, 0.5 ** (n - 1)))  # which is the chance that all groups agree

    def merit(self, value: float) -> float:
        """Higher is better."""
        return -value if self.is_error else value

    def text(self, value: float) -> str:
        return f"{float(f'{value:.4g}'):,.10g}" if self.is_error else f"{value:z.4f}"

    def with_interval(self, estimate: Estimate) -> str:
        value, low, high = map(self.text, (estimate.value, estimate.low, estimate.high))
        return f"{value} (95% interval {low} to {high})"

    def _compared(self, predictions: Predictions, weights: np.ndarray) -> np.ndarray:
        """For each row of weights, the metric on the scale on which two models are compared."""
        raise NotImplementedError

    def _freedom(self, predictions: Predictions) -> float:
        """The degrees of freedom of its variance."""
        return predictions.n_groups - 1

    def _replicates(self, predictions: Predictions) -> np.ndarray:
        draws = bootstrap.row_weights(predictions)
        return np.concatenate([self._compared(predictions, weights) for weights in draws])

    def _gap(self, a: Predictions, b: Predictions) -> tuple[float, float]:
        """And its standard error."""
        once = np.ones((1, len(a)))
        gap = float((self._compared(a, once) - self._compared(b, once))[0])
        return gap, bootstrap.standard_error(
            self._replicates(a) - self._replicates(b), self._freedom(a)
        )
