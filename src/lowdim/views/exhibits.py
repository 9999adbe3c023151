"""What a run has to show, as plain data. The report draws these, and computes no score."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from lowdim.storage.tables import Table


@dataclass(frozen=True, kw_only=True)
class Exhibit:
    """By itself, a table with no figure."""

    name: str  # of its file
    title: str
    caption: str
    table: Table = field(default_factory=list)
    is_detail: bool = False  # it follows the map; the evidence comes before


@dataclass(frozen=True)
class Series:
    label: str
    x: Any
    y: Any
    low: Any = None
    high: Any = None
    look: Literal["line", "curve", "points", "guide", "ring"] = "line"  # a curve has no markers


@dataclass(frozen=True)
class Chart:
    x_label: str
    y_label: str
    series: list[Series]
    marks: dict[str, float] = field(default_factory=dict)  # named places on the x axis
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True, kw_only=True)
class Curves(Exhibit):
    charts: list[Chart]
    stacked: bool = False  # on one x axis


@dataclass(frozen=True, kw_only=True)
class Bars(Exhibit):
    measure: str
    labels: list[str]
    values: list[float]
    remarks: list[str]


@dataclass(frozen=True, kw_only=True)
class Shades(Exhibit):
    """A value for each pixel, beside the usual picture."""

    measure: str
    values: np.ndarray
    usual: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Intervals(Exhibit):
    """Each series has one value, with its interval, per label."""

    measure: str
    labels: list[str]
    series: list[Series]


@dataclass(frozen=True, kw_only=True)
class HeatMap(Exhibit):
    values: np.ndarray
    rows: list[str]
    columns: list[str]
    row_title: str
    column_title: str
    scale_title: str
    texts: list[list[str]]
    signed: bool = False
    outlined: tuple[int, int] | None = None
    sets: list[int] = field(default_factory=list)  # of the map, whose rows its cells count


@dataclass(frozen=True)
class Strip:
    label: str
    images: np.ndarray  # from 0 to 1
    captions: list[str] | None = None


@dataclass(frozen=True, kw_only=True)
class Gallery(Exhibit):
    strips: list[Strip]


@dataclass(frozen=True)
class Plane:
    """Points in two dimensions, perhaps over a classifier's regions."""

    title: str
    points: np.ndarray
    codes: np.ndarray | None = None  # indices into the exhibit's classes
    shades: np.ndarray | None = None  # a quantity, in place of the classes
    extent: tuple[float, float, float, float] | None = None
    regions: np.ndarray | None = None
    margins: np.ndarray | None = None  # the margins are where this is 1
    support: np.ndarray | None = None
    named: dict[int, str] = field(default_factory=dict)  # by their places in `points`
    ringed: np.ndarray | None = None  # places of the rows that the model got wrong


@dataclass(frozen=True, kw_only=True)
class Planes(Exhibit):
    planes: list[Plane]
    classes: list[str]
    axis_labels: tuple[str, str] = ("component 1", "component 2")
    columns: int = 1
    shade_title: str = ""
    ring_title: str = ""
    has_ticks: bool = True


def named_table(heading: str, names: list[Any], columns: dict[str, list[Any]]) -> Table:
    """The rows' names come first, under their `heading` unless a column has that."""
    cells = {"id" if heading in columns else heading: names} | columns
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
