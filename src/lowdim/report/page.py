"""The report: one HTML file that needs nothing else, and the same answer for the terminal."""

import base64
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from lowdim.evaluation.exhibits import Exhibit, Table
from lowdim.report.tables import rounded

MOST_TABLE_ROWS = 200


@dataclass(frozen=True)
class Report:
    subject: str
    answer: str
    details: list[str]
    adopt_command: str | None
    own_result: str | None  # of the run itself, when a study gives the answer
    notes: list[str]
    metrics: dict[str, Any]
    seconds: dict[str, float]
    exhibits: list[Exhibit]
    settings: dict[str, str]
    versions: dict[str, str]
    data_hash: str
    command: str

    def html(self, figures: Path) -> str:
        def embedded(exhibit: Exhibit) -> str | None:
            path = figures / f"{exhibit.name}.png"
            return base64.b64encode(path.read_bytes()).decode() if path.exists() else None

        templates = Environment(
            loader=PackageLoader("lowdim.report", "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.globals.update(embedded=embedded, shown=_shown, cell=_cell, most=MOST_TABLE_ROWS)
        return templates.get_template("page.html").render(vars(self))

    def summary(self) -> str:
        lines = [textwrap.fill(text, 96) for text in (self.answer, *self.details)]
        if self.adopt_command:
            lines.append(f"Adopt it:  {self.adopt_command}")
        if self.own_result:
            lines.append(textwrap.fill(self.own_result, 96))
        return "\n".join(lines)


def result_in_words(metrics: dict[str, Any], reducer: str, classifier: str) -> tuple[str, str]:
    """One run's headline, and a sentence of context."""
    kept = f"{metrics['n_components']:,} of {metrics['n_features']:,} dimensions"
    context = f"Reducer {reducer}"
    if "explained_variance" in metrics:
        context += f", explained variance {metrics['explained_variance']:.4f}"
    if "accuracy" not in metrics:
        why = "no test rows" if "train_accuracy" in metrics else "no labels"
        return f"{kept} are kept.", f"{context}. There are {why}, so there is no accuracy."
    if metrics["accuracy_low"] <= metrics["baseline_accuracy"]:
        return (
            f"Accuracy {metrics['accuracy']:.4f} with {kept}: not measurably above guessing.",
            f"Its 95% interval is {metrics['accuracy_low']:.4f} to {metrics['accuracy_high']:.4f}, "
            f"and guessing scores {metrics['baseline_accuracy']:.4f}. "
            f"{context}; classifier {classifier}.",
        )
    interval = f"95% interval {metrics['accuracy_low']:.4f} to {metrics['accuracy_high']:.4f}"
    return (
        f"Accuracy {metrics['accuracy']:.4f} ({interval}) with {kept}.",
        f"{context}; classifier {classifier}; {metrics['n_test']:,} test rows, on which guessing "
        f"scores {metrics['baseline_accuracy']:.4f}.",
    )


def _cell(name: str, value: Any) -> str:
    value = rounded(name, value)
    if value is None or value is False:
        return "null" if value is None and "." in name else ""
    if isinstance(value, float) and "accuracy" in name:
        return f"{value:.4f}"
    return "yes" if value is True else str(value)


def _shown(table: Table) -> tuple[list[str], list[list[str]]]:
    """Headings and cells, with each interval beside its value, and without empty columns."""
    rows = table[:MOST_TABLE_ROWS]
    bounds = {f"{name}_{end}" for name in rows[0] for end in ("low", "high")}
    names = [n for n in rows[0] if n not in bounds and any(row[n] is not None for row in rows)]

    def text(row: dict[str, Any], name: str) -> str:
        if row.get(f"{name}_low") is None:
            return _cell(name, row[name])
        return f"{row[name]:.4f} ({row[f'{name}_low']:.3f} to {row[f'{name}_high']:.3f})"

    return names, [[text(row, name) for name in names] for row in rows]
