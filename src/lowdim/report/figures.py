"""Draw an exhibit, whatever its kind."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from lowdim.evaluation import exhibits
from lowdim.report import charts, pictures, style

_DRAW: dict[type, Callable[[Any], Figure]] = {
    exhibits.Curves: charts.curves,
    exhibits.Intervals: charts.intervals,
    exhibits.HeatMap: charts.heat_map,
    exhibits.Gallery: pictures.gallery,
    exhibits.Planes: pictures.planes,
}
NO_FONT = (
    "Some labels use letters that no installed font has, so the figures show boxes for them. "
    "The tables are whole. Install a font such as Noto Sans CJK, then run `dvc repro -sf plot`."
)


def save_figure(exhibit: exhibits.Exhibit, path: Path, dpi: int) -> list[str]:
    """Write the exhibit's figure, if it has one. Returns any notes for the user."""
    if type(exhibit) not in _DRAW:
        return []
    with (
        matplotlib.style.context(["default", style.settings()]),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        _DRAW[type(exhibit)](exhibit).savefig(path, dpi=dpi, metadata={"Software": None})
    return [NO_FONT] if any("missing from font" in str(w.message) for w in caught) else []
