"""Figures of rows: galleries of images, and points in a plane."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle

from lowdim.report.style import INK, WIDTH, look, shorten
from lowdim.views.exhibits import Gallery, Plane, Planes, Shades
from lowdim.views.viewer import drawable

_MOST_IN_A_LEGEND = 70
_MOST_VECTORS = 1000  # points


def gallery(exhibit: Gallery) -> Figure:
    """One set of axes holds every image: an axes each would take most of the stage's time."""
    strips = exhibit.strips
    aspect = np.clip(strips[0].images.shape[1] / strips[0].images.shape[2], 0.3, 3)
    lines = max((c.count("\n") + 1 for strip in strips for c in strip.captions or []), default=0)
    row_height = 0.92 * aspect + 0.08 + 0.17 * lines
    left = 0.9 if any(strip.label for strip in strips) else 0.05
    width, height = (
        left + max(len(strip.images) for strip in strips),
        len(strips) * row_height + 0.08,
    )
    figure = Figure(figsize=(width * WIDTH / 10, height * WIDTH / 10))
    axes = figure.add_axes((0, 0, 1, 1))
    for row, strip in enumerate(strips):
        top = 0.08 + row * row_height
        bottom = top + 0.92 * aspect
        axes.text(left - 0.06, (top + bottom) / 2, strip.label, ha="right", va="center")
        for column, image in enumerate(drawable(strip.images)):
            x = left + column
            axes.imshow(image, cmap="gray", vmin=0, vmax=1, extent=(x, x + 0.92, bottom, top))
            if strip.captions:
                text = "\n".join(shorten(line, 15) for line in strip.captions[column].split("\n"))
                axes.text(x + 0.46, bottom + 0.04, text, ha="center", va="top", size=7.5)
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure


def shades(exhibit: Shades) -> Figure:
    aspect = np.clip(exhibit.values.shape[0] / exhibit.values.shape[1], 0.3, 1.3)
    figure = Figure(figsize=(WIDTH, 0.5 + 3.6 * aspect), layout="compressed")
    left, right = figure.subplots(1, 2)
    left.imshow(drawable(exhibit.usual[None])[0], cmap="gray", vmin=0, vmax=1)
    figure.colorbar(right.imshow(exhibit.values, cmap="magma", vmin=0), label=exhibit.measure)
    for axes, title in ((left, "the mean picture"), (right, "each pixel's part")):
        axes.set_title(title)
        axes.set_axis_off()
    return figure


def planes(exhibit: Planes) -> Figure:
    columns, rows = exhibit.columns, -(-len(exhibit.planes) // exhibit.columns)
    by_class = any(p.codes is not None and p.shades is None for p in exhibit.planes)
    names = [shorten(name, 24) for name in exhibit.classes] if by_class else []
    names = names if len(names) <= _MOST_IN_A_LEGEND else []
    per_line = max(int(WIDTH / (0.55 + 0.085 * max(map(len, names), default=0))), 1)
    height = rows * min(5.2, 0.95 * WIDTH / columns) + 0.22 * -(-len(names) // per_line) + 0.3
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes, plane in zip(grid, exhibit.planes, strict=False):
        if plane.regions is not None:
            _draw_regions(axes, plane, len(exhibit.classes))
        dots = _draw_points(axes, plane, columns)
        axes.set_title(shorten(plane.title, 130 // columns), size=9.5 if columns < 3 else 8)
        axes.tick_params(labelsize=8)
        axes.locator_params(nbins=5)
        if not exhibit.has_ticks:
            axes.set(xticks=[], yticks=[])
        _name_points(
            axes, plane, exhibit.classes if by_class and not names and columns == 1 else []
        )
    for axes in grid[len(exhibit.planes) :]:
        axes.set_axis_off()
    for number, axes in enumerate(grid[: len(exhibit.planes)]):
        axes.set_xlabel(
            shorten(exhibit.axis_labels[0], 60) if number >= len(exhibit.planes) - columns else ""
        )
        axes.set_ylabel(shorten(exhibit.axis_labels[1], 60) if number % columns == 0 else "")
    if exhibit.planes[-1].shades is not None:
        figure.colorbar(dots, ax=list(grid), label=shorten(exhibit.shade_title), pad=0.02)
    if names or exhibit.ring_title:
        keys = [Line2D([], [], color=c, marker=m, ls="") for c, m in map(look, range(len(names)))]
        ring = Line2D([], [], mec=INK, mfc="none", marker="o", ms=9, ls="")
        if exhibit.ring_title:
            names, keys = [*names, exhibit.ring_title], [*keys, ring]
        if any(plane.support is not None for plane in exhibit.planes):
            names = [*names, "margin", "support vector"]
            keys.append(Line2D([], [], color=INK, lw=0.7, ls="--"))
            keys.append(ring)
        options = {"handletextpad": 0.3, "columnspacing": 0.9, "ncols": min(per_line, len(names))}
        figure.legend(keys, names, loc="outside lower center", **options)
    return figure


def _draw_points(axes: Any, plane: Plane, columns: int) -> Any:
    """Backwards, so that the first lie on top."""
    x, y = plane.points[::-1].T
    size = float(np.clip(24000 / len(x), 9, 42)) / columns**0.7
    are_many = len(x) > _MOST_VECTORS
    if plane.shades is not None:
        shades = plane.shades[::-1]
        dots = axes.scatter(x, y, size, shades, cmap="viridis", linewidths=0, rasterized=are_many)
    else:
        codes = np.zeros(len(x), int) if plane.codes is None else plane.codes[::-1]
        colours, markers = zip(*map(look, range(codes.max() + 1)), strict=True)
        edges = {"linewidths": 0 if are_many else 0.4, "edgecolors": "white"}
        colour = to_rgba_array(colours)[codes]
        dots = axes.scatter(x, y, size, colour, alpha=0.9, rasterized=are_many, **edges)
        # One collection keeps the shuffled order, so that no class hides the others.
        shapes = [(m := MarkerStyle(k)).get_path().transformed(m.get_transform()) for k in markers]
        dots.set_paths([shapes[code] for code in codes])
    if plane.ringed is not None:
        rings = {"facecolors": "none", "edgecolors": INK, "linewidths": 0.4 if are_many else 0.9}
        axes.scatter(*plane.points[plane.ringed].T, 2.8 * size, rasterized=are_many, **rings)
    if plane.support is not None:
        ring = 0.7 if len(plane.support) <= 200 else 0.3
        axes.scatter(
            *plane.support.T, 2.8 * size, facecolors="none", edgecolors=INK, linewidths=ring
        )
    return dots


def _name_points(axes: Any, plane: Plane, classes: list[str]) -> None:
    """The rows that stand out, and classes too many for a legend. No name covers another."""
    names = [(plane.points[place], text, 7) for place, text in plane.named.items()]
    if plane.codes is not None and classes:
        members = ((plane.points[plane.codes == code], text) for code, text in enumerate(classes))
        names += [(np.median(points, axis=0), text, 0) for points, text in members if len(points)]
    low, reach = plane.points.min(axis=0), np.ptp(plane.points, axis=0)
    taken: list[tuple[float, float, float]] = []
    for point, whole, rise in names:
        (x, y), text = (point - low) / np.where(reach, reach, 1), shorten(whole, 24)
        half = 0.0042 * len(text)
        x = float(np.clip(x, half - 0.04, 1.04 - half))
        if all(abs(x - a) > half + other or abs(y - b) > 0.03 for a, b, other in taken):
            taken.append((x, y, half))
            axes.annotate(
                text,
                (low[0] + x * reach[0], point[1]),
                (0, rise),
                textcoords="offset points",
                ha="center",
                va="center",
                size=7.5,
                in_layout=False,
                bbox={"boxstyle": "square,pad=0.1", "fc": "#ffffffbb", "lw": 0},
            )


def _draw_regions(axes: Any, plane: Plane, n_classes: int) -> None:
    assert plane.extent is not None
    tints = to_rgba_array([look(code)[0] for code in range(n_classes)], alpha=0.2)
    axes.imshow(tints[plane.regions], extent=plane.extent, origin="lower", aspect="auto")
    if plane.margins is not None and plane.margins.min() < 1 < plane.margins.max():
        axes.contour(
            plane.margins, [1], extent=plane.extent, colors=INK, linewidths=0.7, linestyles="dashed"
        )
    axes.set(xlim=plane.extent[:2], ylim=plane.extent[2:])
