"""What a project's last run fitted, and how that stands to the last study's advice."""

import sys

from sklearn.pipeline import Pipeline

from lowdim.pipeline.preprocessor import assemble
from lowdim.pipeline.recommendation import departures, settled
from lowdim.project import advice, paths, stored
from lowdim.project.workspace import Workspace


def fitted_model(workspace: Workspace) -> tuple[Pipeline, dict[str, str]]:
    """The model, and the recommended settings that it lacks. A stale one is refused."""
    workspace.require_fresh("train")
    sys.path.append(str(workspace.root / paths.SOURCE))  # for the user's own estimators
    dataset = stored.dataset(workspace)
    model = assemble(
        dataset.layout,
        workspace.spec.following(workspace.chosen).method(dataset.is_regression),
        workspace.load("prepare", "recipe"),
        workspace.load("reduce", "screening").familiar,
        workspace.load("reduce", "reducer"),
        workspace.load("train", "trained").model,
    )
    n_components = stored.sides(workspace, "reduce").train.shape[1]
    params = settled(workspace.params, workspace.chosen)
    return model, departures(params, advice.latest(workspace), n_components)
