"""Fit the classifier or the regressor on the reduced rows. Without labels there is none."""

from dataclasses import replace

from lowdim.project import stored
from lowdim.search.training import train
from lowdim.stages.job import Job


def run(job: Job) -> None:
    reduced = stored.sides(job.workspace, "reduce").train
    evidence = job.workspace.load("choose", "decision").evidence
    trained = train(job.settled, stored.prepared(job.workspace), reduced, evidence)
    job.note(*trained.notes)
    job.save("trained", replace(trained, seconds=None))  # a time would never repeat
    job.seconds["fit"] = trained.seconds
