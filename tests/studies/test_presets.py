"""Each preset against its published or measured figure; docs/reproductions.md has the sources."""

import numpy as np
import pytest
from helpers import choices, shared
from numpy.testing import assert_allclose

import lowdim
from lowdim.datasets.store import open_dataset, open_rows
from lowdim.storage.files import load

SWEEP_DIMENSIONS = [
    11,
    12,
    14,
    15,
    17,
    19,
    22,
    24,
    27,
    31,
    35,
    40,
    46,
    54,
    64,
    78,
    99,
    132,
    193,
    331,
]
SWEEP_ACCURACY = [935, 944, 954, 961, 967, 966, 973, 971, 971, 976]
SWEEP_ACCURACY += [974, 974, 975, 977, 979, 979, 979, 977, 979, 978]


@pytest.fixture
def preset(project, request):
    name = request.node.originalname.removeprefix("test_")
    return lambda *overrides, until="study": project(f"experiment={name}", *overrides).run(until)


def accuracies(run):
    return {
        (r["reducer"], r["classifier"]): float(r["test_accuracy"]) for r in run.table("compare")
    }


def test_every_preset_has_a_test():
    assert {f"test_{name}" for name in choices("experiment")} <= globals().keys()


@pytest.mark.long
def test_mnist_sweep(preset):
    shared("MNIST")
    run = preset()
    assert run.column("sweep", "n_components") == SWEEP_DIMENSIONS
    assert_allclose(
        run.column("sweep", "test_accuracy"), np.array(SWEEP_ACCURACY) / 1000, atol=0.00201
    )
    assert "recommended_n_components" not in run.study


@pytest.mark.long
def test_mnist_compression(preset):
    shared("MNIST")
    run = preset(until="plot")
    assert (run.metrics["n_components"], run.metrics["explained_variance"]) == (154, 0.9502)
    assert run.metrics["accuracy"] == pytest.approx(0.9832, abs=0.0005)
    assert "reconstructions" in run.figures
    X = open_rows(run.root / "data/stages/features/train")
    for solver, stock in (("randomized", 0.9498), ("incremental", 0.9495)):
        assert (
            lowdim.PCA(154, solver=solver, batch_size=600).fit(X).explained_variance_ratio_.sum()
            > stock
        )


def test_mnist_classifiers(preset):
    shared("MNIST")
    found = accuracies(preset())
    assert found["pca", "svc"] == pytest.approx(0.87, abs=0.003)
    assert found["pca", "fuzzy_tree"] >= 0.745 - 0.02
    assert 0.565 <= found["pca", "tree"] <= 0.593


@pytest.mark.long
@pytest.mark.parametrize(
    ("reducer", "expected"),
    [("none", [0.9705, 0.925]), pytest.param("pca", [0.9481, 0.920], marks=pytest.mark.release)],
)
def test_mnist_forest(preset, reducer, expected):
    shared("MNIST")
    found = accuracies(preset(f"study.reducers=[{reducer}]"))
    assert_allclose(list(found.values()), expected, atol=0.005)


@pytest.mark.long
def test_cifar10_sweep(preset):
    options = [
        f"dataset.path={shared('cifar10-jpeg/test')}",
        "prepare.max_train=2500",
        "prepare.max_test=500",
    ]
    run = preset("dataset=images", *options, "study.n_components=[2000,2450]")
    assert run.column("sweep", "n_components") == [2000, 2450]

    from sklearn.svm import SVC

    X, new = (open_rows(run.root / "data/stages/features" / part) for part in ("train", "test"))
    labels, split = (
        open_dataset(run.root / "data/stages/raw").labels,
        load(run.root / "data/stages/recipe/split.pickle"),
    )
    unreduced = (
        SVC(gamma=1 / X.var(axis=0).sum())
        .fit(X, labels[split.train])
        .score(new, labels[split.test])
    )
    assert_allclose(run.column("sweep", "test_accuracy"), unreduced, atol=0.011)


@pytest.mark.long
def test_optdigits_svm(preset):
    shared("optdigits")
    run = preset(until="plot")
    found = accuracies(run)
    assert_allclose(
        [found["none", "linear_svm"], found["pca", "linear_svm"]], [0.941, 0.929], atol=0.002
    )
    assert found["none", "knn (n_neighbors=1)"] == 0.98
    assert load(run.root / "data/stages/reduced/reducer.pickle").rank_ == 62
    assert "scatter" in run.figures and len(run.table("compare_classes")) == 40


@pytest.mark.long
def test_optdigits_clusters(preset):
    shared("optdigits")
    run = preset(until="plot")
    assert run.study["k"] == 10 and 0.65 <= run.study["test_ari"] <= 0.68
    assert {"cluster", "cluster_centres"} <= run.figures
    assert len(run.table("cluster_assignments")) == 3823 + 1797


def test_blobs_elbow(preset):
    study = preset().study
    assert (study["elbow_k"], study["recommended_k"], study["train_ari"]) == (3, 3, 1)


@pytest.mark.long
def test_swiss_roll_search(preset):
    run = preset(until="plot")
    assert (run.study["best_reducer_kernel"], run.study["validation_accuracy"]) == ("rbf", 0.932)
    assert run.study["best_reducer_gamma"] == pytest.approx(0.0433, abs=1e-4)
    assert run.column("search", "validation_accuracy").count(0.932) == 2
    assert run.metrics["reconstruction_mse"] == pytest.approx(32.786, abs=0.002)
    assert "accuracy" not in run.metrics and "search" in run.figures


@pytest.mark.long
def test_swiss_roll_kernels(preset):
    run = preset(until="plot")
    assert "rbf" in run.study["leader"] and "compare_embeddings" in run.figures


def test_moons_trees(preset):
    run = preset(until="plot")
    found = accuracies(run)
    assert (found["none", "fuzzy_tree_reference"], found["none", "tree (random_state=0)"]) == (
        0.8333,
        0.75,
    )
    assert found["none", "fuzzy_tree"] >= 0.8333 - 0.02 and "compare_regions" in run.figures


@pytest.mark.long
def test_blobs_classifiers(preset):
    run = preset(until="plot")
    assert len(accuracies(run)) == 4 and min(accuracies(run).values()) > 0.55
    assert "compare_regions" in run.figures


def test_iris_svm(preset):
    assert preset().metrics["accuracy"] == 1


def test_iris_margin(preset):
    run = preset(until="plot")
    assert run.metrics["accuracy"] == run.metrics["train_accuracy"] == 1
    assert {"regions", "loss"} <= run.figures


def test_iris_softmax(preset):
    run = preset(until="plot")
    assert run.metrics["accuracy"] >= 0.9 and {"regions", "loss"} <= run.figures


def test_eigenfaces(preset):
    run = preset("dataset=images", f"dataset.path={shared('olivetti-faces')}", until="plot")
    assert (run.metrics["n_components"], run.metrics["n_features"]) == (150, 4096)
    assert run.metrics["accuracy"] > 0.9 and "components" in run.figures


def test_digits_denoise(preset):
    run = preset(until="plot")
    assert (run.study["n_components"], run.study["noisy_mse"]) == (12, 16)
    assert run.study["denoised_mse"] == pytest.approx(7.2, abs=0.1)
    assert "denoise_examples" in run.figures
