"""The first step: read the data, and encode its texts or images."""

from pathlib import Path

from lowdim.datasets.dataset import Dataset
from lowdim.pipeline.inputs import downloads, encodings, input_paths, with_paths
from lowdim.pipeline.spec import Spec
from lowdim.storage.trees import unchanged


def read(spec: Spec, home: Path) -> Dataset:
    """Relative paths start at `home`."""
    source, encoder = (with_paths(choice, home) for choice in (spec.dataset, spec.encoder))
    if spec.encoder.name != "auto" and source.options.get("text", False) is None:
        source = source.with_options(text=True)  # to name an encoder is to ask for the text
    with unchanged(input_paths(home, source, encoder).values()):
        dataset = source.build(spec.seed).load(downloads(home))
        return encoder.build(spec.seed).encode(dataset, encodings(home))
