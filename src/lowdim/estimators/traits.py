"""What an estimator can do, as data."""

import inspect
import sys
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

_SIZE_PARAMETERS = ("n_components", "k", "n_clusters", "n_features_to_select")


@dataclass(frozen=True)
class Traits:
    size: str | None  # the parameter that sets how many dimensions it gives
    needs_labels: bool
    takes_sparse: bool
    invertible: bool
    has_margin: bool  # it is an SVM, whose margin lies at a decision value of 1
    minds_memory: bool = False  # it keeps to the budget by itself
    takes_shares: bool = False  # its size may be a share of the variance
    takes_mle: bool = False
    needs_classes: bool = False  # it cannot learn from a quantity
    takes_groups: bool = False  # in `fit`, for folds of its own
    nested: bool = False  # its first k dimensions do not depend on how many follow
    keeps_features: bool = False  # its dimensions are the original columns
    selects: bool = False  # and only some of them, which `columns_` lists


def traits(estimator: Any) -> Traits:
    """What scikit-learn's conventions show, and what the class adds in `_traits`."""
    tags = get_tags(estimator if hasattr(estimator, "__sklearn_tags__") else BaseEstimator())
    parameters = inspect.signature(type(estimator)).parameters
    # Importing it takes half a second, and only one that has been imported can have instances.
    linear_svm = getattr(sys.modules.get("sklearn.svm"), "LinearSVC", ())
    shown = Traits(
        size=next((name for name in _SIZE_PARAMETERS if name in parameters), None),
        needs_labels=tags.target_tags.required,
        takes_sparse=tags.input_tags.sparse,
        invertible=hasattr(estimator, "inverse_transform")
        and getattr(estimator, "fit_inverse_transform", True),
        has_margin=hasattr(estimator, "support_") or isinstance(estimator, linear_svm),
    )
    declared = (vars(base).get("_traits", {}) for base in reversed(type(estimator).__mro__))
    return replace(shown, **{name: value for own in declared for name, value in own.items()})
