"""Rows on disk, opened as read-only memmaps: writing through one would corrupt DVC's cache."""

import hashlib
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np

from lowdim.datasets.dataset import Dataset
from lowdim.numerics.blocks import Rows, is_sparse, require_disk

_CSR_PARTS = ("data", "indices", "indptr")


def save_rows(path: Path, rows: Rows) -> None:
    """Write `path.npy`, or for a sparse matrix a folder of its parts."""
    if not is_sparse(rows):
        require_disk(2 * rows.nbytes, path.parent)  # DVC's cache takes a copy
        rows = np.ascontiguousarray(rows)
        with path.with_suffix(".npy").open("wb") as file:  # np.save hides why a write failed
            np.lib.format.write_array_header_1_0(
                file, np.lib.format.header_data_from_array_1_0(rows)
            )
            file.write(rows.data)
        return
    path.mkdir()
    np.save(path / "shape.npy", rows.shape)
    for part in _CSR_PARTS:
        save_rows(path / part, getattr(rows, part))


def open_rows(path: Path) -> Rows:
    if not path.is_dir():
        return np.asarray(np.load(path.with_suffix(".npy"), mmap_mode="r"))
    from scipy.sparse import csr_array

    parts = tuple(open_rows(path / part) for part in _CSR_PARTS)
    return csr_array(parts, shape=tuple(np.load(path / "shape.npy")))


def save_dataset(folder: Path, dataset: Dataset) -> None:
    save_rows(folder / "rows", dataset.rows)
    if dataset.previews is not None and dataset.previews.ndim > 1:  # pictures
        save_rows(folder / "previews", dataset.previews)
        dataset = replace(dataset, previews=None)
    (folder / "about.pickle").write_bytes(pickle.dumps(replace(dataset, rows=None)))


def hash_dataset(dataset: Dataset) -> str:
    """Of the values and labels, so that two files with the same table have the same hash."""
    rows, digest = dataset.rows, hashlib.sha256()
    parts = [getattr(rows, part) for part in _CSR_PARTS] if is_sparse(rows) else [rows]
    for array in parts if dataset.labels is None else [*parts, dataset.labels]:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


def open_dataset(folder: Path) -> Dataset:
    about = pickle.loads((folder / "about.pickle").read_bytes())
    if (folder / "previews.npy").exists():
        about = replace(about, previews=open_rows(folder / "previews"))
    return replace(about, rows=open_rows(folder / "rows"))
