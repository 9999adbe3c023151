"""Split the rows, and learn the recipe for features from the training rows alone."""

from lowdim.datasets.recipe import fit_recipe
from lowdim.datasets.splitting import split_rows
from lowdim.datasets.store import open_dataset
from lowdim.project import paths
from lowdim.stages.job import Job


def run(job: Job) -> None:
    dataset, options = open_dataset(paths.FOLDERS["download"]), dict(job.params["prepare"])
    scale = options.pop("scale")
    split = split_rows(dataset, seed=job.seed, **options)
    job.note(*split.notes)
    job.save("split", split)
    job.save("recipe", fit_recipe(dataset.rows, split.train, dataset.layout, scale))
