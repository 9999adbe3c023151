"""Compute the independent points of a curve: on threads or on the cluster, and only once."""

from collections.abc import Callable, Mapping, MutableMapping
from functools import partial
from typing import Any

from lowdim.numerics import resources
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import thread_map

_POINT_BYTES = 96 * resources.MB


def run_points(
    points: Mapping[int, Callable[[Any], Any]],
    shared: Any,
    checkpoints: MutableMapping[str, Any],
    workspace: int = 0,
) -> dict[int, Any]:
    """Call each function with `shared`, unless its result is in the checkpoints."""
    todo = [
        partial(_keyed, str(x), work) for x, work in points.items() if str(x) not in checkpoints
    ]
    if workers := resources.current().workers:
        finished = workers.map_branches(shared, [(None, todo)])
    else:
        finished = thread_map(lambda work: work(shared), todo, _POINT_BYTES + workspace)
    for key, result in progress(finished, "Study", len(todo)):
        checkpoints[key] = result
    return {x: checkpoints[str(x)] for x in points}


def _keyed(key: str, work: Callable[[Any], Any], shared: Any) -> tuple[str, Any]:
    return key, work(shared)
