"""The models that `auto` tries, and the values of their options."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from lowdim.pipeline.catalogue import AUTO, TRIED_BY_AUTO, built_in_config
from lowdim.pipeline.choice import Choice

SHRINKAGES = (0.001, 0.3, 0.8, 0.97)
_GAMMAS = (*(f"{factor}*scale" for factor in (0.003, 0.01, 0.03, 0.1, 0.3)), "scale")
_GAMMAS += ("3*scale", "10*scale")
_PENALTIES = tuple(float(f"1e{power}") for power in range(-7, 7))


@dataclass(frozen=True)
class Family:
    """`axes` hold the values of its main options, in order. `starts` have one value of each."""

    name: str
    axes: dict[str, tuple[Any, ...]]
    starts: list[tuple[Any, ...]]
    options: dict[str, Any] = field(default_factory=dict)


CLASSIFIERS = (
    Family("discriminant", {"shrinkage": (0.01, 0.5)}, [(0.01,)]),
    Family(
        "svc",
        {"C": (0.1, 1.0, 10.0, 100.0), "gamma": _GAMMAS[3:]},
        [(1.0, "scale"), (10.0, "scale")],
    ),
)
REGRESSORS = (
    Family("linear", {}, [()]),
    Family(
        "kernel_ridge",
        {"alpha": _PENALTIES[:9], "gamma": _GAMMAS},
        [(1e-5, "0.03*scale"), (0.01, "0.3*scale"), (1.0, "0.3*scale")],
    ),
)
# For all features. The second serves where the first cannot, by a solver that suits wide rows.
DISCRIMINANT = Family("discriminant", {"shrinkage": SHRINKAGES}, [(s,) for s in SHRINKAGES])
LOGISTIC = Family(
    "logistic", {"C": (0.01, 0.1, 1.0, 10.0, 100.0)}, [(0.1,), (10.0,)], {"solver": "newton-cg"}
)
# The primal solver, because the other draws on a random state that all threads share.
FOR_WORDS = Family("linear_svm", {"C": (0.3, 1.0, 3.0)}, [(1.0,)], {"dual": False})
RIDGE = Family("ridge", {"alpha": _PENALTIES}, [(alpha,) for alpha in _PENALTIES])


@cache
def built_in(group: str, name: str) -> Choice:
    assert name in (AUTO, *TRIED_BY_AUTO[group]), "the stamp of `choose` covers only those"
    return Choice.from_config(built_in_config(group, name))
