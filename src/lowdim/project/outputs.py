"""Each output folder lists what its stage wrote, with checksums.

So lowdim can tell a user's file, which DVC would delete with the folder, and a damaged one, which
DVC would take from a remote on trust.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lowdim.errors import LowdimError, listing
from lowdim.project import paths
from lowdim.project.graph import FINGERPRINT, STAGES, Stage
from lowdim.storage.digests import md5_of
from lowdim.storage.trees import hash_tree

CONTENTS = ".contents.json"
_REMEMBERED_BYTES = 2**20  # smaller files are quicker to read again
_LITTER = (".DS_Store", "._", ".~lock.", "~$", "Thumbs.db", "desktop.ini")  # of browsers, editors


@contextmanager
def staged(root: Path, stage: Stage) -> Iterator[Path]:
    """A stand-in for the project's folder. Its outputs take their places only on success."""
    staging = root / paths.SCRATCH / "staging" / stage.name
    shutil.rmtree(staging, ignore_errors=True)
    for folder in (*stage.folders, *(file.parent for file in (*stage.files, *stage.in_git))):
        (staging / folder).mkdir(parents=True, exist_ok=True)
    try:
        yield staging
        files = [*stage.files, *(f for folder in stage.folders for f in _files(staging, folder))]
        contents = {file.as_posix(): hash_tree(staging / file) for file in sorted(files)}
        for folder in stage.folders:
            (staging / folder / CONTENTS).write_text(json.dumps(contents, indent=1), newline="\n")
        _refuse_strangers(root, stage)
        for output in stage.outputs:
            shutil.rmtree(root / output, ignore_errors=True)
            (root / output).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staging / output, root / output)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def check_nothing_is_lost(root: Path, inputs: Iterable[Path]) -> None:
    """Refuse a run that would delete a file of the user's, or read its own outputs as data."""
    stages, sources = [FINGERPRINT, *STAGES.values()], list(inputs)
    for output in (output for stage in stages for output in stage.outputs):
        place = (root / output).resolve()
        for source in sources:
            # The file, and the link that may lead to it.
            forms = source.resolve(), source.parent.resolve() / source.name
            if any(form.is_relative_to(place) for form in forms) or place.is_relative_to(forms[0]):
                raise LowdimError(
                    f"The data in {source} overlaps {output}, which every run may replace. "
                    "Keep the data in a place of its own, such as input/."
                )
    for stage in stages:
        _refuse_strangers(root, stage)


def verify(root: Path, stage: Stage) -> None:
    """Refuse a stage's folder unless it holds what the stage wrote, as must its other outputs."""
    if not (root / stage.folder).exists():
        raise LowdimError(
            f"The pipeline has not run as far as {stage.name}. Run `dvc repro` or `dvc pull`."
        )
    contents = _contents(root / stage.folder)
    damaged = [] if contents else [root / stage.folder / CONTENTS]
    for name, digest in (contents or {}).items():
        if (file := root / name).is_file():
            large = file.stat().st_size > _REMEMBERED_BYTES
            memory = root / paths.SCRATCH / "hashes" if large else None
            intact = hash_tree(file, memory, settle=False) == digest
        else:
            intact = not Path(name).is_relative_to(stage.folder)  # the others are only to look at
        damaged += [] if intact else [file]
    if damaged:
        names = listing((file.relative_to(root) for file in damaged), 3)
        evicted = _evict(root, {file.stat().st_size for file in damaged if file.exists()})
        remote = f" If it came from a remote, delete {listing(evicted, 3)} there, then `dvc push`."
        raise LowdimError(
            f"{names} is damaged: it is not what the {stage.name} stage wrote. "
            f"Run `dvc repro` to make it again.{remote if evicted else ''}"
        )


def _refuse_strangers(root: Path, stage: Stage) -> None:
    for folder in stage.folders:
        contents = _contents(root / folder)
        if contents is None and (root / folder / CONTENTS).exists():
            continue  # damaged, and lowdim's all the same
        files = (f for f in _files(root, folder) if not f.name.startswith((CONTENTS, *_LITTER)))
        if strangers := [file for file in files if file.as_posix() not in (contents or {})]:
            raise LowdimError(
                f"lowdim did not write {listing(strangers, 3)}, and DVC empties {folder} when it "
                f"runs the {stage.name} stage. Move or delete that, then run the command again."
            )


def _files(root: Path, folder: Path) -> list[Path]:
    return sorted(path.relative_to(root) for path in (root / folder).rglob("*") if path.is_file())


def _contents(folder: Path) -> dict[str, str] | None:
    try:
        return dict(json.loads((folder / CONTENTS).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _evict(root: Path, sizes: set[int]) -> list[str]:
    """Drop what does not match its name from DVC's cache, or DVC would put the damage back."""
    command = [sys.executable, "-m", "dvc", "cache", "dir"]
    cache = root / subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    evicted = []
    for file in cache.glob("files/md5/??/" + "?" * 30):
        if file.stat().st_size in sizes and md5_of(file) != file.parent.name + file.name:
            file.unlink()
            evicted.append(file.relative_to(cache).as_posix())
    return evicted
