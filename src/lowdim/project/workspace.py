"""A project's folder as it stands, and whether its outputs are what it would give now."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from lowdim.encoders import hub
from lowdim.errors import LowdimError
from lowdim.pipeline.catalogue import Catalogue, Params, read_yaml
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.inputs import GROUP_OF, input_paths
from lowdim.pipeline.spec import Recommendation, Spec
from lowdim.project import layout, outputs, paths, seal, stamps
from lowdim.project.graph import DECIDED, STAGES, Stage, decided, with_upstream
from lowdim.project.parameters import read_params
from lowdim.storage.digests import hash_value
from lowdim.storage.files import load
from lowdim.storage.trees import hash_tree

RECORD = "record.json"


@dataclass(frozen=True)
class Record:
    """What made a stage's folder."""

    stamp: stamps.Stamp
    after: dict[str, str]  # hashes of the records of the folders that it read
    notes: list[str]


@dataclass(frozen=True)
class Workspace:
    root: Path
    params: Params
    written_out: Params  # with a whole config for each choice that the study lists
    home: Path  # where relative inputs start

    @classmethod
    def open(cls, root: Path, home: Path | None = None) -> Self:
        layout.require_current(root)
        params = read_params(root)
        seal.check_conf_unchanged(root, params)
        written_out = Catalogue(root / paths.CONF).written_out(params)
        return cls(root, params, written_out, home or paths.home_of(root))

    @cached_property
    def spec(self) -> Spec:
        return Spec.from_params(self.written_out)

    @property
    def chosen(self) -> Recommendation:
        """What the `choose` stage put in the place of `auto`."""
        files = {group: self.root / decided(group) for group in DECIDED}
        configs = {group: read_yaml(f) for group, f in files.items() if f.exists()}
        return {group: Choice.from_config(config) for group, config in configs.items() if config}

    @cached_property
    def inputs(self) -> dict[str, Path]:
        """The user's files, by option."""
        return self.inputs_of(*STAGES.values())

    def inputs_of(self, *stages: Stage) -> dict[str, Path]:
        groups = [group for stage in stages for group in stage.params if group in GROUP_OF.values()]
        return input_paths(self.home, *(Choice.from_config(self.params[g]) for g in groups))

    def input_hashes(self, stage: Stage) -> dict[str, str | None]:
        """For a file that is not on this machine, the hash that the stage recorded stands."""
        memory, hashes = self.root / paths.SCRATCH / "hashes", dict[str, str | None]()
        for option, path in self.inputs_of(stage).items():
            if path.exists():
                hashes[option] = hash_tree(path, memory)
            else:
                record = self.record(stage.name)
                hashes[option] = record.stamp.get("inputs", {}).get(option) if record else None
        encoder = self.params["encoder"]
        if "encoder" in stage.params and "model" in encoder.keys() - hashes.keys():
            model = hub.model_for(encoder["model"], is_text="text" in self.params["dataset"])
            hashes["model"] = hub.revision_of(
                model, encoder["revision"] and str(encoder["revision"])
            )
        return hashes

    def stamp(self, stage: Stage) -> stamps.Stamp:
        return stamps.make_stamp(stage, self.root, self.written_out, self.input_hashes(stage))

    def folder(self, name: str) -> Path:
        return self.root / STAGES[name].folder

    def load(self, name: str, entry: str) -> Any:
        return load(self.folder(name) / f"{entry}.pickle")

    def record(self, name: str) -> Record | None:
        try:
            return Record(**json.loads((self.folder(name) / RECORD).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def lineage(self, stage: Stage) -> dict[str, str]:
        records = {name: self.record(name) for name in stage.reads}
        hashes = {name: hash_value(record and vars(record)) for name, record in records.items()}
        part = self.chosen.get(stage.follows) if stage.follows else None
        return hashes | ({"choose": hash_value(part.as_config())} if part else {})

    def is_fresh(self, stage: Stage) -> bool:
        record = self.record(stage.name)
        return (
            record is not None
            and record.after == self.lineage(stage)
            and stamps.as_text(record.stamp) == stamps.as_text(self.stamp(stage))
        )

    def require_fresh(self, *names: str) -> None:
        """Refuse outputs that the present code, parameters and input would not have made."""
        for stage in with_upstream(names):
            outputs.verify(self.root, stage)
            if not self.is_fresh(stage):
                raise LowdimError(
                    f"The output of the {stage.name} stage is out of date: its parameters, code or "
                    "data have changed. Run `dvc repro`, with no stage named."
                )
