"""`lowdim.predict`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from lowdim.pipeline import applying
from lowdim.pipeline.doubts import doubts
from lowdim.pipeline.exchange import load_model


def predict(model: Pipeline | str | os.PathLike[str], data: Any) -> Any:
    """The table of the command `lowdim predict`, as a DataFrame. `attrs["notes"]` has its notes.

    Parameters
    ----------
    model : Pipeline or path
        A result's model, a loaded one, or an exported file.
    data : DataFrame, array, sparse matrix or path
        A DataFrame keeps its index, and a file's rows are named as the command names them.
    """
    import pandas as pd

    pipeline = model if isinstance(model, Pipeline) else load_model(Path(model))
    if isinstance(data, str | os.PathLike):
        dataset = applying.read_input(pipeline, Path(data).expanduser())
        heading, names = dataset.row_names(np.arange(len(dataset)))
        index = pd.Index(names, name=heading)
    else:
        dataset = pipeline["prepare"].read(data)
        index = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(len(dataset))
        dataset = replace(
            dataset, ids=index.to_numpy(), layout=replace(dataset.layout, id_column="index")
        )
    found = doubts(pipeline["prepare"], dataset)
    table = pd.DataFrame(applying.predictions(pipeline, dataset, found.unfamiliar), index)
    table.attrs["notes"] = dataset.notes + found.notes
    return table
