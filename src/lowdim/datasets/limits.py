"""Sizes beyond which a user's file is refused before it is read."""

from pathlib import Path

from lowdim.errors import LowdimError

MOST_COLUMNS = 200_000
MOST_LINE_CHARACTERS = 2**24
MOST_IMAGE_PIXELS = 250_000_000
_ANY_UNPACKED_BYTES = 2**29
_MOST_UNPACKED_RATIO = 500


def check_width(path: Path, n_columns: int) -> None:
    if n_columns > MOST_COLUMNS:
        raise LowdimError(
            f"{path} has {n_columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Save data this wide as an array (.npy)."
        )


def check_unpacked(path: Path, size: int) -> None:
    if size > max(_ANY_UNPACKED_BYTES, _MOST_UNPACKED_RATIO * path.stat().st_size):
        raise LowdimError(
            f"{path} unpacks to over {_ANY_UNPACKED_BYTES // 2**20} MB and over "
            f"{_MOST_UNPACKED_RATIO} times its size, which is the limit. If it is real data, "
            "unpack it yourself, or save it as a sparse matrix."
        )
