"""The metrics that are a mean loss, or one over another."""

from dataclasses import replace

import numpy as np

from lowdim.evaluation import bootstrap
from lowdim.evaluation.metric import Metric
from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.statistics import Estimate

_TINY = np.finfo(float).tiny
_LEAST_PROBABILITY = np.finfo(float).eps  # as in scikit-learn
_MOST_STRETCH = 2  # times Student's t. One large loss would stretch the draws' without bound
_FARTHEST = 12  # an interval of a few groups ends here, on the scale of logarithms


class Loss(Metric):
    """Losses are skewed, so the interval is a studentised bootstrap of their mean's logarithm."""

    is_error = True
    is_for_numbers = True

    def value(self, predictions: Predictions) -> float:
        losses, whole = self._losses(predictions).sum(), self._wholes(predictions).sum()
        return self._shown(losses / whole) if whole else np.nan

    def estimate(self, predictions: Predictions) -> Estimate:
        from scipy.special import stdtrit

        bundle, counts = bootstrap.bundles(predictions)
        a, b = (np.bincount(bundle, f(predictions)) for f in (self._losses, self._wholes))
        ratio, error, reach = a.sum() / b.sum(), 1.0, np.array([-_FARTHEST, _FARTHEST])
        if len(a) > 1 and ratio:
            a, b = a / a.sum(), b / b.sum()
            error = float(_log_ratios(a, b, np.ones((1, len(a))))[1][0])
            with np.errstate(divide="ignore", invalid="ignore"):
                t = np.divide(*_log_ratios(a, b, counts))
            usual = stdtrit(len(a) - 1, 0.975)
            low, high = np.quantile(np.r_[0, t[np.isfinite(t)]], [0.025, 0.975])
            reach = error * np.clip([high, -low], usual, _MOST_STRETCH * usual) * [-1, 1]
        ends = [self._shown(ratio * np.exp(r)) for r in reach.clip(-_FARTHEST, _FARTHEST)]
        spread = abs(self._shown(ratio * (1 + error)) - self._shown(ratio))
        return Estimate(self._shown(ratio), min(ends), max(ends), spread)

    def baseline(self, predictions: Predictions) -> float:
        return self.value(self._constant(predictions))

    def lead(self, predictions: Predictions) -> float:
        """By the losses' ratio or their difference. One large loss blurs either, seldom both."""
        from scipy.special import ndtri, stdtr

        constant, freedom = self._constant(predictions), self._freedom(predictions)
        gains = np.bincount(predictions.members, self._losses(constant) - self._losses(predictions))
        if gains.sum() <= 0 or not freedom:
            return 0.0
        tests = self._gap(constant, predictions), (gains.mean(), gains.std() / np.sqrt(freedom))
        t = max(gap / error if error else np.inf for gap, error in tests)
        return float(-ndtri(stdtr(freedom, -t)))

    def _compared(self, predictions: Predictions, weights: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(weights @ self._losses(predictions), _TINY))

    def _losses(self, predictions: Predictions) -> np.ndarray:
        return np.square(predictions.actual - predictions.predicted)

    def _wholes(self, predictions: Predictions) -> np.ndarray:
        """The losses' sum is divided by the sum of these."""
        return np.ones(len(predictions))

    def _shown(self, ratio: float) -> float:
        return float(ratio)

    def _constant(self, predictions: Predictions) -> Predictions:
        """The one answer that does best on these rows."""
        return replace(predictions, predicted=np.full(len(predictions), predictions.actual.mean()))


class Rmse(Loss):
    name, title = "rmse", "RMSE"

    def _shown(self, ratio: float) -> float:
        return float(np.sqrt(ratio))


class Mae(Loss):
    name, title = "mae", "MAE"

    def _losses(self, predictions: Predictions) -> np.ndarray:
        return np.abs(predictions.actual - predictions.predicted)

    def _constant(self, predictions: Predictions) -> Predictions:
        median = np.median(predictions.actual)
        return replace(predictions, predicted=np.full(len(predictions), median))


class R2(Loss):
    name, title, is_error = "r2", "R²", False

    def _wholes(self, predictions: Predictions) -> np.ndarray:
        return self._losses(self._constant(predictions)) * (np.ptp(predictions.actual) > 0)

    def _shown(self, ratio: float) -> float:
        return float(1 - ratio)


class LogLoss(Loss):
    name, title, needs = "log_loss", "log loss", "probabilities"
    is_for_numbers, weighs_rows_alike = False, True

    def _losses(self, predictions: Predictions) -> np.ndarray:
        assert predictions.probabilities is not None
        given = predictions.probabilities[np.arange(len(predictions)), predictions.actual]
        return -np.log(np.clip(given.astype(float), _LEAST_PROBABILITY, 1))

    def _constant(self, predictions: Predictions) -> Predictions:
        shares = np.bincount(predictions.actual) / len(predictions)
        same = np.broadcast_to(shares, (len(predictions), len(shares)))
        return replace(predictions, probabilities=same)


def _log_ratios(a: np.ndarray, b: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each draw of the bundles, the logarithm of one sum over the other, and its error."""
    A, B, aa, ab, bb = (counts @ np.column_stack([a, b, a * a, a * b, b * b])).T
    variance = (aa / A**2 - 2 * ab / (A * B) + bb / B**2) * len(a) / (len(a) - 1)
    return np.log(A / B), np.sqrt(np.where(variance > 1e-12, variance, 0))
