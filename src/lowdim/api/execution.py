"""The library's steps, one after the other."""

import shlex
from collections.abc import Callable
from pathlib import Path

from lowdim import __version__
from lowdim.api.fitting import fit
from lowdim.api.result import Result
from lowdim.datasets.store import hash_dataset
from lowdim.evaluation.tasks import Task
from lowdim.numerics import resources
from lowdim.numerics.progress import announce
from lowdim.numerics.threads import serial_blas, serial_openmp
from lowdim.numerics.workers import connect
from lowdim.pipeline.catalogue import Catalogue, Params
from lowdim.pipeline.checks import checked
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.evaluating import evaluate
from lowdim.pipeline.exchange import MODEL
from lowdim.pipeline.inputs import input_paths, with_paths
from lowdim.pipeline.libraries import libraries_of
from lowdim.pipeline.preparing import divide
from lowdim.pipeline.preprocessor import assemble
from lowdim.pipeline.reading import read
from lowdim.pipeline.recommendation import adopted
from lowdim.pipeline.screening import screen
from lowdim.report.findings import explain
from lowdim.report.summary import Report, commands
from lowdim.storage.digests import versions
from lowdim.storage.tables import LEAST_SECONDS, rounded_metrics
from lowdim.studies.base import conduct
from lowdim.views.atlas import atlas_of
from lowdim.views.viewer import Viewer


def execute(
    params: Params,
    command_for: Callable[[Params], str],
    say: Callable[[str], None] = announce,
    folder: Path = Path(),
) -> Result:
    """`command_for` words a run as the front's user would ask for it. `say` hears what was read.

    `folder` is where the result will be saved, if that is known.
    """
    catalogue = Catalogue.for_data(params["dataset"]["name"], params["preset"])
    given, home = checked(catalogue.written_out(params)), Path.cwd()
    compute = given.compute
    with (
        resources.allotted(compute.n_jobs, compute.memory, compute.device),
        serial_blas,
        serial_openmp(),
    ):
        if given.study:
            with_paths(given.study, home)  # for its message, before the slow steps
        announce("Reading")
        dataset = read(given, home)
        say(description := f"Read {dataset.describe()}.")
        split = divide(dataset, given)
        if dataset.labels is not None:
            Task.of(dataset.labels, given.metric)  # likewise
        with connect(compute.scheduler):
            decision, spec, prepared, reduced, trained = fit(
                given, dataset, split, split.is_too_small
            )
            method, reducer = spec.method(dataset.is_regression), reduced.reducer.estimator
            announce("Scoring")
            screening = screen(prepared, reducer, method)
            found = evaluate(spec, prepared, reducer, reduced.rows, screening, trained)
            announce("Study")
            study = conduct(given, prepared, decision, {}, home)
        viewer = Viewer(dataset, prepared.recipe)
        atlas = atlas_of(viewer, study.in_scene(found.scene) if study else found.scene)

    if evidence := decision.evidence:
        found = found.with_more(evidence.metrics(), candidates=evidence.table())
    recommended = study.recommended() if study else {}
    seconds = {
        "fit the reducer, seconds": reduced.reducer.seconds,
        f"fit the {method.role}, seconds": trained.seconds,
        "predict the test rows, seconds": found.predict_seconds,
    }
    report = Report(
        params=params,
        read=description,
        metrics=rounded_metrics(found.metrics),
        account=found.account,
        own_exhibits=found.exhibits,
        decision=decision,
        study=explain(study, viewer) if study else None,
        atlas=atlas,
        data_notes=[*dataset.notes, *split.notes, *prepared.recipe.notes, *reduced.notes],
        fit_notes=[
            *decision.notes,
            *trained.notes,
            *(study.notes if study else []),
        ],
        versions=_versions([spec.dataset, spec.encoder, *method.choices.values()]),
        data_hash=hash_dataset(dataset),
        places=(folder, folder / MODEL),
        **commands(params, decision, dataset, command_for),
        next_steps={"Adopt it": command_for(adopted(params, recommended))} if recommended else {},
        model_option=f" --model {shlex.quote(str(folder / MODEL))}",
        seconds={
            name: value for name, value in seconds.items() if value and value >= LEAST_SECONDS
        },
    )
    return Result(
        report,
        model=assemble(
            dataset.layout, method, prepared.recipe, screening.familiar, reducer, trained.model
        ),
        tables=(study.tables() if study else {}) | found.tables,
        study={params["study"]["name"]: study.metrics()} if study else {},
        files=study.files() if study else {},
        recommended=recommended,
        inputs=list(input_paths(home, spec.dataset, spec.encoder, spec.study).values()),
    )


def _versions(chosen: list[Choice]) -> dict[str, str | None]:
    libraries = {name for choice in chosen for name in libraries_of(choice.target)}
    return {"lowdim": __version__} | versions({"numpy", "scipy", "scikit-learn", *libraries})
