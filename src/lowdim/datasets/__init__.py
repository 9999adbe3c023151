"""Sources of data, splitting, scaling and the store on disk.

Configs name a source as `lowdim.datasets.<Name>`. Each loads on first use.
"""

from pkgutil import resolve_name
from typing import Any

_HOMES = {
    **dict.fromkeys(["Mnist5k", "Digits", "Iris", "Moons", "Blobs", "SwissRoll"], "bundled"),
    **dict.fromkeys(["Mnist", "FashionMnist", "Cifar10", "Optdigits", "Lfw"], "remote"),
    "Table": "tables.table",
    "Images": "images",
    "Arrays": "arrays",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lowdim.datasets' has no attribute {name!r}")
    return resolve_name(f"lowdim.datasets.{_HOMES[name]}:{name}")
