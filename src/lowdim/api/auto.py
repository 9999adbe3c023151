"""`auto` as scikit-learn estimators."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_feature_names_in,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from lowdim.api.fitting import fit
from lowdim.api.keywords import keywords_for, params_from
from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.groups import as_groups
from lowdim.datasets.labels import as_text, per_row
from lowdim.datasets.spectra import with_spectrum
from lowdim.errors import LowdimError, worded_for
from lowdim.estimators import fitting
from lowdim.numerics.blocks import Rows, canonical, is_sparse
from lowdim.numerics.threads import serial_blas
from lowdim.pipeline.checks import checked
from lowdim.pipeline.preparing import divide
from lowdim.pipeline.recommendation import adopted
from lowdim.storage.tables import rounded_row

_CHECKS: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": (np.float64, np.float32),
    "ensure_all_finite": "allow-nan",
}
_ARGUMENTS = {
    "metric": "metric",
    "choose.effort": "effort",
    "choose.max_loss": "max_loss",
    "prepare.scale": "scale",
    "reducer": "reducer",
    "reducer.n_components": "n_components",
    "classifier": "model",
    "regressor": "model",
    "seed": "random_state",
}


class _Auto(TransformerMixin, BaseEstimator):
    """Parameters
    ----------
    metric : str
        What to choose by. "auto" is accuracy, balanced accuracy for uneven classes, or RMSE.
    effort : {"quick", "normal", "thorough"}
    max_loss : float or None
        The score, or the share of an error, to give up for fewer dimensions. None is one standard
        error, and at most 0.01.
    scale, reducer, n_components, model
        Whatever is not "auto" stays fixed. `reducer` and `model` take what `lowdim.run` takes.
    random_state : int, RandomState or None

    Attributes
    ----------
    n_components_ : int
    best_ : dict
        The choice, as settings for `lowdim.run`.
    results_ : DataFrame
        Every candidate, with its validation score. That flatters the winner, so score the model on
        other rows.
    has_signal_ : bool or None
        Whether the best candidate beats guessing by more than the luck of so many. None if there
        was no search.
    recipe_, reducer_, model_
        The fitted steps.
    """

    _role: ClassVar[str]

    def __init__(
        self,
        metric: str = "auto",
        effort: str = "normal",
        *,
        max_loss: float | None = None,
        scale: str = "auto",
        reducer: Any = "auto",
        n_components: Any = "auto",
        model: Any = "auto",
        random_state: Any = 42,
    ) -> None:
        self.metric = metric
        self.effort = effort
        self.max_loss = max_loss
        self.scale = scale
        self.reducer = reducer
        self.n_components = n_components
        self.model = model
        self.random_state = random_state

    @serial_blas
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows that share a value of `groups` stay on one side of every fold, as do near copies."""
        import pandas as pd

        dataset = self._dataset(X, y, groups)
        with worded_for(_as_argument):
            given = checked(params := self._params())
            decision, _, prepared, reduced, trained = fit(
                given, dataset, divide(dataset, given), False
            )
        self.model_, evidence = trained.model, decision.evidence
        self.recipe_, self.reducer_ = prepared.recipe, reduced.reducer.estimator
        self.n_components_ = int(reduced.rows.train.shape[1])
        self.best_ = _settings(keywords_for(adopted(params, decision.settings)))
        self.results_ = pd.DataFrame(map(rounded_row, evidence.table() if evidence else []))
        self.has_signal_ = evidence and evidence.has_signal
        return self

    def transform(self, X: Any) -> Rows:
        """The chosen dimensions."""
        check_is_fitted(self)
        rows = _canonical(validate_data(self, X, reset=False, **_CHECKS))
        return fitting.transform(self.reducer_, self.recipe_.transform(rows))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return self.reducer_.get_feature_names_out(_check_feature_names_in(self, input_features))

    def _params(self) -> dict[str, Any]:
        seed, reducer = self.random_state, self.reducer
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        settings = {
            "dataset": {"name": "arrays", "path": "X", "label": "y"},
            "prepare": {"scale": self.scale, "test_size": 0},
            "choose": {"effort": self.effort, "max_loss": self.max_loss},
            "calibrate": self._role == "classifier",
        }
        chosen = {"reducer": reducer, self._role: self.model, "metric": self.metric, "seed": seed}
        params = params_from(settings | chosen)
        if self.n_components != "auto":
            params["reducer"] = params["reducer"] | {"n_components": self.n_components}
        return params

    def _dataset(self, X: Any, y: Any, groups: Any) -> Dataset:
        is_numeric = self._role == "regressor"
        X, y = validate_data(self, X, y, y_numeric=is_numeric, ensure_min_samples=2, **_CHECKS)
        if groups is not None:
            check_consistent_length(y, groups)
            given = per_row(np.asarray(groups), len(y), "dataset.group", "groups")
            groups = as_groups(as_text(given).tolist())
        names = list(getattr(self, "feature_names_in_", [])) or None
        layout = Layout("array", X.shape[1], names=names)
        return with_spectrum(Dataset(_canonical(X), layout, self._labels(y), groups=groups))

    def _labels(self, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class AutoClassifier(ClassifierMixin, _Auto):
    __doc__ = f"""Chooses the scaling, reducer, dimensions and classifier together.

    {_Auto.__doc__}"""
    _role = "classifier"

    def predict(self, X: Any) -> np.ndarray:
        reduced = self.transform(X)
        return self.classes_[fitting.predict(self.model_, reduced)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated. Unless classes are weighted, none is likelier than the predicted one."""
        reduced = self.transform(X)
        shares, classifier = self.model_.predict_proba(reduced), self.model_.estimator_
        if getattr(classifier, "class_weight", None):
            return shares
        is_predicted = fitting.predict(classifier, reduced)[:, None] == classifier.classes_
        is_rival = shares >= shares[is_predicted][:, None]
        shares = np.where(is_rival, shares.mean(axis=1, where=is_rival, keepdims=True), shares)
        return np.where(is_predicted, np.nextafter(shares, 1), shares)

    def _labels(self, y: np.ndarray) -> np.ndarray:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise LowdimError("The training rows hold only one class. Give at least two.")
        return codes


class AutoRegressor(RegressorMixin, _Auto):
    __doc__ = f"""Chooses the scaling, reducer, dimensions and regressor together.

    {_Auto.__doc__}"""
    _role = "regressor"

    def predict(self, X: Any) -> np.ndarray:
        reduced = self.transform(X)
        return fitting.predict(self.model_, reduced)

    def predict_interval(self, X: Any) -> np.ndarray:
        """A low and a high column, between which nine in ten true values should lie."""
        predicted = self.predict(X)
        return predicted[:, None] + getattr(self.model_, "half_width_", np.nan) * np.array([-1, 1])

    def _labels(self, y: np.ndarray) -> np.ndarray:
        return y.astype(float)


def _canonical(X: Rows) -> Rows:
    return canonical(sparse.csr_array(X)) if is_sparse(X) else X


def _settings(keywords: dict[str, Any]) -> dict[str, Any]:
    """Without those that only served this fit."""
    scale = keywords.get("prepare", {}).get("scale")
    kept = {
        key: value for key, value in keywords.items() if key not in ("dataset", "prepare", "choose")
    }
    return ({"prepare": {"scale": scale}} if scale else {}) | kept


def _as_argument(option: str, value: Any) -> str | None:
    name = _ARGUMENTS.get(option)
    return name and (f"`{name}`" if value is ... else f"{name}={value!r}")
