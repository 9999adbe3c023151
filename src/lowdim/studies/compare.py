"""Reducers against models on the same rows, and which of the gaps are real."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import comb
from typing import Annotated, Any

from annotated_types import MinLen

from lowdim.errors import Cure, LowdimError, listing, spell
from lowdim.evaluation.scores import Table, class_report, confusion
from lowdim.evaluation.statistics import holm
from lowdim.evaluation.tasks import Score
from lowdim.pipeline.catalogue import LISTS_OF_CHOICES
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Spec
from lowdim.search.choosing import first_good_enough
from lowdim.search.outcomes import Standing
from lowdim.search.setting import Setting
from lowdim.search.validation import Validated, beats_guessing, standings, validated
from lowdim.studies.base import Study
from lowdim.studies.results import CompareResult, Verdict

SIGNIFICANCE = 0.05


@dataclass(frozen=True, kw_only=True)
class Compare(Validated, Study):
    """The catalogue turns each entry of the lists into that choice's whole config."""

    reducers: Annotated[list[dict[str, Any]], MinLen(1)]
    classifiers: Annotated[list[dict[str, Any]], MinLen(1)]
    regressors: Annotated[list[dict[str, Any]], MinLen(1)] = field(default_factory=list)

    def check(self, spec: Spec) -> None:
        for option in LISTS_OF_CHOICES:
            labels = [config["_label_"] for config in getattr(self, option)]
            if len(set(labels)) < len(labels):
                raise LowdimError(
                    f"{spell(f'study.{option}')} repeats an entry: {listing(labels)}. Remove it."
                )

    def choose(self, found: Sequence[Standing]) -> int:
        scores = validated(found)
        by_size = sorted(scores, key=lambda i: (found[i].n_components, -scores[i].merit))
        return first_good_enough({i: scores[i] for i in by_size}, None)

    def run(self, setting: Setting) -> CompareResult:
        splits, role = self.validation_splits(setting), setting.method.role
        pairs = list(product(self.reducers, getattr(self, f"{role}s")))
        labels = [(reducer["_label_"], model["_label_"]) for reducer, model in pairs]
        candidates = [
            replace(setting.method, reducer=Choice.from_config(r), model=Choice.from_config(m))
            for r, m in pairs
        ]
        found = standings(setting, candidates, splits, examine=True)
        scores, tests = validated(found), {i: s.test for i, s in enumerate(found) if s.test}
        if not (ranking := scores or tests):
            raise LowdimError(
                f"The test rows give no {setting.task.metric.title}.",
                Cure("use {}", "study.validation", "auto"),
            )
        leader = max(ranking, key=lambda i: (ranking[i].merit, -found[i].n_components))
        verdicts = _against_leader(tests or scores, leader, independent=bool(scores and tests))
        has_signal = beats_guessing(ranking[leader], len(ranking))
        return CompareResult(
            standings=found,
            held_out=[len(split.test) for split in splits],
            cross_validated=self.cross_validated(setting, candidates),
            best=leader,
            has_signal=has_signal,
            chosen=self.choose(found) if scores and has_signal else None,
            labels=labels,
            verdicts=[verdicts.get(i, Verdict(None, "failed")) for i in range(len(found))],
            by_class=[
                {"reducer": labels[i][0], "classifier": labels[i][1]} | row
                for i in (tests if role == "classifier" else ())
                for row in _class_report(setting.prepared, found[i].final.predicted)
            ],
        )


def _against_leader(scores: dict[int, Score], leader: int, independent: bool) -> dict[int, Verdict]:
    """A leader that was picked on these very rows could have been any, so every pair counts."""
    others, best = [i for i in scores if i != leader], scores[leader]
    p_values = [best.task.metric.p_value(best.predictions, scores[i].predictions) for i in others]
    corrected = holm(p_values, len(others) if independent else comb(len(scores), 2))
    verdicts = {leader: Verdict(None, "leader")}
    for i, p in zip(others, corrected, strict=True):
        side = "worse" if scores[i].merit < best.merit else "better"
        verdicts[i] = Verdict(p, side if p < SIGNIFICANCE else "no clear gap")
    return verdicts


def _class_report(prepared: Prepared, predicted: Any) -> Table:
    classes = prepared.dataset.classes
    return class_report(confusion(prepared.labels.test, predicted, classes), classes)
