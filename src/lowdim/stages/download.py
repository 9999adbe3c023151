"""Fetch or read the source, and keep its rows as they are."""

from lowdim.datasets.store import hash_dataset, save_dataset
from lowdim.pipeline.reading import read
from lowdim.stages.job import Job


def run(job: Job) -> None:
    dataset = read(job.spec, job.workspace.home)
    print(f"Read {dataset.describe()}.")
    job.note(*dataset.notes)
    save_dataset(job.folder, dataset)
    (job.folder / "hash.txt").write_text(hash_dataset(dataset))
