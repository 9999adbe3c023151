"""The reducer that changes nothing, as a baseline."""

from typing import Any, ClassVar, Self

from lowdim.numerics.blocks import Rows
from lowdim.reducers.base import Reducer


class Identity(Reducer):
    """Keep every feature."""

    _traits: ClassVar = {"keeps_features": True}

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_components_ = self._rows(X, fitting=True, least_rows=1).shape[1]
        return self

    def transform(self, X: Any) -> Rows:
        return self._rows(X)
