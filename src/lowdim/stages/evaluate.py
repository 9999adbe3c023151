"""Predict the test rows, and write the metrics, the plot data and what the report will show."""

from lowdim.pipeline.evaluating import TABLES, evaluate
from lowdim.project import paths, stored
from lowdim.stages.job import Job
from lowdim.storage.tables import rounded_metrics, save_csv, save_json

# DVC's plots need the columns even where there are no rows.
_PLOTS = {
    "classes": (paths.CLASSES, ["class", "precision", "recall", "f1", "support"]),
    "variance": (paths.VARIANCE, ["n_components", "cumulative_variance"]),
    "confusion": (paths.CONFUSION, ["actual", "predicted", "count"]),
}


def run(job: Job) -> None:
    workspace = job.workspace
    found = evaluate(
        job.spec,
        stored.prepared(workspace),
        workspace.load("reduce", "reducer"),
        stored.sides(workspace, "reduce"),
        workspace.load("reduce", "screening"),
        workspace.load("train", "trained"),
    )
    if evidence := workspace.load("choose", "decision").evidence:
        found = found.with_more(evidence.metrics(), candidates=evidence.table())
    save_json(job.staging / paths.METRICS, found.metrics)
    for name, (path, columns) in _PLOTS.items():
        save_csv(job.staging / path, found.tables.get(name, []), columns)
    for name in set(TABLES).difference(_PLOTS):
        save_csv(job.folder / f"{name}.csv", found.tables.get(name, []))
    job.save("metrics", rounded_metrics(found.metrics))
    job.save("account", found.account)
    job.save("scene", found.scene)
    job.save("exhibits", found.exhibits)
    job.seconds["predict"] = found.predict_seconds
