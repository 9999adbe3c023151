"""Projects to test in: run in this process for speed, or through real DVC."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from lowdim import datasets, stages
from lowdim.cli import main
from lowdim.datasets.kinds import dataset_options
from lowdim.errors import worded_for
from lowdim.numerics.threads import serial_blas
from lowdim.pipeline.catalogue import BUILT_IN
from lowdim.project import graph, scaffold
from lowdim.project.composition import compose_params, write_params
from lowdim.terminal import as_override

REPO = Path(__file__).parents[1]
STORED = REPO / "tests" / "stored"
STAGES = list(graph.STAGES)
FOLDERS = {name: stage.folder for name, stage in graph.STAGES.items()}
BIN = Path(sys.executable).parent


def normal(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns))


def shared(name):
    """A full data set in LOWDIM_DATA. CI must have them all."""
    path = Path(os.environ.get("LOWDIM_DATA", "LOWDIM_DATA"), name)
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"LOWDIM_DATA has no {name}")
    return path


def lowdim_command(folder, *arguments, code=0):
    with chdir(folder):
        result = CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout if arguments[0] in ("predict", "transform") and not code else result.output


def notes_of(folder, *arguments):
    with chdir(folder):
        return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False).stderr


def choices(group):
    return sorted(path.stem for path in (BUILT_IN / group).glob("*.yaml"))


def estimators(group):
    return [name for name in choices(group) if name != "auto"]


def read_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.002)


class Project:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def drafted(cls, root, *overrides):
        scaffold.draft(Path(root), overrides)
        return cls(root)

    @classmethod
    def cloned(cls, root, *overrides):
        """A repository like this one, with its own copy of the source."""
        draft = cls.drafted(Path(root).with_name("draft"), *overrides).root
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPO / "src" / "lowdim", draft / "src" / "lowdim", ignore=ignore)
        scaffold.install(draft, Path(root), [])
        shutil.rmtree(draft)
        return cls(root)

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return Project(root)

    def run(self, until="study"):
        """The real stages, without DVC and without a new process for each."""
        with chdir(self.root), worded_for(as_override), serial_blas:
            for stage in ["fingerprint", *STAGES[: STAGES.index(until) + 1]]:
                stages.execute(stage, self.root)
            if until == "plot":
                stages.execute("show", self.root)
        return self

    def compose(self, *overrides):
        """What `dvc exp run` does before the stages."""
        write_params(self.root, compose_params(self.root, overrides))
        return self

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def start(self, *command):
        return subprocess.Popen(
            [str(part) for part in command],
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def call(self, *command, fails=False):
        process = self.start(*command)
        output = process.communicate(timeout=900)[0]
        assert bool(process.returncode) == fails, output
        assert "Traceback" not in output, output
        return output

    def dvc(self, *arguments, fails=False):
        return self.call("dvc", *arguments, fails=fails)

    def experiment(self, *overrides, fails=False):
        return self.dvc("exp", "run", *(f"-S{item}" for item in overrides), fails=fails)

    def commit(self):
        self.call("git", "add", "-A")
        self.call("git", "commit", "-qm", "Run")

    def edit(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        (self.root / path).write_text(text.replace(old, new, 1))

    def json(self, name):
        return json.loads((self.root / "reports" / f"{name}.json").read_text())

    @property
    def metrics(self):
        return self.json("metrics")

    @property
    def study(self):
        return next(iter(self.json("study").values()))

    @property
    def files(self):
        found = (p for p in self.root.rglob("*") if p.is_file() and ".git" not in p.parts)
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in found}

    @property
    def figures(self):
        return {path.stem for path in (self.root / "reports/figures").glob("*.png")}

    def table(self, name):
        return read_rows(self.root / "reports" / "study" / f"{name}.csv")

    def column(self, table, name):
        return [float(row[name]) for row in self.table(table)]


def stored_project(layout, folder):
    with tarfile.open(STORED / f"project-{layout}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Project(folder / "trees")


def ran(output):
    """The stages that DVC really ran, beside the two that always do."""
    return [s for s in STAGES if s in re.findall(r"Running stage '(\w+)'", output)]


def without_times(table):
    return [{k: v for k, v in row.items() if "seconds" not in k} for row in table]


def load(path, label=None, group=None, **options):
    """The user's data, of any kind, as `lowdim run` reads it."""
    options = dataset_options(Path(path), label, group) | options
    source = getattr(datasets, options.pop("name").capitalize())
    return source(**options).load(Path(path).parent)


def saved(folder, frame, name="t.csv", **options):
    """A DataFrame in the format that its name gives. A CSV file has no index."""
    write = {".csv": "to_csv", ".xlsx": "to_excel", ".parquet": "to_parquet"}[Path(name).suffix]
    index = {} if name.endswith(".parquet") else {"index": False}
    getattr(frame, write)(folder / name, **index | options)
    return folder / name
