"""What every reducer agrees on: the meaning of `n_components`, and the sign of a direction."""

from numbers import Integral, Real
from typing import Any, TypeAlias, cast

import numpy as np
from scipy.special import gammaln

from lowdim.errors import Cure, LowdimError

Wanted: TypeAlias = int | float | str | None  # a count, a variance share, "mle", or None for all


def is_count(wanted: Wanted) -> bool:
    return isinstance(wanted, Integral) and not isinstance(wanted, bool)


def is_share(wanted: Wanted) -> bool:
    return isinstance(wanted, Real) and 0 < float(wanted) < 1


def most_components(reducer: Any, shape: tuple[int, int], y: np.ndarray | None) -> int:
    """What a reducer can give on this data. A stock one is taken to give what PCA does."""
    n_rows, n_features = shape
    if not hasattr(reducer, "most_components"):
        return int(min(n_rows - 1, n_features))
    return int(reducer.most_components(n_rows, n_features, 0 if y is None else len(np.unique(y))))


def check_wanted(wanted: Wanted, limit: int | None, data: str, shares: bool, mle: bool) -> None:
    """Refuse a value that a reducer cannot honour. Without a `limit`, only its form is checked."""
    if limit is not None and limit < 1:
        raise LowdimError(f"Nothing can be reduced from {data}. Give more rows and classes.")
    fits = is_count(wanted) and 1 <= cast(int, wanted) <= (limit or np.inf)
    if wanted is None or fits or (shares and is_share(wanted)) or (mle and wanted == "mle"):
        return
    forms = ["give a whole number from 1" + (f" to {limit}" if limit else "")]
    forms += ["a variance share between 0 and 1, such as 0.95"] * shares + ["mle"] * mle
    raise LowdimError(
        f"n_components={wanted!r} does not suit {data}.",
        *forms,
        Cure("{} to leave it to the reducer", "reducer.n_components", None),
    )


def count_for_share(shares: np.ndarray, share: float) -> int:
    """The fewest leading components that keep at least `share`; all of them if none do."""
    return min(int(np.searchsorted(np.cumsum(shares), share - 1e-12)) + 1, len(shares))


def count_by_evidence(variances: np.ndarray, n_samples: int) -> int:
    """Minka's estimate (2000) from a descending spectrum of positive variances."""
    d = len(variances)
    if d == 1:
        return 1
    ranks = np.arange(1, d)
    noise = np.cumsum(variances[::-1])[::-1][1:] / (d - ranks)
    with np.errstate(divide="ignore", invalid="ignore"):
        hessian = _log_hessians(variances, noise)
    halves = (d - ranks + 1) / 2
    prior = np.cumsum(gammaln(halves) - np.log(np.pi) * halves) - ranks * np.log(2)
    fit = -n_samples / 2 * (np.cumsum(np.log(variances))[:-1] + (d - ranks) * np.log(noise))
    free = d * ranks - ranks * (ranks + 1) / 2
    evidence = prior + fit + (free + ranks) / 2 * np.log(2 * np.pi / n_samples) - hessian / 2
    if not np.isfinite(evidence).any():
        raise LowdimError(
            "n_components=mle cannot choose, because the leading directions have the same "
            "variance. Give a count or a variance share."
        )
    return int(ranks[np.argmax(np.where(np.isfinite(evidence), evidence, -np.inf))])


def _log_hessians(variances: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """For each rank, the sum over pairs i < j, i < rank, in Minka's Laplace approximation."""
    d = len(variances)
    inverse = 1 / variances
    running, sums = 0.0, np.empty(d - 1)
    for last in range(d - 1):
        running += np.log(variances[last] - variances[last + 1 :]).sum()
        running += np.log(inverse[last] - inverse[:last]).sum()
        sums[last] = running + (d - last - 1) * np.log(1 / noise[last] - inverse[: last + 1]).sum()
    return sums


def signs(loadings: np.ndarray) -> np.ndarray:
    """One sign rule: the feature that varies most with a component rises with it.

    `loadings` has a row per component. The first of near ties decides, so rounding cannot.
    """
    sizes = np.abs(loadings)
    leaders = np.argmax(sizes >= sizes.max(axis=1, keepdims=True) * (1 - 1e-6), axis=1)
    return np.where(loadings[np.arange(len(loadings)), leaders] < 0, -1.0, 1.0)
