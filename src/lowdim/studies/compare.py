"""Reducers against classifiers on the same rows, and which of the gaps are real."""

from dataclasses import dataclass, replace
from itertools import product
from math import comb
from typing import Annotated, Any

from annotated_types import MinLen

from lowdim.errors import LowdimError, listing, spell
from lowdim.evaluation.scores import Table, class_report, confusion
from lowdim.evaluation.statistics import holm, paired_p_value
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Method
from lowdim.search.choosing import first_good_enough
from lowdim.search.outcomes import Score
from lowdim.search.setting import Setting
from lowdim.search.validation import Validated, beats_guessing, standings
from lowdim.studies.base import Study
from lowdim.studies.results import CompareResult, Verdict

SIGNIFICANCE = 0.05


@dataclass(frozen=True, kw_only=True)
class Compare(Validated, Study):
    """The catalogue turns each entry of the two lists into that choice's whole config."""

    reducers: Annotated[list[dict[str, Any]], MinLen(1)]
    classifiers: Annotated[list[dict[str, Any]], MinLen(1)]

    def check(self, method: Method) -> None:
        for option in ("reducers", "classifiers"):
            labels = [config["_label_"] for config in getattr(self, option)]
            if len(set(labels)) < len(labels):
                raise LowdimError(
                    f"{spell(f'study.{option}')} repeats an entry: {listing(labels)}. Remove it."
                )

    def run(self, setting: Setting) -> CompareResult:
        splits = self.validation_splits(setting)
        pairs = list(product(self.reducers, self.classifiers))
        labels = [(reducer["_label_"], classifier["_label_"]) for reducer, classifier in pairs]
        candidates = [
            replace(setting.method, reducer=Choice.from_config(r), classifier=Choice.from_config(c))
            for r, c in pairs
        ]
        found = standings(setting, candidates, splits, examine=True)
        sizes = [standing.final.n_components or 0 for standing in found]
        scores = {i: s.validation for i, s in enumerate(found) if s.validation}
        tests = {i: s.test for i, s in enumerate(found) if s.test}

        ranking = scores or tests
        leader = max(ranking, key=lambda i: (ranking[i].accuracy.value, -sizes[i]))
        verdicts = _against_leader(tests or scores, leader, independent=bool(scores and tests))
        result = CompareResult(
            standings=found,
            held_out=[len(split.test) for split in splits],
            best=leader,
            has_signal=beats_guessing(setting.prepared, ranking[leader], len(ranking)),
            labels=labels,
            verdicts=[verdicts.get(i, Verdict(None, "failed")) for i in range(len(found))],
            by_class=[
                {"reducer": labels[i][0], "classifier": labels[i][1]} | row
                for i in tests
                for row in _class_report(setting.prepared, found[i].final.predicted)
            ],
        )
        if not (scores and result.has_signal):
            return result
        by_size = sorted(scores, key=lambda i: (sizes[i], -scores[i].accuracy.value))
        chosen = first_good_enough([scores[i].accuracy for i in by_size], None)
        return replace(result, chosen=by_size[chosen])


def _against_leader(scores: dict[int, Score], leader: int, independent: bool) -> dict[int, Verdict]:
    """A leader that was picked on these very rows could have been any, so every pair counts."""
    others, best = [i for i in scores if i != leader], scores[leader]
    p_values = [paired_p_value(best.correct, scores[i].correct, best.groups) for i in others]
    corrected = holm(p_values, len(others) if independent else comb(len(scores), 2))
    verdicts = {leader: Verdict(None, "leader")}
    for i, p in zip(others, corrected, strict=True):
        side = "worse" if scores[i].accuracy.value < best.accuracy.value else "better"
        verdicts[i] = Verdict(p, side if p < SIGNIFICANCE else "no clear gap")
    return verdicts


def _class_report(prepared: Prepared, predicted: Any) -> Table:
    classes = prepared.dataset.classes
    return class_report(confusion(prepared.labels.test, predicted, classes), classes)
