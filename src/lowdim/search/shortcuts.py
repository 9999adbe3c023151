"""What some reducers and models would give on a small fold, from work that they share.

One decomposition serves PCA, PLS, LDA and every penalty; one table of distances serves every
kernel. A fit through the estimator would spend ten times as long on its checks alone. Each
shortcut is tested against its estimator, and gives None for options that it does not cover.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from lowdim.estimators import gamma
from lowdim.numerics.blocks import is_sparse
from lowdim.pipeline.choice import Choice
from lowdim.reducers import lda, pls
from lowdim.reducers.components import is_count
from lowdim.regressors.kernel_ridge import penalised_solution
from lowdim.search.coordinates import Coordinates

# Beyond these rows, the estimators' own kernels are quicker: for few columns, and for many.
_MOST_KERNEL_ROWS = 512, 1600


@dataclass(frozen=True)
class Response:
    """A model on the test rows. The tables have a column for each class that it was fitted on."""

    predicted: np.ndarray
    scores: np.ndarray | None = None
    probabilities: np.ndarray | None = None


def projection(choice: Choice, reducer: Any, rows: Coordinates) -> Coordinates | None:
    axes_of = _REDUCERS.get(str(choice.target))
    if not axes_of or not is_count(reducer.n_components):
        return None
    if axes_of is _pca and not reducer.centers(rows.train):
        return None
    basis, axes = axes_of(reducer, rows)
    train, test = ((X @ axes.T).astype(np.float32) for X in (basis.train, basis.test))
    return Coordinates(train, test, rows.labels)


def response(choice: Choice, model: Any, rows: Coordinates) -> Response | None:
    respond = _MODELS.get(str(choice.target))
    suits = respond is _ridge or not is_sparse(rows.train)
    return respond(model, rows) if respond and suits else None


def _pca(reducer: Any, rows: Coordinates) -> tuple[Coordinates, np.ndarray]:
    basis = rows.principal
    axes = np.eye(min(reducer.n_components, basis.width), basis.width)
    return basis, axes / basis.train.std(axis=0, ddof=1) if reducer.whiten else axes


def _pls(reducer: Any, rows: Coordinates) -> tuple[Coordinates, np.ndarray]:
    basis, y = rows.principal, rows.labels
    targets = y[None] - y.mean() if y.dtype.kind == "f" else rows.classes[0][:, None] == y
    squares = basis.columns.scatter
    found = pls.covarying(
        targets @ basis.train, squares.__mul__, squares.sum(), reducer.n_components
    )
    return basis, found[0]


def _lda(reducer: Any, rows: Coordinates) -> tuple[Coordinates, np.ndarray]:
    basis, axes, _ = _separation(reducer.shrinkage, rows)
    return basis, axes[: reducer.n_components]


def _discriminant(model: Any, rows: Coordinates) -> Response | None:
    if (weights := _class_weights(model, rows)) is None:
        return None
    (names, _, sizes), (basis, axes, means) = rows.classes, _separation(model.shrinkage, rows)
    centres = means @ axes.T
    scores = basis.test @ axes.T @ centres.T - np.square(centres).sum(axis=1) / 2
    scores += np.log(weights * sizes / sizes.sum())
    if len(names) == 2:
        scores -= scores.mean(axis=1, keepdims=True)
    return Response(names[scores.argmax(axis=1)], scores, softmax(scores, axis=1))


def _svc(model: Any, rows: Coordinates) -> Response | None:
    from lowdim.classifiers.svm import small  # Numba

    weights = _class_weights(model, rows)
    if weights is None or model.max_iter != -1 or not (kernels := _kernels(model, rows)):
        return None
    names, _, sizes = rows.classes
    found = small.tally(*kernels, sizes, model.C * weights, float(model.tol))
    return found and Response(names[found[0]], found[1])


def _kernel_ridge(model: Any, rows: Coordinates) -> Response | None:
    if model.n_landmarks or not (kernels := _kernels(model, rows)):
        return None
    y = rows.labels[rows.distances[0]].astype(float)
    weights = penalised_solution(kernels[0], y - y.mean(), model.alpha)
    return Response(weights @ kernels[1] + y.mean())


def _ridge(model: Any, rows: Coordinates) -> Response | None:
    return None if model.alpha == "auto" else _straight_line(rows, model.alpha)


def _least_squares(model: Any, rows: Coordinates) -> Response | None:
    is_plain = model.fit_intercept and not model.positive
    rounding = max(rows.train.shape) * np.finfo(np.float32).eps  # before scikit-learn had `tol`
    return _straight_line(rows, 0, getattr(model, "tol", rounding)) if is_plain else None


def _straight_line(rows: Coordinates, penalty: float, least: float = 0) -> Response:
    """Directions whose spread is under `least` times the first one's are left out."""
    basis, y = rows.principal, rows.labels.astype(float)
    squares = basis.columns.scatter
    slopes = (y - y.mean()) @ basis.train / (squares + penalty) * (squares > least**2 * squares[0])
    return Response(basis.test @ slopes + y.mean())


def _separation(shrinkage: Any, rows: Coordinates) -> tuple[Coordinates, np.ndarray, np.ndarray]:
    """The coordinates in which LDA works, and in them its directions and the classes' means."""
    basis, (names, _, sizes) = rows.standardised.principal, rows.classes
    n, n_varying = len(rows.labels), int(np.count_nonzero(rows.columns.scatter))
    means = (names[:, None] == rows.labels) @ basis.train / sizes[:, None]
    between = means * np.sqrt(sizes / n)[:, None]
    axes = lda.separating(basis.columns.scatter / n, between, shrinkage, n, n_varying)
    return basis, axes[: len(names) - 1], means


def _kernels(model: Any, rows: Coordinates) -> tuple[np.ndarray, np.ndarray] | None:
    if model.kernel != "rbf" or len(rows.labels) > _MOST_KERNEL_ROWS[rows.width > 256]:
        return None
    (_, among, against), rate = rows.distances, gamma.resolved(model.gamma, rows.columns)
    return np.exp(-rate * among), np.exp(-rate * against)


def _class_weights(model: Any, rows: Coordinates) -> np.ndarray | None:
    sizes = rows.classes[2]
    if len(sizes) < 2 or model.class_weight not in (None, "balanced"):
        return None
    return sizes.mean() / sizes if model.class_weight else np.ones(len(sizes))


_REDUCERS: dict[str, Callable[[Any, Coordinates], tuple[Coordinates, np.ndarray]]] = {
    "lowdim.PCA": _pca,
    "lowdim.PLS": _pls,
    "lowdim.LDA": _lda,
}
_MODELS: dict[str, Callable[[Any, Coordinates], Response | None]] = {
    "lowdim.Discriminant": _discriminant,
    "lowdim.SVC": _svc,
    "lowdim.KernelRidge": _kernel_ridge,
    "lowdim.Ridge": _ridge,
    "sklearn.linear_model.LinearRegression": _least_squares,
}
