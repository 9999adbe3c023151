"""The dual problem of one pair of classes, in the terms that `smo` explains."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lowdim.classifiers.svm import selection, smo


class NeedsFloat64(Exception):
    """Rounding in the float32 kernel could move the solution by a noticeable part of `tol`."""


@dataclass(frozen=True)
class Points:
    limits: np.ndarray
    beta: np.ndarray
    gradient: np.ndarray
    kernel_errors: np.ndarray  # about the largest in each point's row; zero in float64

    def __len__(self) -> int:
        return len(self.beta)

    def __getitem__(self, index: np.ndarray) -> "Points":
        return Points(*(values[index] for values in vars(self).values()))

    def free(self) -> np.ndarray:
        return (self.beta != 0) & (self.beta != self.limits)

    def survey(self) -> "smo.Survey":
        return smo.survey(self.gradient, self.beta, self.limits, self.kernel_errors)

    def urgencies(self, intercept: float) -> np.ndarray:
        return selection.urgencies(self.gradient, self.beta, self.limits, intercept)


@dataclass
class Effort:
    """What one pair may take, and has taken."""

    tol: float
    most_steps: int
    report: Callable[[float], None]  # hears the violation that remains
    steps: int = 0

    def goes_on(self, survey: "smo.Survey", tol: float) -> bool:
        """libsvm's rule for stopping, for `tol` or a rougher one on the way there."""
        if survey.rounding > self.tol / 4:
            raise NeedsFloat64
        self.report(survey.violation)
        return survey.violation >= tol and self.steps < self.most_steps
