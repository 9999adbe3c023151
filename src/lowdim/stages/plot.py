"""Draw the figures, write the report, and say the result."""

import json
from pathlib import Path
from typing import Any

from lowdim import __version__
from lowdim.project import composition, paths
from lowdim.project.parameters import CHOICE_GROUPS, read_yaml
from lowdim.report.figures import save_figure
from lowdim.report.page import Report, result_in_words
from lowdim.stages.job import Job

_TIMES = {
    "fit the reducer, seconds": ("reduce", "fit_seconds"),
    "fit the classifier, seconds": ("train", "fit_seconds"),
    "predict the test rows, seconds": ("evaluate", "predict_seconds"),
}


def run(job: Job) -> None:
    params, metrics, findings = job.params, _json(paths.METRICS), job.load("study", "findings")
    exhibits = (findings["exhibits"] if findings else []) + job.load("evaluate", "exhibits")
    (figures := job.output(paths.FIGURES)).mkdir()
    notes = [save_figure(e, figures / f"{e.name}.png", params["plot"]["dpi"]) for e in exhibits]
    job.note(*set().union(*notes))

    answer, *details = result_in_words(
        metrics, params["reducer"]["name"], params["classifier"]["name"]
    )
    own_result = f"This run's own model: {answer}" if findings else None
    if findings:
        answer, details = findings["answer"], [findings["detail"]]
    folders = paths.FOLDERS.values()
    notes = [_json(folder / "notes.json") for folder in folders] + [job.notes]
    libraries = [_json(folder / "stamp.json")["libraries"] for folder in folders]
    times = {
        name: _json(paths.TIMINGS / f"{stage}.json").get(key)
        for name, (stage, key) in _TIMES.items()
    }
    report = Report(
        subject=Path(params["dataset"].get("path") or params["dataset"]["name"]).name,
        answer=answer,
        details=details,
        own_result=own_result,
        adopt_command=_adopt_command(job, findings["adopt"])
        if findings and findings["adopt"]
        else None,
        notes=list(dict.fromkeys(note for group in notes for note in group)),
        metrics=metrics,
        seconds={name: value for name, value in times.items() if value is not None},
        exhibits=exhibits,
        settings={
            key.removesuffix(".name")
            if key.split(".")[0] in CHOICE_GROUPS
            else key: composition.override_text(value)
            for key, value in composition.settings(params)
            if "._" not in key
        },
        versions={"lowdim": __version__}
        | {name: v for group in libraries for name, v in group.items()},
        data_hash=(paths.FOLDERS["download"] / "hash.txt").read_text(),
        command=composition.command_for(job.root, params),
    )
    job.output(paths.REPORT).write_text(report.html(figures), encoding="utf-8", newline="\n")
    print(f"\n{report.summary()}\nOpen {paths.REPORT}; the numbers are in {paths.METRICS}.\n")


def _adopt_command(job: Job, adopt: dict[str, dict[str, Any]]) -> str:
    chosen = {
        g: {"name": c["name"], "_target_": c["target"], **c["options"]} for g, c in adopt.items()
    }
    no_study = {"study": read_yaml(paths.CONF / "study" / "none.yaml"), "preset": None}
    return composition.command_for(job.root, job.params | chosen | no_study)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())
