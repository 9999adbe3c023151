"""Rules that turn a curve into a choice."""

from collections.abc import Mapping, Sequence

import numpy as np

from lowdim.evaluation.tasks import Score


def best_of(scores: Mapping[int, Score]) -> int:
    """The first of any that tie."""
    return max(scores, key=lambda place: scores[place].merit)


def first_good_enough(scores: Mapping[int, Score], max_loss: float | None) -> int:
    """The first within `max_loss` of the best, or by default within its standard error.

    For an error, `max_loss` is a share of it, so that its unit does not matter.
    """
    best = scores[best_of(scores)]
    unit = best.value if best.task.metric.is_error else 1
    allowed = best.estimate.standard_error if max_loss is None else max_loss * unit
    floor = best.merit - allowed - 1e-12 * unit
    return next(place for place, score in scores.items() if score.merit >= floor)


def elbow(x: Sequence[float], y: Sequence[float]) -> int:
    """The point of a falling curve that lies farthest below the line between its ends."""
    return int(np.argmax(np.interp(x, [x[0], x[-1]], [y[0], y[-1]]) - np.array(y)))
