"""`lowdim init` reads the data to check it, and leaves it for the first `download`."""

import shutil
from contextlib import suppress
from pathlib import Path

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.store import open_dataset, save_dataset
from lowdim.numerics.resources import TooLarge
from lowdim.project import paths
from lowdim.project.stamps import Stamp
from lowdim.storage.digests import hash_value

_FOLDER = paths.SCRATCH / "read"


def leave(root: Path, stamp: Stamp, dataset: Dataset) -> None:
    """`stamp` is that of the `download` that would read the same."""
    with suppress(OSError, TooLarge):  # then `download` reads the file, and says what is wrong
        (partial := root / _FOLDER / "partial").mkdir(parents=True, exist_ok=True)
        save_dataset(partial, dataset)
        partial.rename(partial.with_name(hash_value(stamp)))


def take(root: Path, stamp: Stamp, folder: Path) -> Dataset | None:
    """Move the data into `folder`, if it was read under this stamp. Any other goes."""
    try:
        left = (root / _FOLDER / hash_value(stamp)).rename(root / _FOLDER / "taken")
        for file in left.iterdir():
            shutil.move(file, folder)
        return open_dataset(folder)
    except FileNotFoundError:
        return None
    finally:
        shutil.rmtree(root / _FOLDER, ignore_errors=True)
