"""Tell the kind of the user's data, and the options that read it."""

from pathlib import Path
from typing import Any

from lowdim.datasets import array_files, images
from lowdim.datasets.arrays import label_name
from lowdim.datasets.in_memory import InMemory
from lowdim.errors import LowdimError, spell


def kind_of(data: Path | InMemory) -> str:
    """The name of the `dataset` choice that reads it."""
    if isinstance(data, InMemory):
        return "table" if hasattr(data.values, "columns") else "arrays"
    if not data.exists():
        raise LowdimError(f"{data} does not exist. Check the path.")
    if data.is_dir() or data.suffix.lower() in images.SUFFIXES:
        return "images"
    return "arrays" if data.suffix.lower() in array_files.SUFFIXES else "table"


def dataset_options(data: Path | InMemory, label: Any, group: Any) -> dict[str, Any]:
    """The `dataset` choice for the user's data, by its `name`. Each file is a `Path`."""
    kind = kind_of(data)
    if kind == "images" and (label not in (None, "folder") or isinstance(group, InMemory)):
        raise LowdimError(
            "Images take their classes from their folders, and their groups from their names. "
            f"Leave {spell('dataset.label')} out, and give {spell('dataset.group')} a pattern."
        )
    given = {"label": label, "group": group}
    if kind == "arrays":
        file = array_files.open_arrays(data)
        given["label"] = label or label_name(file)
        for option, value in given.items():
            if type(value) is str and value not in file.shapes and Path(value).is_file():
                given[option] = Path(value)
    return {"name": kind, "path": data} | {k: v for k, v in given.items() if v is not None}
