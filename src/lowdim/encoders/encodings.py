"""One network's vectors, by the content of their items. Each batch is kept once it is done."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np

from lowdim.errors import LowdimError

_PATIENCE = 120  # seconds to wait for another run's write


class Encodings:
    """Without a path, they last as long as the `with` block."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def __enter__(self) -> Self:
        try:
            if self._path:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            self._base = sqlite3.connect(self._path or "", timeout=_PATIENCE)
            self._base.execute("CREATE TABLE IF NOT EXISTS items (key PRIMARY KEY, cut_at, vector)")
        except (sqlite3.Error, OSError) as error:
            raise self._unusable(error) from error
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._base.close()
        if isinstance(error, sqlite3.Error):
            raise self._unusable(error) from error

    def __contains__(self, key: bytes) -> bool:
        return self._row("1", key) is not None

    def add(self, keys: Iterable[bytes], vectors: np.ndarray, limits: list[int]) -> None:
        rows = zip(keys, limits, map(np.ndarray.tobytes, vectors.astype("<f4")), strict=True)
        with self._base:
            self._base.executemany("INSERT OR IGNORE INTO items VALUES (?, ?, ?)", rows)

    def vectors(self, keys: list[bytes]) -> np.ndarray:
        return np.array([np.frombuffer(self._row("vector", key)[0], "<f4") for key in keys])

    def limits(self, keys: list[bytes]) -> np.ndarray:
        return np.array([self._row("cut_at", key)[0] for key in keys])

    def _row(self, column: str, key: bytes) -> Any:
        return self._base.execute(f"SELECT {column} FROM items WHERE key = ?", [key]).fetchone()

    def _unusable(self, error: BaseException) -> LowdimError:
        return LowdimError(
            f"The encodings cannot be kept in {self._path or 'a temporary file'} ({error}).",
            "free some disk space",
            "delete the file if it is damaged",
            "set LOWDIM_DATA to a folder that you can write to",
        )
