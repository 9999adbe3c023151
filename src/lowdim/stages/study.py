"""Run the chosen study. With none, write empty outputs, so that nothing of an earlier one stays."""

from dataclasses import asdict
from typing import Any

from lowdim.choice import Choice
from lowdim.digests import hash_value
from lowdim.errors import LowdimError
from lowdim.project import paths, stamps
from lowdim.project.checkpoints import Checkpoints
from lowdim.report.tables import save_csv, write_metrics
from lowdim.stages.job import Job

_SWEEP_PLOT = ["n_components", "accuracy", "set"]


def run(job: Job) -> None:
    config = job.stamp["params"]["study"]
    findings = _conduct(job, Choice.from_config(config)) if config["_target_"] else None
    tables = findings.tables if findings else {"none": []}

    write_metrics(
        job.output(paths.STUDY_METRICS), {config["name"]: findings.metrics} if findings else {}
    )
    (folder := job.output(paths.STUDY_TABLES)).mkdir()
    for name, table in tables.items():
        save_csv(folder / f"{name}.csv", table)
    curves = [
        {"n_components": row["n_components"], "accuracy": row[f"{part}_accuracy"], "set": part}
        for part in ("validation", "test")
        for row in tables.get("sweep", [])
        if row[f"{part}_accuracy"] is not None
    ]
    save_csv(job.output(paths.PLOTS / "sweep.csv"), curves, _SWEEP_PLOT)
    shown = ("answer", "detail", "exhibits")
    summary = findings and {name: getattr(findings, name) for name in shown}
    if findings and summary:
        summary["adopt"] = {group: asdict(choice) for group, choice in findings.adopt.items()}
    job.save("findings", summary)


def _conduct(job: Job, choice: Choice) -> Any:
    from lowdim.datasets.store import open_dataset, open_rows
    from lowdim.studies.base import Setting

    study, dataset = choice.build(job.seed), open_dataset(paths.FOLDERS["download"])
    if study.needs_labels and dataset.labels is None:
        raise LowdimError(
            f"study={choice.name} needs labels, and the data has none. Choose cluster or denoise."
        )
    key = hash_value([job.stamp, stamps.lineage(job.root, "study")])
    checkpoints = Checkpoints(paths.SCRATCH / "checkpoints" / key)
    if checkpoints:
        print(f"Continuing after {len(checkpoints)} finished fit(s).", flush=True)
    setting = Setting(
        dataset=dataset,
        split=job.load("prepare", "split"),
        scale=job.params["prepare"]["scale"],
        recipe=job.load("prepare", "recipe"),
        train_features=open_rows(paths.FOLDERS["cache"] / "train"),
        test_features=open_rows(paths.FOLDERS["cache"] / "test"),
        reducer=job.choice("reducer"),
        classifier=job.choice("classifier"),
        seed=job.seed,
        checkpoints=checkpoints,
    )
    with job.on_cluster():
        findings = study.run(setting)
    checkpoints.discard()
    job.note(*findings.notes)
    return findings
