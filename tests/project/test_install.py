"""The package as users get it: a wheel, without torch, beside the libraries that they have."""

import os
import re
import sys
import tomllib
import zipfile

import numpy as np
import pytest
from helpers import REPO, Project, shared
from sklearn.datasets import load_wine

import lowdim
from lowdim.project.scaffold import TEMPLATE_ENTRIES

OLDEST = ["numpy==2.0.0", "pandas==2.2.2", "scikit-learn==1.6.1"]


def test_the_wheel_packs_what_init_copies():
    build = tomllib.loads((REPO / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    assert build["targets"]["wheel"]["force-include"] == {
        e: f"lowdim/template/{e}" for e in TEMPLATE_ENTRIES
    }


@pytest.mark.long
def test_the_wheel_works_beside_the_oldest_libraries(tmp_path, monkeypatch):
    faces, here = shared("olivetti-faces"), Project(tmp_path)
    here.call(sys.executable, "-m", "build", "--outdir", "dist", REPO)  # by way of the sdist
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    assert "lowdim/report/web/plot.js" in zipfile.ZipFile(wheel).namelist()
    here.call(sys.executable, "-m", "venv", "env")
    monkeypatch.setenv("PATH", f"{tmp_path}/env/bin{os.pathsep}{os.defpath}")
    here.call("pip", "install", "--quiet", "--no-compile", *OLDEST)
    here.call("pip", "install", "--quiet", "--no-compile", wheel)
    installed = here.call("pip", "freeze")
    assert set(OLDEST) <= set(installed.split()) and "torch" not in installed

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
    here.call("lowdim", "init", "digits")
    (digits := Project(tmp_path / "digits")).dvc("repro")
    digits.commit()
    digits.experiment("reducer.n_components=154")
    assert re.search(r"n_components +147 +154", digits.dvc("metrics", "diff"))
    assert digits.metrics["accuracy"] == pytest.approx(Project(REPO).metrics["accuracy"], abs=0.002)

    exported = tmp_path / "wine-lowdim/model.skops"  # loads with the pinned libraries too
    assert lowdim.load_model(exported).score(wine.data, wine.target) > 0.95
    assert "lowdim[embed]" in project.experiment("encoder=pretrained", fails=True)
    assert "lowdim[search]" in project.experiment("study=compress", fails=True)
    assert "lowdim[torch]" in project.experiment("classifier=softmax", fails=True)
