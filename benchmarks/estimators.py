"""Fit plus predict, beside scikit-learn, scikit-learn-intelex and fuzzytree."""

import importlib.util
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks import data, measure


def svc():
    cases = {
        "MNIST, 154": lambda: data.reduced(154),
        "Fashion-MNIST, 187": lambda: data.reduced(187, "Fashion-MNIST"),
        "MNIST, 11": lambda: data.reduced(11),
        "Odd against even, 50": lambda: [a % 2 if a.ndim == 1 else a for a in data.reduced(50)],
    }
    for case, load in cases.items():
        X, y, new, truth = load()
        ours = measure.fit("lowdim.SVC", {}, X, y, new)
        for peer, target in {"libsvm": "sklearn.svm.SVC", "intelex": "sklearnex.svm.SVC"}.items():
            if not importlib.util.find_spec(target.partition(".")[0]):
                print(f"Skipped {peer}: it has no build for this machine.")
                continue
            theirs = measure.fit(target, {}, X, y, new)
            agreement = f"{np.mean(ours.result == theirs.result):.2%} of rows"
            row = _row(case, peer, ours, theirs, agreement, _svc_operations(ours.model, y, new))
            yield row | {"Accuracy": f"{np.mean(ours.result == truth):.4f}"}


def pca():
    X, y, new, _ = data.pixels()
    exact = np.cov(X.T, dtype=float)
    exact = np.linalg.eigvalsh(exact)[::-1][:154]
    operations = X.size * X.shape[1] + 2 * new.size * 154
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "X.npy"), X)
        cases = [
            ("PCA, MNIST to 154", X, {}, "PCA", {"svd_solver": "covariance_eigh"}),
            (
                "`ipca`, from a memmap",
                np.load(Path(folder, "X.npy"), mmap_mode="r"),
                {"solver": "incremental"},
                "IncrementalPCA",
                {},
            ),
        ]
        for case, rows, options, peer, peers_options in cases:
            count = {"n_components": 154}
            ours = measure.fit("lowdim.PCA", count | options, rows, y, new)
            theirs = measure.fit(
                f"sklearn.decomposition.{peer}", count | peers_options, rows, y, new
            )
            error = np.abs(ours.model.explained_variance_ / exact - 1).max()
            name = f"`{peers_options.get('svd_solver', peer)}`"
            yield _row(
                case, name, ours, theirs, f"variances within {error:.0e} of float64", operations
            )


def fuzzy_tree():
    cases = [
        (
            "500 x 20",
            data.reduced(20, rows=500, test_rows=400),
            "fuzzytree",
            "lowdim.ReferenceFuzzyTree",
        ),
        ("60,000 x 154", data.reduced(154), "crisp tree", "sklearn.tree.DecisionTreeClassifier"),
    ]
    for case, (X, y, new, truth), peer, target in cases:
        ours, theirs = (
            measure.fit(t, {}, X, y, new) for t in ("lowdim.FuzzyTreeClassifier", target)
        )
        scores = " against ".join(f"{np.mean(run.result == truth):.4f}" for run in (ours, theirs))
        yield _row(case, peer, ours, theirs, f"accuracy {scores}", None)


def _row(case, peer, ours, theirs, agreement, operations):
    share = operations and f"{operations / ours.seconds / measure.matmul_rate():.0%}"
    return {
        "Case": case,
        "Peer": peer,
        "lowdim, s": ours.seconds if ours.seconds > 0.1 else f"{ours.seconds:.3f}",
        "Peer, s": theirs.seconds,
        "Ratio": theirs.seconds / ours.seconds,
        "Peak MB, lowdim / peer": f"{ours.megabytes:,.0f} / {theirs.megabytes:,.0f}",
        "Agreement": agreement,
        "Share of the limit": share or "no products",
    }


def _svc_operations(model, y, new):
    """The least arithmetic: each pair's support vectors against its rows, then the test rows."""
    sizes, owners = np.bincount(y), y[model.support_]
    entries = len(owners) * len(new)
    for a, b in combinations(range(len(sizes)), 2):
        used = np.count_nonzero(model.dual_coef_[b - 1, owners == a])
        used += np.count_nonzero(model.dual_coef_[a, owners == b])
        entries += used * (sizes[a] + sizes[b])
    return 2 * entries * new.shape[1]
