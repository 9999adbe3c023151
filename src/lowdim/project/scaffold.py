"""Write a new project from the template that this package carries."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from lowdim.errors import LowdimError, listing
from lowdim.project import paths
from lowdim.project.composition import catalogue_for, compose_params
from lowdim.project.defaults import set_defaults
from lowdim.project.git import ensure_identity, git
from lowdim.storage.digests import PACKAGE, TEMPLATE

# pyproject.toml packs the same list into the wheel.
TEMPLATE_ENTRIES = (
    *("dvc.yaml", "conf/hydra_plugins/seal.py", ".dvcignore", ".gitignore", ".dvc/.gitignore"),
    *(".dvc/config", ".dvc/plots", "src/stage.py"),
)


_IGNORE = ".gitignore"
# A folder's own patterns, such as `*.lock` or `*.json`, must not hide what a project versions.
_VERSIONED = b"""# lowdim
!/dvc.lock
!/params.yaml
!/conf/
!/conf/**/*.yaml
!/reports/
!/reports/**
"""


def template(entry: Path | str) -> Path:
    return (TEMPLATE if TEMPLATE.exists() else PACKAGE.parents[1]) / entry  # a wheel, or a checkout


def draft(folder: Path, overrides: Sequence[str]) -> None:
    """Fill an empty folder with a project whose defaults are the package's plus `overrides`."""
    for entry in TEMPLATE_ENTRIES:
        (folder / entry).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if template(entry).is_dir() else shutil.copyfile
        copy(template(entry), folder / entry)
    defaults = catalogue_for(None, overrides).own
    shutil.copyfile(defaults / "config.yaml", folder / paths.CONF / "config.yaml")
    set_defaults(folder, compose_params(folder, overrides))


def check_free(target: Path) -> None:
    if target.exists() and not target.is_dir():
        raise LowdimError(f"{target} is a file. Name a new or empty folder.")
    # DVC deletes a stage's outputs before it runs, so their places must be free too.
    places = (paths.CONF, paths.PARAMS, paths.LOCK, paths.REPORT.parent, paths.OUTPUTS)
    entries = [entry for entry in (*TEMPLATE_ENTRIES, *map(str, places)) if entry != _IGNORE]
    if taken := [entry for entry in entries if (target / entry).exists()]:
        raise LowdimError(
            f"{target} already holds {listing(taken, 4)}, which init keeps. Name a new folder."
        )
    if not shutil.which("git"):
        raise LowdimError("A project is a git repository, and git is not installed. Install it.")


def install(drafted: Path, target: Path, private: Sequence[Path]) -> None:
    """Move a draft into place and commit it. `private` are the user's files inside `target`."""
    if (theirs := target / _IGNORE).exists():  # ours come last, so that they hold
        ours = (drafted / _IGNORE).read_bytes()
        (drafted / _IGNORE).write_bytes(theirs.read_bytes() + b"\n" + _VERSIONED + ours)
    with (drafted / _IGNORE).open("a", encoding="utf-8") as ignore:
        ignore.writelines(
            "/" + re.sub(r"([][*?\\ ])", r"\\\1", p.as_posix()) + "\n" for p in private
        )
    files = [str(path.relative_to(drafted)) for path in drafted.rglob("*") if path.is_file()]
    shutil.copytree(drafted, target, dirs_exist_ok=True)
    (target / "input").mkdir(exist_ok=True)
    git(target, "init", "--quiet")
    ensure_identity(target)
    git(target, "add", "--force", "--", *files)
    git(target, "commit", "--quiet", "--message", "Start a lowdim project", "--", *files)
