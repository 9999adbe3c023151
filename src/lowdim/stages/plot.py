"""Put the result into words and figures, and write the report."""

from functools import partial
from pathlib import Path
from typing import Any

from lowdim import __version__
from lowdim.datasets.dataset import Dataset
from lowdim.numerics import resources
from lowdim.pipeline.recommendation import adopted
from lowdim.project import advice, paths, stored
from lowdim.project.concurrency import files_at_rest
from lowdim.project.graph import STAGES
from lowdim.project.workspace import Workspace
from lowdim.report.findings import explain
from lowdim.report.summary import Report, commands
from lowdim.search.decision import Decision
from lowdim.stages.job import Job
from lowdim.startup import side_by_side
from lowdim.storage.files import write_text
from lowdim.views.atlas import atlas_of
from lowdim.views.viewer import Viewer

_OF_THE_DATA = ("download", "prepare", "cache", "reduce")


def run(job: Job) -> None:
    workspace, params = job.workspace, job.workspace.params
    with files_at_rest(workspace.root):
        decision, dataset = workspace.load("choose", "decision"), stored.dataset(workspace)
        tasks: list[Any] = [_page_class, partial(_commands, workspace, decision, dataset)]
        Page, worded = side_by_side(tasks, resources.current().n_jobs)
    records = {
        name: r for name in STAGES if name != job.stage.name and (r := workspace.record(name))
    }
    viewer = Viewer(dataset, workspace.load("prepare", "recipe"))
    study, scene = workspace.load("study", "result"), workspace.load("evaluate", "scene")
    report = Report(
        params=params,
        read=f"Read {viewer.dataset.describe()}.",
        metrics=workspace.load("evaluate", "metrics"),
        account=workspace.load("evaluate", "account"),
        own_exhibits=workspace.load("evaluate", "exhibits"),
        decision=decision,
        study=study and explain(study, viewer),
        atlas=atlas_of(viewer, study.in_scene(scene) if study else scene),
        data_notes=[
            note for name, r in records.items() if name in _OF_THE_DATA for note in r.notes
        ],
        fit_notes=[
            note for name, r in records.items() if name not in _OF_THE_DATA for note in r.notes
        ],
        versions={"lowdim": __version__}
        | {name: v for record in records.values() for name, v in record.stamp["libraries"].items()},
        data_hash=(workspace.folder("download") / "hash.txt").read_text(),
        places=(paths.STUDY_TABLES, Path("model.skops")),
        **worded,
    )
    page = Page(report)
    job.note(*page.notes)
    for name, content in page.figures.items():
        (job.staging / paths.FIGURES / name).write_bytes(content)
    write_text(job.staging / paths.REPORT, page.html())
    write_text(job.folder / "summary.txt", report.summary())


def _page_class() -> Any:
    from lowdim.report.page import Page  # matplotlib

    return Page


def _commands(workspace: Workspace, decision: Decision, dataset: Dataset) -> dict[str, Any]:
    """To repeat this run, to fix its choice, and to follow its advice."""
    from lowdim.project.composition import command_for  # Hydra

    root, params, next_steps = workspace.root, workspace.params, {}
    if recommended := advice.of_this_run(workspace):
        next_steps["Adopt it"] = "lowdim adopt"
        next_steps["Or try it once"] = command_for(root, adopted(params, recommended))
    return commands(params, decision, dataset, partial(command_for, root)) | {
        "next_steps": next_steps
    }
