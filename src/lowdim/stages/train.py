"""Fit the classifier on the reduced training rows. Without labels there is none."""

from lowdim import fitting
from lowdim.datasets.store import open_dataset, open_rows
from lowdim.project import paths
from lowdim.stages.job import Job


def run(job: Job) -> None:
    labels = open_dataset(paths.FOLDERS["download"]).labels_at(job.load("prepare", "split").train)
    if labels is None:
        job.save("classifier", None)
        return
    reduced = open_rows(paths.FOLDERS["reduce"] / "train")
    fitted = fitting.fit(job.choice("classifier").build(job.seed), reduced, labels)
    job.note(*fitted.notes)
    job.save("classifier", fitted.estimator)
    job.seconds["fit"] = fitted.seconds
