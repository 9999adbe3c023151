"""Tell the kind of the user's data from its path."""

from pathlib import Path

from lowdim.datasets import array_files, images
from lowdim.errors import LowdimError


def kind_of(path: Path) -> str:
    """The name of the source in `conf/dataset/` that reads it."""
    if not path.exists():
        raise LowdimError(f"{path} does not exist. Check the path.")
    if path.is_dir() or path.suffix.lower() in images.SUFFIXES:
        return "images"
    return "arrays" if path.suffix.lower() in array_files.SUFFIXES else "table"
