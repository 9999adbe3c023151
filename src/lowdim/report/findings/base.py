"""What is said and shown of a result, and the wording that the validated studies share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lowdim.studies.results import Ranking
from lowdim.views.exhibits import Exhibit, Series, Table

NO_SIGNAL = "No candidate does measurably better than always guessing the commonest class."


@dataclass(frozen=True)
class Findings:
    headline: str
    detail: str
    exhibits: list[Exhibit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def of_ranking(result: Ranking, headline: str, detail: str, exhibits: list[Exhibit]) -> Findings:
    failed = sum(standing.error is not None for standing in result.standings)
    notes = [f"{failed} candidate(s) failed; the table's error column says why."] * bool(failed)
    return Findings(headline if result.has_signal else NO_SIGNAL, detail, exhibits, notes)


def by_validation(result: Ranking) -> str:
    if len(result.held_out) > 1:
        return f"By {len(result.held_out)}-fold validation on the training rows"
    return f"By validation on {result.held_out[0]:,} held-out training rows"


def on_test_rows(result: Ranking, place: int, scoring: str = "it scores") -> str:
    """A sentence to append, if there are test rows."""
    test = result.standings[place].test
    return f" On the test rows {scoring} {test.accuracy}." if test else ""


def accuracy_series(table: Table, x: Sequence[Any]) -> list[Series]:
    """The validation and test columns of a table, where it has them."""
    series = []
    for name in ("validation", "test"):
        columns = [f"{name}_accuracy{end}" for end in ("", "_low", "_high")]
        values = np.array([[row[column] for column in columns] for row in table], float)
        if not np.isnan(values).all():
            series.append(Series(name, x, *values.T))
    return series
