"""One look for every figure, safe for colour-blind readers."""

import re
from functools import cache
from typing import Any

from matplotlib import font_manager

INK, QUIET, FAINT = "#22262b", "#555b63", "#e3e6ea"
# Okabe and Ito's palette, and two of Tol's colours.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9"]
COLOURS += ["#D55E00", "#332288", "#C9B400", "#444444", "#882255"]
MARKERS = "os^DvPX"  # seven shapes against ten colours make seventy distinct pairs
LINES = ["-", "--", ":", "-."]
WIDTH = 9.0  # inches

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # and no valid XML
_OTHER_SCRIPTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Source Han Sans", "WenQuanYi Zen Hei"),
    *("Hiragino Sans", "PingFang SC", "Apple SD Gothic Neo", "Microsoft YaHei", "Malgun Gothic"),
    *("Noto Sans Devanagari", "Noto Sans Thai", "Nirmala UI", "Arial Unicode MS"),
)


def look(index: int) -> tuple[str, str]:
    return COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]


def shorten(text: str, most: int = 28) -> str:
    """Cut in the middle, since long names often differ at their ends. Tables keep them whole."""
    text = _UNPRINTABLE.sub(" ", text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - most // 2 - 1) :]}"


@cache
def settings() -> dict[Any, Any]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return {
        "font.family": [
            "DejaVu Sans",
            *(name for name in _OTHER_SCRIPTS if name in installed),
            "sans-serif",
        ],
        "font.size": 9.5,
        "text.parse_math": False,  # a label such as "$5 to $9" is text
        "text.color": INK,
        "axes.labelcolor": INK,
        "axes.edgecolor": "#8a9099",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9.5,
        "axes.axisbelow": True,
        "axes.formatter.limits": (-10, 10),  # a power of ten would sit under the legend
        "axes.formatter.useoffset": False,
        "grid.color": FAINT,
        "xtick.color": QUIET,
        "ytick.color": QUIET,
        "legend.frameon": False,
        "image.interpolation": "none",
        "svg.fonttype": "none",  # text stays text, as it does under type 42
        "pdf.fonttype": 42,
        "svg.hashsalt": "lowdim",
    }
