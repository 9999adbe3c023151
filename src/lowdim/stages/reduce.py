"""Fit the reducer on the training rows, and project both sets."""

from lowdim import fitting
from lowdim.datasets.store import open_dataset, open_rows, save_rows
from lowdim.project import paths
from lowdim.stages.job import Job


def run(job: Job) -> None:
    train, test = (open_rows(paths.FOLDERS["cache"] / part) for part in ("train", "test"))
    labels = open_dataset(paths.FOLDERS["download"]).labels_at(job.load("prepare", "split").train)
    with job.on_cluster():
        fitted = fitting.fit(job.choice("reducer").build(job.seed), train, labels)
        reducer = fitted.estimator
        save_rows(job.folder / "train", reduced := fitting.transform(reducer, train))
        save_rows(
            job.folder / "test", fitting.transform(reducer, test) if test.shape[0] else reduced[:0]
        )
    job.note(*fitted.notes, *getattr(reducer, "remarks", list)())
    job.save("reducer", reducer)
    job.seconds["fit"] = fitted.seconds
