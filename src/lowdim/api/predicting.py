"""`lowdim.predict`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from lowdim.errors import LowdimError
from lowdim.pipeline import applying
from lowdim.pipeline.doubts import doubts
from lowdim.pipeline.exchange import load_model


def predict(model: Any, data: Any) -> Any:
    """The table of the command `lowdim predict`, as a DataFrame. `attrs["notes"]` has its notes.

    Parameters
    ----------
    model : Result, Pipeline or path
        A run's result, a model of lowdim's, or an exported file.
    data : DataFrame, array, sparse matrix, path, or list of texts or images
        A DataFrame keeps its index, and a file's rows are named as the command names them.
    """
    import pandas as pd

    is_a_file = isinstance(model, str | os.PathLike)
    pipeline = load_model(model) if is_a_file else getattr(model, "model", model)
    if not isinstance(pipeline, Pipeline) or "prepare" not in pipeline.named_steps:
        raise LowdimError("`model` is not lowdim's. Give a run's result, its model, or an export.")
    if isinstance(data, str | os.PathLike):
        dataset = applying.read_input(pipeline, Path(data).expanduser())
        heading, names = dataset.row_names(np.arange(len(dataset)))
        index = pd.Index(names, name=heading)
    else:
        dataset = pipeline["prepare"].read(data)
        index = (
            data.index
            if isinstance(data, pd.DataFrame | pd.Series)
            else pd.RangeIndex(len(dataset))
        )
        dataset = replace(
            dataset, ids=index.to_numpy(), layout=replace(dataset.layout, id_column="index")
        )
    found = doubts(pipeline["prepare"], dataset)
    columns, notes = applying.predictions(pipeline, dataset, found.unfamiliar)
    table = pd.DataFrame(columns, index)
    table.attrs["notes"] = dataset.notes + found.notes + notes
    return table
