"""The first step: read the data."""

from pathlib import Path

from lowdim.datasets.dataset import Dataset
from lowdim.pipeline.inputs import absent_error, downloads, input_paths
from lowdim.pipeline.spec import Spec
from lowdim.storage.trees import unchanged


def read(spec: Spec, home: Path) -> Dataset:
    """Relative paths start at `home`."""
    files = input_paths(spec.dataset, home)
    for option, path in files.items():
        if not path.exists():
            raise absent_error(spec.dataset, option, home)
    with unchanged(files.values()):
        return spec.dataset.with_options(**files).build(spec.seed).load(downloads(home))
