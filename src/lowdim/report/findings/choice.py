"""What `auto` chose and at what price, in words and curves."""

from dataclasses import replace

import numpy as np

from lowdim.report.findings.base import Findings, capital
from lowdim.search.decision import Entry, Evidence, Round
from lowdim.views.exhibits import Chart, Curves, Series

_ALL_FEATURES = "none"


def explain(evidence: Evidence, own: Findings, n_features: int) -> Findings:
    """`own` are the findings on the model that it chose."""
    paragraph = f"{in_words(evidence)} {_price(evidence)}"
    keeps_all = evidence.chosen.method.reducer.name == _ALL_FEATURES
    if evidence.given.reducer.is_auto and keeps_all and n_features > 1:
        paragraph += f" {_why_all_features(evidence)}"
    return replace(own, detail=f"{own.detail}\n{paragraph}", exhibits=[_curves(evidence)])


def in_words(evidence: Evidence) -> str:
    """Only what was open."""
    given, chosen = evidence.given.described(), evidence.chosen.method.described()
    parts = [f"{part} {name}" for part, name in chosen.items() if name != given[part]]
    if evidence.given.lacks_a_count and evidence.chosen.method.reducer.name != _ALL_FEATURES:
        parts.append(_dimensions(evidence.chosen))
    *most, last = parts
    listed = f"{', '.join(most)} and {last}" if most else last
    return f"Of {evidence.n_candidates:,} candidates, auto chose {listed}."


def _price(evidence: Evidence) -> str:
    text, best, linear = evidence.validation.task.metric.text, evidence.best, evidence.linear
    price = f"By validation, which flatters a winner, it scores {text(evidence.chosen.value)}"
    if best.value == evidence.chosen.value:
        price += ", which no candidate of any size beats"
    else:
        price += f"; the best of any size scores {text(best.value)}, with {_dimensions(best)}"
    if linear:
        price += (
            f". A tuned linear model on all features "
            f"({linear.method.model.name}) validates at {text(linear.value)}"
        )
    return f"{price}."


def _why_all_features(evidence: Evidence) -> str:
    text, entries = evidence.validation.task.metric.text, evidence.rounds[-1].entries
    why = "It keeps all features, because reducing costs more than the allowed loss"
    for entry in entries:
        if entry.n_components < evidence.chosen.n_components:
            return (
                f"{why}: the best with fewer scores {text(entry.value)}, with {_dimensions(entry)}."
            )
    return f"{why}."


def _dimensions(entry: Entry) -> str:
    return f"{entry.n_components:,} dimension{'s' * (entry.n_components != 1)}"


def _curves(evidence: Evidence) -> Curves:
    metric, first, last = evidence.validation.task.metric, evidence.rounds[0], evidence.rounds[-1]
    names = {entry.method.reducer.name for entry in first.entries + last.entries}
    families = sorted(names, key=lambda name: (name == _ALL_FEATURES, name))

    def chart(heat: Round, title: str) -> Chart:
        series = []
        for name in families:
            own = (e for e in reversed(heat.entries) if e.method.reducer.name == name)
            best = dict(sorted({entry.n_components: entry.value for entry in own}.items()))
            label = "all features" if name == _ALL_FEATURES else name
            x = np.array(list(best), int)
            series.append(Series(label * (heat is first), x, list(best.values())))
        if heat is last:
            chosen = evidence.chosen
            series.append(Series("", [chosen.n_components], [chosen.value], look="ring"))
        marks: dict[str, float] = {
            f"chosen: {_dimensions(evidence.chosen)}": evidence.chosen.n_components
        }
        x_label = f"dimensions ({title}, {heat.n_scored:,} held-out rows)"
        counts = [entry.n_components for entry in heat.entries]
        is_wide = max(counts) > 12 * min(counts)
        return Chart(x_label, metric.title, series, marks if heat is last else {}, log_x=is_wide)

    return Curves(
        name="choice",
        title=f"{capital(metric.title)} against dimensions, by reducer",
        caption="The best validation score at each count, over the scalings and models. The first "
        f"round fits every family on {first.n_train:,} rows, and the last fits the leaders on "
        f"{last.n_train:,}. The ring marks the choice.",
        table=evidence.table(),
        charts=[chart(first, "first round"), chart(last, "last round")],
    )
