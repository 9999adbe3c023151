"""Read arrays that must be like the training rows: test rows, or new rows for a model."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from lowdim.datasets.arrays.base import ArrayFile, as_rows
from lowdim.datasets.arrays.beside import Beside
from lowdim.datasets.arrays.opening import open_arrays
from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.names import distinct_names
from lowdim.errors import Cure, LowdimError, advise, listing
from lowdim.numerics.blocks import Rows, is_sparse, taken_columns


def read_like(path: Path, layout: Layout, name: str | None) -> Dataset:
    file, notes = open_arrays(path), list[str]()
    if name is None and layout.array and len(file.shapes) > 1:
        name = layout.array if layout.array in file.shapes else file.rows_name()
        other = f"The model learned from the array {layout.array}, and {name} is read in its place."
        notes = [advise(other, Cure("name another with {}", "dataset.array"))] * (
            name != layout.array
        )
    one_row = list(file.shapes.values()) in (
        [(layout.n_source_features,)],
        [tuple(layout.image_shape or [0])],
    )
    if one_row:
        array = file.read(next(iter(file.shapes)))[None]
    else:
        array = array_like(file, name or file.rows_name(), layout)
    sides = [side for side in array.shape[1:] if side > 1]
    if layout.image_shape and len(sides) > 1 and sides != layout.image_shape:
        raise LowdimError(
            f"The model was fitted on images of shape {layout.image_shape}, and {path} holds "
            f"{sides}. Resize them, or move their colour axis last."
        )
    rows = as_rows([array], path)
    layout = replace(layout, kind="array", id_column=None)
    return Dataset(rows, layout, ids=Beside(file, rows.shape).ids(), notes=notes)


def array_like(file: ArrayFile, name: str, layout: Layout) -> Rows:
    """With the training features, in their order: by name if both have names."""
    array, width = file.read(name), layout.n_source_features
    if file.first_index is not None:  # it has no column for features that are zero in every row
        array = array[:, layout.first_index :]
        array.resize((array.shape[0], width))
    elif layout.transposed and math.prod(array.shape[:-1]) == width:
        array = transposed(array)
    ours = layout.file_columns if layout.selected else layout.names
    theirs = distinct_names(file.feature_names(name) or [])
    if not (ours and theirs) or ours == theirs:
        return array
    if layout.names and len(layout.names) < len(ours):  # it needs only those that were chosen
        ours = layout.names
    position = {feature: column for column, feature in enumerate(theirs)}
    if absent := [feature for feature in ours if feature not in position]:
        raise LowdimError(
            f"{file.path} lacks features of the training data: {listing(absent)}.",
            "add or rename them",
        )
    return taken_columns(array, [position[feature] for feature in ours])


def transposed(array: Rows) -> Rows:
    return array.T.tocsr() if is_sparse(array) else np.moveaxis(array, -1, 0)
