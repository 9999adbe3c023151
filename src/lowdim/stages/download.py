"""Fetch or read the source, encode its texts or images, and keep the rows as they are."""

from lowdim.datasets.store import hash_dataset, save_dataset
from lowdim.pipeline.reading import read
from lowdim.project import handover
from lowdim.stages.job import Job


def run(job: Job) -> None:
    workspace = job.workspace
    dataset = handover.take(workspace.root, job.stamp, job.folder)
    if dataset is None:
        save_dataset(job.folder, dataset := read(job.spec, workspace.home))
    print(f"Read {dataset.describe()}.")
    job.note(*dataset.notes)
    (job.folder / "hash.txt").write_text(hash_dataset(dataset))
