"""The metrics of classes that run from 0 to 1."""

import numpy as np

from lowdim.evaluation import bootstrap
from lowdim.evaluation.metric import Metric
from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.statistics import Estimate, effective_rows, mcnemar, wilson


class Share(Metric):
    """Its interval is Wilson's, on as many rows as its variance is worth.

    Unlike the bootstrap's own percentiles, that holds near 1 and for a class of a few rows.
    """

    _worth = 1.0  # of a row at most, beside one that counts toward a plain share

    def value(self, predictions: Predictions) -> float:
        return float(self._compared(predictions, np.ones((1, len(predictions))))[0])

    def estimate(self, predictions: Predictions) -> Estimate:
        value, right = min(self.value(predictions), 1), predictions.actual == predictions.predicted
        informative = len(np.unique(predictions.members[right == (right.mean() < 0.5)]))
        sizes = self._sizes(predictions)
        return wilson(
            value, effective_rows(value, self._variance(predictions), *sizes, informative)
        )

    def lead(self, predictions: Predictions) -> float:
        chance, found = self.baseline(predictions), self.estimate(predictions)
        n_rows = self._sizes(predictions)[0] / _clumping(predictions)
        by_luck = wilson(chance, n_rows).standard_error
        error = max(found.standard_error, by_luck)
        return (found.value - chance) / error if error else 0.0

    def _freedom(self, predictions: Predictions) -> float:
        """A rare class leaves few (Satterthwaite)."""
        shares = 1 / (sizes := predictions.groups_by_class)
        freedom = shares.sum() ** 2 / (shares**2 / np.maximum(sizes - 1, 1)).sum()
        return float(min(freedom, predictions.n_groups - 1))

    def _variance(self, predictions: Predictions) -> float:
        error = bootstrap.standard_error(self._replicates(predictions), self._freedom(predictions))
        return error**2 if error < np.inf else 0.0

    def _sizes(self, predictions: Predictions) -> tuple[float, float]:
        """The rows and the groups, as many as even classes would need to be as informative."""
        by_class = np.unique(predictions.actual, return_counts=True)[1], predictions.groups_by_class
        n_rows, n_groups = (self._worth * len(n) ** 2 / (1 / n).sum() for n in by_class)
        return n_rows / predictions.rounds, min(n_groups, predictions.n_groups)


class Accuracy(Share):
    name = title = "accuracy"
    paired_test, weighs_rows_alike = "McNemar's test", True

    def value(self, predictions: Predictions) -> float:
        return float(np.mean(predictions.actual == predictions.predicted))

    def baseline(self, predictions: Predictions) -> float:
        return float(np.bincount(predictions.actual).max() / len(predictions))

    def p_value(self, a: Predictions, b: Predictions) -> float:
        return mcnemar(a.actual == a.predicted, b.actual == b.predicted, a.groups)

    def _variance(self, predictions: Predictions) -> float:
        n_rows, n_groups = self._sizes(predictions)
        if n_groups in (1, n_rows):
            return 0.0  # independent rows count as they are
        right = predictions.actual == predictions.predicted
        gaps = np.bincount(predictions.members, right - right.mean())
        return float(np.square(gaps).sum() / len(right) ** 2 * n_groups / (n_groups - 1))

    def _sizes(self, predictions: Predictions) -> tuple[float, float]:
        return len(predictions) / predictions.rounds, predictions.n_groups


class BalancedAccuracy(Share):
    name, title = "balanced_accuracy", "balanced accuracy"
    weighs_classes_alike = True

    def baseline(self, predictions: Predictions) -> float:
        return 1 / len(np.unique(predictions.actual))

    def _compared(self, predictions: Predictions, weights: np.ndarray) -> np.ndarray:
        hits, actual, _ = _tallies(predictions, weights)
        return _mean_of_ratios(hits, actual)


class MacroF1(BalancedAccuracy):
    """Its baseline is that of guessing each class at its own rate, which beats any constant."""

    name, title = "macro_f1", "macro F1"
    weighs_classes_alike = False  # a false alarm counts too

    def _compared(self, predictions: Predictions, weights: np.ndarray) -> np.ndarray:
        hits, actual, predicted = _tallies(predictions, weights)
        return _mean_of_ratios(2 * hits, actual + predicted)


class _Ranked(Share):
    needs = "scores"

    def _compared(self, predictions: Predictions, weights: np.ndarray) -> np.ndarray:
        ratios = [(np.zeros(len(weights)),) * 2]
        for code, order, starts in predictions.rankings():
            ranked, is_own = weights.take(order, axis=1), predictions.actual[order] == code
            own, rest = (np.add.reduceat(ranked * m, starts, axis=1) for m in (is_own, ~is_own))
            ratios.append(self._ratio(own, rest))
        return _mean_of_ratios(*np.transpose(ratios, (1, 2, 0)))

    def _ratio(self, own: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the weights of a class's rows and of the others, at each score from the top."""
        raise NotImplementedError


class RocAuc(_Ranked):
    name, title = "roc_auc", "ROC AUC"
    _worth = 0.75  # which gives the variance of Mann and Whitney's test

    def baseline(self, predictions: Predictions) -> float:
        return 0.5

    def _ratio(self, own: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ahead = own.cumsum(axis=1) - own / 2
        return (rest * ahead).sum(axis=1), own.sum(axis=1) * rest.sum(axis=1)


class AveragePrecision(_Ranked):
    name, title = "average_precision", "average precision"
    _worth = 0.5  # by simulation

    def baseline(self, predictions: Predictions) -> float:
        """The mean over all orders of the rows. On few rows, it is above the class's share."""
        n, sizes = len(predictions) // predictions.rounds, np.bincount(predictions.actual)
        own = np.mean([sizes[code] for code, *_ in predictions.rankings()]) / predictions.rounds
        return float((own - 1 + (n - own) * np.mean(1 / np.arange(1, n + 1))) / (n - 1))

    def _ratio(self, own: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        precision = own.cumsum(axis=1) / np.maximum((own + rest).cumsum(axis=1), 1)
        return (own * precision).sum(axis=1), own.sum(axis=1)


def _clumping(predictions: Predictions) -> float:
    """How many rows count as one, because the rows of a group tend to share their class."""
    actual, members = predictions.actual, predictions.members
    shares, sizes = np.bincount(actual) / len(actual), np.bincount(members)
    cells = np.unique(members * len(shares) + actual, return_counts=True)[1]
    squares = (
        cells @ cells - 2 * sizes[members] @ shares[actual] + (sizes @ sizes) * (shares @ shares)
    )
    alone = len(actual) * predictions.rounds * (1 - shares @ shares)
    return max(squares / alone, 1) if alone else 1


def _tallies(predictions: Predictions, weights: np.ndarray) -> np.ndarray:
    """By row of weights and by class: the hits, the actual rows and the predicted rows."""
    actual, predicted = predictions.actual, predictions.predicted
    n_classes, right = max(actual.max(), predicted.max()) + 1, actual == predicted
    return np.array(
        [
            [np.bincount(codes, row * counted, n_classes) for row in weights]
            for codes, counted in ((actual, right), (actual, 1), (predicted, 1))
        ]
    )


def _mean_of_ratios(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """Over the classes that have a whole."""
    with np.errstate(invalid="ignore"):
        return np.nansum(parts / wholes, axis=1) / np.count_nonzero(wholes, axis=1)
