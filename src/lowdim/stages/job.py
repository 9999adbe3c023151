"""What every stage does around its own work: check freshness, set resources, publish outputs."""

import importlib
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from lowdim.choice import Choice
from lowdim.errors import LowdimError
from lowdim.numerics import resources
from lowdim.project import paths, seal, stamps
from lowdim.project.files import load, save
from lowdim.project.inputs import known_inputs
from lowdim.project.parameters import Params, read_params


class Job:
    """Outputs are written aside, and take their places only when the whole stage has succeeded."""

    def __init__(self, stage: str, params: Params, stamp: stamps.Stamp, staging: Path) -> None:
        self.stage, self.params, self.stamp = stage, params, stamp
        self.root, self.seed = Path.cwd(), params["seed"]
        self.seconds: dict[str, float] = {}
        self.notes: list[str] = []
        self._staging = staging
        self._outputs: set[Path] = set()

    def choice(self, group: str) -> Choice:
        return Choice.from_config(self.params[group])

    def output(self, path: Path) -> Path:
        """Where to write the file or folder that will become `path`."""
        self._outputs.add(path)
        (self._staging / path).parent.mkdir(parents=True, exist_ok=True)
        return self._staging / path

    @property
    def folder(self) -> Path:
        """Where to write the stage's own cached folder."""
        folder = self.output(paths.FOLDERS[self.stage])
        folder.mkdir(exist_ok=True)
        return folder

    def load(self, stage: str, name: str) -> Any:
        return load(paths.FOLDERS[stage] / f"{name}.pickle")

    def save(self, name: str, value: Any) -> None:
        save(self.folder / f"{name}.pickle", value)

    def note(self, *notes: str) -> None:
        """Tell the user now, and again in the report."""
        self.notes += notes
        for note in notes:
            print(f"Note: {note}", flush=True)

    @contextmanager
    def on_cluster(self) -> Iterator[None]:
        with ExitStack() as stack:
            if scheduler := self.params["compute"]["scheduler"]:
                from lowdim.numerics.cluster import connect

                # A local cluster's workers must run this snapshot's code, not the installed one.
                os.environ["PYTHONPATH"] = str(self.root / paths.SOURCE)
                stack.enter_context(
                    resources.using(cluster=stack.enter_context(connect(scheduler)))
                )
            yield

    def publish(self, seconds: float) -> None:
        if self.stage in paths.FOLDERS:
            (self.folder / "stamp.json").write_text(stamps.as_text(self.stamp))
            (self.folder / "after.json").write_text(
                json.dumps(stamps.lineage(self.root, self.stage))
            )
            (self.folder / "notes.json").write_text(json.dumps(self.notes))
        timings = {
            f"{name}_seconds": round(value, 3)
            for name, value in ({"stage": seconds} | self.seconds).items()
        }
        self.output(paths.TIMINGS / f"{self.stage}.json").write_text(json.dumps(timings) + "\n")
        for path in sorted(self._outputs):
            shutil.rmtree(path, ignore_errors=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self._staging / path, path)


def execute(stage: str, started: float) -> None:
    root = Path.cwd()
    params = read_params(root)
    stamp = _fresh_stamp(stage, root, params)
    staging = root / paths.SCRATCH / "staging" / stage
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    job, compute = Job(stage, params, stamp, staging), params["compute"]
    try:
        with (
            resources.compute(compute["n_jobs"], compute["memory"], compute["device"]),
            resources.using(scratch=staging),
        ):
            importlib.import_module(f"lowdim.stages.{stage}").run(job)
        job.publish(time.perf_counter() - started)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _fresh_stamp(stage: str, root: Path, params: Params) -> stamps.Stamp:
    """`dvc repro -s` skips the fingerprint, and would file new output under an old stamp."""
    seal.check_conf_unchanged(root, params)
    inputs = known_inputs(root, params["dataset"])
    stamp = stamps.make_stamp(stage, root, params, inputs)
    if stamps.as_text(stamp) != stamps.as_text(
        stamps.read_stamp(paths.STAMPS / f"{stage}.json") or {}
    ):
        raise LowdimError(
            f"The parameters, code or data of the {stage} stage have changed since the fingerprint "
            "was taken. Run `dvc repro`, without -s or --downstream."
        )
    stamps.require_fresh(root, params, stamps.STAGES[stage].after.split(), inputs)
    return stamp
