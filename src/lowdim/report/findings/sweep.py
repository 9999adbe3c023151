"""A sweep, in words and curves."""

from dataclasses import replace

from lowdim.errors import Cure, advise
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
from lowdim.storage.tables import LEAST_SECONDS
from lowdim.studies.results import SweepResult
from lowdim.views.exhibits import Chart, Curves, Exhibit, Series, Table
from lowdim.views.viewer import Viewer


def explain(result: SweepResult, viewer: Viewer) -> Findings:
    table, counts, metric = result.tables()["sweep"], result.counts, result.metric
    best, chosen = result.best, result.chosen
    if best is None or chosen is None:
        headline = f"Test {metric.title} from {counts[0]} to {counts[-1]} dimensions."
        why = ", because a choice must not rest on test rows" if best is None else ""
        detail = f"There is no recommendation{why}."
        found = of_ranking(result, headline, detail + _linear(result), _exhibits(result, table, {}))
        if result.linear:  # then there is a signal, which this model misses
            name = result.standings[0].method.model.name
            return replace(found, headline=f"With {name}, no count does better than guessing.")
        return found
    largest = next(row for row in reversed(table) if not row["error"])
    rule = loss_text(result)
    why = f"the fewest within {rule} of the best, {validation_text(result, best)} at {counts[best]}"
    why = f"the best, and no fewer come within {rule} of it" if best == chosen else why
    return of_ranking(
        result,
        _headline(result, table[chosen], largest, viewer),
        f"{by_validation(result)}, they score {validation_text(result, chosen)}: {why}."
        + on_test_rows(result, chosen, "they score")
        + _linear(result),
        _exhibits(result, table, {f"recommended: {counts[chosen]}": counts[chosen]}),
    )


def _headline(result: SweepResult, chosen: dict, largest: dict, viewer: Viewer) -> str:
    count, title = chosen["n_components"], result.metric.title
    most = None if result.max_loss is None else loss_text(result)
    kept, ending = capital(viewer.kept(count, result.are_features)), "s" * (count == 1)
    loss = f"at most {most} in {title}" if most else f"no measurable {title}"
    answer, among = f"{kept} lose{ending} {loss}", " against the best"
    if result.metric.is_error:
        answer, among = f"{kept} come{ending} within {most or 'luck'} of the best {title}", ""
    is_partial = largest["n_components"] < viewer.recipe.n_features
    if is_partial and (largest["explained_variance"] or 0) < 0.999:
        answer += f"{among} of up to {largest['n_components']:,}"
    slow, quick = largest["predict_seconds"], chosen["predict_seconds"]
    if slow and slow > 0.02 and slow > 1.5 * quick:  # shorter times are mostly noise
        answer += (
            f", and predict{ending} {slow / quick:.0f}x faster than {largest['n_components']:,}"
        )
    method = result.standings[result.chosen or 0].method
    reducer = f"{method.reducer.name} and " * result.is_mixed
    return f"With {reducer}{method.model.name}, {answer[0].lower()}{answer[1:]}."


def _linear(result: SweepResult) -> str:
    """A sentence to append, if the fixed model holds the data back."""
    if not result.linear or not (score := result.linear.validation):
        return ""
    cause = (
        f" A quick linear model does clearly better: {result.linear.method.model.name} "
        f"validates at {result.metric.text(score.value)} with {result.linear.n_components:,}."
    )
    return advise(cause, Cure("choose the model too, with {}", result.role, "auto"))


def _exhibits(result: SweepResult, table: Table, marks: dict[str, float]) -> list[Exhibit]:
    x = [row["n_components"] for row in table]
    metric, wide = result.metric, x[-1] > 12 * x[0]

    def chart(label: str, series: list[Series]) -> Chart:
        return Chart("dimensions", label, series, marks, log_x=wide)

    def column(name: str, label: str) -> Series:
        return Series(label, x, [row[name] for row in table])

    # The first few dimensions score so badly that they would flatten the part that matters.
    scores = merits(result)
    unit = -max(scores) * 5 if metric.is_error else 1
    top = next(i for i, score in enumerate(scores) if score >= max(scores) - 0.04 * unit)
    close_up = []
    if scores[0] < max(scores) - 0.2 * unit and len(table) - top > 3:
        close_up = [chart(f"{metric.title}, close up", score_series(table[top:], x[top:], metric))]
    costs = ("n_components", "fit_seconds", "predict_seconds", "model_megabytes")
    times = [column("fit_seconds", "fit"), column("predict_seconds", "predict")]
    is_slow = any((seconds or 0) >= LEAST_SECONDS for series in times for seconds in series.y)
    return [
        Curves(
            name="sweep",
            title=f"{capital(metric.title)} against dimensions",
            caption="Bands are 95% intervals. Test scores are shown, and steer nothing.",
            table=[{k: v for k, v in row.items() if k not in costs[1:]} for row in table],
            charts=[chart(metric.title, score_series(table, x, metric)), *close_up],
        ),
        Curves(
            name="sweep_cost",
            title="Cost against dimensions",
            caption=f"The size of the arrays in reducer and {result.role}."
            + f" The {result.role}'s times are to fit the training rows and predict the test rows."
            * is_slow,
            table=[{name: row[name] for name in costs} for row in table],
            is_detail=True,
            charts=[
                *[chart("seconds", times)] * is_slow,
                chart("megabytes", [column("model_megabytes", "")]),
            ],
        ),
    ]
