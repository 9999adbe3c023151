"""Predict the test rows, and write the metrics, the plot data and what the report will show."""

from lowdim.pipeline.evaluating import evaluate
from lowdim.project import paths, stored
from lowdim.report.tables import rounded_metrics, save_csv, save_json
from lowdim.stages.job import Job

# DVC's plots need the columns even where there are no rows.
_PLOTS = {
    "classes": (paths.CLASSES, ["class", "precision", "recall", "f1", "support"]),
    "variance": (paths.VARIANCE, ["n_components", "cumulative_variance"]),
    "confusion": (paths.CONFUSION, ["actual", "predicted", "count"]),
}


def run(job: Job) -> None:
    workspace = job.workspace
    found = evaluate(
        stored.prepared(workspace),
        workspace.load("reduce", "reducer"),
        stored.sides(workspace, "reduce"),
        workspace.load("train", "classifier"),
        job.spec.seed,
    )
    save_json(job.staging / paths.METRICS, found.metrics)
    for name, (path, columns) in _PLOTS.items():
        save_csv(job.staging / path, found.tables.get(name, []), columns)
    save_csv(job.folder / "predictions.csv", found.tables.get("predictions", []))
    job.save("metrics", rounded_metrics(found.metrics))
    job.save("exhibits", found.exhibits)
    job.seconds["predict"] = found.predict_seconds
