"""Show feature rows as the user knows them: as pictures, or else as curves."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.recipe import Recipe
from lowdim.datasets.spectra import positions_in, unit_in
from lowdim.numerics.blocks import dense
from lowdim.views.exhibits import Chart, Curves, Exhibit, Gallery, Series, Strip, Table, named_table

GALLERY_WIDTH = 10
_THUMBNAIL, _MOST_PIXELS = 64, 10_240_000
_MOST_LISTED_ASIDES = 3
_WORDS = re.compile(r"[^…()]*\w\w[^…()]*|[^…()]* = .*")  # or a category's level
MOST_NAMED = 24  # features; more are shown as a curve, or only the strongest


@dataclass(frozen=True)
class Viewer:
    dataset: Dataset
    recipe: Recipe

    @property
    def shape(self) -> list[int] | None:
        return self.dataset.layout.picture_shape

    @cached_property
    def names(self) -> list[str]:
        return self.recipe.feature_names(self.dataset.layout, self.dataset.level_names)

    @property
    def categories(self) -> dict[int, str]:
        """For each feature that stands for a level, the name of its column."""
        sources, first = self.recipe.source_columns(), len(self.recipe.offset)
        names = self.dataset.layout.names or []
        return {feature: names[sources[feature]] for feature in range(first, len(sources))}

    @property
    def has_an_embedding(self) -> bool:
        """A column of vectors may also be a spectrum."""
        return bool(self.dataset.layout.embedding) and self.axis is None

    @property
    def is_an_embedding(self) -> bool:
        """Whether that is all there is."""
        return self.has_an_embedding and self.dataset.layout.embedding == [
            0,
            self.recipe.n_features,
        ]

    @property
    def thumbnail_size(self) -> tuple[int, int] | None:
        """The height and width of a row's picture on the map, if it has one."""
        previews = self.dataset.previews
        shape = previews.shape[1:] if previews is not None and previews.ndim > 1 else self.shape
        if not shape:
            return None
        shrink = min(_THUMBNAIL / max(shape[:2]), 1)
        return max(round(shape[0] * shrink), 1), max(round(shape[1] * shrink), 1)

    @property
    def most_pictures(self) -> int | None:
        """That a report can hold."""
        size = self.thumbnail_size
        return size and _MOST_PIXELS // (max(size[0], 32) * max(size[1], 32))

    @cached_property
    def spectrum(self) -> tuple[slice, np.ndarray] | None:
        """The features that are one, and each one's wavelength or the like."""
        if not (span := (layout := self.dataset.layout).spectrum):
            return None
        first = int(self.recipe.source_columns()[: len(self.recipe.offset)].searchsorted(span[0]))
        positions = positions_in(layout.names[slice(*span)]) if layout.names else None
        axis = np.arange(*span) if positions is None else positions
        return slice(first, first + len(axis)), axis

    @property
    def axis(self) -> np.ndarray | None:
        """Each feature's place in the spectrum, if that is all there is."""
        is_whole = self.spectrum and len(self.spectrum[1]) == self.recipe.n_features
        return self.spectrum[1] if self.spectrum and is_whole else None

    @property
    def is_smooth(self) -> bool:
        """Whether a row is a picture or a spectrum, in which a feature is a place."""
        return bool(self.shape) or self.axis is not None

    @property
    def axis_title(self) -> str:
        layout = self.dataset.layout
        unit = unit_in(layout.names[layout.spectrum[0]]) if layout.names and layout.spectrum else ""
        return f"place in the spectrum, {unit}" if unit else "place in the spectrum"

    @property
    def colours(self) -> dict[str, Any]:
        """What the colours of a scatter plot stand for."""
        title = self.dataset.layout.label_column or "target"
        return {
            "classes": [str(name) for name in self.dataset.classes],
            "shade_title": title if self.dataset.is_regression else "position along the roll",
        }

    def name_as_scaled(self, feature: int) -> str:
        recipe = self.recipe
        is_moved = feature < len(recipe.offset) and (
            recipe.offset[feature] or recipe.divisor[feature] != 1
        )
        is_scaled = is_moved or recipe.per_row or recipe.log is not None
        return self.names[feature] + (" (scaled)" if is_scaled else "")

    def is_whole(self, feature: str) -> bool:
        """Whether it is more than a sign, a letter, or a part of a word."""
        layout = self.dataset.layout
        return (
            not layout.terms or feature in (layout.names or ()) or bool(_WORDS.fullmatch(feature))
        )

    def kept(self, count: int, are_features: bool = False) -> str:
        """So many dimensions in words, which tell whether a model still needs every feature."""
        total = self.recipe.n_features
        features = f"{total:,} feature{'s' * (total != 1)}"
        if are_features and count == total:
            return f"all {features}" if total > 1 else features
        if are_features and not self.recipe.per_row:
            return f"{count:,} of {features}"
        unit = "pretreated value" if are_features else "component"
        return f"{count:,} {unit}{'s' * (count != 1)} of {features}"

    def pictures(self, features: np.ndarray, like: np.ndarray | None = None) -> np.ndarray:
        """On the scale of the pixels, or else on that of `like`."""
        values, white = self.recipe.restore(features), self.dataset.layout.white
        low, high = 0.0, white or 0.0
        if not white or white > 255 or self.recipe.per_row or self.recipe.log is not None:
            reference = values if like is None else self.recipe.restore(like)
            low, high = reference.min(), reference.max()
        shades = np.clip((values - low) / (high - low or 1), 0, 1)
        return shades.reshape(len(values), *self.shape or []).astype(np.float32)

    def pictures_of(self, rows: np.ndarray) -> np.ndarray | None:
        if (previews := self.dataset.previews) is not None and previews.ndim > 1:
            return previews[rows] / np.float32(255)
        if not self.shape:
            return None
        return self.pictures(dense(self.recipe.transform(self.dataset.rows, rows)))

    def texts_of(self, rows: np.ndarray) -> dict[str, list[str]]:
        """A table's column with the start of each row's text, if the rows have text."""
        previews = self.dataset.previews
        return {} if previews is None or previews.ndim > 1 else {"text": previews[rows].tolist()}

    def spectra_of(self, rows: np.ndarray) -> np.ndarray:
        """As measured, with the gaps filled."""
        span = self.dataset.layout.spectrum
        assert self.spectrum and span
        values, fill = (
            dense(self.dataset.rows[rows][:, slice(*span)]).astype(float),
            self.recipe.fill,
        )
        return (
            values if fill is None else np.where(np.isnan(values), fill[self.spectrum[0]], values)
        )

    def listed(self, rows: np.ndarray, **columns: Any) -> Table:
        """Each row's name and label, then `columns`, then what else tells one which row it is."""
        labels = self.dataset.labels_at(rows)
        cells = {} if labels is None else {"actual": labels.tolist()}
        cells |= columns | self.texts_of(rows)
        for name, values in list(self.dataset.asides.items())[:_MOST_LISTED_ASIDES]:
            cells[f"{name} (data)" if name in cells else name] = values[rows].tolist()
        return named_table(*self.dataset.row_names(rows), cells)

    def captions(self, rows: np.ndarray, firsts: list[str]) -> list[str]:
        """For pictures: a first line, and then each one's label, or else its name."""
        labels = self.dataset.labels_at(rows)
        seconds = self.dataset.row_names(rows)[1] if labels is None else labels.tolist()
        return [f"{first}\n{second}".strip() for first, second in zip(firsts, seconds, strict=True)]

    def side_by_side(self, versions: dict[str, np.ndarray], **text: Any) -> Exhibit:
        """Versions of the same few rows."""
        first = next(iter(versions.values()))
        if self.shape:
            strips = [Strip(name, self.pictures(rows, first)) for name, rows in versions.items()]
            return Gallery(strips=strips, **text)
        x = np.arange(len(self.recipe.offset)) if self.axis is None else self.axis
        shown = {name: self.recipe.restore(rows) for name, rows in versions.items()}
        if self.axis is None:  # columns in different units share no axis
            shown = {name: rows[:, : len(x)] for name, rows in versions.items()}
        charts = [
            Chart(
                "feature", f"example {i + 1}", [Series(n, x, rows[i]) for n, rows in shown.items()]
            )
            for i in range(min(2, len(first)))
        ]
        return Curves(charts=charts, **text)


def drawable(pictures: np.ndarray) -> np.ndarray:
    """Each that is a stack of pages becomes their mean."""
    return pictures if pictures.shape[3:] in ((), (3,)) else pictures.mean(axis=3)


def spread_rows(n_rows: int) -> np.ndarray:
    """Evenly spaced, so that data sorted by class shows many classes."""
    count = min(GALLERY_WIDTH, n_rows)
    return ((np.arange(count) + 0.5) * n_rows / count).astype(int)


def strips_of(images: np.ndarray, captions: list[str]) -> list[Strip]:
    starts = range(0, len(images), GALLERY_WIDTH)
    return [
        Strip("", images[i : i + GALLERY_WIDTH], captions[i : i + GALLERY_WIDTH]) for i in starts
    ]
