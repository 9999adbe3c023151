"""A comparison, in words and pictures."""

from dataclasses import replace
from typing import Any

from lowdim.errors import listing
from lowdim.report.findings.base import (
    Findings,
    by_validation,
    capital,
    loss_text,
    merits,
    of_ranking,
    on_test_rows,
    score_series,
    validation_text,
)
from lowdim.studies.results import CompareResult
from lowdim.views.exhibits import Exhibit, Intervals, Planes
from lowdim.views.viewer import Viewer

_MOST_DRAWN = 12


def explain(result: CompareResult, viewer: Viewer) -> Findings:
    headline = f"{result.names[result.best]} leads. {_gaps_in_words(result)}".strip()
    return of_ranking(result, headline, _detail(result), _exhibits(result, viewer))


def _gaps_in_words(result: CompareResult) -> str:
    def having(verdict: str) -> list[str]:
        return [result.names[i] for i, v in enumerate(result.verdicts) if v.verdict == verdict]

    if better := having("better"):
        return f"On the test rows, though, it is beaten by {listing(better, 3)}."
    if close := having("no clear gap"):
        return f"The scored rows cannot tell it from {listing(close, 3)}."
    return "Every other candidate is measurably worse." if having("worse") else ""


def _detail(result: CompareResult) -> str:
    leader = result.standings[result.best]
    if leader.validation is None:
        return (
            "It leads on the test rows. There is no recommendation, as no choice may rest on those."
        )
    score = validation_text(result, result.best)
    detail = f"{by_validation(result)}, the leader's {result.metric.title} is {score}."
    detail += on_test_rows(result, result.best)
    if result.chosen is not None and result.chosen != result.best:
        detail += (
            f" Choose {result.names[result.chosen]}: it validates within {loss_text(result)} of "
            f"that, with {result.standings[result.chosen].final.n_components:,} "
            f"dimension(s) instead of {leader.final.n_components:,}."
        )
    return detail


def _exhibits(result: CompareResult, viewer: Viewer) -> list[Exhibit]:
    table, by_class, names = result.tables()["compare"], result.by_class, result.names
    finals = [standing.final for standing in result.standings]
    metric, merit = result.metric, merits(result)
    ranked = sorted(range(len(table)), key=lambda i: -merit[i])
    exhibits: list[Exhibit] = [
        Intervals(
            name="compare",
            title=f"{capital(metric.title)} by reducer and {result.role}",
            caption=f"Bars are 95% intervals. Each p-value is {metric.paired_test} against the "
            "leader, with Holm's correction.",
            measure=metric.title,
            table=[table[i] for i in ranked],
            labels=[
                f"{names[i]}\n{table[i]['n_components'] or 0:,} dimensions, {table[i]['verdict']}"
                for i in ranked
            ],
            series=score_series([table[i] for i in ranked], ranked, metric),
        )
    ]
    flat = [i for i, final in enumerate(finals) if final.embedding][:_MOST_DRAWN]
    embeddings = {table[i]["reducer"]: finals[i].embedding for i in flat}
    shown = ("reducer", result.role, f"validation_{metric.name}", f"test_{metric.name}")
    shared: dict[str, Any] = viewer.colours | {
        "table": [{name: table[i][name] for name in shown} for i in flat]
    }
    if list(embeddings) == ["none"]:
        shared["axis_labels"] = tuple(viewer.names)
    if len(embeddings) > 1:
        exhibits.append(
            Planes(
                name="compare_embeddings",
                title="Embeddings",
                caption="The training rows through each reducer.",
                planes=[replace(plane, title=name) for name, plane in embeddings.items() if plane],
                columns=min(len(embeddings), 3),
                **shared,
            )
        )
    regions = [replace(p, title=f"{names[i]}: {p.title}") for i in flat for p in finals[i].regions]
    if regions:
        exhibits.append(
            Planes(
                name="compare_regions",
                title="Decision regions",
                caption="For the SVMs, dashed lines are margins and rings mark support vectors.",
                planes=regions,
                columns=min(len(regions), 4 if len(regions) > 4 else 2),
                **shared,
            )
        )
    if by_class:
        caption = "Each candidate on the test rows."
        exhibits.append(
            Exhibit(
                name="compare_classes", title="Scores by class", caption=caption, table=by_class
            )
        )
    return exhibits
