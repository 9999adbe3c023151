"""Where each row lies, and what a run found out about it. The map is made from this."""

from dataclasses import dataclass, field

import numpy as np

from lowdim.numerics.blocks import Rows

TRAIN, HELD_OUT, TEST = range(3)  # the sets that a row can be in


@dataclass(frozen=True)
class Places:
    """Of all the run's rows, or of a sample. A smaller sample is the first few."""

    index: np.ndarray  # in the data set
    n_rows: int  # that the run has
    notable_first: bool  # the wrong and the unfamiliar ones
    axes: np.ndarray  # the leading coordinates
    names: list[str]  # of the axes
    space: Rows  # in which rows are true neighbours
    space_name: str
    knows_labels: bool  # of the training rows, which it then sets apart too well


@dataclass(frozen=True)
class Verdicts:
    """Of rows that the model, or a fit like it, had not seen."""

    rows: np.ndarray  # in the data set
    predicted: np.ndarray
    is_wrong: np.ndarray | None  # for a quantity: outside its interval, if it has one
    sureness: np.ndarray | None  # the probability of the predicted class, or NaN


@dataclass(frozen=True, kw_only=True)
class Scene:
    """An array has a value for each row of the data set."""

    places: Places
    is_test: np.ndarray
    groups: np.ndarray | None
    doubts: np.ndarray  # 0, or from 1 the reason why a row is unfamiliar
    verdicts: Verdicts | None
    clusters: np.ndarray | None = None
    leading: list[str] = field(default_factory=list)  # the features whose values say most
