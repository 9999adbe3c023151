"""The user's images as a data set, and new images for a model."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le, Len

from lowdim.datasets import groups
from lowdim.datasets.dataset import Dataset, Layout, from_images
from lowdim.datasets.images import folders
from lowdim.datasets.images.decoding import DEEP_WHITE, decode_all, form_of
from lowdim.datasets.source import Source
from lowdim.errors import LowdimError

_SHAPE_SAMPLE = 300
_Side = Annotated[int, Ge(1), Le(1024)]


@dataclass(frozen=True, kw_only=True)
class Images(Source):
    path: str | Path
    test_path: str | Path | None = None
    label: Literal["folder", "top_folder"] | None = "folder"
    group: str | Literal[False] | None = None
    image_size: _Side | Annotated[list[_Side], Len(2, 2)] = 64

    def label_origin(self) -> str:
        return f"The folder {self.path}"

    def read(self, downloads: Path) -> Dataset:
        root = Path(self.path)
        find = folders.by_class if self.label == "top_folder" else folders.by_side
        found = find(root)
        if self.test_path:
            test = find(Path(self.test_path))
            found = folders.Found(found.train + found.test, test.train + test.test)
        files, labels = found.files, found.labels() if self.label else None
        grouped, notes = self._groups(found, labels)
        shape, white, n_pages = self._form(files[: len(found.train)])
        pixels = decode_all(files, shape, white, n_pages)
        dataset = from_images(pixels, labels, white, len(found.test))
        tone = "colour" if shape[2:] == [3 * n_pages] else "grey"
        pages = f", with their {n_pages} pages as channels" * (n_pages > 1)
        form = f"Images are read in {tone}, {shape[1]} wide and {shape[0]} high{pages}."
        return replace(
            dataset,
            layout=replace(dataset.layout, n_pages=n_pages),
            ids=np.array([Path(os.path.relpath(file, root)).as_posix() for file in files]),
            groups=grouped,
            notes=[*found.notes, form, *notes],
        )

    def _form(self, files: list[Path]) -> tuple[list[int], int, int]:
        """The usual shape, shrunk to `image_size`, a white that holds them all, and the pages."""
        forms = [form_of(file) for file in files[:: -(-len(files) // _SHAPE_SAMPLE)]]
        sides = self.image_size
        if not isinstance(sides, list):
            usual = Counter((form.height, form.width) for form in forms).most_common(1)[0][0]
            shrink = min(sides / max(usual), 1)
            sides = [max(round(side * shrink), 1) for side in usual]
        n_pages = Counter(form.n_pages for form in forms).most_common(1)[0][0]
        channels = n_pages * (3 if any(form.colour for form in forms) else 1)
        white = DEEP_WHITE if any(form.deep for form in forms) else 255
        return [*sides, channels] if channels > 1 else list(sides), white, n_pages

    def _groups(
        self, found: folders.Found, labels: np.ndarray | None
    ) -> tuple[np.ndarray | None, list[str]]:
        if self.group:
            return groups.as_groups(groups.found_by(self.group, (f.name for f in found.files))), []
        if self.group is False:
            return None, []
        # Equal names say nothing, but leaf1_aug2 says that it shows what leaf1 does.
        names = [f"{folder}/{file.stem}" for file, folder in found.train + found.test]
        stems = list(map(groups.without_replicate, names))
        copied = {stem for stem, name in zip(stems, names, strict=True) if stem != name}
        ids = [stem if stem in copied else f"{row}" for row, stem in enumerate(stems)]
        return groups.implied_by({"picture": [ids]}, labels)


def read_like(path: Path, layout: Layout) -> Dataset:
    if not layout.image_shape or not layout.pixel_max:
        raise LowdimError(f"The model was not fitted on image files. Give {layout.kind} data.")
    files = folders.find_images(path)
    white = DEEP_WHITE if layout.pixel_max == DEEP_WHITE else 255
    rows = decode_all(files, layout.image_shape, white, layout.n_pages).reshape(len(files), -1)
    if layout.pixel_max != white:
        rows = rows * np.float32(layout.pixel_max / 255)
    ids = [file.relative_to(path).as_posix() if path.is_dir() else file.name for file in files]
    return Dataset(rows, layout, ids=np.array(ids))
