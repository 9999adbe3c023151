"""The SVC's fit plus predict, beside libsvm, scikit-learn-intelex and ThunderSVM."""

import importlib.util
from itertools import combinations

import numpy as np

from benchmarks import data, measure

PEERS = {
    "libsvm": "sklearn.svm.SVC",
    "intelex": "sklearnex.svm.SVC",
    "ThunderSVM": "thundersvm.SVC",
}
PATIENCE = {"ThunderSVM": 30}  # seconds. It takes many minutes on the large cases.


def small():
    shapes = [(2, 40), (4, 40), (10, 100), (26, 45), (40, 8), (77, 30), (200, 4), (1000, 4)]
    for classes, rows, width in [*((*shape, 50) for shape in shapes), (4, 16, 2000)]:
        X, y, new, _ = data.clusters(classes, rows, width)
        ours, peers = _contest(X, y, new)
        case = f"{classes:,} x {rows}" + f", {width:,} features" * (width != 50)
        yield {"Classes x rows": case, "lowdim, ms": 1000 * ours.seconds} | _ratios(ours, peers)


def large():
    cases = {
        "MNIST, 154": lambda: data.reduced(154),
        "Fashion-MNIST, 187": lambda: data.reduced(187, "Fashion-MNIST"),
        "MNIST, 11": lambda: data.reduced(11),
        "MNIST, 2": lambda: data.reduced(2),
        "Odd against even, 50": lambda: [a % 2 if a.ndim == 1 else a for a in data.reduced(50)],
        "MNIST, 154, 4,000 + 1,000 rows": lambda: data.reduced(154, rows=4000, test_rows=1000),
    }
    for case, load in cases.items():
        X, y, new, truth = load()
        ours, peers = _contest(X, y, new)
        runs = [ours, peers["libsvm"], peers.get("intelex")]
        least_seconds = _operations(ours.model, y, new) / measure.matmul_rate()
        yield {"Case": case, "lowdim, s": ours.seconds, **_ratios(ours, peers)} | {
            "Peak MB, lowdim / libsvm / intelex": measure.peaks(runs),
            "Share of the limit": f"{least_seconds / ours.seconds:.0%}",
            "Accuracy": f"{np.mean(ours.result == truth):.4f}",
        }


def _contest(X, y, new):
    ours, peers = measure.fit("lowdim.SVC", {}, X, y, new), {}
    for name, target in PEERS.items():
        if importlib.util.find_spec(target.partition(".")[0]):
            options = {"gamma": ours.model.gamma_} if name == "ThunderSVM" else {}  # has no "scale"
            peers[name] = measure.fit(target, options, X, y, new, PATIENCE.get(name))
    return ours, peers


def _ratios(ours, peers):
    def cell(name):
        if name not in peers:
            return "not installed"
        if peers[name] is None:
            return f"over {PATIENCE[name]} s"
        return f"{measure.number(peers[name].seconds / ours.seconds)}x"

    differing = np.count_nonzero(ours.result != peers["libsvm"].result)
    return {name: cell(name) for name in PEERS} | {
        "Rows unlike libsvm's": f"{differing} of {len(ours.result):,}"
    }


def _operations(model, y, new):
    """Each pair's support vectors against its rows, and all of them against the new rows."""
    sizes, owners = np.bincount(y), y[model.support_]
    entries = len(owners) * len(new)
    for a, b in combinations(range(len(sizes)), 2):
        used = np.count_nonzero(model.dual_coef_[b - 1, owners == a])
        used += np.count_nonzero(model.dual_coef_[a, owners == b])
        entries += used * (sizes[a] + sizes[b])
    return 2 * entries * new.shape[1]
