"""The fuzzytree package's classifier, as a peer for `lowdim.FuzzyTreeClassifier`."""

from typing import Any, Self

import numpy as np
from fuzzytree import FuzzyDecisionTreeClassifier

from lowdim.errors import Cure, LowdimError

MOST_CELLS = 50_000  # it scores every midpoint against every row, in Python: 10,000 take a minute


class ReferenceFuzzyTree(FuzzyDecisionTreeClassifier):
    """Runs on today's scikit-learn, and does not keep its training rows."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Self:
        if np.size(X) > MOST_CELLS:
            raise LowdimError(
                f"The fuzzytree package would take hours on {np.size(X):,} values, so it is "
                f"limited to {MOST_CELLS:,}.",
                Cure("use {}", "classifier", "fuzzy_tree"),
                "give it fewer values",
            )
        super().fit(np.asarray(X, np.float64), y, sample_weight, check_input)
        del self.X_, self.y_
        return self

    def _get_sample_weight(self, X: Any, sample_weight: Any = None) -> tuple[Any, Any]:
        # The package's own version calls a private scikit-learn helper in a way that now fails.
        weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, float)
        rows = np.flatnonzero(weights)
        return rows, weights[rows] / weights[rows].mean()
