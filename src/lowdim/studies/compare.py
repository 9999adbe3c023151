"""Reducers against models on the same rows, and which of the gaps are real."""

from dataclasses import dataclass, field, replace
from math import comb
from typing import Annotated, Any

from annotated_types import MinLen

from lowdim.datasets.scaling import usual_scale
from lowdim.errors import Cure, LowdimError, listing, spell
from lowdim.evaluation.scores import class_report, confusion
from lowdim.evaluation.statistics import holm
from lowdim.evaluation.tasks import Score
from lowdim.pipeline.catalogue import AUTO, LISTS_OF_CHOICES, is_open
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Choose, Method, Spec
from lowdim.search.automatic import winner
from lowdim.search.choosing import best_of, fewest_enough, validated
from lowdim.search.families import built_in
from lowdim.search.scoring import beats_guessing
from lowdim.search.setting import Problem, Setting
from lowdim.storage.tables import Table
from lowdim.studies.base import Study
from lowdim.studies.results import CompareResult, Verdict
from lowdim.studies.validation import Validated, standings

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

    def run(self, setting: Setting) -> CompareResult:
        problem, role = setting.problem, setting.method.role
        splits, pairs = self.validation_splits(problem), self._pairs(setting, problem)
        labels, candidates = list(pairs), list(pairs.values())
        found = standings(setting, candidates, splits, examine=True)
        scores, tests = validated(found), {i: s.test for i, s in enumerate(found) if s.test}
        if not (ranking := scores or tests):
            raise LowdimError(
                f"The test rows give no {problem.task.metric.title}.",
                Cure("use {}", "study.validation", "auto"),
            )
        leader = best_of(ranking, found)
        verdicts = _against_leader(tests or scores, leader, independent=bool(scores and tests))
        has_signal = beats_guessing(ranking[leader], len(ranking) + setting.n_rivals)
        return CompareResult(
            standings=found,
            held_out=[len(split.test) for split in splits],
            cross_validated=self.cross_validated(
                setting, lambda inner: list(self._pairs(setting, inner).values())
            ),
            max_loss=setting.max_loss,
            after_auto=setting.evidence is not None,
            best=leader,
            has_signal=has_signal,
            chosen=fewest_enough(found, setting.max_loss) if scores and has_signal else None,
            labels=labels,
            verdicts=[verdicts.get(i, Verdict(None, "failed")) for i in range(len(found))],
            by_class=[
                {"reducer": labels[i][0], "classifier": labels[i][1]} | row
                for i in (tests if role == "classifier" else ())
                for row in _class_report(setting.prepared, found[i].final.predicted)
            ],
        )

    def _pairs(self, setting: Setting, problem: Problem) -> dict[tuple[str, str], Method]:
        """By their labels. What an entry leaves to `auto` is chosen on the problem's own rows."""
        own, pairs = setting.method, dict[tuple[str, str], Method]()
        for entry in self.reducers:
            method = replace(own, reducer=Choice.from_config(entry), model=built_in(own.role, AUTO))
            if method.reducer == setting.given.reducer:
                method = replace(method, reducer=own.reducer)
            elif is_open(entry):
                method = _resolved(method, problem)
            for model in getattr(self, f"{own.role}s"):
                pair = replace(method, model=Choice.from_config(model))
                is_own = pair.model == setting.given.model and pair.reducer == own.reducer
                pair = own if is_own else _resolved(pair, problem)
                if not is_open(entry) or pair not in pairs.values():
                    pairs[_label(entry, pair.reducer), _label(model, pair.model)] = pair
        return pairs


def _resolved(method: Method, problem: Problem) -> Method:
    """Under the scaling that all pairs share."""
    usual = usual_scale(problem.dataset.rows, problem.split.train, problem.dataset.layout)
    scale: Any = usual if method.scale == AUTO else method.scale
    found = (
        winner(replace(method, scale=scale), problem, Choose("quick")) if method.is_open else None
    )
    return replace(found.method, scale=method.scale) if found else method.as_usual()


def _label(entry: dict[str, Any], choice: Choice) -> str:
    return f"{choice.name} (auto)" if entry["_label_"] == AUTO else str(entry["_label_"])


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
