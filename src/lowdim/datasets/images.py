"""The user's images: one folder per class, with or without `train/` and `test/`."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le, Len
from PIL import ExifTags, Image, ImageOps

from lowdim.datasets.dataset import Dataset, from_images
from lowdim.datasets.labels import as_labels
from lowdim.datasets.limits import MOST_IMAGE_PIXELS
from lowdim.datasets.source import Source
from lowdim.errors import Cure, LowdimError, listing, spell
from lowdim.numerics import resources
from lowdim.numerics.blocks import spans, stack
from lowdim.numerics.borrowing import Borrowed
from lowdim.numerics.overhearing import overheard
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import thread_map

SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"),
    *(".pgm", ".ppm", ".pbm", ".heic", ".heif"),  # HEIC, so that it is refused and not skipped
}
_VALIDATION_FOLDERS = ("val", "valid", "validation")
DEEP_WHITE = 65535
_SHAPE_SAMPLE = 300
_RESAMPLING = Image.Resampling.LANCZOS
_BATCH = 32
_Side = Annotated[int, Ge(1), Le(1024)]


@dataclass(frozen=True, kw_only=True)
class Images(Source):
    path: str | Path
    test_path: str | Path | None = None
    label: str | None = "folder"
    group: str | None = None
    image_size: _Side | Annotated[list[_Side], Len(2, 2)] = 64

    def label_origin(self) -> str:
        return f"The folder {self.path}"

    def read(self, downloads: Path) -> Dataset:
        root = Path(self.path)
        train_folders, test_folders = _parts(root)
        if self.test_path:
            train_folders, test_folders = train_folders + test_folders, [Path(self.test_path)]
        train, test = (
            [(folder, file) for folder in folders for file in find_images(folder)]
            for folders in (train_folders, test_folders)
        )
        files = [file for _, file in train + test]
        shape, white = self._form(files[: len(train)])
        groups = self._groups(files)
        labels = _folder_labels(train + test) if self.label else None
        dataset = from_images(decode_all(files, shape, white), labels, white, len(test))
        ids = np.array([Path(os.path.relpath(file, root)).as_posix() for file in files])
        tone = "colour" if len(shape) == 3 else "grey"
        notes = [f"Images are read in {tone}, {shape[1]} wide and {shape[0]} high."]
        return replace(dataset, ids=ids, groups=groups, notes=notes)

    def _form(self, files: list[Path]) -> tuple[list[int], int]:
        """The usual shape, shrunk to `image_size`, and the white that holds every sampled image."""
        sizes, colour, deep = Counter[tuple[int, int]](), False, False
        for file in files[:: -(-len(files) // _SHAPE_SAMPLE)]:
            with _opened(file) as image:
                turned = image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
                sizes[image.size if turned else (image.height, image.width)] += 1
                colour |= Image.getmodebase(image.mode) != "L"
                deep |= image.mode[0] in "IF"
        if isinstance(self.image_size, list):
            sides = self.image_size
        else:
            usual = sizes.most_common(1)[0][0]
            shrink = min(self.image_size / max(usual), 1)
            sides = [max(round(side * shrink), 1) for side in usual]
        return ([*sides, 3], 255) if colour else (list(sides), DEEP_WHITE if deep else 255)

    def _groups(self, files: list[Path]) -> np.ndarray | None:
        if self.group is None:
            return None
        try:
            pattern = re.compile(self.group)
        except re.error as error:
            raise LowdimError(
                f"{spell('dataset.group')} is not a regular expression: {error}."
            ) from error
        groups = []
        for file in files:
            if not (match := pattern.search(file.name)):
                raise LowdimError(
                    f"The group pattern '{self.group}' finds nothing in the name of {file}. "
                    "Give a pattern that matches the subject in every name, such as '^[^_]+'."
                )
            groups.append(match[1] if pattern.groups else match[0])
        return np.array(groups, str)


def find_images(path: Path) -> list[Path]:
    """The images in a folder and below it, in a fixed order, without hidden or stray files."""
    if path.is_file():
        return [path]
    found = []
    for folder, subfolders, names in os.walk(path, followlinks=True):
        subfolders[:] = filter(_is_visible, subfolders)
        names = [name for name in names if os.path.splitext(name)[1].lower() in SUFFIXES]  # noqa: PTH122
        found += [os.path.join(folder, name) for name in names if _is_visible(name)]  # noqa: PTH118
    if not found:
        raise LowdimError(f"{path} holds no images. They end in {listing(sorted(SUFFIXES), 20)}.")
    return [Path(name) for name in sorted(found)]


def decode_all(files: Sequence[Path], shape: Sequence[int], white: int = 255) -> np.ndarray:
    parts = spans(len(files), _BATCH)
    batches = thread_map(
        lambda part: np.stack([decode(file, shape, white) for file in files[part]]),
        parts,
        item_bytes=128 * resources.MB,
    )
    return stack(progress(batches, "Images", len(parts)), len(files))


def decode(file: Path, shape: Sequence[int], white: int = 255) -> np.ndarray:
    """Upright, on white, scaled to cover `shape` and cropped to its centre."""
    size = shape[1], shape[0]
    with _opened(file) as opened:
        opened.draft(None, (2 * max(size), 2 * max(size)))  # JPEG can decode straight to a fraction
        if (needed := 12 * opened.width * opened.height) > 128 * resources.MB:
            resources.require_memory(needed, f"Decoding {file}", "shrink the image")
        image = ImageOps.exif_transpose(opened)
        if image.mode[0] in "IF":  # cameras fill as few as 10 of the 16 bits, so keep them all
            shades = _from_zero_to_one(image, file)
            if image.size != size:
                shades = np.asarray(ImageOps.fit(Image.fromarray(shades), size, _RESAMPLING))
            values = np.rint(shades.clip(0, 1) * white).astype(np.min_scalar_type(white))
            return np.dstack([values] * 3) if len(shape) == 3 else values
        if image.has_transparency_data:
            paper = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(paper, image.convert("RGBA"))
        image = image.convert("RGB" if len(shape) == 3 else "L")
        if image.size != size:
            image = ImageOps.fit(image, size, _RESAMPLING)
        return np.asarray(image, np.min_scalar_type(white)) * (white // 255)


def _from_zero_to_one(image: Image.Image, file: Path) -> np.ndarray:
    values, full = np.asarray(image), 1 if image.mode == "F" else DEEP_WHITE
    if not 0 <= values.min() <= values.max() <= full:
        raise LowdimError(
            f"{file} has values outside 0 to {full}, so its white is unknown. "
            "Save the images with 8 or 16 bits, or as one array."
        )
    return np.divide(values, full, dtype=np.float32)


@Borrowed
def _our_size_limit() -> Iterator[None]:
    # Pillow warns at its limit, and refuses at twice that.
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_IMAGE_PIXELS // 2
    yield
    Image.MAX_IMAGE_PIXELS = usual


@contextmanager
def _opened(file: Path) -> Iterator[Image.Image]:
    try:
        with _our_size_limit, overheard(), Image.open(file) as image:
            yield image
    except LowdimError:
        raise
    except Image.DecompressionBombError as error:
        raise LowdimError(
            f"{file} has more than the limit of {MOST_IMAGE_PIXELS:,} pixels. Shrink it."
        ) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise LowdimError(
            f"{file} is not an image that can be read ({error}). "
            "Save it again as JPEG or PNG, or remove it."
        ) from error


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX", "@eaDir"))


def _parts(root: Path) -> tuple[list[Path], list[Path]]:
    """The training and test folders. A validation folder is the test set if there is no other."""
    if not root.is_dir():
        raise LowdimError(f"{root} is not a folder. Give one that holds a folder for each class.")
    inside = {path.name.lower(): path for path in sorted(root.iterdir()) if path.is_dir()}
    train, test = (
        [inside[name] for name in (part, f"{part}ing") if name in inside]
        for part in ("train", "test")
    )
    validation = [inside[name] for name in _VALIDATION_FOLDERS if name in inside]
    if not train or not (test or validation or len(inside) == 1):
        return [root], []
    return (train + validation, test) if test else (train, validation)


def _folder_labels(images: list[tuple[Path, Path]]) -> np.ndarray | None:
    places = [file.parts[len(folder.parts) :] for folder, file in images]
    loose = [file for (_, file), place in zip(images, places, strict=True) if len(place) == 1]
    if len(loose) == len(images):
        return None
    if loose:
        raise LowdimError(
            f"These images lie outside the class folders: {listing(loose, 3)}.",
            "move each into the folder of its class",
            Cure("work without labels with {}", "dataset.label", None),
        )
    return as_labels(np.array([unicodedata.normalize("NFC", place[0]) for place in places]))
