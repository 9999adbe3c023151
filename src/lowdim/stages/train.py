"""Fit the classifier on the reduced training rows. Without labels there is none."""

from lowdim.pipeline.modelling import train
from lowdim.project import stored
from lowdim.stages.job import Job


def run(job: Job) -> None:
    labels = stored.dataset(job.workspace).labels_at(job.workspace.load("prepare", "split").train)
    classifier = train(job.spec.method, stored.sides(job.workspace, "reduce").train, labels)
    job.note(*classifier.notes)
    job.save("classifier", classifier.estimator)
    job.seconds["fit"] = classifier.seconds
