"""A fuzzy decision tree, fitted from histograms."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from lowdim.classifiers import fuzzy_nodes
from lowdim.classifiers.base import Classifier
from lowdim.classifiers.fuzzy_nodes import BINS
from lowdim.errors import LowdimError
from lowdim.numerics import resources
from lowdim.numerics.blocks import map_rows, spans
from lowdim.numerics.hashing import row_hashes
from lowdim.numerics.progress import progress
from lowdim.numerics.threads import stop_if_abandoned, thread_map

_ROUNDING = 1e-6  # a smaller decrease in impurity is float32 noise


@dataclass(slots=True)
class _Node:
    rows: np.ndarray
    masses: np.ndarray  # each row's weight times its membership here
    class_masses: np.ndarray


class FuzzyTreeClassifier(Classifier):
    """A decision tree whose splits are S-shaped, so rows near a threshold take both branches.

    Parameters
    ----------
    fuzziness : float
        Half the width of a split, in standard deviations of its feature. 0 is a crisp tree.
    criterion : {"gini", "entropy"}
    max_depth : int or None
    min_membership_split, min_membership_leaf : float
        The least total membership of a node that is split, and of each of its branches.
    min_impurity_decrease : float

    Thresholds come from 32 quantile bins per feature. The tree does not depend on the order of
    the rows, and holds none of them.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "fuzziness": [Interval(Real, 0, None, closed="left")],
        "criterion": [StrOptions({"gini", "entropy"})],
        "max_depth": [Interval(Integral, 1, None, closed="left"), None],
        "min_membership_split": [Interval(Real, 0, None, closed="neither")],
        "min_membership_leaf": [Interval(Real, 0, None, closed="neither")],
        "min_impurity_decrease": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        fuzziness: float = 0.8,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_membership_split: float = 2.0,
        min_membership_leaf: float = 1.0,
        min_impurity_decrease: float = 0.0,
    ) -> None:
        self.fuzziness = fuzziness
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_membership_split = min_membership_split
        self.min_membership_leaf = min_membership_leaf
        self.min_impurity_decrease = min_impurity_decrease

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, codes = self._training_rows(X, y)
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        resources.require_memory(
            X.nbytes + X.size + 4 * BINS**2 * X.shape[1] + len(X) * (400 + 16 * len(self.classes_)),
            f"The fuzzy tree holds all {X.shape[0]:,} x {X.shape[1]:,} values at once, which",
            *resources.STREAMING_CURES,
        )
        rows, weights = _distinct_rows(X, codes, weights)
        columns = list(thread_map(lambda f: X[rows, f], range(X.shape[1])))
        bins, values, thresholds, spreads = zip(*thread_map(_bin_feature, columns), strict=True)
        self.widths_ = self.fuzziness * np.array(spreads)
        table = fuzzy_nodes.membership_table(np.array(values), np.array(thresholds), self.widths_)
        self._grow(columns, np.column_stack(bins), table, thresholds, codes[rows], weights)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._rows(X)
        tree = (self.features_, self.thresholds_, self.widths_, self.children_, self.values_)
        self._check_tree()
        return map_rows(
            lambda block: fuzzy_nodes.class_shares(np.array(block, float), *tree, self.depth_),
            X,
            step=1024,
        )

    def predict(self, X: Any) -> np.ndarray:
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]

    def get_depth(self) -> int:
        check_is_fitted(self)
        return self.depth_

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return int(np.sum(self.features_ < 0))

    def _check_tree(self) -> None:
        """Compiled code checks no index, and a loaded model may be damaged."""
        inner = np.flatnonzero(self.features_ >= 0)
        children = self.children_[inner]
        ordered = np.all(children > inner) and np.all(children + 1 < len(self.values_))
        if not ordered or self.features_.max() >= len(self.widths_):
            raise LowdimError("This tree is damaged. Fit or export it again.")

    def _grow(
        self,
        columns: list[np.ndarray],
        bins: np.ndarray,
        table: np.ndarray,
        thresholds: Any,
        codes: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        """Grow level by level, so that threads share a level's nodes and the order stays fixed."""
        n_classes = len(self.classes_)
        least = max(self.min_membership_split, 2 * self.min_membership_leaf)
        scoring = float(self.min_membership_leaf), self.criterion == "entropy"

        def split(node: _Node) -> tuple[int, float, list[_Node]]:
            rows, masses = node.rows, node.masses
            if not len(rows) or codes[rows[0]] == codes[rows[-1]] or masses.sum() < least:
                return -1, 0.0, []
            stop_if_abandoned()
            f, t, gain = fuzzy_nodes.best_split(bins, table, codes, rows, masses, *scoring)
            if gain < max(self.min_impurity_decrease, _ROUNDING):
                return -1, 0.0, []
            totals, at = np.zeros((2, n_classes)), thresholds[f][t]
            sides = fuzzy_nodes.divide(
                columns[f], codes, weights, rows, masses, at, self.widths_[f], totals
            )
            if not totals.any(axis=1).all():
                return -1, 0.0, []
            return f, at, [_Node(sides[2 * i], sides[2 * i + 1], totals[i]) for i in (0, 1)]

        everyone = np.arange(len(codes), dtype=np.uint32)
        level = [
            _Node(everyone, weights.astype(np.float32), np.bincount(codes, weights, n_classes))
        ]
        records: list[tuple[int, float, int, np.ndarray]] = []
        self.depth_ = -1
        with progress(None, "Tree levels") as bar:
            while level:
                self.depth_ += 1
                work = sum(len(node.rows) + 4 * BINS for node in level) * len(columns)
                groups = [level[part] for part in spans(len(level), -(-len(level) // 16))]
                if self.depth_ == self.max_depth:
                    splits: Any = [(-1, 0.0, [])] * len(level)
                elif work < 2**20:
                    splits = map(split, level)
                else:
                    splits = sum(thread_map(lambda group: [*map(split, group)], groups), [])  # noqa: RUF017
                first_child, below = len(records) + len(level), list[_Node]()
                for node, (feature, threshold, children) in zip(level, splits, strict=True):
                    records.append(
                        (feature, threshold, first_child + len(below), node.class_masses)
                    )
                    below += children
                level = below
                bar.update()
        self.features_, self.thresholds_, self.children_, masses = map(
            np.array, zip(*records, strict=True)
        )
        self.values_ = masses / masses.sum(axis=1, keepdims=True)


def _distinct_rows(
    X: np.ndarray, codes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows by class and then by content, with copies merged: the same for any order of input."""
    hashes = row_hashes(X)
    order = np.lexsort((weights, hashes, codes))
    order = order[weights[order] > 0]
    differs = (np.diff(hashes[order]) != 0) | (np.diff(codes[order]) != 0)
    firsts = np.flatnonzero(np.r_[True, differs])
    return order[firsts], np.add.reduceat(weights[order], firsts)


def _bin_feature(column: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Each row's bin; each bin's typical value and the threshold above it; the feature's spread."""
    distinct = np.unique(column).astype(np.float64)
    n_bins = min(BINS, len(distinct))
    starts = np.arange(n_bins + 1) * len(distinct) // n_bins
    values, thresholds = np.zeros(BINS), np.full(BINS, np.finfo(float).max)
    values[:n_bins] = distinct[(starts[:-1] + starts[1:] - 1) // 2]
    thresholds[: n_bins - 1] = (distinct[starts[1:-1] - 1] + distinct[starts[1:-1]]) / 2
    # Far outliers are pulled in, or one of them would make every split of its feature flat.
    low, high = distinct[len(distinct) // 4], distinct[-1 - len(distinct) // 4]
    spread = distinct.clip(low - 3 * (high - low), high + 3 * (high - low)).std()
    return fuzzy_nodes.bin_of(column, thresholds), values, thresholds, float(spread)
