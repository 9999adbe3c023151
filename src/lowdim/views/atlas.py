"""All that the map can tell of each of its rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lowdim.datasets.dataset import EXCERPT, as_texts
from lowdim.evaluation.familiarity import REASONS
from lowdim.numerics.blocks import dense, map_rows
from lowdim.views.scene import HELD_OUT, TEST, TRAIN, Places, Scene
from lowdim.views.viewer import Viewer, drawable

_SETS = ["train", "train, held out", "test"]
_MOST_VALUES = 12  # of a table; of a wider one, the leading features are shown
_CHARACTERS, _SHORTEST = 1_500_000, 60  # of all texts; of each
_SPECTRUM_CELLS, _SPECTRUM_POINTS = 600_000, (24, 200)
_MOST_LEVELS, _MOST_NUMBERED = 100, 20
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d\d?)?")


@dataclass(frozen=True)
class Column:
    """With `levels`, its values are places among those. NaN is no value."""

    name: str
    role: str
    values: np.ndarray
    levels: list[str] | None = None
    colours_as: str | None = None  # its entry in the choice of colours

    @classmethod
    def of_texts(cls, name: str, role: str, texts: np.ndarray) -> Self:
        """They can colour the map if few differ, or if they are measurements."""
        levels, codes = np.unique(texts, return_inverse=True)
        filled = [level for level in levels if level]
        are_ids = len(filled) > 0.9 * len(texts) and not any("." in level for level in filled)
        if len(filled) > _MOST_NUMBERED and not are_ids and all(map(_NUMBER.fullmatch, filled)):
            numbers = np.array([float(level or "nan") for level in levels])
            return cls(name, "value", numbers[codes], None, name)
        if not 1 < len(levels) <= min(_MOST_LEVELS, len(texts) / 2):
            return cls(name, role, texts)
        return cls(name, role, codes, levels.tolist(), name)

    def renamed(self, name: str) -> Self:
        return replace(self, name=name, colours_as=self.colours_as and name)


@dataclass(frozen=True)
class Atlas:
    """Everything is in the order of `places`."""

    places: Places
    columns: list[Column]
    pictures: np.ndarray | None  # as bytes
    spectra: np.ndarray | None
    shade_title: str  # of the target, or of the position

    def __len__(self) -> int:
        return len(self.places.index)

    def column(self, *roles: str) -> Column | None:
        """The first that it has of these."""
        return next((c for role in roles for c in self.columns if c.role == role), None)

    def flagged(self, role: str) -> np.ndarray:
        """The places of the rows that are wrong, or unfamiliar."""
        column = self.column(role)
        return np.flatnonzero(column.values > 0 if column else [])


def atlas_of(viewer: Viewer, scene: Scene) -> Atlas:
    rows = scene.places.index
    heading, names = viewer.dataset.row_names(rows)
    ours = [*_of_labels(viewer, scene), *_of_findings(viewer, scene)]
    theirs = [
        Column(heading, "name", np.array(names)),
        *_texts(viewer, rows),
        *_values(viewer, scene),
    ]
    taken = {word for column in ours for word in (column.name, column.colours_as)}
    name, *theirs = (c.renamed(f"{c.name} (data)") if c.name in taken else c for c in theirs)
    pictures, spectra = _pictures(viewer, rows), _spectra(viewer, rows)
    return Atlas(
        scene.places, [name, *ours, *theirs], pictures, spectra, viewer.colours["shade_title"]
    )


def _of_labels(viewer: Viewer, scene: Scene) -> Iterator[Column]:
    dataset, rows, verdicts = viewer.dataset, scene.places.index, scene.verdicts
    classes = dataset.classes
    levels = list(map(str, classes)) or None

    def coded(labels: Any) -> np.ndarray:
        return np.searchsorted(classes, labels) if levels else labels

    def spread(values: np.ndarray) -> np.ndarray:
        assert verdicts
        everyone = np.full(len(dataset), np.nan)
        everyone[verdicts.rows] = values
        return everyone[rows]

    if dataset.position is not None:
        yield Column("position", "position", dataset.position[rows], None, "position")
    if dataset.labels is None:
        return
    actual = coded(dataset.labels[rows])
    yield Column("actual", "actual", actual, levels, "class" if levels else "target")
    if not verdicts:
        return
    predicted = spread(coded(verdicts.predicted))
    yield Column("predicted", "predicted", predicted, levels, "prediction")
    if verdicts.sureness is not None and not np.isnan(verdicts.sureness).all():
        yield Column(
            "probability", "probability", spread(verdicts.sureness).round(4), None, "probability"
        )
    if not levels:
        yield Column("error", "error", _rounded(predicted - actual), None, "error")
    if verdicts.is_wrong is not None:
        words = ["right", "wrong"] if levels else ["within the interval", "outside the interval"]
        yield Column("verdict", "wrong", spread(verdicts.is_wrong), words, "mistake")


def _of_findings(viewer: Viewer, scene: Scene) -> Iterator[Column]:
    rows = scene.places.index
    if scene.clusters is not None:
        levels = list(map(str, range(scene.clusters.max() + 1)))
        yield Column("cluster", "cluster", scene.clusters[rows], levels, "cluster")
    is_held_out = np.isin(rows, scene.verdicts.rows if scene.verdicts else [])
    sets = np.where(scene.is_test[rows], TEST, np.where(is_held_out, HELD_OUT, TRAIN))
    yield Column("set", "set", sets, _SETS, "set" if np.ptp(sets) else None)
    if scene.groups is not None:  # a number could pass for one of the user's, so a row names each
        _, firsts, members, sizes = np.unique(scene.groups, True, True, True)
        shown = np.unique(members[rows][sizes[members[rows]] > 1])
        heading, names = viewer.dataset.row_names(firsts[shown])
        codes = np.where(sizes[members[rows]] > 1, np.searchsorted(shown, members[rows]), np.nan)
        if levels := [f"with {heading} {name}" for name in names]:
            yield Column("group", "group", codes, levels, "group")
    yield Column("unfamiliar", "unfamiliar", scene.doubts[rows], ["no", *REASONS], "unfamiliarity")


def _texts(viewer: Viewer, rows: np.ndarray) -> Iterator[Column]:
    """Cut shorter where they are so many that the page would grow too large."""
    texts = {name: as_texts(values) for name, values in viewer.texts_of(rows).items()}
    for name, values in viewer.dataset.asides.items():
        texts[f"{name} (data)" if name in texts else name] = values[rows]
    lengths = np.array([np.strings.str_len(values) for values in texts.values()])
    cuts = range(EXCERPT, _SHORTEST, -20)
    cut = next((cut for cut in cuts if np.minimum(lengths, cut).sum() <= _CHARACTERS), _SHORTEST)
    for name, values in texts.items():
        excerpts = [text if len(text) < cut else f"{text[: cut - 1]}…" for text in values]
        yield Column.of_texts(name, "text", np.array(excerpts, object))


def _values(viewer: Viewer, scene: Scene) -> Iterator[Column]:
    """As the file has them."""
    dataset, recipe, layout = viewer.dataset, viewer.recipe, viewer.dataset.layout
    if viewer.shape or (layout.encoder and not layout.n_own):
        return
    n_own = layout.n_own or len(recipe.offset) + len(recipe.categorical)
    names = layout.column_names(n_own)[:n_own]
    sources = dict(zip(viewer.names, recipe.source_columns().tolist(), strict=False))
    sources |= {name: column for column, name in enumerate(names)}
    leading = [sources[name] for name in scene.leading if sources.get(name, n_own) < n_own]
    columns = list(dict.fromkeys([*leading, *range(n_own)] if n_own <= _MOST_VALUES else leading))
    if not columns:
        return
    cells = map_rows(lambda part: dense(dataset.rows[part][:, columns]), scene.places.index, n_own)
    for column, values in zip(columns, cells.T, strict=True):
        if column in recipe.categorical:
            texts = np.array([dataset.level_names[code] for code in values.tolist()], object)
            yield Column.of_texts(names[column], "value", texts)
        else:  # by way of text, so that float32's 0.1 stays 0.1
            exact = values.astype(str) if values.dtype == np.float32 else values
            yield Column(names[column], "value", exact.astype(float), None, names[column])


def _pictures(viewer: Viewer, rows: np.ndarray) -> np.ndarray | None:
    if not (size := viewer.thumbnail_size):
        return None
    from PIL import Image

    def thumbnails(part: np.ndarray) -> np.ndarray:
        pixels = np.rint(255 * drawable(np.asarray(viewer.pictures_of(part)))).astype(np.uint8)
        if pixels.shape[1:3] == size:
            return pixels
        return np.array([Image.fromarray(picture).resize(size[::-1]) for picture in pixels])

    return map_rows(thumbnails, rows, viewer.recipe.n_features)


def _spectra(viewer: Viewer, rows: np.ndarray) -> np.ndarray | None:
    """Each point is the mean of a band, and they run along the rising axis."""
    if not viewer.spectrum:
        return None
    axis = viewer.spectrum[1]
    n_points = min(int(np.clip(_SPECTRUM_CELLS // len(rows), *_SPECTRUM_POINTS)), len(axis))
    edges = np.linspace(0, len(axis), n_points + 1).astype(int)

    def bands(part: np.ndarray) -> np.ndarray:
        return np.add.reduceat(viewer.spectra_of(part), edges[:-1], axis=1) / np.diff(edges)

    return map_rows(bands, rows, viewer.recipe.n_features)[:, :: 1 if axis[-1] > axis[0] else -1]


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.array([float(f"{value:.4g}") for value in values.tolist()])
