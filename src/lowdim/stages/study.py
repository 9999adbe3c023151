"""Run the chosen study. With none, write empty outputs, so that nothing of an earlier one stays."""

from typing import Any

from lowdim.project import advice, paths
from lowdim.project.checkpoints import Checkpoints
from lowdim.report.tables import save_csv, save_json
from lowdim.stages.job import Job
from lowdim.storage.digests import hash_value


def run(job: Job) -> None:
    result: Any = _conduct(job) if job.spec.study else None
    tables = result.tables() if result else {"none": []}
    metrics = {job.workspace.params["study"]["name"]: result.metrics()} if result else {}
    save_json(job.staging / paths.STUDY_METRICS, metrics)
    for name, table in tables.items():
        save_csv(job.staging / paths.STUDY_TABLES / f"{name}.csv", table)
    curves = result.curves() if "sweep" in tables else []
    save_csv(job.staging / paths.SWEEP, curves, ["n_components", "score", "metric", "set"])
    advice.save(job.folder, result.recommended() if result else {})
    job.save("result", result)


def _conduct(job: Job) -> Any:
    from lowdim.numerics.workers import connect
    from lowdim.project import stored
    from lowdim.studies.base import conduct

    workspace = job.workspace
    key = hash_value([workspace.stamp(job.stage), workspace.lineage(job.stage)])
    if checkpoints := Checkpoints(workspace.root / paths.SCRATCH / "checkpoints" / key):
        print(f"Continuing after {len(checkpoints)} finished fit(s).", flush=True)
    with connect(job.spec.compute.scheduler):
        result = conduct(job.spec, stored.prepared(workspace), checkpoints)
    checkpoints.discard()
    job.note(*result.notes if result else [])
    return result
