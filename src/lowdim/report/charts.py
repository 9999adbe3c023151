"""Figures of numbers: curves, intervals and heat maps."""

import re
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from lowdim.report.style import INK, LINES, QUIET, WIDTH, look, shorten
from lowdim.views.exhibits import Bars, Chart, Curves, HeatMap, Intervals, Series


def curves(exhibit: Curves) -> Figure:
    count = len(exhibit.charts)
    height = 4.6 if exhibit.stacked else 4.0 if count == 1 else 3.3
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    if exhibit.stacked:
        grid = figure.subplots(count, sharex=True, height_ratios=[2] + [1] * (count - 1))
    else:
        grid = figure.subplots(1, count, squeeze=False)[0]
    for axes, chart in zip(grid, exhibit.charts, strict=True):
        _draw_chart(axes, chart)
    return figure


def bars(exhibit: Bars) -> Figure:
    rows = range(len(exhibit.labels))
    figure = Figure(figsize=(WIDTH, 0.7 + 0.24 * len(rows)), layout="constrained")
    axes = figure.subplots()
    drawn = axes.barh(rows, exhibit.values, 0.7, color=look(0)[0])
    remarks = [shorten(remark, 44) for remark in exhibit.remarks]
    axes.bar_label(drawn, remarks, padding=4, size=8, color=QUIET, in_layout=False)
    axes.set_yticks(rows, [shorten(label, 40) for label in exhibit.labels])
    room = 1.03 + 0.012 * max(map(len, remarks))
    right = room * (max(exhibit.values) or 1)
    axes.set(xlabel=exhibit.measure, xlim=(0, right), ylim=(len(rows) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    return figure


def intervals(exhibit: Intervals) -> Figure:
    rows = np.arange(len(exhibit.labels))
    figure = Figure(figsize=(WIDTH, 1.2 + 0.46 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for number, series in enumerate(exhibit.series):
        colour, marker = look(number)
        reach = np.abs([series.y - series.low, series.high - series.y])
        shift = 0.26 * (number - (len(exhibit.series) - 1) / 2)
        axes.errorbar(
            series.y, rows + shift, xerr=reach, fmt=marker, color=colour, label=series.label
        )
    axes.set_yticks(
        rows,
        ["\n".join(shorten(line, 56) for line in label.split("\n")) for label in exhibit.labels],
    )
    axes.set(xlabel=exhibit.measure, ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="x")
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def heat_map(exhibit: HeatMap) -> Figure:
    n_rows, n_columns = exhibit.values.shape
    rows, columns = ([shorten(name) for name in names] for names in (exhibit.rows, exhibit.columns))
    size = 9.5 if max(n_rows, n_columns) <= 20 else 7
    letter = size / 115  # inches
    longest = max(len(text) for row in exhibit.texts for text in row)
    cell_width = np.clip(6.2 / n_columns, 0.13, 1.0)
    cell_height = np.clip(4.2 / n_rows, min(0.17, 40 / n_rows), 0.55)
    upright = max(map(len, columns)) * letter > cell_width
    figure = Figure(
        figsize=(
            n_columns * cell_width + max(map(len, rows)) * letter + 1.7,
            n_rows * cell_height + 0.9 + upright * max(map(len, columns)) * letter,
        ),
        layout="constrained",
    )
    axes = figure.subplots()
    peak = np.nanmax(np.abs(exhibit.values))
    colours: dict[str, Any] = {"cmap": "Blues"}
    if exhibit.signed:
        colours = {"cmap": "RdBu", "vmin": -peak, "vmax": peak}
    image = axes.imshow(exhibit.values, aspect="auto", **colours)
    axes.set_xticks(range(n_columns), columns, rotation=90 * int(upright), fontsize=size)
    axes.set_yticks(range(n_rows), rows, fontsize=size)
    axes.set(xlabel=exhibit.column_title, ylabel=exhibit.row_title)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(True)
    if longest * letter * 0.85 < cell_width and n_rows <= 100:
        lightness = image.to_rgba(exhibit.values)[..., :3] @ [0.3, 0.6, 0.1]
        for (row, column), value in np.ndenumerate(exhibit.values):
            if text := exhibit.texts[row][column]:
                ink = "white" if lightness[row, column] < 0.5 and not np.isnan(value) else INK
                axes.text(
                    column,
                    row,
                    text,
                    ha="center",
                    va="center",
                    color=ink,
                    size=size - 1,
                    in_layout=False,
                )
    if exhibit.outlined:
        row, column = exhibit.outlined
        axes.add_patch(
            Rectangle(
                (column - 0.5, row - 0.5),
                1,
                1,
                fill=False,
                ec=look(1)[0],
                lw=3,
                clip_on=False,
                zorder=5,
            )
        )
    figure.colorbar(
        image, label=exhibit.scale_title, aspect=max(8, int(6 * n_rows * cell_height)), pad=0.02
    )
    return figure


def _draw_chart(axes: Any, chart: Chart) -> None:
    for number, series in enumerate(chart.series):
        colour = INK if series.look == "guide" else look(number)[0]
        label = re.sub("^_", " _", shorten(series.label, 40))  # or the legend would skip it
        axes.plot(series.x, np.array(series.y, float), label=label, **_style(series, number))
        if series.low is not None:
            axes.fill_between(series.x, series.low, series.high, color=colour, alpha=0.12, lw=0)
    _keep_lines_readable(axes, chart)
    for name, place in chart.marks.items():
        axes.axvline(place, color=INK, lw=0.9, ls=(0, (4, 3)), label=name)
    plain = FuncFormatter(lambda value, _: f"{value:g}")
    if chart.log_x:
        axes.set_xscale("log")
        highest = axes.get_xlim()[1]
        steps = (1, 2, 5) if highest < 1500 else (1, 3) if highest < 5000 else (1,)
        axes.xaxis.set(major_locator=LogLocator(subs=steps, numticks=20), major_formatter=plain)
        axes.xaxis.set_minor_formatter(NullFormatter())
    elif np.asarray(chart.series[0].x).dtype.kind == "i":
        axes.xaxis.set_major_locator(
            MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
        )
    if chart.log_y:
        axes.set_yscale("log")
        axes.yaxis.set(major_formatter=plain, minor_formatter=NullFormatter())
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.grid()
    if chart.marks or sum(bool(series.label) for series in chart.series) > 1:
        axes.legend(
            loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0.2, columnspacing=1.2
        )


def _keep_lines_readable(axes: Any, chart: Chart) -> None:
    """A few very wide intervals may leave the picture."""
    banded = [s for s in chart.series if s.low is not None and s.look == "line"]
    if banded:
        y, low, high = np.hstack([np.array([s.y, s.low, s.high], float) for s in banded])
        room = max((np.nanmax(y) - np.nanmin(y)) / 4, np.nanmin(high - low))
        bottom, top = axes.get_ylim()
        if room and len(banded) == len(chart.series):
            axes.set_ylim(max(bottom, np.nanmin(y) - room), min(top, np.nanmax(y) + room))


def _style(series: Series, number: int) -> dict[str, Any]:
    colour, marker = look(number)
    if series.look == "guide":
        return {"color": INK, "lw": 0.8, "ls": ":"}
    if series.look == "ring":
        return {"color": INK, "ls": "", "marker": "o", "ms": 11, "mfc": "none", "mew": 1.5}
    if series.look == "points":
        size = np.clip(60 / np.sqrt(len(series.x)), 2.5, 6)
        return {"color": colour, "ls": "", "marker": marker, "ms": size, "mew": 0, "alpha": 0.7}
    is_marked = series.look == "line" and len(series.x) <= 30
    line = {"color": colour, "ls": LINES[number % len(LINES)]}
    return line | ({"marker": marker, "ms": 4} if is_marked else {})
