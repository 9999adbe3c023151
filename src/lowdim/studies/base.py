"""What every study offers, and the one call that runs it."""

from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from lowdim.errors import Cure, LowdimError
from lowdim.evaluation.tasks import needs_probabilities
from lowdim.pipeline.inputs import encodings, with_paths
from lowdim.pipeline.preparing import Prepared, prepare
from lowdim.pipeline.spec import Method, Spec
from lowdim.search.decision import Decision
from lowdim.search.setting import Setting
from lowdim.studies.results import StudyResult


class Study:
    """A subclass is a dataclass, whose fields are its options in `lowdim/conf/study/`."""

    needs_labels = True

    def check_labels(self, labelled: bool) -> None:
        if self.needs_labels and not labelled:
            raise LowdimError(
                "This study needs labels, and the data has none.",
                Cure("name them with {}", "dataset.label"),
                Cure("try {}", "study", "cluster"),
            )

    def check(self, spec: Spec) -> None:
        """Refuse a combination that makes no sense, before any data is read."""

    def start(self, given: Method, decision: Decision) -> Method:
        """The method that it varies, where something was `auto`."""
        return decision.method if self.needs_labels and decision.method else given.as_usual()

    def run(self, setting: Setting) -> StudyResult:
        raise NotImplementedError


def conduct(
    spec: Spec,
    prepared: Prepared,
    decision: Decision,
    checkpoints: MutableMapping[str, Any],
    home: Path,
) -> StudyResult | None:
    """The spec's study, if it has one. Fits that are in `checkpoints` are not made again."""
    if spec.study is None:
        return None
    study: Study = with_paths(spec.study, home).build(spec.seed)
    study.check_labels(prepared.dataset.labels is not None)
    given = spec.method(prepared.dataset.is_regression)
    method = study.start(given, decision) if decision.method else given
    if decision.method and method.scale != decision.method.scale:
        prepared = prepare(prepared.dataset, prepared.split, method)
    evidence = decision.evidence
    calibrate = spec.calibrate or bool(evidence and needs_probabilities(spec.metric))
    rest = spec.metric, calibrate, checkpoints, evidence, spec.choose.max_loss, encodings(home)
    return study.run(Setting(prepared, method, *rest))
