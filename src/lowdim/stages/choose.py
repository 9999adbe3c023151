"""Resolve whatever is `auto`. With nothing left open, write an empty decision."""

from lowdim.pipeline.catalogue import write_yaml
from lowdim.project.graph import DECIDED, decided
from lowdim.search.decision import Decision
from lowdim.stages.job import Job


def run(job: Job) -> None:
    decision = Decision() if job.is_idle else _decide(job)
    for group in DECIDED:
        choice = decision.settings.get(group)
        is_new = choice and job.spec.following({group: choice}) != job.spec
        write_yaml(job.staging / decided(group), choice.as_config() if choice and is_new else {})
    job.note(*decision.notes)
    job.save("decision", decision)


def _decide(job: Job) -> Decision:
    from lowdim.numerics.workers import connect
    from lowdim.pipeline.preparing import divide
    from lowdim.project import stored
    from lowdim.search.automatic import decide

    dataset = stored.dataset(job.workspace)
    if not job.spec.method(dataset.is_regression).is_open:
        return Decision()
    split = divide(dataset, job.spec)
    with job.checkpoints() as checkpoints, connect(job.spec.compute.scheduler):
        return decide(job.spec, dataset, split, checkpoints, nest=split.is_too_small)
