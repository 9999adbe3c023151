"""The sentences and exhibits of a result: one module for each study, and one for a plain run."""

from collections.abc import Callable
from typing import Any

from lowdim.report.findings import cluster, compare, compress, denoise, search, sweep
from lowdim.report.findings.base import Findings
from lowdim.studies import results
from lowdim.studies.compression import CompressResult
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
    return _EXPLAIN[type(result)](result, Viewer(viewer.dataset, result.recipe or viewer.recipe))
