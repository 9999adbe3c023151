import html
import re

import numpy as np
import pandas as pd
import pytest
from helpers import Project, normal, read_rows
from sklearn import decomposition, metrics, preprocessing, svm
from sklearn.datasets import load_digits

from lowdim.project import paths
from lowdim.storage.files import load

pytestmark = pytest.mark.usefixtures("fixed_defaults")

HOSTILE = ["<script>document.title='ran'</script>", "$x^$ & _b", "=HYPERLINK(1)", "Ελληνικά " * 12]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    frame = pd.DataFrame(normal(120, 4) + np.arange(120)[:, None] % 4 * 3, columns=HOSTILE)
    frame.assign(kind=HOSTILE * 30).to_csv(folder / "<b>.csv", index=False)
    options = ["dataset=table", f"dataset.path='{folder}/<b>.csv'", "dataset.label=kind"]
    return Project.drafted(folder / "p", *options, "study=sweep", "reducer.n_components=2").run(
        "plot"
    )


def test_users_text_stays_text(hostile):
    page = (hostile.root / paths.REPORT).read_text()
    assert page.count("<script") == 2 and "<b>" not in page and HOSTILE[0] in html.unescape(page)
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert "'=HYPERLINK(1)" in [row["class"] for row in read_rows(hostile.root / paths.CLASSES)]
    assert hostile.figures - {"calibration"} == {
        "choice",
        "importance",
        "sweep",
        "sweep_cost",
        "variance",
        "components",
        "scatter",
        "regions",
        "confusion",
    }


def test_the_metrics_are_those_of_a_plain_script(project):
    run = project("dataset=digits", "prepare.scale=standard", "reducer.n_components=9").run()
    split, (X, y) = load(run.root / "data/stages/recipe/split.pickle"), load_digits(return_X_y=True)
    X = preprocessing.StandardScaler().fit(X[split.train]).transform(X)
    pca = decomposition.PCA(9, svd_solver="full").fit(X[split.train])
    Z = pca.transform(X)
    guessed, actual = svm.SVC().fit(Z[split.train], y[split.train]).predict(Z), y[split.test]
    expected = {
        "accuracy": metrics.accuracy_score(actual, guessed[split.test]),
        "balanced_accuracy": metrics.balanced_accuracy_score(actual, guessed[split.test]),
        "macro_f1": metrics.f1_score(actual, guessed[split.test], average="macro"),
        "baseline_accuracy": np.bincount(actual).max() / len(actual),
        "train_accuracy": np.mean(guessed[split.train] == y[split.train]),
        "explained_variance": pca.explained_variance_ratio_.sum(),
        "reconstruction_mse": np.square(pca.inverse_transform(Z) - X)[split.test].mean(),
        "n_components": 9,
        "n_train": len(split.train),
        "n_test": len(actual),
        "n_features": 64,
    }
    assert run.metrics.keys() == expected.keys() | {"accuracy_low", "accuracy_high", "n_unfamiliar"}
    assert {name: run.metrics[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    counts = metrics.confusion_matrix(actual, guessed[split.test])
    for row in read_rows(run.root / "reports/plots/confusion.csv"):
        assert counts[int(row["actual"]), int(row["predicted"])] == int(row["count"])


def test_a_fit_that_did_not_converge_is_in_the_report(project):
    run = project("dataset=iris", "classifier=logistic", "classifier.max_iter=1").run("plot")
    assert "did not converge" in (run.root / paths.REPORT).read_text()
