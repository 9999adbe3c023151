"""The encoders that leave pixels as they are."""

from dataclasses import dataclass, replace
from pathlib import Path

from lowdim.datasets.dataset import Dataset
from lowdim.encoders.base import Encoder
from lowdim.encoders.words import Words
from lowdim.errors import Cure, LowdimError


@dataclass(frozen=True, kw_only=True)
class Pixels(Encoder):
    def encode(self, dataset: Dataset, cache: Path | None, are_queries: bool = False) -> Dataset:
        if not (shape := dataset.layout.image_shape):
            raise LowdimError(
                "The encoder pixels takes images, and this data has none.",
                Cure("use {}", "encoder", "auto"),
            )
        n_pages = dataset.layout.n_pages or 1
        tone = "colour" if shape[2:] == [3 * n_pages] else "grey"
        pages = f", with their {n_pages} pages as channels" * (n_pages > 1)
        form = f"Images are read in {tone}, {shape[1]} wide and {shape[0]} high{pages}."
        notes = dataset.notes + [form] * (dataset.items is not None)
        return replace(dataset, items=None, notes=notes)


@dataclass(frozen=True, kw_only=True)
class Auto(Encoder):
    """Words for text, and pixels for images. Numbers need none."""

    def encode(self, dataset: Dataset, cache: Path | None, are_queries: bool = False) -> Dataset:
        if dataset.items is None:
            return dataset
        return (Words() if dataset.layout.text_columns else Pixels()).encode(dataset, cache)
