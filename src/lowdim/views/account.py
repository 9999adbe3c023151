"""What the sentences about a model need to know, beside its metrics."""

from dataclasses import dataclass, field

from lowdim.evaluation.metric import Metric


@dataclass(frozen=True)
class Account:
    """Without labels, it has no role and no metric."""

    role: str | None = None
    metric: Metric | None = None
    ahead: tuple[str, ...] = ()  # of guessing, by more than luck: "test", "cv", or both
    positive: str | None = None  # the rarer of two classes
    neglects_rare_classes: bool = False  # it could weigh them up, as its metric does
    kept: str = ""  # the dimensions, in words
    selected: list[str] = field(default_factory=list)
    misses: dict[str, tuple[int, int]] = field(default_factory=dict)  # wrong and all, by their rows
    leading: list[str] = field(default_factory=list)  # the features that drive it most
