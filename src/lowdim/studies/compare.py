"""Reducers against classifiers on the same rows, and which of the gaps are real."""

from dataclasses import dataclass, replace
from itertools import product
from math import comb
from typing import Annotated, Any

import numpy as np
from annotated_types import MinLen

from lowdim.choice import Choice
from lowdim.errors import LowdimError, listing
from lowdim.evaluation import scores as scoring
from lowdim.evaluation.choosing import first_good_enough
from lowdim.evaluation.exhibits import Exhibit, Intervals, Planes, Table
from lowdim.evaluation.statistics import holm, paired_p_value
from lowdim.studies import validation
from lowdim.studies.base import Findings, Setting
from lowdim.studies.trials import Candidate, Outcome, run_trials
from lowdim.studies.validation import Score, ValidatedStudy, pooled, score_columns

SIGNIFICANCE = 0.05
_MOST_DRAWN = 12


@dataclass(frozen=True, kw_only=True)
class Compare(ValidatedStudy):
    """The project turns each name in the two lists into that choice's whole config."""

    reducers: Annotated[list[dict[str, Any]], MinLen(1)]
    classifiers: Annotated[list[dict[str, Any]], MinLen(1)]

    def check(self, reducer: Choice, classifier: Choice) -> None:
        for option in ("reducers", "classifiers"):
            labels = [config["_label_"] for config in getattr(self, option)]
            if len(set(labels)) < len(labels):
                raise LowdimError(f"study.{option} repeats an entry: {listing(labels)}. Remove it.")

    def run(self, setting: Setting) -> Findings:
        splits = self.validation_splits(setting)
        pairs = list(product(self.reducers, self.classifiers))
        candidates = [Candidate(*map(Choice.from_config, pair)) for pair in pairs]
        labels = [(reducer["_label_"], classifier["_label_"]) for reducer, classifier in pairs]
        names = [c if r == "none" else f"{r} + {c}" for r, c in labels]
        results = run_trials(setting, candidates, [*splits, setting.split], examine=True)
        notes, finals = validation.trial_notes(results), [outcomes[-1] for outcomes in results]
        ran = [i for i, outcomes in enumerate(results) if not validation.first_error(outcomes)]
        scores = {i: s for i in ran if (s := pooled(setting, splits, results[i][:-1]))}
        tests = {i: s for i in ran if (s := pooled(setting, [setting.split], [finals[i]]))}

        ranking = scores or tests
        leader = max(
            ranking, key=lambda i: (ranking[i].accuracy.value, -(finals[i].n_components or 0))
        )
        verdicts = _against_leader(tests or scores, leader, independent=bool(scores and tests))
        table = [
            {
                "reducer": labels[i][0],
                "classifier": labels[i][1],
                "n_components": final.n_components,
            }
            | score_columns("validation_accuracy", scores.get(i))
            | score_columns("test_accuracy", tests.get(i))
            | verdicts.get(i, {"p_value": None, "verdict": "failed"})
            | {"reduce_seconds": final.reduce_seconds}
            | validation.cost_columns(final)
            | {"error": validation.first_error(results[i])}
            for i, final in enumerate(finals)
        ]
        by_class = [
            {"reducer": labels[i][0], "classifier": labels[i][1]} | row
            for i in tests
            for row in _class_report(setting, finals[i])
        ]
        findings = Findings(
            answer=f"{names[leader]} leads. {_gaps_in_words(verdicts, names)}".strip(),
            detail=_detail(splits, scores.get(leader), tests.get(leader)),
            metrics={
                "leader": names[leader],
                "validation_accuracy": table[leader]["validation_accuracy"],
                "test_accuracy": table[leader]["test_accuracy"],
                "n_worse": sum(row["verdict"] == "worse" for row in table),
            },
            tables={"compare": table, "compare_classes": by_class},
            exhibits=_exhibits(setting, table, by_class, names, finals),
            notes=notes,
        )
        if not validation.beats_guessing(setting, ranking[leader], len(ranking)):
            return replace(findings, answer=validation.NO_SIGNAL)
        if not scores:
            return findings
        by_size = sorted(scores, key=lambda i: (finals[i].n_components, -scores[i].accuracy.value))
        chosen = by_size[first_good_enough([scores[i].accuracy for i in by_size], None)]
        findings.metrics["recommended"] = names[chosen]
        detail = findings.detail
        if chosen != leader:
            detail += (
                f" Choose {names[chosen]}: it validates within one standard error of that, with "
                f"{finals[chosen].n_components:,} dimensions instead of "
                f"{finals[leader].n_components:,}."
            )
        return replace(findings, detail=detail, adopt=vars(candidates[chosen]))


def _against_leader(scores: dict[int, Score], leader: int, independent: bool) -> dict[int, dict]:
    """A leader that was picked on these very rows could have been any, so every pair counts."""
    others, best = [i for i in scores if i != leader], scores[leader]
    p_values = [paired_p_value(best.correct, scores[i].correct, best.groups) for i in others]
    corrected = holm(p_values, len(others) if independent else comb(len(scores), 2))
    verdicts: dict[int, dict] = {leader: {"p_value": None, "verdict": "leader"}}
    for i, p in zip(others, corrected, strict=True):
        side = "worse" if scores[i].accuracy.value < best.accuracy.value else "better"
        verdicts[i] = {"p_value": p, "verdict": side if p < SIGNIFICANCE else "no clear gap"}
    return verdicts


def _gaps_in_words(verdicts: dict[int, dict], names: list[str]) -> str:
    def having(verdict: str) -> list[str]:
        return [names[i] for i, row in verdicts.items() if row["verdict"] == verdict]

    if better := having("better"):
        return f"On the test rows, though, it is beaten by {listing(better, 3)}."
    if close := having("no clear gap"):
        return f"The scored rows cannot tell it from {listing(close, 3)}."
    return "Every other candidate is measurably worse." if having("worse") else ""


def _detail(splits: list, score: Score | None, test: Score | None) -> str:
    if score is None:
        return (
            "It leads on the test rows. There is no recommendation, as no choice may rest on those."
        )
    detail = f"By {validation.describe(splits)}, the leader scores {score.accuracy.value:.4f}."
    return f"{detail} On the test rows it scores {test.accuracy}." if test else detail


def _class_report(setting: Setting, outcome: Outcome) -> Table:
    labels = setting.dataset.labels
    assert labels is not None
    classes = np.unique(labels)
    counts = scoring.confusion(labels[setting.split.test], outcome.predicted, classes)
    return scoring.class_report(counts, classes)


def _exhibits(
    setting: Setting, table: Table, by_class: Table, names: list[str], finals: list[Outcome]
) -> list[Exhibit]:
    ranked = sorted(
        range(len(table)),
        key=lambda i: -(table[i]["validation_accuracy"] or table[i]["test_accuracy"] or 0),
    )
    exhibits: list[Exhibit] = [
        Intervals(
            name="compare",
            title="Accuracy by reducer and classifier",
            caption="Bars are 95% intervals. Each p-value is McNemar's test against the leader, "
            "with Holm's correction.",
            table=[table[i] for i in ranked],
            labels=[
                f"{names[i]}\n{table[i]['n_components'] or 0:,} dimensions, {table[i]['verdict']}"
                for i in ranked
            ],
            series=validation.accuracy_series([table[i] for i in ranked], ranked),
        )
    ]
    classes = [str(name) for name in np.unique(setting.train_labels)]
    flat = [i for i, final in enumerate(finals) if final.embedding][:_MOST_DRAWN]
    embeddings = {table[i]["reducer"]: finals[i].embedding for i in flat}
    shown = ("reducer", "classifier", "validation_accuracy", "test_accuracy")
    shared: dict[str, Any] = {
        "classes": classes,
        "table": [{name: table[i][name] for name in shown} for i in flat],
    }
    if list(embeddings) == ["none"]:
        shared["axis_labels"] = tuple(
            setting.recipe.feature_names(setting.dataset.layout, setting.dataset.level_names)
        )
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
    if flat:
        regions = [
            replace(p, title=f"{names[i]}: {p.title}") for i in flat for p in finals[i].regions
        ]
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
