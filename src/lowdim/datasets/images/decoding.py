"""Turn an image file into pixels: upright, on white, and with all of its bits and pages."""

import logging
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from lowdim.datasets.limits import MOST_IMAGE_PIXELS
from lowdim.errors import LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import spans, stack
from lowdim.numerics.borrowing import Borrowed
from lowdim.numerics.overhearing import overheard
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import thread_map

DEEP_WHITE = 65535
_RESAMPLING = Image.Resampling.LANCZOS
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_BATCH = 32
_SIGNATURE_BYTES = 26
_DAMAGED = OSError, ValueError, SyntaxError, RuntimeError, IndexError, EOFError, struct.error
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# For each EXIF orientation: whether the axes swap, and then the steps down and across.
_UPRIGHT = {2: (0, 1, -1), 3: (0, -1, -1), 4: (0, -1, 1), 5: (1, 1, 1), 6: (1, 1, -1)}
_UPRIGHT |= {7: (1, -1, -1), 8: (1, -1, 1)}
_TURNS = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE"}
_TURNS |= {6: "ROTATE_270", 7: "TRANSVERSE", 8: "ROTATE_90"}


@dataclass(frozen=True)
class Form:
    height: int
    width: int
    colour: bool
    deep: bool  # more than 8 bits
    n_pages: int = 1


def form_of(file: Path) -> Form:
    with _opened(file) as content:
        if (pages := _deep_pages(file, content)) is not None:
            count, height, width, channels = pages.shape
            return Form(height, width, channels == 3, pages.dtype.itemsize > 1, count)
        image = _image(file, content)
        swapped = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1), (0,))[0]
        height, width = image.size if swapped and image.format != "TIFF" else image.size[::-1]
        return Form(height, width, Image.getmodebase(image.mode) != "L", image.mode[0] in "IF")


def decode_all(
    files: Sequence[Path], shape: Sequence[int], white: int = 255, n_pages: int | None = None
) -> np.ndarray:
    parts = spans(len(files), _BATCH)
    batches = thread_map(
        lambda part: np.stack([decode(file, shape, white, n_pages) for file in files[part]]),
        parts,
        item_bytes=128 * resources.MB,
    )
    return stack(progress(batches, "Images", len(parts)), len(files))


def decode(
    file: Path, shape: Sequence[int], white: int = 255, n_pages: int | None = None
) -> np.ndarray:
    """Scaled to cover `shape` and cropped to its centre. With no `n_pages`, only page 1."""
    size, dtype = (shape[1], shape[0]), np.min_scalar_type(white)
    colour = len(shape) == 3 and shape[2] == 3 * (n_pages or 1)
    with _opened(file) as content:
        pages = _deep_pages(file, content)
        if n_pages and n_pages != (found := 1 if pages is None else len(pages)):
            raise LowdimError(
                f"{file} has {found} page(s) or channel(s), and the other images have {n_pages}. "
                "Give all images the same ones."
            )
        if pages is None:
            image = _ordinary(file, content, size)
            if image.mode[0] not in "IF":
                image = image.convert("RGB" if colour else "L")
                image = image if image.size == size else ImageOps.fit(image, size, _RESAMPLING)
                return np.asarray(image, dtype) * (white // 255)
            pages = np.asarray(image, np.float32 if image.mode == "F" else np.int32)[
                None, ..., None
            ]
    shades = _from_zero_to_one(pages[: n_pages or 1], file)
    if colour != (shades.shape[3] == 3):
        shades = shades.repeat(3, axis=3) if colour else shades @ _LUMA[:, None]
    planes = [Image.fromarray(plane) for page in shades for plane in page.transpose(2, 0, 1)]
    fitted = [p if p.size == size else ImageOps.fit(p, size, _RESAMPLING) for p in planes]
    return (
        np.rint(np.dstack(list(map(np.asarray, fitted))).clip(0, 1) * white)
        .astype(dtype)
        .reshape(shape)
    )


def _ordinary(file: Path, content: BufferedReader, size: tuple[int, int]) -> Image.Image:
    opened = _image(file, content)
    opened.draft(None, (2 * max(size), 2 * max(size)))  # JPEG can decode straight to a fraction
    _check_size(file, opened.width * opened.height, 12)
    return upright_on_white(opened)


def upright_on_white(opened: Image.Image) -> Image.Image:
    opened.load()  # which turns a TIFF. `exif_transpose` would fail on one mistyped tag
    turn = _TURNS.get(opened.getexif().get(ExifTags.Base.Orientation, 1))
    image = opened.copy() if turn is None else opened.transpose(Image.Transpose[turn])
    if image.mode[0] in "IF" or not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def _deep_pages(file: Path, content: BufferedReader) -> np.ndarray | None:
    """Pages, rows, columns, and 1 or 3 channels. None if Pillow reads the whole image right."""
    start = content.peek(_SIGNATURE_BYTES)
    if start[:4] in _TIFF:
        return _tiff_pages(file, content)
    if start[1:4] != b"PNG" or start[24:25] != b"\x10":  # its bits in each channel
        return None
    from imagecodecs import png_decode

    image = _image(file, content)
    _check_size(file, image.width * image.height, 32)
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    content.seek(0)
    pixels = np.atleast_3d(png_decode(content.read()))
    return _upright(_on_white(pixels) if pixels.shape[2] in (2, 4) else pixels, orientation)[None]


def _tiff_pages(file: Path, content: BufferedReader) -> np.ndarray | None:
    from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

    with _quiet_tifffile, TiffFile(content) as tiff:
        first = tiff.pages.first
        kinds = PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB
        same: list[Any] = [p for p in tiff.pages if p.shape == first.shape]  # without thumbnails
        if tiff.is_imagej and tiff.series[0].is_truncated:  # one page lists a whole stack
            same = tiff.series[:1]
        elif first.photometric not in kinds and len(same) == 1:
            return None
        _check_size(file, sum(part.size for part in same), 12)
        orientation, pages = first.tags.valueof("Orientation", 1), []
        stacks = (part.asarray(maxworkers=1).reshape(-1, *first.shape) for part in same)
        for pixels in chain.from_iterable(stacks):
            pixels = np.moveaxis(pixels, 0, 2) if first.axes[0] == "S" else np.atleast_3d(pixels)
            if first.bitspersample < 8:
                pixels = pixels.astype(np.uint8) * (255 // (2**first.bitspersample - 1))
            if first.photometric == PHOTOMETRIC.MINISWHITE:
                deep = 2**first.bitspersample - 1 if first.bitspersample >= 8 else 255
                pixels = (1 if pixels.dtype.kind == "f" else deep) - pixels
            is_stack = first.axes[0] == "S"  # tifffile calls the last of four planes alpha
            if not is_stack and first.extrasamples in (
                (EXTRASAMPLE.ASSOCALPHA,),
                (EXTRASAMPLE.UNASSALPHA,),
            ):
                pixels = _on_white(pixels)
            pixels = _upright(pixels, orientation)
            is_colour = pixels.shape[2] == 3 and first.photometric != PHOTOMETRIC.MINISBLACK
            pages += [pixels] if is_colour else np.dsplit(pixels, pixels.shape[2])
    return np.stack(pages)


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    swapped, down, across = _UPRIGHT.get(orientation, (0, 1, 1))
    return (pixels.swapaxes(0, 1) if swapped else pixels)[::down, ::across]


def _white_of(dtype: np.dtype) -> int:
    return 1 if dtype.kind == "f" else 255 if dtype.itemsize == 1 else DEEP_WHITE


def _on_white(pixels: np.ndarray) -> np.ndarray:
    """The last channel is alpha."""
    white = _white_of(pixels.dtype)
    cover = pixels[..., -1:] / np.float32(white)
    blended = pixels[..., :-1] * cover + white * (1 - cover)
    return (blended if white == 1 else np.rint(blended)).astype(pixels.dtype)


def _from_zero_to_one(values: np.ndarray, file: Path) -> np.ndarray:
    """Cameras fill as few as 10 of the 16 bits, so all are kept."""
    white = _white_of(values.dtype)
    if not 0 <= values.min() <= values.max() <= white:
        raise LowdimError(
            f"{file} has values outside 0 to {white}, so its white is unknown. "
            "Save the images with 8 or 16 bits, or as one array."
        )
    return np.divide(values, white, dtype=np.float32)


def _check_size(file: Path, n_pixels: int, bytes_each: int) -> None:
    if n_pixels > MOST_IMAGE_PIXELS:
        raise Image.DecompressionBombError
    if (needed := bytes_each * n_pixels) > 128 * resources.MB:
        resources.require_memory(needed, f"Decoding {file}", "shrink the image")


@Borrowed
def _our_size_limit() -> Iterator[None]:
    # Pillow warns at its limit, and refuses at twice that.
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_IMAGE_PIXELS // 2
    yield
    Image.MAX_IMAGE_PIXELS = usual


@Borrowed
def _quiet_tifffile() -> Iterator[None]:
    logger = logging.getLogger("tifffile")
    usual, logger.disabled = logger.disabled, True
    yield
    logger.disabled = usual


def _image(file: Path, content: BufferedReader) -> Image.Image:
    """From a name, Pillow would map an uncompressed file, and scramble one that is turned."""
    content.seek(0)
    box, is_named_so = content.peek(12)[4:11], file.suffix.lower() in (".heic", ".heif")
    if box.startswith(b"ftyp" if is_named_so else b"ftyphei"):
        from pi_heif import HeifImageFile

        return HeifImageFile(content)
    return Image.open(content)


@contextmanager
def _opened(file: Path) -> Iterator[BufferedReader]:
    try:
        with _our_size_limit, overheard(), file.open("rb") as content:
            yield content
    except LowdimError:
        raise
    except Image.DecompressionBombError as error:
        raise LowdimError(
            f"{file} has more than the limit of {MOST_IMAGE_PIXELS:,} pixels. Shrink it."
        ) from error
    except _DAMAGED as error:
        cause = "its format is unknown" if "cannot identify" in str(error) else error
        raise LowdimError(
            f"{file} is not an image that can be read ({cause}). "
            "Save it again as JPEG or PNG, or remove it."
        ) from error
