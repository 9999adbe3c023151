"""Vary how many dimensions a method keeps, within what its reducer can give."""

from dataclasses import replace
from typing import Any

from lowdim.errors import Cure, LowdimError, spell
from lowdim.estimators.traits import Traits, traits
from lowdim.numerics.blocks import Rows
from lowdim.pipeline.modelling import fit_reducer
from lowdim.pipeline.spec import Method
from lowdim.reducers.components import count_for_share, is_count, is_share, most_components
from lowdim.reducers.spectrum import EXACT_SIDE

LADDER = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512)
_GRID = "study.n_components"
_TRAITS: dict[Any, Traits] = {}  # by class; a search asks for them thousands of times


def reducer_traits(method: Method) -> Traits:
    if (target := method.reducer.target) not in _TRAITS:
        _TRAITS[target] = traits(method.reducer.build(method.seed))
    return _TRAITS[target]


def count_of(method: Method) -> int | None:
    """The dimensions that it asks for, if it asks for a count."""
    wanted = method.reducer.options.get(reducer_traits(method).size or "")
    return wanted if is_count(wanted) else None


def slice_of(method: Method) -> int | None:
    """Its count, if a fit with more dimensions holds its own."""
    return count_of(method) if reducer_traits(method).nested else None


def family_of(method: Method) -> tuple[str, int, str]:
    """Equal for methods that one fit of the reducer can serve."""
    size = str(reducer_traits(method).size) if slice_of(method) else ""
    return method.scale, method.window, method.reducer.key_without(size)


def resized(method: Method, size: float) -> Method:
    option = {str(reducer_traits(method).size): size}
    return replace(method, reducer=method.reducer.with_options(**option))


def limit_of(method: Method, shape: tuple[int, int], y: Any) -> int:
    return most_components(method.reducer.build(method.seed), shape, y)


def check_count(method: Method, shape: tuple[int, int], y: Any) -> None:
    if (wanted := count_of(method)) and wanted > (limit := limit_of(method, shape, y)):
        raise LowdimError(
            f"{wanted} components are asked for, and the reducer {method.reducer.name} gives "
            f"at most {limit} here. Give counts from 1 to {limit}."
        )


def check_grid(grid: list[int | float] | None, method: Method) -> None:
    can, name = reducer_traits(method), method.reducer.name
    if can.size is None:
        raise LowdimError(
            f"This study varies the dimensions, and the reducer {name} has none to vary.",
            Cure("choose another, such as {}", "reducer", "pca"),
        )
    for value in grid or []:
        if not is_share(value) and not (is_count(value) and value >= 1):
            raise LowdimError(
                f"{spell(_GRID)} holds {value!r}. Give whole numbers from 1, or variance "
                "shares between 0 and 1."
            )
        if is_share(value) and not can.takes_shares:
            raise LowdimError(f"The reducer {name} takes no variance share. Give counts.")


def resolve_grid(
    grid: list[int | float] | None, method: Method, X: Rows, y: Any
) -> tuple[list[int], Any]:
    """The counts, rising, and for a nested reducer one fit that holds them all."""
    limit, nested = limit_of(method, X.shape, y), reducer_traits(method).nested
    counts = [int(value) for value in grid or [] if is_count(value)]
    shares = [value for value in grid or [] if is_share(value)]
    _require_at_most(counts, limit, f"the reducer {method.reducer.name} gives at most {limit} here")
    if grid is None:
        affordable = 32 if not nested else 1024 if min(X.shape) <= EXACT_SIDE else 128
        counts = [min(limit, affordable)]

    reducer = None
    if shares:
        reducer = fit_reducer(resized(method, max(shares)), X, y).estimator
        counts += [count_for_share(reducer.explained_variance_ratio_, share) for share in shares]
    if nested:
        if reducer is None or reducer.n_components_ < max(counts):
            reducer = fit_reducer(resized(method, max(counts)), X, y).estimator
        rank = min(reducer.n_components_, getattr(reducer, "rank_", None) or limit)
        if grid is None:
            counts = [rank]
        _require_at_most(counts, rank, f"the training rows have rank {rank}")
    if grid is None:
        counts += [count for count in LADDER if count < counts[0]]
    return sorted(set(counts)), reducer


def _require_at_most(counts: list[int], limit: int, reason: str) -> None:
    if counts and max(counts) > limit:
        raise LowdimError(
            f"The study asks for {max(counts)} dimensions, and {reason}.",
            f"give counts from 1 to {limit}",
            Cure("{} for a grid that fits", _GRID, None),
        )
