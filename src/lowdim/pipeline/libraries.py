"""The installed libraries that a result rests on."""

from collections.abc import Iterable
from functools import cache
from importlib import metadata

from lowdim.registry import HOMES


def libraries_of(target: str | type) -> list[str]:
    """Those that a configured class needs, beyond NumPy, SciPy and scikit-learn."""
    if target in HOMES:
        return list(HOMES[str(target)].libraries)
    package = (target if isinstance(target, str) else target.__module__).partition(".")[0]
    return [] if package in ("lowdim", "sklearn") else list(_distributions().get(package, []))


def versions(libraries: Iterable[str]) -> dict[str, str | None]:
    return {name: _version(name) for name in sorted(libraries)}


_distributions = cache(metadata.packages_distributions)


@cache
def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None
