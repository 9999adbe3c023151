"""The user's images as a data set, and new images for a model."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le, Len

from lowdim.datasets.dataset import Dataset, Layout, from_images
from lowdim.datasets.images import folders
from lowdim.datasets.images.decoding import DEEP_WHITE, decode_all, form_of
from lowdim.datasets.labels import as_labels
from lowdim.datasets.parts import Part, combined
from lowdim.datasets.replicates import stems_of
from lowdim.datasets.source import UsersSource
from lowdim.datasets.targets import WantedTask, as_quantity
from lowdim.errors import LowdimError, listing, spell

_SHAPE_SAMPLE = 300
_Side = Annotated[int, Ge(1), Le(1024)]


@dataclass(frozen=True, kw_only=True)
class Images(UsersSource):
    path: str | Path
    test_path: str | Path | None = None
    label: str | Path | None = "folder"  # or top_folder, subfolder or a file
    label_column: int | str | None = None
    group: str | Literal[False] | None = None
    image_size: _Side | Annotated[list[_Side], Len(2, 2)] = 64

    def label_origin(self) -> str:
        return f"The folder {self.path}"

    @property
    def wanted_task(self) -> WantedTask:
        by_folder = self.task == "auto" and not isinstance(self.label, Path)
        return "classification" if by_folder else super().wanted_task

    def read(self, downloads: Path) -> Dataset:
        root = Path(self.path)
        found = self._find(root)
        if self.test_path:
            test = self._find(Path(self.test_path)).places
            found = folders.Found({f: p for f, p in found.places.items() if f not in test}, test)
        files = np.array(list(found.places), object)
        ids = np.array([Path(os.path.relpath(file, root)).as_posix() for file in files])
        whole = self._labelled(found, ids)
        n_train, files = whole.kept[: len(found.train)].sum(), files[whole.kept].tolist()
        shape, white, n_pages = self._form(files[:n_train])
        pixels = from_images(decode_all(files, shape, white, n_pages), None, white)

        subjects = self._subjects(found, ids, self._count_classes(whole.labels, pixels.layout))
        subjects = {name: values[whole.kept] for name, values in subjects.items()} | dict(
            whole.subjects
        )
        parts = [
            Part(
                np.ones(len(files[side]), bool),
                None if whole.labels is None else whole.labels[side],
                ids[whole.kept][side],
                {name: v[side] for name, v in subjects.items()},
                notes=[*found.notes, *whole.notes],
            )
            for side in (slice(n_train), slice(n_train, None))
            if files[side]
        ]
        layout = replace(pixels.layout, n_pages=n_pages)
        dataset = combined(pixels.rows, layout, parts, self.group, self.wanted_task)
        return replace(dataset, items=np.array(files, object))

    def _find(self, root: Path) -> folders.Found:
        if self.label in ("top_folder", "subfolder"):
            return folders.by_class(root, depth=int(self.label == "subfolder"))
        return folders.by_side(root, by_name_only=self.label != "folder")

    def _labelled(self, found: folders.Found, ids: np.ndarray) -> Part:
        if isinstance(self.label, str) and self.label not in folders.BY_FOLDER:
            raise LowdimError(
                f"{spell('dataset.label')} is '{self.label}'.",
                f"give {listing(folders.BY_FOLDER)}",
                "a file",
            )
        if not isinstance(self.label, Path):
            return Part(np.ones(len(ids), bool), found.labels() if self.label else None)
        from lowdim.datasets.tables.label_file import LabelFile

        file = LabelFile.read(self.label, self.label_column)
        return file.part_for(ids.tolist(), Path(self.path), self.group)

    def _count_classes(self, labels: np.ndarray | None, layout: Layout) -> int:
        if labels is None or as_quantity(as_labels(labels), self.wanted_task, layout) is not None:
            return 0
        return len(np.unique(labels))

    def _subjects(
        self, found: folders.Found, ids: np.ndarray, n_classes: int
    ) -> dict[str, np.ndarray]:
        """The folders inside the classes, and names such as leaf1_aug2. Equal names say nothing."""
        if self.group:
            return {"name": np.array([file.name for file in found.places]), "path": ids}
        inner = [
            place[1] if place[1:] else f"#{row}" for row, place in enumerate(found.places.values())
        ]
        stems = stems_of([file.stem for file in found.places], n_classes)
        return {"folder": np.array(inner)} | ({"picture": np.array(stems)} if stems else {})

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


def read_like(path: Path, layout: Layout) -> Dataset:
    if not layout.image_shape or not layout.pixel_max:
        kind = "text" if layout.text_columns else f"{layout.kind} data"
        raise LowdimError(f"The model was not fitted on image files. Give {kind}.")
    files = folders.find_images(path)
    ids = [file.relative_to(path).as_posix() if path.is_dir() else file.name for file in files]
    return Dataset(
        rows_like(files, layout), layout, ids=np.array(ids), items=np.array(files, object)
    )


def rows_like(files: list[Path], layout: Layout) -> np.ndarray:
    assert layout.image_shape and layout.pixel_max
    white = DEEP_WHITE if layout.pixel_max == DEEP_WHITE else 255
    rows = decode_all(files, layout.image_shape, white, layout.n_pages).reshape(len(files), -1)
    return rows if layout.pixel_max == white else rows * np.float32(layout.pixel_max / 255)
