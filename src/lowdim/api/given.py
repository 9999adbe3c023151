"""The data, labels and groups of `lowdim.run`, as the `dataset` group's options."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from lowdim.datasets.in_memory import InMemory
from lowdim.datasets.items import are_texts
from lowdim.datasets.kinds import dataset_options, kind_of
from lowdim.errors import LowdimError, spell


def dataset_setting(data: Any, label: Any, group: Any, setting: Any) -> Any:
    """`setting` is the caller's own `dataset=`."""
    options = dict(setting) if isinstance(setting, dict) else {"name": setting} if setting else {}
    if data is None:
        if label is not None or group is not None:
            raise LowdimError("`label` and `group` need `data`. Give it first.")
        return options or None
    source = _rows(data, "the")
    if (test := options.get("test_path")) is not None:
        options["test_path"] = _rows(test, "the test")
        if isinstance(options["test_path"], InMemory) and (
            kind_of(options["test_path"]) != kind_of(source)
        ):
            raise LowdimError("The test rows are another kind of data. Give both in one form.")
    for option, value, rows in (
        ("label", label, data),
        ("group", group, data),
        ("test_label", None, test),
    ):
        if (value := options.pop(option, None) if value is None else value) is not None:
            options[option] = _per_row(value, rows, option)
    label, group = options.pop("label", None), options.pop("group", None)
    text = {"text": ["text"]} if are_texts(data) else {}
    return dataset_options(source, label, group) | text | options


def _rows(data: Any, article: str) -> Path | InMemory:
    if isinstance(data, InMemory):
        return data
    if isinstance(data, str | os.PathLike):
        return Path(data).expanduser()
    if sparse.issparse(data):
        return InMemory(f"{article} matrix", sparse.csr_array(data))
    data = data.to_pandas() if hasattr(data, "to_pandas") else data
    if are_texts(data):
        import pandas as pd

        return InMemory(f"{article} texts", pd.Series(data, name="text").to_frame())
    if hasattr(data, "columns"):
        return InMemory(f"{article} DataFrame", data)
    try:
        array = data.astype(float).filled(np.nan) if np.ma.is_masked(data) else np.asarray(data)
        return InMemory(f"{article} array", array.astype(float) if array.dtype.hasobject else array)
    except (TypeError, ValueError) as error:
        raise LowdimError(
            f"`data` is not an array of numbers ({error}). Give one, a DataFrame or a path."
        ) from error


def _per_row(values: Any, data: Any, option: str) -> Any:
    """A column's name, a file, or one value per row, in the order of the rows."""
    if isinstance(values, str | int | np.integer):
        return values
    if isinstance(values, tuple) and values in getattr(data, "columns", ()):
        return str(values)  # of columns with several levels
    if isinstance(values, os.PathLike):
        return Path(values).expanduser()
    if hasattr(values, "loc") and hasattr(data, "loc") and not values.index.equals(data.index):
        raise LowdimError(
            f"{spell(f'dataset.{option}')} has another index than its data, so it could be matched "
            "by index or by position. Give it as `.loc[data.index]` for the first, or as "
            "`.to_numpy()` for the second."
        )
    return InMemory("as given", np.asarray(values))
