"""What every format of arrays gives, and the checks on its rows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import sparse

from lowdim.datasets.in_memory import InMemory
from lowdim.errors import Cure, LowdimError, listing, spell, suggest
from lowdim.numerics.blocks import Rows, is_sparse, rows_per_block, spans, stack, stored_width

_ROW_NAMES = ("x", "x_train", "train_images", "data", "features", "embeddings", "images", "fea")


def field_of(name: str) -> str:
    """`x` for `data.X` in a struct, or for `data/X` in a group."""
    return re.split(r"[./]", name)[-1].lower()


class ArrayFile:
    """`shapes` names what the file holds. An array that has no name of its own is "X"."""

    kind = "an array"
    errors: tuple[type[Exception], ...] = ()  # that its library raises for a damaged file
    cure = "Save or copy it again."
    first_index: int | None = None  # of its features, if it lists only those that are not zero

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained():
            self.shapes = self._open()

    def read(self, name: str, option: str = "dataset.array") -> Rows:
        if name not in self.shapes:
            raise LowdimError(
                f"{spell(option)} names '{name}', and {self.path} has no such array. "
                + suggest(name, self.shapes)
            )
        with self._explained():
            return self._read(name)

    def feature_names(self, name: str) -> list[str] | None:
        return None

    def rows_name(self) -> str:
        """The only array with two or more axes, or else one with a usual name."""
        tables = [name for name, shape in self.shapes.items() if len(shape) > 1]
        wide = [name for name in tables if self.shapes[name][1:] != (1,)]
        usual = [name for name in tables if name.lower() in _ROW_NAMES]
        inner = [name for name in tables if field_of(name) in _ROW_NAMES]
        for found in (usual, inner, wide, tables):
            if len(found) == 1:
                return found[0]
        held = listing(f"{name} {shape}" for name, shape in self.shapes.items()) or "no array"
        choose = Cure("choose one with {}", "dataset.array")
        cure: Cure | str = choose if tables else "give an array of shape (rows, features)"
        raise LowdimError(f"Which are the rows? {self.path} holds {held}.", cure)

    def _open(self) -> dict[str, tuple[int, ...]]:
        raise NotImplementedError

    def _read(self, name: str) -> Rows:
        raise NotImplementedError

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except LowdimError:
            raise
        except self.errors as error:
            if getattr(error, "errno", None):  # the system's, such as a full disk
                raise
            raise LowdimError(
                f"{self.path} is empty, damaged or not {self.kind} ({error}). {self.cure}"
            ) from error


class GivenArray(ArrayFile):
    """An array or a sparse matrix that is in memory already."""

    def __init__(self, given: InMemory) -> None:
        self.path, self.shapes, self._rows = Path(given), {"X": given.values.shape}, given.values

    def read(self, name: str, option: str = "dataset.array") -> Rows:
        if name != "X":
            raise LowdimError(
                f"{spell(option)} names '{name}', and an array has no named columns. "
                "Give an array with one value per row, or a file."
            )
        return self._rows


def as_rows(arrays: list[Rows], path: Path) -> Rows:
    """The arrays' rows, flat, checked and joined."""
    if any(array.dtype.kind not in "fiub" or 0 in array.shape for array in arrays):
        raise LowdimError(
            f"{path} holds {arrays[0].dtype} values of shape {arrays[0].shape}. "
            "Give real numbers, with at least one row."
        )
    dtype = np.result_type(np.uint8, *(array.dtype for array in arrays))

    def checked(array: Rows, part: slice) -> Rows:
        block = array[part].astype(dtype)
        if is_sparse(block):
            block = sparse.csr_array(block)
            block.sum_duplicates()
            bad = (
                np.searchsorted(block.indptr, np.flatnonzero(~np.isfinite(block.data)), "right") - 1
            )
        else:
            block = block.reshape(len(block), -1)
            bad = np.flatnonzero(np.isinf(block).any(axis=1))
        if len(bad):
            raise LowdimError(
                f"{path} has a value that is not finite in row {part.start + bad[0]} (from 0). "
                "Replace it; in a dense array, NaN marks a missing value."
            )
        return block

    def blocks(array: Rows) -> Rows:
        width = stored_width(array) if is_sparse(array) else array[0].size
        return (checked(array, part) for part in spans(array.shape[0], rows_per_block(width)))

    return stack(chain.from_iterable(map(blocks, arrays)), sum(array.shape[0] for array in arrays))
