"""All that a report says, and its first lines as plain text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from textwrap import indent
from typing import Any

from lowdim.datasets.dataset import Dataset
from lowdim.pipeline.catalogue import Params
from lowdim.pipeline.recommendation import adopted, settled, with_pretrained
from lowdim.report.findings import choice, model
from lowdim.report.findings.base import Findings
from lowdim.search.decision import Decision
from lowdim.views.account import Account
from lowdim.views.atlas import Atlas
from lowdim.views.exhibits import Exhibit


@dataclass(frozen=True, kw_only=True)
class Report:
    params: Params
    read: str  # the rows, features and classes
    metrics: dict[str, Any]  # of the run's own model, as are the next
    account: Account
    own_exhibits: list[Exhibit]
    decision: Decision
    study: Findings | None
    atlas: Atlas
    data_notes: list[str]  # what was decided in reading, preparing and reducing it
    fit_notes: list[str]
    versions: dict[str, str | None]
    data_hash: str
    places: tuple[Path, Path]  # of the study's files, and of the exported model
    command: str  # that reproduces the run, in the words of its front, as are the next
    fixing: str | None  # what `auto` chose
    switching: str | None  # to a pretrained encoder
    next_steps: dict[str, str]
    model_option: str = ""  # for `lowdim predict`, outside a project
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def subject(self) -> str:
        dataset = self.params["dataset"]
        return Path(dataset.get("path") or dataset["name"]).name

    @property
    def settled(self) -> Params:
        """With what `auto` chose in its place."""
        return settled(self.params, self.decision.settings)

    @property
    def findings(self) -> Findings:
        return self.study or self._own

    @property
    def aside(self) -> str | None:
        if not self.study or self.study.script:  # then the model is not what the user came for
            return None
        chosen = f" {choice.in_words(self.decision.evidence)}" if self.decision.evidence else ""
        return f"This run's own model: {self._own.headline}{chosen}"

    @property
    def commands(self) -> dict[str, str]:
        """For the page, by their purposes."""
        verb = "predict" if self.account.role else "transform"
        using = {f"{verb.capitalize()} new rows": f"lowdim {verb} NEW_FILE{self.model_option}"}
        return (
            self.next_steps
            | self._own_steps
            | ({} if self.next_steps or self.findings.script else using)
        )

    @property
    def exhibits(self) -> list[Exhibit]:
        return (self.study.exhibits if self.study else []) + self._own.exhibits + self.own_exhibits

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(self.data_notes + self.worries))

    @property
    def worries(self) -> list[str]:
        notes = dict.fromkeys(self.fit_notes + self._own.notes + self.findings.notes)
        return [note for note in notes if note not in self.data_notes]

    @property
    def pointers(self) -> dict[str, str]:
        """A sentence on the rows that are wrong, and one on the features, by their sections."""
        return {where: text for where, text in model.pointers(self.account).items() if text}

    @property
    def answer(self) -> str:
        return "\n".join(
            [self.findings.headline, self.findings.detail, *_as_lines(self._own_steps)]
        )

    def summary(self) -> str:
        steps = _as_lines(self.next_steps)
        notes = [f"Note: {note}" for note in self.notes]
        return "\n".join([self.read, *notes, "", self.answer, *steps, self.aside or ""]).strip()

    @property
    def _own_steps(self) -> dict[str, str]:
        script = self.findings.script
        steps = {
            "Use it in Python": script and "\n".join(script(*self.places)),
            "Fix this choice": None if self.study else self.fixing,
            "A pretrained network may do better": self.switching,
        }
        return {purpose: command for purpose, command in steps.items() if command}

    @cached_property
    def _own(self) -> Findings:
        evidence, account = self.decision.evidence, self.account
        found = model.explain(self.metrics, account, self.settled, evidence)
        return choice.explain(evidence, found, self.metrics["n_features"]) if evidence else found


def _as_lines(commands: dict[str, str]) -> list[str]:
    return [
        f"{purpose}:\n{indent(command, '  ')}" if "\n" in command else f"{purpose}:  {command}"
        for purpose, command in commands.items()
    ]


def commands(
    params: Params, decision: Decision, dataset: Dataset, command_for: Callable[[Params], str]
) -> dict[str, Any]:
    """A report's commands that repeat the run, fix its choice, and switch its encoder."""
    runs: dict[str, Any] = {
        "command": params,
        "fixing": decision.evidence and adopted(params, decision.settings),
        "switching": with_pretrained(params, dataset),
    }
    return {purpose: run and command_for(run) for purpose, run in runs.items()}
