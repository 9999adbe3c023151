"""The package as users get it: a wheel, in a new environment, without torch."""

import os
import re
import sys
import tomllib
import zipfile

import numpy as np
import pytest
from helpers import REPO, Project, shared
from sklearn.datasets import load_wine

from lowdim.project.scaffold import TEMPLATE_ENTRIES


def test_the_wheel_packs_what_init_copies():
    build = tomllib.loads((REPO / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    assert build["targets"]["wheel"]["force-include"] == {
        e: f"lowdim/template/{e}" for e in TEMPLATE_ENTRIES
    }


@pytest.mark.long
def test_three_commands_from_a_wheel(tmp_path, monkeypatch):
    faces, here = shared("olivetti-faces"), Project(tmp_path)
    here.call(sys.executable, "-m", "build", "--outdir", "dist", REPO)  # by way of the sdist
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    assert "lowdim/report/web/plot.js" in zipfile.ZipFile(wheel).namelist()
    here.call(sys.executable, "-m", "venv", "env")
    monkeypatch.setenv("PATH", f"{tmp_path}/env/bin{os.pathsep}{os.defpath}")
    here.call("pip", "install", "--quiet", "--no-compile", "-c", REPO / "constraints.txt", wheel)
    assert "torch" not in here.call("pip", "list")

    wine = load_wine(as_frame=True)
    wine.frame.to_csv(tmp_path / "wine.csv")
    np.savez(tmp_path / "wine.npz", X=(wine.data / wine.data.std()).to_numpy(), y=wine.target)
    here.call("lowdim", "init", "study", "--data", "wine.csv", "--label", "target")
    (project := Project(tmp_path / "study")).dvc("repro")
    assert project.metrics["accuracy"] > 0.9
    project.call("lowdim", "predict", tmp_path / "wine.csv", "-o", "predictions.csv")
    assert len((project.root / "predictions.csv").read_text().splitlines()) == 179
    for data in (faces, "wine.npz"):
        said = here.call("lowdim", "run", data, "-Schoose.effort=quick", "-oout")
        assert float(re.search(r"ccuracy ([\d.]+)", said)[1]) > 0.9
    said = here.call("lowdim", "run", "wine.csv", "--label", "target", "-S", "study=sweep")
    assert "Adopt it" in said and (tmp_path / "wine-lowdim/model.skops").exists()
    assert "lowdim[embed]" in project.experiment("encoder=pretrained", fails=True)
    assert "lowdim[search]" in project.experiment("study=compress", fails=True)
    assert "lowdim[torch]" in project.experiment("classifier=softmax", fails=True)
