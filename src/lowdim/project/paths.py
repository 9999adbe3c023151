"""Where things are in a project."""

import os
from pathlib import Path

from lowdim.errors import LowdimError

PARAMS = Path("params.yaml")
CONF = Path("conf")
SOURCE = Path("src")

STAMPS = Path("data/stamps")
SCRATCH = Path(".dvc/tmp/lowdim")  # ignored by git and DVC, and safe to delete
# Each stage's cached folder. It also holds the stamp that made it, and its notes for the user.
FOLDERS = {
    "download": Path("data/raw"),
    "prepare": Path("data/recipe"),
    "cache": Path("data/features"),
    "reduce": Path("data/reduced"),
    "train": Path("data/classifier"),
    "evaluate": Path("data/evaluation"),
    "study": Path("data/study"),
}

METRICS = Path("reports/metrics.json")
CLASSES = Path("reports/classes.csv")
PLOTS = Path("reports/plots")
TIMINGS = Path("reports/timings")
STUDY_METRICS = Path("reports/study.json")
STUDY_TABLES = Path("reports/study")
FIGURES = Path("reports/figures")
REPORT = Path("reports/report.html")


def downloads() -> Path:
    if folder := os.environ.get("LOWDIM_DATA"):
        return from_home(folder, Path.cwd())
    from platformdirs import user_cache_path

    return user_cache_path("lowdim")


def from_home(path: str, root: Path) -> Path:
    """A queued experiment runs in a copy of the project, which lacks the files that git ignores."""
    return Path(os.environ.get("DVC_ROOT", root), Path(path).expanduser())


def find_root() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "dvc.yaml").exists() and (folder / SOURCE / "stage.py").exists():
            return folder
    raise LowdimError(
        "This is not a lowdim project. Go into one; predict and transform also take --model."
    )
