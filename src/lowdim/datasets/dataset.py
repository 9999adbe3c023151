"""A data set as it was read: nothing here is fitted."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from lowdim.errors import listing
from lowdim.numerics.blocks import Rows, taken

EXCERPT = 200  # characters of a text that are kept to show


@dataclass(frozen=True)
class Layout:
    """What the columns of the raw rows mean, and how new input becomes such rows.

    An encoder's columns follow a table's own, and take the place of an image's pixels.
    An exported model stores these fields, so a new one needs a default.
    """

    kind: str  # "pixels", "table" or "array"
    n_source_features: int
    selected: list[int] | None = None  # the source's features that `dataset.columns` chose
    names: list[str] | None = None
    image_shape: list[int] | None = None
    pixel_max: float | None = None
    categorical: list[int] = field(default_factory=list)  # columns that hold a text's code
    file_columns: list[str] | None = None  # every column of the file, chosen or not
    has_header: bool = True
    label_column: str | None = None
    id_column: str | None = None
    decimal: Literal[".", ","] | None = None
    missing: list[str] = field(default_factory=list)
    levels: list[list[str]] = field(default_factory=list)  # the names in each `categorical` column
    n_pages: int | None = None  # that make a picture's channels; None reads the first alone
    first_index: int = 0  # of the first feature, in a libsvm file
    in_seconds: bool = False  # durations; else they count the units of their file
    transposed: bool = False  # whether an array has its samples in columns
    array: str | None = None  # of several in a file, the one that the user named
    spectrum: list[int] | None = None  # its first column, and the one after its last
    embedding: list[int] | None = None  # likewise: a column of vectors, or a network's output
    text_columns: list[str] = field(default_factory=list)  # that together make a row's text
    encoder: dict[str, Any] | None = None  # its `kind`, and its options
    terms: str = ""  # that the encoder counted, one on each line

    @property
    def recodes_numbers(self) -> bool:
        """Whether a number may stand for a category or a gap, so that an array must be read."""
        return bool(self.categorical or self.missing)

    @property
    def picture_shape(self) -> list[int] | None:
        """The shape of a row as a picture, if it still is one."""
        return self.image_shape if self.selected is None and not self.encoder else None

    @property
    def white(self) -> float | None:
        """The largest value of a pixel, if the columns still are pixels."""
        return None if self.encoder else self.pixel_max

    @property
    def n_own(self) -> int:
        """The columns before the encoder's."""
        return len(self.names or []) if self.text_columns else 0

    def column_names(self, width: int) -> list[str]:
        if not self.encoder:
            return self.names or [str(column) for column in range(width)]
        added = [f"embedding_{place}" for place in range(width - self.n_own)]
        return (self.names or [])[: self.n_own] + (self.terms.split("\n") if self.terms else added)


@dataclass(frozen=True)
class Dataset:
    rows: Rows  # flat, in the source's own dtype
    layout: Layout
    labels: np.ndarray | None = None  # classes as whole numbers or text; a quantity as floats
    is_test: np.ndarray | None = None  # a split that came with the data
    groups: np.ndarray | None = None  # -1 for a row that has none
    ids: np.ndarray | None = None
    numbers: np.ndarray | None = None  # of the rows in their own file, from 1; None counts them
    position: np.ndarray | None = None  # along a manifold, to colour its picture
    items: np.ndarray | None = None  # for an encoder: each row's text, file or picture
    previews: np.ndarray | None = None  # of encoded rows: the text's start, or a small picture
    asides: dict[str, np.ndarray] = field(default_factory=dict)  # no features; text, to show
    level_names: dict[float, str] = field(default_factory=dict)  # the text of each code
    notes: list[str] = field(default_factory=list)
    published: bool = False  # a built-in benchmark, to be split as others split it

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    @property
    def is_regression(self) -> bool:
        return is_quantity(self.labels)

    @property
    def class_labels(self) -> np.ndarray | None:
        return None if self.is_regression else self.labels

    @property
    def classes(self) -> np.ndarray:
        return np.empty(0) if self.class_labels is None else np.unique(self.class_labels)

    def shades_at(self, index: np.ndarray) -> np.ndarray | None:
        """A quantity to colour the rows by, if there is one."""
        values = self.labels if self.is_regression else self.position
        return None if values is None else values[index]

    def labels_at(self, index: np.ndarray) -> np.ndarray | None:
        return None if self.labels is None else self.labels[index]

    def row_names(self, index: np.ndarray) -> tuple[str, list[Any]]:
        """What to call the rows, and each one's name: its ID, its file, or its number from 1."""
        if self.ids is None:
            return "row", self._numbers()[index].tolist()
        column = self.layout.id_column or ("file" if self.layout.kind == "pixels" else "id")
        return "id" if column.startswith(("Unnamed", "__")) else column, self.ids[index].tolist()

    def take(self, index: np.ndarray) -> Self:
        per_row = ("labels", "is_test", "groups", "ids", "position", "items", "previews")
        kept = {name: v[index] for name in per_row if (v := getattr(self, name)) is not None}
        kept["asides"] = {name: values[index] for name, values in self.asides.items()}
        return replace(self, rows=taken(self.rows, index), numbers=self._numbers()[index], **kept)

    def describe(self) -> str:
        names = self.classes
        labels = f"{len(names):,} classes: {listing(names)}" if len(names) else "no labels"
        if self.labels is not None and self.is_regression and len(self):
            labels = f"a number to predict, from {self.labels.min():,g} to {self.labels.max():,g}"
        features = f"{self.rows.shape[1]:,} features"
        if self.layout.text_columns and (self.layout.terms or not self.layout.encoder):
            features = f"{self.layout.n_own:,} features and text" if self.layout.n_own else "text"
        return f"{len(self):,} rows, {features}, {labels}"

    def _numbers(self) -> np.ndarray:
        if self.numbers is not None:
            return self.numbers
        is_test = np.zeros(len(self), bool) if self.is_test is None else self.is_test
        return np.where(is_test, np.cumsum(is_test), np.cumsum(~is_test))


def as_texts(texts: Iterable[str]) -> np.ndarray:
    """One long text does not widen the others, as it would in a usual array."""
    return np.array(list(texts), np.dtypes.StringDType())


def is_quantity(labels: np.ndarray | None) -> bool:
    return labels is not None and labels.dtype.kind == "f"


def from_images(
    images: np.ndarray, labels: np.ndarray | None, pixel_max: float, n_test: int = 0
) -> Dataset:
    """The last `n_test` images are the test set."""
    rows = images.reshape(len(images), -1)
    layout = Layout(
        "pixels", rows.shape[1], image_shape=list(images.shape[1:]), pixel_max=pixel_max
    )
    return Dataset(rows, layout, labels, last_as_test(len(rows), n_test))


def last_as_test(n_rows: int, n_test: int) -> np.ndarray | None:
    return np.arange(n_rows) >= n_rows - n_test if n_test else None
