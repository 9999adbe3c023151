"""The map's part of the page: its words, and the data that its script reads."""

import base64
import gzip
import io
import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from PIL import Image

from lowdim.errors import Cure, advise
from lowdim.evaluation import neighbours
from lowdim.report.cells import address
from lowdim.report.style import COLOURS, MARKERS
from lowdim.report.tsne import LEAST_ROWS, neighbour_count
from lowdim.views.atlas import Atlas, Column

_JPEG_BLOCK = 16  # a picture that starts on one takes no colour from its neighbour


@dataclass(frozen=True)
class Explorer:
    caption: str
    packed: str  # gzipped JSON in base64, so that no text of the user's is ever markup


def explorer_of(atlas: Atlas, tsne: np.ndarray | None) -> Explorer:
    places = atlas.places
    axes = zip(places.names, places.axes.T, strict=True)
    content = {
        "total": places.n_rows,
        "columns": list(map(_column, atlas.columns)),
        "listing": _listing(atlas).tolist(),
        "axes": [{"name": name} | _quantised(values) for name, values in axes],
        "tsne": None if tsne is None else [_quantised(values) for values in tsne.T],
        "pictures": None if atlas.pictures is None else _sheet(atlas.pictures),
        "spectra": None if atlas.spectra is None else _quantised(atlas.spectra.ravel()),
        "colours": COLOURS,
        "markers": MARKERS,
        "ramps": {"rising": _ramp("viridis"), "signed": _ramp("coolwarm")},
    }
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    packed = gzip.compress(text.encode(errors="replace"), compresslevel=3, mtime=0)
    return Explorer(_caption(atlas, tsne), _base64(packed))


def _caption(atlas: Atlas, tsne: np.ndarray | None) -> str:
    places, n = atlas.places, len(atlas)
    text = (
        f"All {n:,} rows."
        if n == places.n_rows
        else f"A sample of {n:,} of {places.n_rows:,} rows."
    )
    n_first = n if tsne is None else len(tsne)
    text += f" t-SNE shows a sample of {n_first:,}." * (n_first < n)
    if n_first < places.n_rows:
        first = "the wrong, the unfamiliar and the test" if places.notable_first else "any test"
        text += f" A sample takes {first} rows first."
    if places.space.shape[1] > 2:
        count, space = neighbour_count(n_first), places.space[:n_first]
        by_axes = neighbours.kept(space, places.axes[:n_first, :2], count)
        kept = f"the first two axes keep {by_axes:.1f}"
        if tsne is not None:
            kept = f"t-SNE keeps {neighbours.kept(space, tsne, count):.1f}, and {kept}"
        text += f" Of a row's {count} nearest neighbours in {places.space_name}, {kept}."
    elif places.space.shape[1] == 2:
        text += " There are just two dimensions, so these axes keep every neighbour."
    if tsne is not None:
        text += " In t-SNE, the sizes of islands and the gaps between them mean little."
    elif places.space.shape[1] > 2 and n >= LEAST_ROWS:
        text = advise(text, Cure("for t-SNE, use {}", "plot.map", "tsne"))
    if places.knows_labels:
        text += " The reducer learned the training rows' labels, so judge by the test rows."
    return text


def _column(column: Column) -> dict[str, Any]:
    values = column.values.tolist()
    if column.values.dtype.kind == "f":
        whole = column.levels is not None
        values = [None if not math.isfinite(v) else int(v) if whole else v for v in values]
    elif column.role == "name":  # JavaScript would round a long number
        values = list(map(str, values))
    return vars(column) | {"values": values}


def _listing(atlas: Atlas) -> np.ndarray:
    """The order of a list of rows: the worst mistakes first, and the rest as in the data."""
    badness = np.zeros(len(atlas))
    wrong, measure = atlas.flagged("wrong"), atlas.column("error", "probability")
    badness[wrong] = 1 + (np.nan_to_num(np.abs(measure.values[wrong])) if measure else 0)
    return np.lexsort((atlas.places.index, -badness))


def _quantised(values: np.ndarray) -> dict[str, Any]:
    low, high = float(values.min()), float(values.max())
    codes = np.rint((values - low) / (high - low or 1) * 65535).astype("<u2")
    return {"low": low, "high": high, "codes": _base64(codes.tobytes())}


def _sheet(pictures: np.ndarray) -> dict[str, Any]:
    """All pictures as one JPEG, row by row."""
    n, height, width = pictures.shape[:3]
    across = math.isqrt(n - 1) + 1
    gaps = [(0, -n % across), (0, -height % _JPEG_BLOCK), (0, -width % _JPEG_BLOCK), (0, 0)]
    cells = np.pad(pictures, gaps[: pictures.ndim], "edge")
    grid = cells.reshape(-1, across, *cells.shape[1:]).swapaxes(1, 2)
    sheet = grid.reshape(-1, across * cells.shape[2], *cells.shape[3:])
    Image.fromarray(sheet).save(jpeg := io.BytesIO(), "JPEG", quality=75)
    return {
        "source": address("image/jpeg", jpeg.getvalue()),
        "across": across,
        "size": [width, height],
        "cell": cells.shape[2:0:-1],
    }


def _ramp(name: str) -> list[str]:
    return [to_hex(colour) for colour in colormaps[name](np.linspace(0, 1, 33))]


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
