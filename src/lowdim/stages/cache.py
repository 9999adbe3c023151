"""Apply the recipe, block by block, and keep the features as float32 memmaps."""

from lowdim.pipeline.preparing import apply_recipe
from lowdim.project import stored
from lowdim.stages.job import Job


def run(job: Job) -> None:
    split, recipe = (job.workspace.load("prepare", entry) for entry in ("split", "recipe"))
    prepared = apply_recipe(stored.dataset(job.workspace), split, recipe)
    stored.save_sides(job.folder, prepared.features)
