"""Draw an exhibit, whatever its kind."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from lowdim.numerics.overhearing import overheard
from lowdim.report import charts, pictures, style
from lowdim.views import exhibits

_DRAW: dict[type, Callable[[Any], Figure]] = {
    exhibits.Curves: charts.curves,
    exhibits.Intervals: charts.intervals,
    exhibits.HeatMap: charts.heat_map,
    exhibits.Gallery: pictures.gallery,
    exhibits.Planes: pictures.planes,
}
NO_FONT = (
    "Some labels use letters that no installed font has, so the figures show boxes for them. "
    "The tables are whole. Install a font such as Noto Sans CJK, and draw them again."
)


def draw(exhibit: exhibits.Exhibit, dpi: int) -> tuple[bytes | None, list[str]]:
    """The exhibit's figure as a PNG, if it has one, and any notes for the user."""
    if type(exhibit) not in _DRAW:
        return None, []
    with matplotlib.style.context(["default", style.settings()]), overheard() as caught:
        figure = _DRAW[type(exhibit)](exhibit)
        figure.savefig(png := io.BytesIO(), format="png", dpi=dpi, metadata={"Software": None})
    return png.getvalue(), [NO_FONT] * any("missing from font" in str(w) for w in caught)
