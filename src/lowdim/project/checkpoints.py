"""A search's finished fits, kept on disk until the search is whole."""

import shutil
from pathlib import Path
from typing import Any

from lowdim.storage.digests import hash_value
from lowdim.storage.files import load, save


class Checkpoints(dict[str, Any]):
    """Each update is one file, so that many small fits cost one write."""

    def __init__(self, folder: Path) -> None:
        """Name the folder by everything that the fits depend on."""
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        for file in folder.glob("[!.]*"):
            super().update(load(file))

    def __setitem__(self, key: str, value: Any) -> None:
        self.update({key: value})

    def update(self, fits: Any) -> None:  # type: ignore[override]
        if fits:
            save(self._folder / hash_value(list(fits)), fits)
        super().update(fits)

    def discard(self) -> None:
        shutil.rmtree(self._folder)
