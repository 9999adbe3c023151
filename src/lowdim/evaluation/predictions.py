"""What a model said of rows that it had not seen. Every metric is a function of this."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Predictions:
    """A class is its place among the sorted classes, and has a column in the two tables."""

    actual: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray | None = None  # higher is likelier
    probabilities: np.ndarray | None = None
    groups: np.ndarray | None = None  # rows that share one are not independent
    rows: np.ndarray | None = None  # in the data set
    rounds: int = 1  # each row appears so many times, always in one group
    positive: int = 1  # of two classes, the one to find

    def __len__(self) -> int:
        return len(self.actual)

    @cached_property
    def members(self) -> np.ndarray:
        """Each row's group, from 0."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    @property
    def n_groups(self) -> int:
        return int(self.members.max()) + 1

    @cached_property
    def groups_by_class(self) -> np.ndarray:
        """How many hold each class that occurs."""
        pairs = np.unique(self.actual * self.n_groups + self.members)
        return np.unique(pairs // self.n_groups, return_counts=True)[1]

    @cached_property
    def clearance(self) -> float:
        """By how much the right class leads on average, in standard deviations of that lead.

        It tells apart models that get equally many rows right.
        """
        if self.scores is None:
            return 0.0
        is_right = self.actual[:, None] == np.arange(self.scores.shape[1])
        leads = self.scores[is_right] - np.where(is_right, -np.inf, self.scores).max(axis=1)
        return float(leads.mean() / (leads.std() or 1))

    def rankings(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each class against the rest, or just for the positive one of two: the class, the
        rows from likeliest to least likely, and where each run of equal scores starts.
        """
        assert self.scores is not None
        n_classes = self.scores.shape[1]
        # Two classes' probabilities rank as their scores do, but round to ties.
        table = self.scores if n_classes == 2 or self.probabilities is None else self.probabilities
        present = np.unique(self.actual).tolist()
        for code in [] if len(present) < 2 else [self.positive] if n_classes == 2 else present:
            order = np.argsort(-table[:, code], kind="stable")
            yield code, order, np.flatnonzero(np.diff(table[order, code], prepend=np.inf))
