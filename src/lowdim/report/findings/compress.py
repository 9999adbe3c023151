"""The smallest code for search, in words and a chart."""

from functools import partial
from pathlib import Path

from lowdim.errors import Cure, advise
from lowdim.evaluation.statistics import Estimate
from lowdim.report.findings.base import Findings
from lowdim.retrieval.quality import Measured
from lowdim.studies.compress_result import ALONE, INDEX, CompressResult
from lowdim.views.exhibits import Chart, Curves, Exhibit, Series
from lowdim.views.viewer import Viewer

_SHOWN = ("bytes", "code", "reduction", "dimensions", "rescored", "codebook_bytes")
_UNITS = (10**9, "GB"), (10**6, "MB"), (1000, "kB"), (1, "bytes")


def explain(result: CompressResult, viewer: Viewer) -> Findings:
    chosen, full, scores = result.chosen, result.full, result.chosen.scores
    size = f"{chosen.n_bytes:,} of {full.n_bytes:,} bytes per vector"
    size += ", with rescoring," * bool(chosen.rescoring_bytes)
    kept = f"{_text(scores['test_recall'])} of the ten nearest neighbours"
    headline, detail = f"{size} keep {kept}.", ""
    if result.bar.is_judged:
        loss = scores["test_ndcg_loss"]
        change = Estimate(-loss.value, -loss.high, -loss.low, loss.standard_error)
        headline = f"{size} change nDCG@10 by {_text(change, '+')}."
        detail = (
            f"They score {scores['test_ndcg'].value:.4f} against "
            f"{full.scores['test_ndcg'].value:.4f}, and keep {kept}. On all queries, they score "
            f"{scores['ndcg'].value:.4f} and full precision {full.scores['ndcg'].value:.4f}.\n"
        )
    if chosen is not result.alone:
        headline += f" Without rescoring it takes {result.alone.n_bytes:,} bytes."
    if chosen is full:
        headline = f"No code is good enough: keep all {full.n_bytes:,} bytes per vector."
    detail += f"{_storage(result)}\n{_method(result)}"
    script = partial(_script, bool(viewer.dataset.layout.encoder), bool(chosen.rescoring_bytes))
    return Findings(headline, detail, [_trade(result)], _shortfall(result), script)


def _storage(result: CompressResult) -> str:
    chosen, alone = result.chosen, result.alone
    text = f"The code is {chosen.code}, with {_size(chosen.codebook_bytes)} of codebooks."
    if chosen is alone:
        return text
    return (
        f"{text} It ranks its best {result.rescore} again by the full vectors, which take "
        f"{chosen.rescoring_bytes:,} more bytes each and can stay on disk. The code that needs no "
        f"rescoring is {alone.code}, in {ALONE}."
    )


def _method(result: CompressResult) -> str:
    bar, n_all, n_sampled = result.bar, result.full.n_documents, result.measured[0].n_documents
    meets = f"keeps {bar.min_recall:g} of the neighbours"
    if bar.is_judged:
        also = f"{meets} and " * bar.needs_recall
        meets = f"{also}loses nothing measurable, at most {bar.max_loss:g},"
    text = (
        f"Of {len(result.measured):,} candidates, it is the smallest that {meets} on "
        f"{result.n_queries[0]:,} {'held-out rows' if result.are_held_out else 'queries'}; the "
        f"figures are from {result.n_queries[1]:,} others, among {n_all:,} documents, by "
        f"{result.similarity} similarity."
    )
    sampled = f" The codes were first compared on a sample of {n_sampled:,} of those."
    return text + sampled * (n_sampled < n_all)


def _shortfall(result: CompressResult) -> list[str]:
    scores, bar = result.chosen.scores, result.bar
    if bar.is_judged:
        is_short, cure = scores["test_ndcg_loss"].low > 0, Cure("lower {}", "study.max_loss")
    else:
        is_short = scores["test_recall"].value < bar.min_recall
        cure = Cure("raise {}", "study.min_recall")
    cause = "On the queries that did not choose it, this code falls short of the bar."
    return [advise(cause, Cure(f"for a safer one, {cure.text}", cure.option))] * is_short


def _script(is_encoded: bool, is_rescored: bool, folder: Path, model: Path) -> list[str]:
    lines = [f"index = faiss.read_index({(folder / INDEX).as_posix()!r})"]
    documents, queries = "vectors", "queries"
    if is_encoded:
        lines.append(f"embed = lowdim.load_model({model.as_posix()!r})['prepare'].embed")
        documents, queries = "embed(documents)", "embed(queries, are_queries=True)"
    lines.append(f"index.add({documents})")
    if is_rescored:
        lines.append(
            "faiss.write_index(index, 'filled.faiss')  # to leave the full vectors on disk"
        )
        lines.append("index = faiss.read_index('filled.faiss', faiss.IO_FLAG_MMAP_IFC)")
    return [*lines, f"scores, rows = index.search({queries}, 10)"]


def _trade(result: CompressResult) -> Exhibit:
    fronts = {
        "as it is": _front(result, rescored=False),
        f"best {result.rescore} rescored": _front(result, rescored=True),
    }
    chosen = result.chosen
    marks: dict[str, float] = {f"{chosen.n_bytes:,} bytes": chosen.n_bytes}

    def chart(name: str, title: str) -> Chart:
        series = []
        for label, front in filter(lambda named: named[1], fronts.items()):
            scores = [code.scores[name] for code in front]
            y, low, high = ([getattr(s, end) for s in scores] for end in ("value", "low", "high"))
            series.append(Series(label, [code.n_bytes for code in front], y, low, high))
        return Chart("bytes per vector", title, series, marks, log_x=True)

    charts = [chart("test_recall", "true neighbours kept")]
    charts += [chart("test_ndcg", "nDCG@10")] if result.bar.is_judged else []
    table = [
        {k: v for k, v in code.row().items() if k in _SHOWN or k.startswith("test_")}
        for front in fronts.values()
        for code in front
    ]
    caption = (
        "Each size has the code that keeps most neighbours on one half of the queries, scored on "
        f"the other half, among {result.measured[0].n_documents:,} documents."
    )
    return Curves(
        name="compress", title="Quality against size", caption=caption, table=table, charts=charts
    )


def _front(result: CompressResult, rescored: bool) -> list[Measured]:
    """Those that no smaller code matches, and full precision."""
    front: list[Measured] = []
    for code in sorted(result.measured, key=lambda code: (code.n_bytes, -code.kept)):
        is_better = not front or code.kept > front[-1].kept or code is result.measured[0]
        if is_better and bool(code.rescoring_bytes) == rescored:
            front.append(code)
    return front


def _text(score: Estimate, sign: str = "") -> str:
    return "{:{form}} (95% interval {:{form}} to {:{form}})".format(
        score.value, score.low, score.high, form=f"{sign}z.4f"
    )


def _size(n_bytes: int) -> str:
    unit, name = next(pair for pair in _UNITS if n_bytes >= pair[0])
    return f"{n_bytes / unit:,.3g} {name}"
