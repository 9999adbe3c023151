"""The candidates of `auto`: a coarse grid to start from, and each candidate's neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from lowdim.datasets.scaling import are_embeddings
from lowdim.errors import Cure, LowdimError, listing
from lowdim.estimators.traits import traits
from lowdim.numerics.blocks import is_sparse, rows_per_block, sample_of
from lowdim.pipeline.catalogue import AUTO
from lowdim.pipeline.choice import Choice
from lowdim.pipeline.preparing import learn_recipe
from lowdim.pipeline.spec import Method, Scale
from lowdim.reducers.components import is_count
from lowdim.search.dimensions import (
    LADDER,
    check_count,
    count_of,
    limit_of,
    reducer_traits,
    resized,
)
from lowdim.search.families import (
    CLASSIFIERS,
    DISCRIMINANT,
    FOR_WORDS,
    LOGISTIC,
    REGRESSORS,
    RIDGE,
    SHRINKAGES,
    Family,
    built_in,
)
from lowdim.search.setting import Problem

MOST_KERNEL_ROWS = 100_000  # beyond these, a kernel model could take hours on noisy labels
_EXACT_KERNEL_ROWS, _LANDMARKS = 2000, 1000
_FOREST_ROWS = 200  # on fewer, its ranking is mostly luck
_LDA_SIDE, _LDA_CELLS = 2500, 2**26  # it needs every principal direction


@dataclass(frozen=True)
class Space:
    """Around `given`, whose fixed parts every candidate but the linear baseline shares."""

    given: Method
    problem: Problem
    effort: str

    @cached_property
    def starts(self) -> list[Method]:
        return list({method.key: method for method in self.baselines + self._field}.values())

    @cached_property
    def _field(self) -> list[Method]:
        return [
            resized(method, count) if count else method
            for scale, reducer in self._reducers()
            for model in self._models(reducer)
            for method in [replace(self.given, scale=scale, reducer=reducer, model=model)]
            for count in self._first_counts(method)
        ]

    @cached_property
    def baselines(self) -> list[Method]:
        """A linear model on all features, which shows the price of reducing."""
        model, everything = self._linear, built_in("reducer", "none")
        return [
            replace(self.given, scale=scale, reducer=everything, model=choice)
            for scale in self._scales
            if model is not DISCRIMINANT or self._changes_lda(scale)
            for choice in self._variants(model, {})
        ]

    def is_baseline(self, method: Method) -> bool:
        return method.key in self._baseline_keys

    def may_win(self, method: Method) -> bool:
        reducer, model = self.given.reducer, self.given.model
        takes_all = reducer.name == "none" or (reducer.is_auto and not reducer.fixed)
        is_free = takes_all and model.is_auto and not model.fixed
        return is_free or not self.is_baseline(method) or method in self._field

    def neighbours(self, method: Method, of_options: bool) -> Iterator[Method]:
        """One step away in its count or, if asked for, in its model's options."""
        if self.given.lacks_a_count and count_of(method):
            counts = _around(count_of(method), self._counts(method))
            yield from (resized(method, count) for count in counts)
        if of_options and self.given.model.is_auto and not self.is_baseline(method):
            (model,) = (m for m in self._families(method.reducer) if m.name == method.model.name)
            axes = {k: v for k, v in model.axes.items() if k not in self.given.model.fixed}
            steps = (_around(method.model.options[option], axes[option]) for option in axes)
            for values in product(*steps):
                options = dict(zip(axes, values, strict=True))
                yield replace(method, model=method.model.with_options(**options))

    def less_shrunk(self, method: Method) -> Method:
        """What a sample favours is too cautious for more rows."""
        part = "model" if self.is_baseline(method) else "reducer"
        choice, given = getattr(method, part), self.given.reducer
        is_open = part == "model" or (given.is_auto and "shrinkage" not in given.fixed)
        if not is_open or (amount := choice.options.get("shrinkage")) not in SHRINKAGES:
            return method
        return replace(
            method, **{part: choice.with_options(shrinkage=_around(amount, SHRINKAGES)[0])}
        )

    @cached_property
    def shape(self) -> tuple[int, int]:
        """Of the training rows' features."""
        dataset, split = self.problem.dataset, self.problem.split
        if not dataset.layout.categorical and not dataset.layout.terms:
            return len(split.train), dataset.rows.shape[1]
        recipe = learn_recipe(dataset, split, replace(self.given, scale="none"))
        return len(split.train), recipe.n_features

    @cached_property
    def _labels(self) -> Any:
        return self.problem.dataset.labels_at(self.problem.split.train)

    @cached_property
    def _baseline_keys(self) -> set[str]:
        return {method.key for method in self.baselines}

    @cached_property
    def _scales(self) -> list[Scale]:
        """The first is what selection and LDA use, which standardise by themselves."""
        dataset, layout = self.problem.dataset, self.problem.dataset.layout
        # Where the reducer and its count are fixed, so are the dimensions that the model gets.
        is_open = self.given.lacks_a_count or self.given.reducer.name in (AUTO, "none")
        if not is_open or self.given.scale != AUTO or layout.terms:
            return [self.given.scale]
        scales: list[Scale] = ["standard", "center"]
        if not self._is_dense:
            return ["standard", "none", "l2"]
        if are_embeddings(dataset.rows, self.problem.split.train, layout):
            return ["none"]
        if layout.kind == "pixels":
            scales = ["unit"]
        elif layout.spectrum:
            scales += ["snv"]
            scales += ["msc"] * (self.effort == "thorough")
            if self.effort != "quick" and np.diff(layout.spectrum) >= 2 * self.given.window:
                scales += ["derivative1", "derivative2"]
        elif self.effort != "quick" and self._has_long_tails():
            scales += ["log"]
        return scales

    def _has_long_tails(self) -> bool:
        """As counts and concentrations do."""
        dataset, train = self.problem.dataset, self.problem.split.train
        most = max(rows_per_block(self.shape[1]), 50)
        rows = dataset.rows[train[sample_of(len(train), most, self.problem.seed)]].astype(float)
        rows = np.ma.masked_invalid(np.delete(rows, dataset.layout.categorical, axis=1))
        if not rows.count() or rows.min() < 0:
            return False
        scaled = (rows - rows.mean(axis=0)) / rows.std(axis=0)
        return bool(np.ma.median((scaled * scaled * scaled).mean(axis=0)) > 1)

    def _changes_lda(self, scale: Scale) -> bool:
        return scale == self._scales[0] or scale not in ("center", "none")

    @property
    def _is_dense(self) -> bool:
        return not is_sparse(self.problem.dataset.rows)

    @property
    def _affords_lda(self) -> bool:
        side = min(self.shape)
        return side <= _LDA_SIDE and side * self.shape[1] <= _LDA_CELLS

    @property
    def _linear(self) -> Family:
        if self.problem.task.is_regression:
            return RIDGE
        if self.problem.dataset.layout.terms:
            return FOR_WORDS
        return DISCRIMINANT if self._is_dense and self._affords_lda else LOGISTIC

    def _reducers(self) -> list[tuple[Scale, Choice]]:
        if not (given := self.given.reducer).is_auto:
            check_count(self.given, self.shape, self._labels)
            return [(scale, given) for scale in self._scales]
        found = [
            (scale, reducer.with_options(**given.fixed))
            for scale in self._scales
            for reducer in self._reducers_under(scale)
            if self._suits(reducer, given.fixed)
        ]
        if not found:
            pca = built_in("reducer", "pca").with_options(**given.fixed)
            check_count(replace(self.given, reducer=pca), self.shape, self._labels)
            raise _none_takes("reducer", given.fixed)
        return found

    def _reducers_under(self, scale: Scale) -> Iterator[Choice]:
        pca, lda, select = (built_in("reducer", name) for name in ("pca", "lda", "select"))
        is_regression, is_thorough = self.problem.task.is_regression, self.effort == "thorough"
        if self.problem.dataset.layout.terms:  # too wide to decompose whole in every fold
            pca = pca.with_options(solver="randomized")
        yield from (built_in("reducer", "none"), pca, built_in("reducer", "pls"))
        if is_regression or is_thorough:
            yield pca.with_options(whiten=True)
        if not is_regression and self._affords_lda and self._changes_lda(scale):
            yield from (lda.with_options(shrinkage=amount) for amount in SHRINKAGES)
        if scale in (self._scales[0], "log"):
            yield select
        if scale == self._scales[0] and (is_regression or is_thorough):
            yield select.with_options(score="forward")
        has_rows = self.effort == "normal" and self.shape[0] >= _FOREST_ROWS and self._is_dense
        if scale == self._scales[0] and (has_rows or is_thorough):
            yield select.with_options(score="forest", n_estimators=200 if is_thorough else 100)

    def _suits(self, reducer: Choice, fixed: dict[str, Any]) -> bool:
        if not all(map(reducer.accepts, fixed)):
            return False
        method = replace(self.given, reducer=reducer)
        if is_count(wanted := fixed.get("n_components", 1)):
            return bool(wanted <= limit_of(method, self.shape, self._labels))
        return reducer_traits(method).takes_shares

    def _families(self, reducer: Choice) -> list[Family]:
        fixed, is_regression = self.given.model.fixed, self.problem.task.is_regression
        straight, curved = REGRESSORS if is_regression else CLASSIFIERS
        found = [straight] + [curved] * (self.shape[0] <= MOST_KERNEL_ROWS or bool(fixed))
        if reducer.name == "none":
            # The baselines are linear already, unless the user's settings have left them out.
            is_left_out = bool(fixed or not self.given.reducer.is_auto)
            found = [self._linear] * is_left_out + found[1:] * self._is_dense
        elif self.effort == "thorough" and not is_regression:
            found += [LOGISTIC]
        return [m for m in found if all(map(built_in(self.given.role, m.name).accepts, fixed))]

    def _models(self, reducer: Choice) -> list[Choice]:
        if not (given := self.given.model).is_auto:
            refuses = not self._is_dense and not traits(given.build(0)).takes_sparse
            return [] if refuses and reducer.name == "none" else [given]
        if not (families := self._families(reducer)) and reducer.name != "none":
            raise _none_takes(self.given.role, given.fixed)
        return [choice for model in families for choice in self._variants(model, given.fixed)]

    def _variants(self, model: Family, fixed: dict[str, Any]) -> Iterator[Choice]:
        choice = built_in(self.given.role, model.name)
        if choice.accepts("n_landmarks") and self.shape[0] > _EXACT_KERNEL_ROWS:
            choice = choice.with_options(n_landmarks=_LANDMARKS)
        for weights, values in product(self._class_weights, model.starts):
            options = dict(zip(model.axes, values, strict=True))
            yield choice.with_options(**model.options | weights | options | fixed)

    @cached_property
    def _class_weights(self) -> list[dict[str, Any]]:
        task, even, balanced = self.problem.task, dict[str, Any](), {"class_weight": "balanced"}
        if task.is_regression or task.metric.weighs_rows_alike:
            return [even]
        sizes = np.unique(self._labels, return_counts=True)[1]
        if sizes.max() < 1.2 * sizes.min():
            return [even]
        return [balanced] if task.metric.weighs_classes_alike else [even, balanced]

    def _counts(self, method: Method) -> list[int]:
        """No fold may have to give fewer than it is asked for."""
        n_rows, n_classes = self.shape[0] * 3 // 4, len(self.problem.task.classes)
        is_stepwise = method.reducer.options.get("score") == "forward"
        most = 64 if is_stepwise else 256 if reducer_traits(method).nested else 32
        if method.reducer.name == "pls":  # which soon fits the labels, and then only noise
            most = int(np.clip(3 * n_classes, 16 if n_classes else 32, 128))
        most = min(most, self.shape[1] - self.given.reducer.is_auto)  # to keep all is `none`
        most = max(min(most, limit_of(method, (n_rows, self.shape[1]), self._labels)), 1)
        return [count for count in LADDER if count < most] + [most]

    def _first_counts(self, method: Method) -> list[int | None]:
        if not self.given.lacks_a_count or not reducer_traits(method).size:
            return [None]
        *fewer, most = [count for count in self._counts(method) if count <= 128]
        return [*(count for count in fewer if count.bit_count() == 1), most]


def _around(value: Any, values: Any) -> Any:
    place = values.index(value)
    return values[max(place - 1, 0) : place + 2]


def _none_takes(group: str, fixed: dict[str, Any]) -> LowdimError:
    return LowdimError(
        f"No {group} that auto tries here takes {listing(f'{k}={v}' for k, v in fixed.items())}.",
        Cure("name one with {}", group),
    )
