"""The model that a project's last run fitted."""

import sys
from pathlib import Path

from sklearn.pipeline import Pipeline

from lowdim.datasets.store import open_dataset
from lowdim.model.preprocessor import assemble
from lowdim.project import paths, seal, stamps
from lowdim.project.files import load
from lowdim.project.inputs import known_inputs
from lowdim.project.parameters import read_params


def project_model(root: Path) -> Pipeline:
    """Refuses a model that the project's present settings and data would not give."""
    params, folders = (
        read_params(root),
        {stage: root / path for stage, path in paths.FOLDERS.items()},
    )
    seal.check_conf_unchanged(root, params)
    inputs = known_inputs(root, params["dataset"])
    stamps.require_fresh(root, params, stamps.STAGES["evaluate"].after.split(), inputs)
    sys.path.append(str(root / paths.SOURCE))  # for the user's own estimators
    return assemble(
        open_dataset(folders["download"]).layout,
        params["prepare"]["scale"],
        load(folders["prepare"] / "recipe.pickle"),
        load(folders["reduce"] / "reducer.pickle"),
        load(folders["train"] / "classifier.pickle"),
    )
