"""The user's own files: where they are, and a hash of what they hold.

They are not DVC dependencies, because DVC would commit those to an experiment's git ref.
"""

import json
import os
import time
from pathlib import Path
from typing import Any

from lowdim.choice import Choice
from lowdim.digests import hash_file, hash_value
from lowdim.errors import LowdimError
from lowdim.project import paths
from lowdim.project.files import atomically
from lowdim.project.stamps import read_stamp

_PATH_OPTIONS = ("path", "test_path")
_MAYBE_PATH_OPTIONS = ("label", "test_label", "group")  # of arrays: a name, or else a file
_FILE_SUFFIXES = (".npy", ".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".gz")
_SETTLED_NS = 2 * 10**9  # a file changed this recently could change again within one clock tick


def input_paths(root: Path, dataset: dict[str, Any]) -> dict[str, Path]:
    options = [option for option in _PATH_OPTIONS if dataset.get(option) is not None]
    if dataset["_target_"] == "lowdim.datasets.Arrays":
        options += [o for o in _MAYBE_PATH_OPTIONS if _names_a_file(root, str(dataset.get(o)))]
    return {option: paths.from_home(str(dataset[option]), root) for option in options}


def open_source(root: Path, dataset: dict[str, Any], seed: int) -> Any:
    """The configured source, with its paths made absolute."""
    located = {option: str(path) for option, path in input_paths(root, dataset).items()}
    return Choice.from_config(dataset | located).build(seed)


def known_inputs(root: Path, dataset: dict[str, Any]) -> dict[str, str | None]:
    """Each file's hash; for an absent one, the hash that the last `download` recorded, if any."""
    recorded = (read_stamp(root / paths.FOLDERS["download"] / "stamp.json") or {}).get("inputs", {})
    memory = root / paths.SCRATCH / "inputs"
    return {
        option: _hash_tree(path, memory) if path.exists() else recorded.get(option)
        for option, path in input_paths(root, dataset).items()
    }


def absent_error(root: Path, dataset: dict[str, Any], option: str) -> LowdimError:
    if dataset[option] == "???":
        return LowdimError(f"dataset={dataset['name']} needs a path. Add -S dataset.{option}=...")
    return LowdimError(
        f"dataset.{option} is {input_paths(root, dataset)[option]}, which does not exist. Correct "
        "it (a relative path starts at the project's folder), or `dvc pull` a shared run."
    )


def _names_a_file(root: Path, value: str) -> bool:
    dotted_file = "." in value and paths.from_home(value, root).is_file()
    return dotted_file or "/" in value or value.lower().endswith(_FILE_SUFFIXES)


def _hash_tree(path: Path, memory: Path) -> str:
    """Files that look untouched since the last time are not read again."""
    files = {"": str(path)}
    if path.is_dir():
        files, start = {}, len(str(path))
        for folder, subfolders, names in os.walk(path, followlinks=True):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            found = (f"{folder}/{name}" for name in names if not name.startswith("."))
            files |= {file[start:]: file for file in found}
    stats = {name: os.stat(file) for name, file in files.items()}  # noqa: PTH116
    state = [
        (name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns)
        for name, s in sorted(stats.items())
    ]
    record = memory / hash_value([str(path), state])
    if record.exists():
        return str(json.loads(record.read_text()))
    settled = all(time.time_ns() - stat.st_ctime_ns > _SETTLED_NS for stat in stats.values())
    digest = hash_value({name: hash_file(Path(file)) for name, file in files.items()})
    if settled:
        memory.mkdir(parents=True, exist_ok=True)
        with atomically(record) as partial:
            partial.write_text(json.dumps(digest))
    return digest
