"""The report as HTML that needs nothing else: a whole page, or a notebook's output."""

import base64
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from lowdim.numerics import resources
from lowdim.pipeline.spec import settings
from lowdim.report.figures import draw
from lowdim.report.summary import Report
from lowdim.report.tables import SHARES, rounded
from lowdim.startup import side_by_side
from lowdim.terminal import override_text
from lowdim.views.exhibits import Exhibit, Table

MOST_TABLE_ROWS = 200
_MOST_DRAWING = 3  # processes


class Page:
    """`figures` are PNG files by name, and `notes` what drawing them has to add."""

    def __init__(self, report: Report) -> None:
        def draw_all(exhibits: list[Exhibit]) -> dict[str, Any]:
            return {e.name: draw(e, report.params["plot"]["dpi"]) for e in exhibits}

        n_jobs = min(resources.current().n_jobs, _MOST_DRAWING)
        shares = [partial(draw_all, report.exhibits[i::n_jobs]) for i in range(n_jobs)]
        drawn = {
            name: both for share in side_by_side(shares, n_jobs) for name, both in share.items()
        }
        self._report = report
        self.figures = {name: png for name, (png, _) in drawn.items() if png}
        self.notes = sorted({note for _, notes in drawn.values() for note in notes})

    def html(self, whole_page: bool = True) -> str:
        templates = Environment(
            loader=PackageLoader("lowdim.report", "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.globals.update(shown=_shown, cell=_cell, most=MOST_TABLE_ROWS)
        chosen = settings(self._report.params)
        return templates.get_template("page.html").render(
            report=self._report,
            whole_page=whole_page,
            notes=self._report.notes + self.notes,
            pictures={name: base64.b64encode(png).decode() for name, png in self.figures.items()},
            settings={key: override_text(value) for key, value in chosen if "._" not in key},
        )


def _cell(name: str, value: Any) -> str:
    value = rounded(name, value)
    if value is None or value is False:
        return "null" if value is None and "." in name else ""
    if isinstance(value, float) and _is_a_score(name):
        return f"{value:.4f}"
    return "yes" if value is True else str(value)


def _is_a_score(name: str) -> bool:
    return bool(SHARES.search(name)) and "." not in name


def _shown(table: Table) -> tuple[list[str], list[list[str]]]:
    """Headings and cells, with each interval beside its value, and without empty columns."""
    rows = table[:MOST_TABLE_ROWS]
    bounds = {f"{name}_{end}" for name in rows[0] for end in ("low", "high")}
    names = [n for n in rows[0] if n not in bounds and any(row[n] is not None for row in rows)]

    def text(row: dict[str, Any], name: str) -> str:
        if row.get(f"{name}_low") is None:
            return _cell(name, row[name])
        low, high = (row[f"{name}_{end}"] for end in ("low", "high"))
        form = "z.3f" if _is_a_score(name) else ".4g"
        return f"{_cell(name, row[name])} ({low:{form}} to {high:{form}})"

    return names, [[text(row, name) for name in names] for row in rows]
