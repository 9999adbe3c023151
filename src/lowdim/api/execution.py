"""The library's steps, one after the other."""

from collections.abc import Callable
from pathlib import Path

from lowdim import __version__
from lowdim.api.result import Result
from lowdim.datasets.store import hash_dataset
from lowdim.numerics import resources
from lowdim.numerics.progress import announce
from lowdim.numerics.threads import serial_blas, serial_openmp
from lowdim.numerics.workers import connect
from lowdim.pipeline.catalogue import Catalogue, Params
from lowdim.pipeline.checks import checked
from lowdim.pipeline.evaluating import evaluate
from lowdim.pipeline.inputs import input_paths
from lowdim.pipeline.libraries import libraries_of, versions
from lowdim.pipeline.modelling import reduce, train
from lowdim.pipeline.preparing import divide, prepare
from lowdim.pipeline.preprocessor import assemble
from lowdim.pipeline.reading import read
from lowdim.pipeline.recommendation import adopted
from lowdim.pipeline.spec import Spec
from lowdim.report.findings import explain
from lowdim.report.summary import Report
from lowdim.report.tables import rounded_metrics
from lowdim.studies.base import conduct
from lowdim.views.viewer import Viewer


def execute(
    params: Params, command_for: Callable[[Params], str], say: Callable[[str], None] = announce
) -> Result:
    """`command_for` words a run as the front's user would ask for it. `say` hears what was read."""
    spec, home = checked(Catalogue().written_out(params)), Path.cwd()
    method, compute = spec.method, spec.compute
    with (
        resources.compute(compute.n_jobs, compute.memory, compute.device),
        serial_blas,
        serial_openmp(),
    ):
        announce("Reading")
        dataset = read(spec, home)
        say(description := f"Read {dataset.describe()}.")
        prepared = prepare(dataset, divide(dataset, spec), method)
        with connect(compute.scheduler):
            announce(f"Fitting {spec.reducer.name}")
            reduced = reduce(method, prepared.features, prepared.labels.train)
            announce(f"Fitting {spec.classifier.name}")
            classifier = train(method, reduced.rows.train, prepared.labels.train)
            fitted = reduced.reducer.estimator, classifier.estimator
            announce("Scoring")
            found = evaluate(prepared, fitted[0], reduced.rows, fitted[1], spec.seed)
            announce("Study")
            study = conduct(spec, prepared, checkpoints={})

    recommended = study.recommended() if study else {}
    steps = dataset, prepared.split, reduced, classifier, study
    seconds = {
        "fit the reducer, seconds": reduced.reducer.seconds,
        "fit the classifier, seconds": classifier.seconds,
        "predict the test rows, seconds": found.predict_seconds,
    }
    report = Report(
        params=params,
        read=description,
        metrics=rounded_metrics(found.metrics),
        own_exhibits=found.exhibits,
        study=explain(study, Viewer(dataset, prepared.recipe)) if study else None,
        step_notes=[note for step in steps if step is not None for note in step.notes],
        versions=_versions(spec),
        data_hash=hash_dataset(dataset),
        command=command_for(params),
        next_steps={"Adopt it": command_for(adopted(params, recommended))} if recommended else {},
        seconds={name: value for name, value in seconds.items() if value is not None},
    )
    return Result(
        report,
        model=assemble(dataset.layout, method.scale, prepared.recipe, *fitted),
        tables=(study.tables() if study else {}) | found.tables,
        study={params["study"]["name"]: study.metrics()} if study else {},
        recommended=recommended,
        inputs=list(input_paths(spec.dataset, home).values()),
    )


def _versions(spec: Spec) -> dict[str, str | None]:
    chosen = (spec.dataset, spec.reducer, spec.classifier)
    libraries = {name for choice in chosen for name in libraries_of(choice.target)}
    return {"lowdim": __version__} | versions({"numpy", "scipy", "scikit-learn", *libraries})
