"""The benchmarks' inputs."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

import lowdim
from lowdim.datasets import FashionMnist, Mnist
from lowdim.pipeline.inputs import downloads
from lowdim.project import scaffold


@cache
def pixels(name="MNIST"):
    """Training rows, their labels, test rows, their labels."""
    data = {"MNIST": Mnist, "Fashion-MNIST": FashionMnist}[name]().load(downloads(Path.cwd()))
    X, y = data.rows / np.float32(255), np.unique(data.labels, return_inverse=True)[1]
    return X[~data.is_test], y[~data.is_test], X[data.is_test], y[data.is_test]


def reduced(dimensions, name="MNIST", rows=None, test_rows=None):
    X, y, new, truth = pixels(name)
    pca = lowdim.PCA(dimensions).fit(X[:rows])
    return pca.transform(X[:rows]), y[:rows], pca.transform(new[:test_rows]), truth[:test_rows]


def clusters(classes, rows, width):
    """Overlapping classes, with a quarter as many test rows."""
    rng = np.random.default_rng(0)
    centres = 0.6 * rng.standard_normal((classes, width))
    y, truth = (np.tile(np.arange(classes), each) for each in (rows, rows // 4))
    X, new = (np.float32(centres[c] + rng.standard_normal((len(c), width))) for c in (y, truth))
    return X, y, new, truth


def sparse_rows():
    """16,000 x 50,000: documents of 100 words that follow Zipf's law, and noise as full."""
    words = (50_000 ** np.random.default_rng(0).random(16_000 * 100)).astype(np.int32)
    documents = np.arange(len(words), dtype=np.int32) // 100
    counts = sparse.csr_array(
        (np.ones(len(words), np.float32), (documents, words)), (16_000, 50_000)
    )
    noise = sparse.random_array(counts.shape, density=0.002, format="csr", dtype=np.float32, rng=0)
    return {"TF-IDF": TfidfTransformer().fit_transform(counts), "noise": noise}


def save_documents(path, n_rows, n_typical, n_topical, rng):
    """Counts of 100 words among 50,000. A few are from the topical words of one of ten classes."""
    y = np.arange(n_rows) % 10
    words = (50_000 ** rng.random((n_rows, 100))).astype(int)
    words[:, :n_typical] = 100 + 20 * y[:, None] + rng.integers(n_topical, size=(n_rows, n_typical))
    starts = np.arange(0, words.size + 1, 100)
    X = sparse.csr_array((np.ones(words.size, np.float32), words.ravel(), starts), (n_rows, 50_000))
    X.sum_duplicates()
    np.savez(
        path, format="csr", shape=X.shape, data=X.data, indices=X.indices, indptr=X.indptr, y=y
    )
    return y


def shifted(copies):
    """MNIST's training images, each also moved by a pixel or two, so that no row is a copy."""
    X, y, *_ = pixels()
    images = np.rint(X * 255).astype(np.uint8).reshape(-1, 28, 28)
    moves = [(0, 0), *((a, b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a or b), (0, 2)]
    return np.concatenate([np.roll(images, m, (1, 2)) for m in moves[:copies]]), np.tile(y, copies)


def project(folder, name, *overrides):
    scaffold.draft(Path(folder, "draft"), overrides)
    scaffold.install(Path(folder, "draft"), root := Path(folder, name), [])
    Path(folder, "draft").rename(Path(folder, f"draft-{name}"))
    return root
