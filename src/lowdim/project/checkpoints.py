"""A study's finished points, kept on disk until the study is whole."""

import shutil
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Any

from lowdim.storage.files import load, save


class Checkpoints(MutableMapping[str, Any]):
    def __init__(self, folder: Path) -> None:
        """Name the folder by everything that the points depend on."""
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def __contains__(self, key: object) -> bool:
        return (self._folder / str(key)).exists()

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(key)
        return load(self._folder / key)

    def __setitem__(self, key: str, value: Any) -> None:
        save(self._folder / key, value)

    def __delitem__(self, key: str) -> None:
        (self._folder / key).unlink()

    def __iter__(self) -> Iterator[str]:
        return (path.name for path in self._folder.glob("[!.]*"))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def discard(self) -> None:
        shutil.rmtree(self._folder)
