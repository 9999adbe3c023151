"""Where things are in a project, and writes that never leave half a file."""

import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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
    raise LowdimError("This is not a lowdim project. Go into one, or name a model with --model.")


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only on success."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        yield path
        return
    if not path.parent.is_dir():
        raise LowdimError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def save(path: Path, value: Any) -> None:
    """Pickles suit a project's own caches: they are quick, and their bytes repeat."""
    with atomically(path) as partial, partial.open("wb") as file:
        pickle.dump(value, file, protocol=5)


def load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)
