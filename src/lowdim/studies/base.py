"""What every study offers, and the one call that runs it."""

from collections.abc import MutableMapping
from typing import Any

from lowdim.errors import Cure, LowdimError
from lowdim.pipeline.preparing import Prepared
from lowdim.pipeline.spec import Spec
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

    def run(self, setting: Setting) -> StudyResult:
        raise NotImplementedError


def conduct(
    spec: Spec, prepared: Prepared, checkpoints: MutableMapping[str, Any]
) -> StudyResult | None:
    """The spec's study, if it has one. Fits that are in `checkpoints` are not made again."""
    if spec.study is None:
        return None
    study: Study = spec.study.build(spec.seed)
    study.check_labels(prepared.dataset.labels is not None)
    if study.needs_labels:
        spec.check_metric(prepared.dataset.is_regression)
    return study.run(Setting.of(spec, prepared, checkpoints))
