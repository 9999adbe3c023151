"""The library's steps, one after the other."""

import shlex
from collections.abc import Callable
from pathlib import Path

from lowdim import __version__
from lowdim.api.result import MODEL, Result
from lowdim.datasets.dataset import Dataset
from lowdim.datasets.splitting import Split
from lowdim.datasets.store import hash_dataset
from lowdim.numerics import resources
from lowdim.numerics.progress import announce
from lowdim.numerics.threads import serial_blas, serial_openmp
from lowdim.numerics.workers import connect
from lowdim.pipeline.catalogue import Catalogue, Params
from lowdim.pipeline.checks import checked
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.evaluating import evaluate
from lowdim.pipeline.inputs import input_paths, with_paths
from lowdim.pipeline.libraries import libraries_of
from lowdim.pipeline.modelling import reduce
from lowdim.pipeline.preparing import divide, prepare
from lowdim.pipeline.preprocessor import assemble
from lowdim.pipeline.reading import read
from lowdim.pipeline.recommendation import adopted, with_pretrained
from lowdim.pipeline.screening import screen
from lowdim.pipeline.spec import Spec
from lowdim.report.findings import explain
from lowdim.report.summary import Report
from lowdim.report.tables import LEAST_SECONDS, rounded_metrics
from lowdim.search.decision import Decision
from lowdim.search.training import train
from lowdim.storage.digests import versions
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
        resources.compute(compute.n_jobs, compute.memory, compute.device),
        serial_blas,
        serial_openmp(),
    ):
        if given.study:
            with_paths(given.study, home)  # for its message, before the slow steps
        announce("Reading")
        dataset = read(given, home)
        say(description := f"Read {dataset.describe()}.")
        split = divide(dataset, given)
        with connect(compute.scheduler):
            announce("Choosing")
            decision = _decide(given, dataset, split)
            spec, evidence = given.following(decision.settings), decision.evidence
            prepared = prepare(dataset, split, method := spec.method(dataset.is_regression))
            announce(f"Fitting {spec.reducer.name}")
            reduced = reduce(method, prepared.features, prepared.labels.train)
            screening = screen(prepared, reducer := reduced.reducer.estimator, method)
            announce(f"Fitting {method.model.name}")
            trained = train(spec, prepared, reduced.rows.train, evidence)
            announce("Scoring")
            found = evaluate(spec, prepared, reducer, reduced.rows, screening, trained)
            announce("Study")
            study = conduct(given, prepared, decision, {}, home)
        viewer = Viewer(dataset, prepared.recipe)
        atlas = atlas_of(viewer, study.in_scene(found.scene) if study else found.scene)

    if evidence:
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
        command=command_for(params),
        fixing=command_for(adopted(params, decision.settings)) if evidence else None,
        switching=command_for(other) if (other := with_pretrained(params, dataset)) else None,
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


def _decide(spec: Spec, dataset: Dataset, split: Split) -> Decision:
    if not spec.method(dataset.is_regression).is_open:
        return Decision()
    from lowdim.search.automatic import decide  # late, because a fixed run needs no search

    return decide(spec, dataset, split, checkpoints={}, nest=split.is_too_small)


def _versions(chosen: list[Choice]) -> dict[str, str | None]:
    libraries = {name for choice in chosen for name in libraries_of(choice.target)}
    return {"lowdim": __version__} | versions({"numpy", "scipy", "scikit-learn", *libraries})
