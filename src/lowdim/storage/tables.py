"""Numbers rounded so that a diff shows no noise, and CSV in which text stays text."""

import csv
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from typing import IO, Any, TypeAlias

Table: TypeAlias = list[dict[str, Any]]

# In the target's unit, where five digits could all belong to its offset.
_TARGETS = ("actual", "predicted", "prediction", "low", "high")
SHARES = re.compile(
    r"accuracy|variance|precision|recall|ndcg|f1|_ari|silhouette|auc|r2|observed|coverage"
)
LEAST_SECONDS = 0.05  # that a report shows; a shorter time is mostly noise
_FORMULA = re.compile(r"\s*([=@]|[-+](?![\d.]*$))|[\t\r]")


def rounded(name: str, value: Any) -> Any:
    """Shares get four decimals, seconds three, and other measures five significant digits."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    if isinstance(value, Integral):
        return int(value)
    if not math.isfinite(value):
        return None
    if name in _TARGETS:
        return float(value)
    if SHARES.search(name) and not name.startswith("probability"):
        return round(float(value), 4)
    return round(float(value), 3) if "seconds" in name else float(f"{value:.5g}")


def rounded_metrics(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """A metric that does not apply is left out."""
    return {
        name: rounded_metrics(value) if isinstance(value, dict) else rounded(name, value)
        for name, value in metrics.items()
        if value is not None
    }


def rounded_row(row: Mapping[str, Any]) -> dict[str, Any]:
    """Options of a search are settings, not measures, so they keep their digits."""
    return {name: value if "." in name else rounded(name, value) for name, value in row.items()}


def save_json(path: Path, metrics: Mapping[str, Any]) -> None:
    text = json.dumps(rounded_metrics(metrics), indent=2, ensure_ascii=False, default=str)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def write_csv(
    file: IO[str],
    rows: Iterable[Mapping[str, Any]],
    columns: Sequence[str] = (),
    exact: bool = False,
    delimiter: str = ",",
) -> None:
    """`columns` picks and orders the columns, and is the header even with no rows."""
    rows = iter(rows)
    first = [row] if (row := next(rows, None)) else []
    columns = columns or (list(first[0]) if first else [])
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(_as_text, columns))
    for row in chain(first, rows):
        cells = row if exact else rounded_row(row)
        writer.writerow(_as_text(cells[name]) for name in columns)


def save_csv(path: Path, rows: Iterable[Mapping[str, Any]], columns: Sequence[str] = ()) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, rows, columns)


def _as_text(cell: Any) -> Any:
    """A spreadsheet runs a cell such as `=1+1`, unless an apostrophe leads it."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
