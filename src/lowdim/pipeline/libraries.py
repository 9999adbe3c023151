"""The installed libraries that a result rests on."""

from functools import cache
from importlib import metadata

from lowdim.registry import HOMES


def libraries_of(target: str | type) -> list[str]:
    """Those that a configured class needs, beyond NumPy, SciPy and scikit-learn."""
    if target in HOMES:
        return list(HOMES[str(target)].libraries)
    package = (target if isinstance(target, str) else target.__module__).partition(".")[0]
    return [] if package in ("lowdim", "sklearn") else list(_distributions().get(package, []))


_distributions = cache(metadata.packages_distributions)
