"""What every cached stage does around its own work: check freshness, set resources, publish."""

import importlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lowdim.errors import LowdimError
from lowdim.numerics import resources
from lowdim.pipeline.catalogue import leaves_open
from lowdim.pipeline.spec import Spec
from lowdim.project import outputs, paths, stamps
from lowdim.project.checkpoints import Checkpoints
from lowdim.project.concurrency import files_at_rest
from lowdim.project.graph import FINGERPRINT, STAGES, Stage
from lowdim.project.workspace import RECORD, Record, Workspace
from lowdim.startup import import_scikit_learn
from lowdim.storage.digests import hash_value
from lowdim.storage.files import save, write_text
from lowdim.storage.trees import unchanged


@dataclass
class Job:
    stage: Stage
    workspace: Workspace
    stamp: stamps.Stamp
    staging: Path  # stands in for the project's folder until the whole stage has succeeded
    seconds: dict[str, float | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def spec(self) -> Spec:
        return self.workspace.spec

    @property
    def folder(self) -> Path:
        return self.staging / self.stage.folder

    @property
    def settled(self) -> Spec:
        """With what `choose` decided in the place of `auto`."""
        return self.spec.following(self.workspace.chosen)

    @property
    def is_idle(self) -> bool:
        return _is_idle(self.stage, self.workspace)

    @contextmanager
    def checkpoints(self) -> Iterator[Checkpoints]:
        """They outlast an interruption, and go once the work is whole."""
        key = hash_value([self.stamp, self.workspace.lineage(self.stage)])
        if kept := Checkpoints(self.workspace.root / paths.SCRATCH / "checkpoints" / key):
            print(f"Continuing after {len(kept):,} finished fit(s).", flush=True)
        yield kept
        kept.discard()

    def save(self, entry: str, value: Any) -> None:
        save(self.folder / f"{entry}.pickle", value)

    def note(self, *notes: str) -> None:
        """Tell the user now, in case a later stage fails, and again with the result."""
        self.notes += notes
        for note in notes:
            print(f"Note: {note}", flush=True)


def execute(name: str, root: Path) -> None:
    started, stage = time.perf_counter(), STAGES[name]
    with files_at_rest(root):
        workspace = Workspace.open(root)
        outputs.verify(root, FINGERPRINT)
        stamp = _as_fingerprinted(stage, workspace)
        workspace.require_fresh(*stage.upstream)
    idle = _is_idle(stage, workspace)
    if name in ("choose", "reduce", "train", "evaluate", "study") and not idle:
        import_scikit_learn()
    with (
        outputs.staged(root, stage) as staging,
        unchanged(workspace.inputs_of(stage).values()),
        nullcontext() if idle else _resources(workspace.spec, staging),
    ):
        job = Job(stage, workspace, stamp, staging)
        importlib.import_module(f"lowdim.stages.{name}").run(job)
        with files_at_rest(root):  # or what it made of a changed file would be cached for the old
            _as_fingerprinted(stage, workspace)
        record = Record(stamp, workspace.lineage(stage), job.notes)
        write_text(job.folder / RECORD, json.dumps(vars(record), indent=1))

    seconds = {"stage": time.perf_counter() - started} | job.seconds
    timings = {f"{what}_seconds": round(s, 3) for what, s in seconds.items() if s is not None}
    (root / paths.TIMINGS).mkdir(parents=True, exist_ok=True)
    write_text(root / paths.TIMINGS / f"{name}.json", json.dumps(timings) + "\n")


def _is_idle(stage: Stage, workspace: Workspace) -> bool:
    if stage.name == "choose":
        return not leaves_open(workspace.params)
    return stage.name == "study" and not workspace.spec.study


@contextmanager
def _resources(spec: Spec, scratch: Path) -> Iterator[None]:
    with (
        resources.allotted(spec.compute.n_jobs, spec.compute.memory, spec.compute.device),
        resources.using(scratch=scratch),
    ):
        yield


def _as_fingerprinted(stage: Stage, workspace: Workspace) -> stamps.Stamp:
    """`dvc repro -s` skips the fingerprint, and would file new output under an old stamp."""
    stamp = workspace.stamp(stage)
    if stamps.as_text(stamp) != (workspace.root / stage.stamp).read_text():
        raise LowdimError(
            f"The parameters, code or data of the {stage.name} stage have changed since the "
            "fingerprint was taken, by an edit or by another dvc command. Run `dvc repro`, "
            "without -s or --downstream."
        )
    return stamp
