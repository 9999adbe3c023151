"""The few things that lowdim asks of git."""

import subprocess
import sys
from pathlib import Path

from lowdim.errors import LowdimError

_IDENTITY = {"user.name": "lowdim", "user.email": "lowdim@localhost"}


def git(root: Path | str, *arguments: str | Path) -> None:
    result = subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True)
    if result.returncode:
        raise LowdimError(f"`git {arguments[0]}` failed in {root}: {result.stderr.strip()}")


def is_repository(root: Path) -> bool:
    return any((folder / ".git").exists() for folder in (root, *root.parents))


def ensure_identity(root: Path | str) -> None:
    """`dvc exp run` makes commits, and fails where git knows no author."""
    for key, value in _IDENTITY.items():
        if subprocess.run(["git", "config", key], cwd=root, capture_output=True).returncode:
            git(root, "config", "--local", key, value)
            print(
                f"git had no {key}, so this clone uses '{value}'. `git config` changes it.",
                file=sys.stderr,
            )
