"""The selection rule, which every study and `auto` share."""

from collections.abc import Mapping, Sequence

import numpy as np

from lowdim.evaluation.tasks import Score
from lowdim.search.outcomes import Standing

MOST_LOSS = 0.01  # by default: of a score, or as a share of an error


def validated(found: Sequence[Standing]) -> dict[int, Score]:
    """The validation scores, by their candidates' places."""
    return {place: s.validation for place, s in enumerate(found) if s.validation}


def ranked(scores: Mapping[int, Score]) -> list[int]:
    """The places, best first. Of equal scores, the one with the wider margins leads."""
    return sorted(scores, key=lambda i: (-scores[i].merit, -scores[i].predictions.clearance))


def by_rank(found: Sequence[Standing]) -> list[Standing]:
    """Those that have a validation score, best first."""
    return [found[place] for place in ranked(validated(found))]


def best_of(scores: Mapping[int, Score], found: Sequence[Standing]) -> int:
    """To show as the best. Of any that tie, the first with the fewest dimensions."""
    return max(scores, key=lambda place: (scores[place].merit, -found[place].n_components))


def allowed_loss(best: Score, max_loss: float | None) -> float:
    """For an error, `max_loss` is a share of it, so that its unit does not matter."""
    unit = best.value if best.task.metric.is_error else 1
    if max_loss is None:
        return min(best.estimate.standard_error, MOST_LOSS * unit) + 1e-12 * unit
    return (max_loss + 1e-12) * unit


def fewest_enough(found: Sequence[Standing], max_loss: float | None, leeway: float = 0) -> int:
    """The best of those with the fewest dimensions that are within the allowed loss of the best.

    By default that is one standard error, and at most `MOST_LOSS`. `leeway` adds standard errors.
    """
    order = ranked(scores := validated(found))
    best = scores[order[0]]
    floor = best.merit - allowed_loss(best, max_loss) - leeway * best.estimate.standard_error
    return min((i for i in order if scores[i].merit >= floor), key=lambda i: found[i].n_components)


def elbow(x: Sequence[float], y: Sequence[float]) -> int:
    """The point of a falling curve that lies farthest below the line between its ends."""
    return int(np.argmax(np.interp(x, [x[0], x[-1]], [y[0], y[-1]]) - np.array(y)))
