"""Work through arrays, memmaps and sparse matrices one block of rows at a time.

A block's size follows the data's width and never the budget, so the budget cannot change a sum.
"""

import math
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from lowdim.numerics import resources
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import serial_blas, thread_map

Rows: TypeAlias = Any  # a 2-D array, memmap or CSR matrix
Result = TypeVar("Result")

BLOCK_CELLS = 2**20
_ENOUGH_TASKS, _LONGEST_RUN = 64, 16
_SMALL_SPOOL = resources.MB
_BLOCK_WORKSPACE = 32 * BLOCK_CELLS  # a block in float64, and a few temporaries like it


def is_sparse(X: Rows) -> bool:
    return hasattr(X, "tocsr")


def canonical(X: Rows) -> Rows:
    """With each cell of sparse rows stored once. The caller's matrix stays as it is."""
    if is_sparse(X) and not X.has_canonical_format:
        (X := X.copy()).sum_duplicates()
    return X


def sample_of(n_rows: int, most: int, seed: int) -> np.ndarray:
    return np.sort(np.random.default_rng(seed).permutation(n_rows)[:most])


def dense(X: Rows) -> np.ndarray:
    return X.toarray() if is_sparse(X) else np.asarray(X)


def float_type(X: Rows) -> type:
    return np.float32 if X.dtype == np.float32 else np.float64


def stored_width(X: Rows) -> int:
    """The values that an average row holds."""
    return X.nnz // max(X.shape[0], 1) + 1 if is_sparse(X) else max(X.shape[1], 1)


def rows_per_block(width: int) -> int:
    return max(1, BLOCK_CELLS // max(width, 16))


def spans(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def map_blocks(
    work: Callable[[Rows], Result],
    X: Rows,
    step: int | None = None,
    *,
    workspace: int = 0,
    title: str = "Rows",
    distribute: bool = False,
    merge: Any = None,
) -> Iterator[Result]:
    """Apply `work` to each block of `step` rows, in order: on threads, or else on the cluster.

    `workspace` is the memory that a call needs beyond its block. With `merge`, of very many blocks
    each few neighbours give one result, so that less comes back from a cluster.
    """
    parts = spans(X.shape[0], step or rows_per_block(X.shape[1]))
    length = int(np.clip(len(parts) // _ENOUGH_TASKS, 1, _LONGEST_RUN)) if merge else 1
    runs, workers = [parts[run] for run in spans(len(parts), length)], resources.current().workers

    def merged(run: list[slice]) -> Result:
        return reduce(merge, (work(X[part]) for part in run))

    if distribute and workers:
        results = workers.map_blocks(work, merge, X, runs)
    else:
        results = thread_map(merged, runs, _BLOCK_WORKSPACE + workspace)
    with serial_blas:
        yield from progress(results, title, len(runs)) if len(runs) > 1 else results


def map_rows(
    work: Callable[[Rows], Rows], X: Rows, width: int = 0, step: int = 0, **options: Any
) -> Rows:
    """Stack the results of a row-wise function. `width` is the widest row that it makes."""
    step = step or rows_per_block(width or X.shape[1])
    if X.shape[0] <= step:
        with serial_blas:
            return work(X)
    return stack(map_blocks(work, X, step, **options), X.shape[0])


def stack(blocks: Iterable[Rows], n_rows: int) -> Rows:
    blocks = iter(blocks)
    first = next(blocks)
    if is_sparse(first):
        return _stack_sparse(chain([first], blocks), first)
    stacked = allocate((n_rows, *first.shape[1:]), first.dtype)
    start = 0
    for block in chain([first], blocks):
        stacked[start : start + len(block)] = block
        start += len(block)
    return stacked


def taken(X: Rows, index: np.ndarray) -> Rows:
    """These rows, on disk if they are large."""
    return map_rows(lambda part: X[part], index, stored_width(X))


def taken_columns(X: Rows, columns: list[int]) -> Rows:
    return map_rows(lambda block: block[:, columns], X, stored_width(X))


def joined_rows(arrays: list[np.ndarray]) -> np.ndarray:
    """One below the other, on disk if they are large."""
    if len(arrays) == 1:
        return arrays[0]
    dtype, step = np.result_type(*arrays), rows_per_block(arrays[0].shape[1])
    blocks = (array[part].astype(dtype) for array in arrays for part in spans(len(array), step))
    return stack(blocks, sum(map(len, arrays)))


def allocate(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An empty array: in memory if it is small beside the budget, else in a nameless file."""
    run = resources.current()
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size <= run.memory // 16 or np.dtype(dtype).hasobject:
        return np.empty(shape, dtype)
    require_disk(size, run.scratch or Path(tempfile.gettempdir()))
    with tempfile.TemporaryFile(dir=run.scratch) as file:
        # Writing to a hole in a mapped file kills the process on a full disk, so leave none.
        zeros = bytes(4 * resources.MB)
        file.writelines(zeros[: part.stop - part.start] for part in spans(size, len(zeros)))
        file.flush()
        return np.asarray(np.memmap(file, dtype, "r+", shape=shape))


class Spool:
    """A flat array of unknown length, gathered in a nameless file unless it stays small."""

    def __init__(self, dtype: Any) -> None:
        self._dtype, scratch = dtype, resources.current().scratch
        folder = str(scratch) if scratch else None
        self._file = tempfile.SpooledTemporaryFile(_SMALL_SPOOL, dir=folder)  # noqa: SIM115

    def append(self, values: np.ndarray) -> None:
        self._file.write(np.ascontiguousarray(values, self._dtype).reshape(-1).view(np.uint8).data)

    def finish(self) -> np.ndarray:
        with self._file as file:
            file.flush()
            if file.tell() > _SMALL_SPOOL:
                return np.asarray(np.memmap(file, self._dtype, "r"))
            file.seek(0)
            return np.frombuffer(file.read(), self._dtype)


def require_disk(size: int, folder: Path) -> None:
    free = shutil.disk_usage(folder).free
    if size > free:
        raise resources.TooLarge(
            f"This step needs {resources.format_size(size)} of disk in {folder}, which has "
            f"{resources.format_size(free)} free. Free some space, then run it again."
        )


def _stack_sparse(blocks: Iterable[Rows], like: Rows) -> Rows:
    values, columns, lengths = Spool(like.dtype), Spool(np.int32), [np.zeros(1, np.int64)]
    for block in blocks:
        values.append(block.data)
        columns.append(block.indices)
        lengths.append(np.diff(block.indptr))
    starts = np.concatenate(lengths).cumsum()
    if starts[-1] < 2**31:
        starts = starts.astype(np.int32)  # or SciPy copies the columns to match
    shape = (len(starts) - 1, like.shape[1])
    return type(like)((values.finish(), columns.finish(), starts), shape=shape)
