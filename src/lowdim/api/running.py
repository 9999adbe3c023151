"""`lowdim.run`."""

from typing import Any

from lowdim.api.execution import execute
from lowdim.api.given import dataset_setting
from lowdim.api.keywords import as_keyword, keywords_for, params_from
from lowdim.api.notebook import status_line
from lowdim.api.result import Result
from lowdim.datasets.in_memory import InMemory
from lowdim.errors import LowdimError, worded_for
from lowdim.pipeline.catalogue import Params


def run(data: Any = None, label: Any = None, group: Any = None, **settings: Any) -> Result:
    """Read the data, fit and score a model, and run a study, all as a project would.

    It writes no file; `result.save(folder)` does.

    Parameters
    ----------
    data : path, DataFrame, array or sparse matrix
        A path is a table, a folder of images, or a file of arrays. Leave it out for a built-in
        data set, such as `dataset="digits"`.
    label, group : column name, or array with one value per row
        A label may also be a file. Rows of one group stay on one side of every split.
    **settings
        `dataset`, `prepare`, `reducer`, `classifier`, `regressor`, `study`, `compute` and `plot`
        each take a choice's name, or a dict of options with or without a `name`. A reducer or a
        model may also be a scikit-learn estimator. `metric`, `calibrate`, `seed` and `experiment`
        take a value.

    Examples
    --------
    >>> result = lowdim.run("spectra.csv", "variety", study="sweep")  # doctest: +SKIP
    >>> result = lowdim.run(X, y, reducer={"n_components": 20}, classifier="knn")  # doctest: +SKIP
    """
    with worded_for(as_keyword), status_line():
        dataset = dataset_setting(data, label, group, settings.get("dataset"))
        if dataset is None and not settings.get("experiment"):
            raise LowdimError("There is no data. Give a path, a DataFrame or an array.")
        return execute(params_from(settings | {"dataset": dataset}), _call_for)


def _call_for(params: Params) -> str:
    arguments = []
    for option, name in (("path", "data"), ("label", "label")):
        if (value := params["dataset"].get(option)) is not None:
            shown = repr(value if isinstance(value, int) else str(value))
            arguments.append(name if isinstance(value, InMemory) else shown)
    if isinstance(params["dataset"].get("group"), InMemory):
        arguments.append("group=group")
        params = params | {"dataset": params["dataset"] | {"group": None}}
    arguments += [f"{key}={' '.join(repr(v).split())}" for key, v in keywords_for(params).items()]
    return f"lowdim.run({', '.join(arguments)})"
