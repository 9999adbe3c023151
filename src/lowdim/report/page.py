"""The report as HTML that needs nothing else: a whole page, or a notebook's output."""

import base64
import hashlib
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lowdim.numerics import resources
from lowdim.pipeline.spec import Plot, settings
from lowdim.report import cells, tsne
from lowdim.report.explorer import Explorer, explorer_of
from lowdim.report.figures import Drawing, draw
from lowdim.report.summary import Report
from lowdim.startup import side_by_side
from lowdim.terminal import override_text
from lowdim.views import maps
from lowdim.views.exhibits import Exhibit

_MOST_DRAWING = 3  # processes
_WEB = Path(__file__).with_name("web")
_SCRIPTS = ("rows", "looks", "plot", "gestures", "panels", "confusion", "explorer")


@dataclass(frozen=True)
class _Map:
    still: Exhibit | None = None  # of t-SNE
    explorer: Explorer | None = None
    drawn: dict[str, Drawing] = field(default_factory=dict)


class Page:
    """`figures` are files by name, and `notes` what drawing them has to add."""

    def __init__(self, report: Report) -> None:
        self._report, self._plot = report, Plot(**report.params["plot"])
        self._score_plot = maps.score_plot(report.atlas)
        exhibits = [*report.exhibits, self._score_plot]
        n_jobs = min(resources.current().n_jobs, _MOST_DRAWING)
        shares = [partial(self._draw, exhibits[i::n_jobs]) for i in range(n_jobs)]
        *drawn, self._map = side_by_side([*shares, self._make_map], n_jobs)
        self._drawn = {
            name: one for share in (*drawn, self._map.drawn) for name, one in share.items()
        }
        self.figures = {
            f"{name}.{form}": content
            for name, drawing in self._drawn.items()
            for form, content in drawing.files.items()
        }
        self.notes = sorted({note for drawing in self._drawn.values() for note in drawing.notes})

    def html(self, whole_page: bool = True) -> str:
        """A notebook's output has no script."""
        templates = Environment(
            loader=FileSystemLoader(_WEB),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.globals.update(cells=cells)
        report = self._report
        script = "".join((_WEB / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
        still, *others = filter(None, [self._map.still, self._score_plot])
        return templates.get_template("page.html").render(
            report=report,
            whole_page=whole_page,
            worries=report.worries + self.notes,
            evidence=[exhibit for exhibit in report.exhibits if not exhibit.is_detail],
            still=still,
            explorer=self._map.explorer,
            details=others + [exhibit for exhibit in report.exhibits if exhibit.is_detail],
            drawn=self._drawn,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            settings={k: override_text(v) for k, v in settings(report.params) if "._" not in k},
        )

    def _draw(self, exhibits: list[Exhibit]) -> dict[str, Drawing]:
        return {e.name: drawing for e in exhibits if (drawing := draw(e, self._plot))}

    def _make_map(self) -> _Map:
        report, wish = self._report, self._plot.map
        if wish == "none":
            return _Map()
        atlas, seed = report.atlas, report.params["seed"]
        searched, has_labels = (
            bool(report.decision.evidence or report.study),
            bool(atlas.column("actual")),
        )
        if not (n_rows := tsne.affordable(atlas.places, wish, searched, has_labels)):
            return _Map(explorer=explorer_of(atlas, None))
        still = maps.tsne_plot(atlas, points := tsne.embed(atlas.places, n_rows, seed))
        return _Map(still, explorer_of(atlas, points), self._draw([still]))
