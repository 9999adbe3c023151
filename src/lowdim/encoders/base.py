"""What every encoder offers, and how a model encodes new items as it did its own."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lowdim import registry
from lowdim.datasets.dataset import EXCERPT, Dataset, Layout, as_texts
from lowdim.numerics.blocks import Rows


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """A subclass's fields are its options in `lowdim/conf/encoder/`. An export stores them."""

    def encode(self, dataset: Dataset, cache: Path | None, are_queries: bool = False) -> Dataset:
        """With rows in the place of its items. `cache` is a folder for slow work."""
        raise NotImplementedError

    def _encoded(self, dataset: Dataset, rows: Rows, **layout: Any) -> Dataset:
        stored = {"kind": type(self).__name__} | vars(self)
        previews = dataset.previews
        if dataset.layout.text_columns and dataset.items is not None:
            previews = as_texts(text[:EXCERPT] for text in dataset.items)
        changed = replace(dataset.layout, encoder=stored, **layout)
        return replace(dataset, rows=rows, layout=changed, items=None, previews=previews)


def encoder_of(layout: Layout) -> Any:
    """By lowdim's own list, so that a file cannot name other code."""
    options = dict(layout.encoder or {})
    return registry.look_up("lowdim.encoders", options.pop("kind"))(**options)


def encoded_alike(
    dataset: Dataset, cache: Path | None = None, are_queries: bool = False
) -> Dataset:
    """For new items, under the layout of those that were encoded before."""
    if not dataset.layout.encoder:
        return dataset
    return encoder_of(dataset.layout).encode(dataset, cache, are_queries)
