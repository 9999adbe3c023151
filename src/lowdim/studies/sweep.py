"""Accuracy against the number of dimensions, and the fewest that are enough."""

from dataclasses import dataclass, replace
from typing import Annotated

from annotated_types import Ge, Lt, MinLen

from lowdim.choice import Choice
from lowdim.evaluation.choosing import first_good_enough
from lowdim.evaluation.exhibits import Chart, Curves, Exhibit, Series, Table
from lowdim.studies import validation
from lowdim.studies.base import Findings, Setting
from lowdim.studies.dimensions import check_grid, resolve_grid
from lowdim.studies.trials import Candidate, run_trials
from lowdim.studies.validation import ValidatedStudy, pooled, score_columns


@dataclass(frozen=True, kw_only=True)
class Sweep(ValidatedStudy):
    n_components: Annotated[list[int | float], MinLen(1)] | None = None
    max_loss: Annotated[float, Ge(0), Lt(1)] | None = None

    def check(self, reducer: Choice, classifier: Choice) -> None:
        check_grid(self.n_components, reducer, "sweep")

    def run(self, setting: Setting) -> Findings:
        splits = self.validation_splits(setting)
        counts, _ = resolve_grid(
            self.n_components,
            setting.reducer,
            setting.train_features,
            setting.train_labels,
            setting.seed,
        )
        reducers = [setting.reducer.with_options(n_components=count) for count in counts]
        candidates = [Candidate(reducer, setting.classifier) for reducer in reducers]
        results = run_trials(setting, candidates, [*splits, setting.split])
        scores = [pooled(setting, splits, outcomes[:-1]) for outcomes in results]
        tests = [pooled(setting, [setting.split], outcomes[-1:]) for outcomes in results]
        table = [
            {"n_components": count}
            | score_columns("validation_accuracy", score)
            | score_columns("test_accuracy", test)
            | {"explained_variance": outcomes[-1].explained_variance}
            | validation.cost_columns(outcomes[-1])
            | {"error": validation.first_error(outcomes)}
            for count, score, test, outcomes in zip(counts, scores, tests, results, strict=True)
        ]
        findings = Findings(
            answer=f"Test accuracy from {counts[0]} to {counts[-1]} dimensions.",
            detail="There is no recommendation, because a choice must not rest on test rows.",
            metrics={"n_points": len(counts)},
            tables={"sweep": table},
            exhibits=_exhibits(table, {}),
            notes=validation.trial_notes(results),
        )
        if not splits:
            return findings

        valid = {i: score for i, score in enumerate(scores) if score and not table[i]["error"]}
        chosen = list(valid)[first_good_enough([s.accuracy for s in valid.values()], self.max_loss)]
        best = max(valid, key=lambda i: valid[i].accuracy.value)
        findings.metrics.update(
            best_n_components=counts[best], best_validation_accuracy=valid[best].accuracy.value
        )
        if not validation.beats_guessing(setting, valid[best], len(valid)):
            return replace(
                findings, answer=validation.NO_SIGNAL, detail="There is no recommendation."
            )
        findings.metrics.update(
            recommended_n_components=counts[chosen],
            validation_accuracy=table[chosen]["validation_accuracy"],
            test_accuracy=table[chosen]["test_accuracy"],
        )
        rule = "one standard error" if self.max_loss is None else f"{self.max_loss:g}"
        detail = (
            f"By {validation.describe(splits)}, they score {valid[chosen].accuracy.value:.4f}: "
            f"the fewest within {rule} of the best, "
            f"{valid[best].accuracy.value:.4f} at {counts[best]}."
        )
        if test := tests[chosen]:
            detail += f" On the test rows they score {test.accuracy}."
        return replace(
            findings,
            answer=self._answer(table[chosen], table[max(valid)], setting.recipe.n_features),
            detail=detail,
            exhibits=_exhibits(table, {f"recommended: {counts[chosen]}": counts[chosen]}),
            adopt={"reducer": reducers[chosen]},
        )

    def _answer(self, chosen: dict, largest: dict, n_features: int) -> str:
        loss = (
            "no measurable accuracy"
            if self.max_loss is None
            else f"at most {self.max_loss:g} in accuracy"
        )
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
        series = validation.accuracy_series(table[top:], x[top:])
        close_up = [chart("accuracy, close up", series)]
    costs = ("n_components", "fit_seconds", "predict_seconds", "model_megabytes")
    times = [column("fit_seconds", "fit"), column("predict_seconds", "predict")]
    return [
        Curves(
            name="sweep",
            title="Accuracy against dimensions",
            caption="Bands are 95% intervals. Test scores are shown, and steer nothing.",
            table=[{k: v for k, v in row.items() if k not in costs[1:]} for row in table],
            charts=[chart("accuracy", validation.accuracy_series(table, x)), *close_up],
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
