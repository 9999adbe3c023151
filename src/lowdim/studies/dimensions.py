"""Turn the dimensions that a study asks for into counts that the reducer can give."""

from typing import Any

from lowdim import fitting
from lowdim.choice import Choice
from lowdim.errors import LowdimError
from lowdim.numerics.blocks import Rows
from lowdim.reducers.components import count_for_share, is_count, is_share, most_components
from lowdim.reducers.spectrum import EXACT_SIDE

_LADDER = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512)


def check_grid(grid: list[int | float] | None, reducer: Choice, study: str) -> None:
    if not reducer.accepts("n_components"):
        raise LowdimError(
            f"study={study} varies the dimensions, and reducer={reducer.name} has none to vary. "
            "Choose another, such as reducer=pca."
        )
    for value in grid or []:
        if not is_share(value) and not (is_count(value) and value >= 1):
            raise LowdimError(
                f"study.n_components holds {value!r}. Give whole numbers from 1, or variance "
                "shares between 0 and 1."
            )
        if is_share(value) and not getattr(reducer.resolve(), "takes_shares", False):
            raise LowdimError(f"reducer={reducer.name} takes no variance share. Give counts.")


def resolve_grid(
    grid: list[int | float] | None, choice: Choice, X: Rows, y: Any, seed: int
) -> tuple[list[int], Any]:
    """The counts, rising, and for a nested reducer one fit that holds them all."""
    probe = choice.build(seed)
    limit, nested = most_components(probe, X, y), hasattr(probe, "truncated")
    counts = [int(value) for value in grid or [] if is_count(value)]
    shares = [value for value in grid or [] if is_share(value)]
    _require_at_most(counts, limit, f"reducer={choice.name} gives at most {limit} here")
    if grid is None:
        affordable = 32 if not nested else 1024 if min(X.shape) <= EXACT_SIDE else 128
        counts = [min(limit, affordable)]

    def fitted(n_components: float) -> Any:
        return fitting.fit(
            choice.with_options(n_components=n_components).build(seed), X, y
        ).estimator

    reducer = None
    if shares:
        reducer = fitted(max(shares))
        counts += [count_for_share(reducer.explained_variance_ratio_, share) for share in shares]
    if nested:
        if reducer is None or reducer.n_components_ < max(counts):
            reducer = fitted(max(counts))
        rank = min(reducer.n_components_, getattr(reducer, "rank_", None) or limit)
        if grid is None:
            counts = [rank]
        _require_at_most(counts, rank, f"the training rows have rank {rank}")
    if grid is None:
        counts += [count for count in _LADDER if count < counts[0]]
    return sorted(set(counts)), reducer


def _require_at_most(counts: list[int], limit: int, reason: str) -> None:
    if counts and max(counts) > limit:
        raise LowdimError(
            f"study.n_components asks for {max(counts)}, and {reason}. "
            f"Give counts from 1 to {limit}, or null for a grid that fits."
        )
