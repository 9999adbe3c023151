"""All that a report says, and its first lines as plain text."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from lowdim.pipeline.catalogue import Params
from lowdim.report.findings import model
from lowdim.report.findings.base import Findings
from lowdim.views.account import Account
from lowdim.views.exhibits import Exhibit


@dataclass(frozen=True, kw_only=True)
class Report:
    params: Params
    read: str  # the rows, features and classes
    metrics: dict[str, Any]  # of the run's own model, as are the next
    account: Account
    own_exhibits: list[Exhibit]
    study: Findings | None
    step_notes: list[str]
    versions: dict[str, str | None]
    data_hash: str
    command: str  # that reproduces the run, in the words of its front, as are the next
    next_steps: dict[str, str]
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def subject(self) -> str:
        dataset = self.params["dataset"]
        return Path(dataset.get("path") or dataset["name"]).name

    @property
    def findings(self) -> Findings:
        return self.study or self._own

    @property
    def aside(self) -> str | None:
        return f"This run's own model: {self._own.headline}" if self.study else None

    @property
    def exhibits(self) -> list[Exhibit]:
        return self.findings.exhibits + self.own_exhibits

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(self.step_notes + self._own.notes + self.findings.notes))

    @property
    def answer(self) -> str:
        return f"{self.findings.headline}\n{self.findings.detail}"

    def summary(self) -> str:
        steps = [f"{purpose}:  {command}" for purpose, command in self.next_steps.items()]
        notes = [f"Note: {note}" for note in self.notes]
        return "\n".join([self.read, *notes, "", self.answer, *steps, self.aside or ""]).strip()

    @cached_property
    def _own(self) -> Findings:
        return model.explain(self.metrics, self.account, self.params)
