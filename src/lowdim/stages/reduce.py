"""Fit the reducer on the training rows, and project both sides."""

from lowdim.numerics.workers import connect
from lowdim.pipeline.modelling import reduce
from lowdim.project import stored
from lowdim.stages.job import Job


def run(job: Job) -> None:
    prepared = stored.prepared(job.workspace)
    with connect(job.spec.compute.scheduler):
        reduced = reduce(job.spec.method, prepared.features, prepared.labels.train)
    job.note(*reduced.notes)
    job.save("reducer", reduced.reducer.estimator)
    stored.save_sides(job.folder, reduced.rows)
    job.seconds["fit"] = reduced.reducer.seconds
