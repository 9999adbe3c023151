"""The sentences and exhibits of a result: one module for each study, and one for a plain run."""

from collections.abc import Callable
from typing import Any

from lowdim.report.findings import cluster, compare, compress, denoise, search, sweep
from lowdim.report.findings.base import Findings
from lowdim.storage.tables import rounded_metrics
from lowdim.studies import results
from lowdim.studies.compress_result import CompressResult
from lowdim.views.exhibits import Exhibit
from lowdim.views.viewer import Viewer

_EXPLAIN: dict[type, Callable[[Any, Viewer], Findings]] = {
    results.SweepResult: sweep.explain,
    results.CompareResult: compare.explain,
    results.SearchResult: search.explain,
    results.ClusterResult: cluster.explain,
    results.DenoiseResult: denoise.explain,
    CompressResult: compress.explain,
}


def explain(result: results.StudyResult, viewer: Viewer) -> Findings:
    in_words = _EXPLAIN.get(type(result), _plainly)
    return in_words(result, Viewer(viewer.dataset, result.recipe or viewer.recipe))


def _plainly(result: results.StudyResult, viewer: Viewer) -> Findings:
    """For a study with no module here: its metrics, and its tables."""
    found = ", ".join(f"{name} {v}" for name, v in rounded_metrics(result.metrics()).items())
    tables = result.tables().items()
    exhibits = [Exhibit(name=name, title=name, caption="", table=table) for name, table in tables]
    return Findings(f"The study found: {found}.", "", exhibits)
