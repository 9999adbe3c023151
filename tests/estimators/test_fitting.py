import threading
import warnings

import numpy as np
from helpers import normal
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest

import lowdim
from lowdim.estimators import fitting
from lowdim.estimators.traits import traits
from lowdim.numerics.threads import thread_map


def test_fits_on_threads_each_keep_their_own_notes():
    in_step, filters = threading.Barrier(4, timeout=30), list(warnings.filters)

    class Chatty(DummyClassifier):
        def fit(self, X, y):
            in_step.wait()
            for message in ("the same for all", f"only {self.constant}"):
                warnings.warn(message, RuntimeWarning, stacklevel=1)
            in_step.wait()
            return self

    def notes(number):
        return fitting.fit(Chatty(constant=number), normal(4, 2), np.arange(4) % 2).notes

    with lowdim.compute(n_jobs=4):
        found = list(thread_map(notes, range(4)))
    assert found == [["Chatty: the same for all", f"Chatty: only {n}"] for n in range(4)]
    assert warnings.filters == filters


def test_traits_come_from_conventions_and_from_the_class():
    class Mine(lowdim.PCA):
        pass

    ours, stock, none = map(traits, (Mine(), SelectKBest(), lowdim.Identity()))
    assert (ours.size, ours.nested, ours.takes_shares, ours.minds_memory) == (
        "n_components", True, True, True,
    )  # fmt: skip
    assert (stock.size, stock.nested, stock.minds_memory) == ("k", False, False)
    assert traits(lowdim.LDA()).needs_labels and not ours.needs_labels
    assert (none.size, none.keeps_features) == (None, True)
