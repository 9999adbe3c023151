"""Texts and images that were given in Python, as a list."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lowdim.datasets.dataset import Layout, as_texts
from lowdim.errors import LowdimError
from lowdim.numerics.blocks import is_sparse


def are_texts(values: Any) -> bool:
    """A list or a Series of them, which may have gaps."""
    if hasattr(values, "columns") or isinstance(values, str) or is_sparse(values):
        return False
    is_flat = getattr(values, "ndim", 1) == 1 and hasattr(values, "__len__")
    return is_flat and any(isinstance(value, str) for value in values)


def are_paths(values: Any) -> bool:
    is_list = isinstance(values, list | tuple) and len(values) > 0
    return is_list and all(isinstance(value, str | os.PathLike) for value in values)


def given_items(values: Any, layout: Layout) -> np.ndarray | None:
    """For a model that needs only items. None if these are rows, or if it needs more."""
    if not layout.encoder or layout.n_own:
        return None
    if isinstance(values, str | os.PathLike) or hasattr(values, "getbands"):
        raise LowdimError("A model takes a list of items. Put the one in brackets.")
    values = list(values) if isinstance(values, Iterator) else values
    if not is_sparse(values) and not len(values):
        raise LowdimError("There are no items. Give at least one.")
    if layout.text_columns:
        return as_texts(map(_as_text, values)) if are_texts(values) else None
    if getattr(values, "ndim", 1) == 2:  # flat pixels
        return None
    images = np.empty(len(values), object)
    for place, image in enumerate(values):
        images[place] = _as_image(image, layout.pixel_max or 255)
    return images


def _as_text(value: object) -> str:
    """Half of an emoji, as a cut can leave it, is no valid text."""
    return value.encode(errors="replace").decode().strip() if isinstance(value, str) else ""


def _as_image(image: Any, white: float) -> Path | np.ndarray:
    if isinstance(image, str | os.PathLike):
        if not (path := Path(image).expanduser()).is_file():
            raise LowdimError(f"{path} is not a file. Give the path of each image.")
        return path
    if hasattr(image, "getbands"):
        from lowdim.datasets.images.decoding import DEEP_WHITE, upright_on_white

        if (image := upright_on_white(image)).mode[0] not in "IF":
            return np.asarray(image.convert("RGB"))
        white = 1 if image.mode == "F" else DEEP_WHITE
    pixels = np.asarray(image)
    is_picture = pixels.ndim > 1 and pixels.shape[2:] in ((), (3,)) and pixels.dtype.kind in "fiu"
    if is_picture and pixels.dtype.kind == "f" and pixels.max() <= 1:
        white = 1
    white = min(white, 255) if pixels.dtype == np.uint8 else white
    if not is_picture or not 0 <= pixels.min() <= pixels.max() <= white:
        raise LowdimError(
            "Give each image as a path, as a Pillow image, or as an array of rows, columns and "
            f"perhaps three colours, from 0 to {white:g}."
        )
    return np.rint(pixels * (255 / white)).astype(np.uint8)
