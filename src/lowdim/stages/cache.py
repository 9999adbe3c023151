"""Apply the recipe, block by block, and keep the features as float32 memmaps."""

from lowdim.datasets.store import open_dataset, save_rows
from lowdim.project import paths
from lowdim.stages.job import Job


def run(job: Job) -> None:
    rows = open_dataset(paths.FOLDERS["download"]).rows
    split, recipe = job.load("prepare", "split"), job.load("prepare", "recipe")
    save_rows(job.folder / "train", recipe.transform(rows, split.train))
    save_rows(job.folder / "test", recipe.transform(rows, split.test))
