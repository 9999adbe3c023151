"""Rules that turn a curve into a choice."""

from collections.abc import Sequence

import numpy as np

from lowdim.evaluation.statistics import Accuracy


def first_good_enough(accuracies: Sequence[Accuracy], max_loss: float | None) -> int:
    """The first within `max_loss` of the best, or by default within its standard error."""
    best = max(accuracies, key=lambda accuracy: accuracy.value)
    floor = best.value - (best.standard_error if max_loss is None else max_loss) - 1e-12
    return next(i for i, accuracy in enumerate(accuracies) if accuracy.value >= floor)


def elbow(x: Sequence[float], y: Sequence[float]) -> int:
    """The point of a falling curve that lies farthest below the line between its ends."""
    return int(np.argmax(np.interp(x, [x[0], x[-1]], [y[0], y[-1]]) - np.array(y)))
