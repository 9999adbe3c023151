"""The scikit-learn face that lowdim's reducers share."""

import copy
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim.estimators.traits import traits
from lowdim.numerics.blocks import Rows, canonical
from lowdim.reducers.components import check_wanted, is_count


class Reducer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Reads memmaps and sparse matrices without copying them, and keeps float32 as float32."""

    _traits: ClassVar = {"minds_memory": True}
    n_components_: int

    def check_components(self, limit: int | None = None, data: str | None = None) -> None:
        wanted, data = getattr(self, "n_components", None), data or type(self).__name__
        can = traits(self)
        check_wanted(wanted, limit, data, can.takes_shares, can.takes_mle)

    def remarks(self) -> list[str]:
        """What the user of a fitted reducer should know."""
        wanted: Any = getattr(self, "n_components", None)
        if not is_count(wanted) or self.n_components_ >= wanted:
            return []
        return [
            f"Only {self.n_components_} of the {wanted} directions hold variance, and are kept."
        ]

    def _rows(
        self, X: Any, fitting: bool = False, least_rows: int = 2, finite: bool = True
    ) -> Rows:
        if not fitting:
            check_is_fitted(self)
        X = validate_data(
            self,
            X,
            reset=fitting,
            accept_sparse="csr",
            dtype="numeric",
            ensure_all_finite=finite,
            ensure_min_samples=least_rows if fitting else 1,
        )
        return canonical(X)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class NestedReducer(Reducer):
    """A reducer whose first k components do not depend on how many follow."""

    _traits: ClassVar = {"nested": True}
    _per_component: ClassVar[tuple[str, ...]]  # the fitted arrays with one row per component

    def truncated(self, n_components: int) -> Self:
        """A copy that projects onto the leading components only, with no new fit."""
        smaller = copy.copy(self)
        smaller.n_components = smaller.n_components_ = min(n_components, self.n_components_)
        for name in self._per_component:
            setattr(smaller, name, getattr(self, name)[:n_components])
        return smaller
