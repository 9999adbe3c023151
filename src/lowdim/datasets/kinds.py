"""Tell the kind of the user's data, and the options that read it."""

from pathlib import Path
from typing import Any

from lowdim.datasets import formats
from lowdim.datasets.images.folders import BY_FOLDER, find_images
from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.unpacking import is_libsvm
from lowdim.errors import LowdimError, spell


def kind_of(data: Path | InMemory) -> str:
    """The name of the `dataset` choice that reads it."""
    if isinstance(data, InMemory):
        return "table" if hasattr(data.values, "columns") else "arrays"
    if not data.exists():
        raise LowdimError(f"{data} does not exist. Check the path.")
    if data.is_dir():
        return "table" if formats.parquet_parts(data) else "images"
    formats.refuse_by_name(data)
    if data.suffix.lower() in formats.IMAGES:
        return "images"
    return "arrays" if formats.suffix_of(data) in formats.ARRAYS or is_libsvm(data) else "table"


def dataset_options(data: Path | InMemory, label: Any, group: Any) -> dict[str, Any]:
    """The `dataset` choice for the user's data, by its `name`. Each file is a `Path`."""
    kind = kind_of(data)
    is_file = formats.names_a_file(label, Path())
    if kind == "images" and (
        isinstance(group, InMemory) or not (is_file or label in (None, *BY_FOLDER))
    ):
        find_images(Path(data))  # for its message, if there are none
        raise LowdimError(
            "Images take their classes from their folders or from a file, and their groups from "
            f"their names. Give {spell('dataset.label')} a file or leave it out, and give "
            f"{spell('dataset.group')} a pattern."
        )
    given = {"label": label, "group": group}
    if kind == "arrays":
        from lowdim.datasets.arrays.beside import label_name
        from lowdim.datasets.arrays.opening import open_arrays

        file = open_arrays(data)
        given["label"] = label or label_name(file)
        for option, value in given.items():
            if type(value) is str and value not in file.shapes and Path(value).is_file():
                given[option] = Path(value)
    elif is_file:
        given["label"] = Path(label)
    return {"name": kind, "path": data} | {k: v for k, v in given.items() if v is not None}
