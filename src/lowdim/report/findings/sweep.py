"""A sweep, in words and curves."""

from lowdim.report.findings.base import (
    Findings,
    accuracy_series,
    by_validation,
    of_ranking,
    on_test_rows,
)
from lowdim.studies.results import SweepResult
from lowdim.views.exhibits import Chart, Curves, Exhibit, Series, Table
from lowdim.views.viewer import Viewer


def explain(result: SweepResult, viewer: Viewer) -> Findings:
    table, counts, best, chosen = (
        result.tables()["sweep"],
        result.counts,
        result.best,
        result.chosen,
    )
    if best is None or chosen is None:
        headline = f"Test accuracy from {counts[0]} to {counts[-1]} dimensions."
        why = ", because a choice must not rest on test rows" if best is None else ""
        return of_ranking(
            result, headline, f"There is no recommendation{why}.", _exhibits(table, {})
        )
    rule = "one standard error" if result.max_loss is None else f"{result.max_loss:g}"
    largest = next(row for row in reversed(table) if not row["error"])
    return of_ranking(
        result,
        _headline(table[chosen], largest, viewer.recipe.n_features, result.max_loss),
        f"{by_validation(result)}, they score {table[chosen]['validation_accuracy']:.4f}: "
        f"the fewest within {rule} of the best, {table[best]['validation_accuracy']:.4f} at "
        f"{counts[best]}.{on_test_rows(result, chosen, 'they score')}",
        _exhibits(table, {f"recommended: {counts[chosen]}": counts[chosen]}),
    )


def _headline(chosen: dict, largest: dict, n_features: int, max_loss: float | None) -> str:
    loss = "no measurable accuracy" if max_loss is None else f"at most {max_loss:g} in accuracy"
    count = chosen["n_components"]
    verb, predict = ("loses", "predicts") if count == 1 else ("lose", "predict")
    answer = f"{count:,} of {n_features:,} dimensions {verb} {loss}"
    if largest["n_components"] < n_features and (largest["explained_variance"] or 0) < 0.999:
        answer += f" against the best of up to {largest['n_components']:,}"
    slow, quick = largest["predict_seconds"], chosen["predict_seconds"]
    if slow and slow > 0.02 and slow > 1.5 * quick:  # shorter times are mostly noise
        answer += f", and {predict} {slow / quick:.0f}x faster than {largest['n_components']:,}"
    return f"{answer}."


def _exhibits(table: Table, marks: dict[str, float]) -> list[Exhibit]:
    x = [row["n_components"] for row in table]
    wide = x[-1] > 12 * x[0]

    def chart(label: str, series: list[Series]) -> Chart:
        return Chart("dimensions", label, series, marks, log_x=wide)

    def column(name: str, label: str) -> Series:
        return Series(label, x, [row[name] for row in table])

    # The first few dimensions score so low that they would flatten the part that matters.
    scores = [row["validation_accuracy"] or row["test_accuracy"] or 0 for row in table]
    top = next(i for i, score in enumerate(scores) if score >= max(scores) - 0.04)
    close_up = []
    if min(scores) < max(scores) - 0.2 and len(table) - top > 3:
        series = accuracy_series(table[top:], x[top:])
        close_up = [chart("accuracy, close up", series)]
    costs = ("n_components", "fit_seconds", "predict_seconds", "model_megabytes")
    times = [column("fit_seconds", "fit"), column("predict_seconds", "predict")]
    return [
        Curves(
            name="sweep",
            title="Accuracy against dimensions",
            caption="Bands are 95% intervals. Test scores are shown, and steer nothing.",
            table=[{k: v for k, v in row.items() if k not in costs[1:]} for row in table],
            charts=[chart("accuracy", accuracy_series(table, x)), *close_up],
        ),
        Curves(
            name="sweep_cost",
            title="Cost against dimensions",
            caption="The classifier's time to fit the training rows and to predict the test rows, "
            "and the size of the arrays in reducer and classifier.",
            table=[{name: row[name] for name in costs} for row in table],
            charts=[chart("seconds", times), chart("megabytes", [column("model_megabytes", "")])],
        ),
    ]
