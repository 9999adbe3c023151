"""Where things are in a project."""

from pathlib import Path

from lowdim.errors import LowdimError

PIPELINE = Path("dvc.yaml")
LOCK = Path("dvc.lock")
PARAMS = Path("params.yaml")
CONF = Path("conf")
PLUGIN = CONF / "hydra_plugins/seal.py"
SOURCE = Path("src")
LAUNCHER = SOURCE / "stage.py"

OUTPUTS = Path("data/stages")  # DVC deletes outputs, so they live where nobody keeps data
TIMINGS = OUTPUTS / "timings"  # kept by neither git nor DVC, because times never repeat
SCRATCH = Path(".dvc/tmp/lowdim")  # ignored by git and DVC, and safe to delete

METRICS = Path("reports/metrics.json")
CLASSES = Path("reports/classes.csv")
VARIANCE = Path("reports/plots/variance.csv")
CONFUSION = Path("reports/plots/confusion.csv")
SWEEP = Path("reports/plots/sweep.csv")
STUDY_METRICS = Path("reports/study.json")
STUDY_TABLES = Path("reports/study")
FIGURES = Path("reports/figures")
REPORT = Path("reports/report.html")


_COPIES = (".dvc", "tmp", "exps")


def home_of(root: Path) -> Path:
    """Where relative inputs start. A queued experiment's copy lacks the files that git ignores.

    DVC_ROOT cannot tell: a stage of any outer pipeline inherits that pipeline's.
    """
    for home in root.parents:
        parts = root.relative_to(home).parts
        if parts[:3] == _COPIES and (home / LAUNCHER).exists():
            within_git = parts[5:] if parts[3:4] == ("standalone",) else parts[4:]
            if not within_git or home.parts[-len(within_git) :] == within_git:
                return home
    return root


def find_root() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / PIPELINE).exists() and (folder / LAUNCHER).exists():
            return folder
    raise LowdimError(
        "This is not a lowdim project. Go into one; predict and transform also take --model."
    )
