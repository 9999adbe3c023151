"""Split the rows, and learn the recipe for features from the training rows alone."""

from lowdim.pipeline.preparing import divide, learn_recipe
from lowdim.project import stored
from lowdim.stages.job import Job


def run(job: Job) -> None:
    dataset = stored.dataset(job.workspace)
    split = divide(dataset, job.spec)
    job.note(*split.notes)
    job.save("split", split)
    recipe = learn_recipe(dataset, split, job.settled.method(dataset.is_regression))
    job.note(*recipe.notes)
    job.save("recipe", recipe)
