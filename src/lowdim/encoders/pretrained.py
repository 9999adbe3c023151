"""Encode with a pretrained network. Only the items that its cache lacks reach the network."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lowdim.datasets.dataset import Dataset
from lowdim.encoders import hub
from lowdim.encoders.base import Encoder
from lowdim.encoders.encodings import Encodings
from lowdim.errors import Cure, LowdimError, spell
from lowdim.numerics import resources
from lowdim.numerics.blocks import map_rows, rows_per_block, spans, stack
from lowdim.numerics.progress import progress, tell
from lowdim.registry import HOMES
from lowdim.storage.digests import PACKAGE, hash_sources, hash_value, versions

_WINDOW = 8192  # items that are sorted into batches together
_CODE = ("encoders/networks.py", "datasets/images/decoding.py")  # that an encoding rests on


@dataclass(frozen=True, kw_only=True)
class Pretrained(Encoder):
    """`model` is a name on the hub, or a folder's absolute path."""

    model: str | Path | None = None
    revision: str | None = None
    prefix: str | None = None
    query_prefix: str | None = None

    def encode(self, dataset: Dataset, cache: Path | None, are_queries: bool = False) -> Dataset:
        layout, pinned = dataset.layout, self
        if not (is_text := bool(layout.text_columns)):
            dataset = _with_pictures(dataset)
        items: Any = dataset.items
        if is_text and not self.model and hub.in_another_script(items):
            raise LowdimError(
                "The default model knows English, and these texts are in another script.",
                Cure("use {}", "encoder.model", hub.FOR_ANY_LANGUAGE),
            )
        if not layout.encoder:
            model = hub.model_for(self.model, is_text)
            pinned = replace(self, model=str(model), revision=hub.revision_of(model, self.revision))
        rows, limits = pinned._embed(items, is_text, cache, are_queries)

        plural = "queries" if are_queries else "texts" if is_text else "images"
        by = f"{pinned.model}{', for English' * (is_text and not self.model)}"
        notes = [f"The {plural} are encoded by {by}, at revision {pinned.revision!s:.12}."]
        notes *= not layout.encoder
        if n_cut := np.count_nonzero(limits):
            notes.append(
                f"{n_cut:,} of {len(rows):,} {plural} were cut at the model's limit of "
                f"{limits.max():,} tokens."
            )
        own, vectors = dataset.rows, rows
        if n_own := own.shape[1] * is_text:
            index, width = np.arange(len(rows)), n_own + rows.shape[1]
            rows = map_rows(lambda part: np.hstack([own[part], vectors[part]]), index, width)
        dataset = replace(dataset, notes=dataset.notes + notes)
        return pinned._encoded(dataset, rows, embedding=[n_own, rows.shape[1]])

    def _embed(
        self, items: np.ndarray, is_text: bool, cache: Path | None, are_queries: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The vectors, and for each the limit that it was cut at, or 0."""
        keys = [_digest(item) for item in progress(items, "Looking in the cache")]
        prefix = self.query_prefix if are_queries else self.prefix
        with Encodings(cache and cache / f"{self._identity(prefix, are_queries)}.sqlite") as known:
            first = {key: row for row, key in reversed(list(enumerate(keys))) if key not in known}
            if new := sorted(first.values()):
                from lowdim.encoders import networks  # torch takes longer than a full cache

                network = networks.load(str(self.model), str(self.revision), is_text)
                # Fixed windows, so that a run that is resumed makes the batches that were left.
                windows = np.split(new, np.flatnonzero(np.diff(np.array(new) // _WINDOW)) + 1)
                with progress(None, "Encoding", len(new)) as bar:
                    for window in windows:
                        for batch in networks.run(network, items[window], prefix, are_queries):
                            # Hashed anew, in case a file has changed since it was looked up.
                            digests = map(_digest, items[window[batch.places]])
                            known.add(digests, batch.vectors, batch.limits)
                            bar.update(len(batch.places))
            if cache and (n_cached := sum(key not in first for key in keys)):
                tell(f"Encoded {len(new):,}, and took {n_cached:,} from the cache.")
            step = rows_per_block(known.vectors(keys[:1]).size)
            blocks = (known.vectors(keys[part]) for part in spans(len(keys), step))
            return stack(blocks, len(keys)), known.limits(keys)

    def _identity(self, *settings: Any) -> str:
        """Of all that an item's vector depends on, beside the item."""
        libraries = versions(HOMES["lowdim.encoders.Pretrained"].libraries)
        code = hash_sources(PACKAGE, [PACKAGE / file for file in _CODE])
        return hash_value([self.revision, settings, libraries, code, resources.current().device])


def _with_pictures(dataset: Dataset) -> Dataset:
    """The small pictures that the source read become previews. Without files, they are items."""
    layout = dataset.layout
    if dataset.items is not None and layout.encoder:
        return dataset
    if not layout.image_shape or not layout.pixel_max:
        raise LowdimError(
            "The encoder pretrained takes text or images, and this data has neither.",
            Cure("name a table's columns of text with {}", "dataset.text"),
            Cure("use {}", "encoder", "auto"),
        )
    if layout.selected:
        raise LowdimError(f"A network takes whole images. Leave out {spell('dataset.columns')}.")
    if layout.image_shape[2:] not in ([], [3]):
        raise LowdimError(
            f"A network takes grey or colour images, and these have {layout.image_shape[2]} "
            "channels.",
            Cure("use {}", "encoder", "pixels"),
        )
    shades = np.float32(255 / layout.pixel_max)
    rows = map_rows(lambda b: np.rint(b * shades).clip(0, 255).astype(np.uint8), dataset.rows)
    pictures = rows.reshape(len(rows), *layout.image_shape)
    items = pictures if dataset.items is None else dataset.items
    return replace(dataset, items=items, previews=pictures)


def _digest(item: str | Path | np.ndarray) -> bytes:
    if isinstance(item, Path):
        with item.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    content = item.encode() if isinstance(item, str) else f"{item.shape}".encode() + item.tobytes()
    return hashlib.sha256(content).digest()
