"""The library's values, opened from the folders of the stages that made them."""

from pathlib import Path

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.store import open_dataset, open_rows, save_rows
from lowdim.pipeline.preparing import Prepared, Sides
from lowdim.project.workspace import Workspace


def save_sides(folder: Path, sides: Sides) -> None:
    for side, rows in vars(sides).items():
        save_rows(folder / side, rows)


def sides(workspace: Workspace, stage: str) -> Sides:
    return Sides(*(open_rows(workspace.folder(stage) / side) for side in ("train", "test")))


def dataset(workspace: Workspace) -> Dataset:
    return open_dataset(workspace.folder("download"))


def prepared(workspace: Workspace) -> Prepared:
    split, recipe = (workspace.load("prepare", entry) for entry in ("split", "recipe"))
    return Prepared(dataset(workspace), split, recipe, sides(workspace, "cache"))
