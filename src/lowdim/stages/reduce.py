"""Fit the reducer on the training rows, project both sides, and learn what a familiar row is."""

from lowdim.numerics.workers import connect
from lowdim.pipeline.modelling import reduce
from lowdim.pipeline.screening import screen
from lowdim.project import stored
from lowdim.stages.job import Job


def run(job: Job) -> None:
    prepared = stored.prepared(job.workspace)
    method = job.settled.method(prepared.dataset.is_regression)
    with connect(job.spec.compute.scheduler):
        reduced = reduce(method, prepared.features, prepared.labels.train)
    job.note(*reduced.notes)
    job.save("reducer", reduced.reducer.estimator)
    job.save("screening", screen(prepared, reduced.reducer.estimator, method))
    stored.save_sides(job.folder, reduced.rows)
    job.seconds["fit"] = reduced.reducer.seconds
