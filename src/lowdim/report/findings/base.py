"""What is said and shown of a result, and the wording that the validated studies share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lowdim.evaluation.metric import Metric
from lowdim.evaluation.statistics import Estimate
from lowdim.search.choosing import MOST_LOSS, allowed_loss
from lowdim.studies.results import Ranking
from lowdim.views.exhibits import Exhibit, Series, Table

NO_SIGNAL = "No candidate does measurably better than guessing."


@dataclass(frozen=True)
class Findings:
    headline: str
    detail: str
    exhibits: list[Exhibit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    script: Callable[[Path, Path], list[str]] | None = (
        None  # given its files' folder, and the model
    )


def of_ranking(result: Ranking, headline: str, detail: str, exhibits: list[Exhibit]) -> Findings:
    failed = sum(standing.error is not None for standing in result.standings)
    notes = [f"{failed} candidate(s) failed; the table's error column says why."] * bool(failed)
    scored = result.standings[result.chosen or 0]
    if result.chosen is not None and scored.validation and scored.test:
        notes += disagreement(result.metric, scored.validation.estimate, scored.test.estimate)
    if result.cross_validated and result.chosen is not None:
        detail += (
            f" With the choice made again in each fold, the score is {result.cross_validated}."
        )
    if result.after_auto and result.chosen is not None:
        detail += " auto chose on the same rows, so validation flatters every candidate here."
    return Findings(headline if result.has_signal else NO_SIGNAL, detail, exhibits, notes)


def disagreement(metric: Metric, validation: Estimate, test: Estimate) -> list[str]:
    note = (
        f"Validation gives {metric.text(validation.value)} and the test rows "
        f"{metric.text(test.value)}, which differ by more than luck. The test rows may be of "
        "another kind, or the training rows may hold relatives that no group names."
    )
    return [note] * validation.differs_from(test)


def capital(text: str) -> str:
    return text[0].upper() + text[1:]


def by_validation(result: Ranking) -> str:
    if len(result.held_out) == 1:
        return f"By validation on {result.held_out[0]:,} held-out training rows"
    rounds = next(s.validation.predictions.rounds for s in result.standings if s.validation)
    repeated = f", repeated {rounds} times" * (rounds > 1)
    return f"By {len(result.held_out) // rounds}-fold validation on the training rows{repeated}"


def loss_text(result: Ranking) -> str:
    """The user's limit, or else the smaller of the two that the selection rule sets."""
    best, loss = result.standings[result.best or 0].validation, result.max_loss
    if loss is None and best and allowed_loss(best, None) < allowed_loss(best, MOST_LOSS):
        return "one standard error"
    loss = MOST_LOSS if loss is None else loss
    return f"{100 * loss:g}%" if result.metric.is_error else f"{loss:g}"


def validation_text(result: Ranking, place: int) -> str:
    score = result.standings[place].validation
    return result.metric.text(score.value if score else np.nan)


def on_test_rows(result: Ranking, place: int, scoring: str = "it scores") -> str:
    """A sentence to append, if there are test rows."""
    test = result.standings[place].test
    return f" On the test rows {scoring} {test}." if test else ""


def score_series(table: Table, x: Sequence[Any], metric: Metric) -> list[Series]:
    """The validation and test columns of a table, where it has them."""
    series = []
    for name in ("validation", "test"):
        columns = [f"{name}_{metric.name}{end}" for end in ("", "_low", "_high")]
        values = np.array([[row[column] for column in columns] for row in table], float)
        if not np.isnan(values).all():
            series.append(Series(name, x, *values.T))
    return series


def merits(result: Ranking) -> list[float]:
    """Of each candidate, by validation if there was any. One that failed comes last."""
    scores = (standing.validation or standing.test for standing in result.standings)
    return [score.merit if score else -np.inf for score in scores]
