"""A kernel's `gamma`: a number, or a rule that follows the data."""

import re
from numbers import Real
from typing import Any

from sklearn.utils._param_validation import Interval, StrOptions

from lowdim.numerics.moments import Moments

_MULTIPLE = re.compile(r"(\d*\.?\d+)\*scale")


class _Rule(StrOptions):
    def is_satisfied_by(self, value: Any) -> bool:
        return super().is_satisfied_by(value) or bool(_MULTIPLE.fullmatch(str(value)))

    def __str__(self) -> str:
        return f"{super().__str__()}, a multiple such as '3*scale'"


def constraints(*rules: str, closed: Any = "neither") -> list[Any]:
    return [_Rule({"scale", *rules}), Interval(Real, 0, None, closed=closed)]


def resolved(gamma: float | str, columns: Moments) -> float:
    """As in scikit-learn, "scale" is 1 / (features * X.var()), and "auto" is 1 / features."""
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return 1 / len(columns.mean)
    spread = columns.scatter.sum() / columns.count + len(columns.mean) * columns.mean.var()
    factor = float(multiple[1]) if (multiple := _MULTIPLE.fullmatch(gamma)) else 1
    return factor * float(1 / spread) if spread > 0 else 1.0
