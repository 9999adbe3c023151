"""Draw an exhibit, whatever its kind."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from lowdim.numerics.overhearing import overheard
from lowdim.pipeline.spec import Plot
from lowdim.report import charts, pictures, style
from lowdim.views import exhibits

_DRAW: dict[type, Callable[[Any], Figure]] = {
    exhibits.Curves: charts.curves,
    exhibits.Bars: charts.bars,
    exhibits.Intervals: charts.intervals,
    exhibits.HeatMap: charts.heat_map,
    exhibits.Gallery: pictures.gallery,
    exhibits.Shades: pictures.shades,
    exhibits.Planes: pictures.planes,
}
# Without a date or a version, so that the bytes repeat.
_METADATA = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}
_DENSE_DPI = 250  # of thousands of points, which a vector figure holds as a picture
NO_FONT = (
    "Some labels use letters that no installed font has, so the figures show boxes for them. "
    "The tables are whole. Install a font such as Noto Sans CJK, and draw them again."
)


@dataclass(frozen=True)
class Drawing:
    files: dict[str, bytes]  # by format
    frame: list[float]  # of its first axes, as shares of the whole: left, top, width and height
    notes: list[str]


def draw(exhibit: exhibits.Exhibit, plot: Plot) -> Drawing | None:
    if type(exhibit) not in _DRAW:
        return None
    files: dict[str, bytes] = {}
    with matplotlib.style.context(["default", style.settings()]), overheard() as caught:
        figure = _DRAW[type(exhibit)](exhibit)
        figure.set_dpi(plot.dpi)
        if layout := figure.get_layout_engine():  # once, and without the dry run of each saving
            layout.execute(figure)
            figure.set_layout_engine(None)
        for form in dict.fromkeys(["png", plot.format]):
            dpi = plot.dpi if form == "png" else _DENSE_DPI
            figure.savefig(file := io.BytesIO(), format=form, dpi=dpi, metadata=_METADATA[form])
            files[form] = file.getvalue()
    box = figure.axes[0].get_position()
    frame = [round(float(share), 5) for share in (box.x0, 1 - box.y1, box.width, box.height)]
    return Drawing(files, frame, [NO_FONT] * any("missing from font" in str(w) for w in caught))
