"""The stages: what each reads, writes and depends on. `dvc.yaml` is tested against this table."""

from dataclasses import dataclass
from pathlib import Path

from lowdim.project import paths

STAMPS = paths.OUTPUTS / "stamps"
DECIDED = ("prepare", "reducer", "classifier", "regressor")  # the groups that `choose` can set
_NUMERICS = ("numpy", "scipy", "scikit-learn")


@dataclass(frozen=True)
class Stage:
    name: str
    folder: Path
    reads: tuple[str, ...] = ()  # the stages whose folders it opens
    params: tuple[str, ...] = ()
    follows: str | None = None  # the one group of the decision that it takes from `choose`
    packages: tuple[str, ...] = _NUMERICS  # beyond those of the classes that its params name
    report_folders: tuple[Path, ...] = ()
    files: tuple[Path, ...] = ()
    in_git: tuple[Path, ...] = ()  # metrics and plots, which DVC does not cache

    @property
    def folders(self) -> tuple[Path, ...]:
        return self.folder, *self.report_folders

    @property
    def outputs(self) -> tuple[Path, ...]:
        return *self.folders, *self.files, *self.in_git

    @property
    def upstream(self) -> tuple[str, ...]:
        return *self.reads, *["choose"] * bool(self.follows)

    @property
    def stamp(self) -> Path:
        return STAMPS / f"{self.name}.json"


FINGERPRINT = Stage("fingerprint", STAMPS)
# Those that DVC caches, in order. `fingerprint` runs before them and `show` after, every time.
STAGES = {
    stage.name: stage
    for stage in (
        Stage(
            "download",
            paths.OUTPUTS / "raw",
            params=("dataset", "encoder"),
            packages=("numpy", "scipy"),
        ),
        Stage("choose", paths.OUTPUTS / "choice", ("download",), ("choose",)),
        Stage("prepare", paths.OUTPUTS / "recipe", ("download",), ("prepare", "seed"), "prepare"),
        Stage(
            "cache",
            paths.OUTPUTS / "features",
            reads=("download", "prepare"),
            packages=("numpy", "scipy"),
        ),
        Stage(
            "reduce",
            paths.OUTPUTS / "reduced",
            reads=("download", "prepare", "cache"),
            params=("reducer", "seed", "compute.device"),
            follows="reducer",
        ),
        Stage(
            "train",
            paths.OUTPUTS / "classifier",
            reads=("download", "choose", "prepare", "cache", "reduce"),
            params=("classifier", "regressor", "calibrate", "seed", "compute.device"),
        ),
        Stage(
            "evaluate",
            paths.OUTPUTS / "evaluation",
            reads=("download", "choose", "prepare", "cache", "reduce", "train"),
            params=("metric", "seed", "compute.device"),
            in_git=(paths.METRICS, paths.CLASSES, paths.VARIANCE, paths.CONFUSION),
        ),
        Stage(
            "study",
            paths.OUTPUTS / "study",
            reads=("download", "choose", "prepare", "cache"),
            params=("study",),
            report_folders=(paths.STUDY_TABLES,),
            in_git=(paths.STUDY_METRICS, paths.SWEEP),
        ),
        Stage(
            "plot",
            paths.OUTPUTS / "summary",
            reads=("download", "choose", "prepare", "evaluate", "study"),
            params=("plot", "preset"),
            packages=("numpy", "scipy", "matplotlib", "jinja2", "pillow", "openTSNE"),
            report_folders=(paths.FIGURES,),
            files=(paths.REPORT,),
        ),
    )
}


def decided(group: str) -> Path:
    """A file for each group, so that a stage runs again only if its own part has changed."""
    return STAGES["choose"].folder / f"{group}.yaml"


def with_upstream(names: tuple[str, ...]) -> list[Stage]:
    """These stages and all that lead to them, in order."""
    wanted = set(names)
    for stage in reversed(STAGES.values()):
        if stage.name in wanted:
            wanted.update(stage.upstream)
    return [stage for stage in STAGES.values() if stage.name in wanted]
