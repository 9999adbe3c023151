"""Predict the test rows, and write the metrics, the plot data and what the report will show."""

import time

from lowdim import fitting
from lowdim.datasets.store import open_dataset, open_rows
from lowdim.evaluation.assessment import Part, assess
from lowdim.project import paths
from lowdim.report.tables import save_csv, write_metrics
from lowdim.stages.job import Job


def run(job: Job) -> None:
    dataset, split = open_dataset(paths.FOLDERS["download"]), job.load("prepare", "split")
    train, test = (
        Part(
            index,
            open_rows(paths.FOLDERS["cache"] / name),
            open_rows(paths.FOLDERS["reduce"] / name),
            dataset.labels_at(index),
        )
        for name, index in (("train", split.train), ("test", split.test))
    )
    recipe, reducer = job.load("prepare", "recipe"), job.load("reduce", "reducer")
    classifier, predicted = job.load("train", "classifier"), None
    if classifier is not None and len(split.test):
        fitting.predict(
            classifier, test.reduced[:1]
        )  # loads compiled code, which is no cost per row
        started = time.perf_counter()
        predicted = fitting.predict(classifier, test.reduced)
        job.seconds["predict"] = time.perf_counter() - started
    result = assess(
        dataset, recipe, reducer, classifier, train, test, predicted, split.groups, job.seed
    )

    write_metrics(job.output(paths.METRICS), result.metrics)
    save_csv(
        job.output(paths.CLASSES),
        result.class_report,
        ["class", "precision", "recall", "f1", "support"],
    )
    save_csv(
        job.output(paths.PLOTS / "variance.csv"),
        result.variance,
        ["n_components", "cumulative_variance"],
    )
    save_csv(
        job.output(paths.PLOTS / "confusion.csv"),
        result.confusion,
        ["actual", "predicted", "count"],
    )
    save_csv(job.folder / "predictions.csv", result.predictions)
    job.save("exhibits", [exhibit for exhibit in result.exhibits if exhibit])
