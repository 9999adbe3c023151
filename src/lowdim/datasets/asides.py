"""Columns that are no features, and that the report shows beside a row."""

from collections.abc import Iterable

from lowdim.datasets.names import Names
from lowdim.errors import LowdimError, spell

_MOST = 8


def to_show(wish: list[str] | None, usual: Iterable[str], every: Iterable[str]) -> list[str]:
    """`wish` is the option `show`, which may name `every` one."""
    if wish is None:
        return list(dict.fromkeys(usual))[:_MOST]
    names = Names(dict.fromkeys(every))
    shown = [names[column] for column in dict.fromkeys(names.find_all(wish, "dataset.show"))]
    if len(shown) > _MOST:
        raise LowdimError(
            f"{spell('dataset.show')} names {len(shown)} columns. Give up to {_MOST}."
        )
    return shown
