"""PCA and the fuzzy tree, beside scikit-learn and fuzzytree."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks import data, measure


def pca():
    for name, count in (("MNIST", 154), ("Fashion-MNIST", 187)):
        yield _dense(f"{name} to {count}", name, count, "auto", "PCA", svd_solver="covariance_eigh")
    yield _dense("`ipca`, MNIST from a memmap", "MNIST", 154, "incremental", "IncrementalPCA")

    for case, X in data.sparse_rows().items():
        y, count = np.zeros(X.shape[0]), {"n_components": 100}
        ours = measure.fit("lowdim.PCA", count, X, y, X[:4000])
        arpack = count | {"svd_solver": "arpack"}
        theirs = measure.fit("sklearn.decomposition.PCA", arpack, X, y, X[:4000])
        error = np.abs(ours.model.explained_variance_ / theirs.model.explained_variance_ - 1).max()
        yield _row(
            f"Sparse {case} to 100", "`arpack`", ours, theirs, f"within {error:.0e} of ARPACK"
        )


def _dense(case, name, count, solver, peer, **options):
    X, y, new, _ = data.pixels(name)
    exact = np.linalg.eigvalsh(np.cov(X.T, dtype=float))[::-1][:count]
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "X.npy"), X)
        rows = np.load(Path(folder, "X.npy"), mmap_mode="r") if solver == "incremental" else X
        ours = measure.fit("lowdim.PCA", {"n_components": count, "solver": solver}, rows, y, new)
        target = f"sklearn.decomposition.{peer}"
        theirs = measure.fit(target, {"n_components": count, **options}, rows, y, new)
    error = np.abs(ours.model.explained_variance_ / exact - 1).max()
    peer = f"`{options.get('svd_solver', peer)}`"
    return _row(case, peer, ours, theirs, f"within {error:.0e} of float64")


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
        yield _row(case, peer, ours, theirs, f"accuracy {scores}")


def _row(case, peer, ours, theirs, agreement):
    return {
        "Case": case,
        "Peer": peer,
        "lowdim, s": ours.seconds if ours.seconds > 0.1 else f"{ours.seconds:.3f}",
        "Peer, s": theirs.seconds,
        "Ratio": theirs.seconds / ours.seconds,
        "Peak MB, lowdim / peer": measure.peaks([ours, theirs]),
        "Agreement": agreement,
    }
