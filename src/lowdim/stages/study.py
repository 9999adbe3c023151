"""Run the chosen study. With none, write empty outputs, so that nothing of an earlier one stays."""

from typing import Any

from lowdim.project import advice, paths
from lowdim.stages.job import Job
from lowdim.storage.tables import save_csv, save_json


def run(job: Job) -> None:
    result: Any = _conduct(job) if not job.is_idle else None
    tables = result.tables() if result else {"none": []}
    metrics = {job.workspace.params["study"]["name"]: result.metrics()} if result else {}
    save_json(job.staging / paths.STUDY_METRICS, metrics)
    for name, table in tables.items():
        save_csv(job.staging / paths.STUDY_TABLES / f"{name}.csv", table)
    for name, content in (result.files() if result else {}).items():
        (job.staging / paths.STUDY_TABLES / name).write_bytes(content)
    curves = result.curves() if result else []
    save_csv(job.staging / paths.SWEEP, curves, ["n_components", "score", "metric", "set"])
    advice.save(job.folder, result.recommended() if result else {})
    job.save("result", result)


def _conduct(job: Job) -> Any:
    from lowdim.numerics.workers import connect
    from lowdim.project import stored
    from lowdim.studies.base import conduct

    prepared, decision = stored.prepared(job.workspace), job.workspace.load("choose", "decision")
    with job.checkpoints() as checkpoints, connect(job.spec.compute.scheduler):
        result = conduct(job.spec, prepared, decision, checkpoints, job.workspace.home)
    job.note(*result.notes if result else [])
    return result
