import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from helpers import normal
from nbclient import NotebookClient
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import sparse
from sklearn import svm
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA, KernelPCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import lowdim
from lowdim import LowdimError

pytestmark = pytest.mark.usefixtures("fixed_defaults")


@pytest.fixture
def iris():
    return load_iris(as_frame=True).frame.rename(columns={"target": "kind"})


def test_arrays_give_the_metrics_of_a_plain_script(digits):
    X, y = digits[0][:1400], digits[1][:1400]
    new, truth = digits[0][1400:], digits[1][1400:]
    result = lowdim.run(
        X, y, dataset={"test_path": new, "test_label": truth}, reducer={"n_components": np.int64(9)}
    )
    plain = make_pipeline(PCA(9, svd_solver="full"), svm.SVC()).fit(X, y)
    assert result.metrics["accuracy"] == round(plain.score(new, truth), 4)
    assert_array_equal(result.tables["predictions"].predicted, plain.predict(new))


def test_every_form_of_the_same_rows_agrees(iris, tmp_path):
    X, y = iris.drop(columns="kind").to_numpy(), iris.kind.to_numpy()
    np.savez(tmp_path / "both.npz", X=X, y=y)
    np.savetxt(tmp_path / "y.txt", y, "%d")
    expected, untouched = lowdim.run(X, y).metrics, X.copy()
    for data, label in [
        (X.tolist(), y.tolist()),
        (X.astype(object), iris[["kind"]]),
        (sparse.coo_matrix(X), iris.kind),
        (X, tmp_path / "y.txt"),
        (tmp_path / "both.npz", None),
        (str(tmp_path / "both.npz"), y),
    ]:
        assert lowdim.run(data, label).metrics == expected
    assert_array_equal(X, untouched)


@pytest.mark.parametrize("labels", [[True, False], ["10", "9"], [3, 4]])
def test_the_model_predicts_labels_of_the_type_it_was_given(labels):
    y = np.array(labels * 30)
    frame = pd.DataFrame(normal(60, 3) + 9 * (y == y[0])[:, None])
    for data, label in [(frame.to_numpy(), y), (frame, y), (frame.assign(kind=y), "kind")]:
        assert lowdim.run(data, label).model.score(data, y) == 1


@pytest.mark.parametrize("labels", [["a", "b"], [0, 1], [True, False]])
def test_labels_that_are_also_a_column_do_not_leak(labels, tmp_path):
    frame = pd.DataFrame(normal(200, 3), columns=list("xyz")).assign(kind=labels * 100)
    frame.to_csv(tmp_path / "t.csv", index=False)
    for data in (frame, tmp_path / "t.csv"):
        metrics = lowdim.run(data, frame.kind.to_numpy()).metrics
        assert metrics["n_features"] == 3 and metrics["accuracy"] < 0.7


def test_groups_hold_in_every_form():
    subject = np.repeat(np.arange(40), 5)
    X, y = normal(40, 20)[subject] + 0.01 * normal(200, 20), subject % 2
    frame = pd.DataFrame(X)
    unguarded = {"near_copies": False}
    assert (
        lowdim.run(X, y, classifier="knn", prepare=unguarded).metrics["accuracy"] > 0.9
    )  # the leak
    for data, group in [
        (X, subject),
        (frame, subject),
        (frame.assign(cage=subject), "cage"),
        (frame.assign(cage=subject), subject),
        (frame.set_index(pd.Index(subject, name="patient")), None),
    ]:
        metrics = lowdim.run(data, y, group, classifier="knn", prepare=unguarded).metrics
        assert metrics["accuracy_low"] < 0.5 and metrics["n_features"] == 20


def test_an_index_names_the_rows_and_is_no_feature(iris):
    frame = iris.set_index(pd.Index(iris.kind * 1.5 + np.linspace(0, 1, 150), name="minutes"))
    result = lowdim.run(frame, "kind")
    assert result.metrics == lowdim.run(iris, "kind").metrics
    assert "minutes" in result.tables["predictions"]


def test_the_tables_name_rows_so_that_the_caller_finds_them(iris):
    shuffled = iris.sample(frac=1, random_state=0)
    levels = iris.set_index([np.arange(150) // 3, np.arange(150) % 3])
    for frame in (iris, shuffled.assign(kind=shuffled.kind.mask(shuffled.index < 9)), levels):
        result = lowdim.run(frame, "kind")
        rows = result.tables["predictions"]
        assert_array_equal(frame.kind.loc[list(rows["index"])], rows.actual)
        assert not [note for note in result.notes if "Set aside" in note]
    rows = lowdim.run(shuffled.to_numpy()[:, :4], shuffled.kind).tables["predictions"]
    assert_array_equal(shuffled.kind.to_numpy()[rows["index"]], rows.actual)


def test_test_rows_of_their_own_in_every_form(iris):
    ours, theirs, X = iris[::2], iris[1::2], iris.drop(columns="kind")
    expected = lowdim.run(ours, "kind", dataset={"test_path": theirs}).metrics
    apart = {"test_path": X[1::2], "test_label": theirs.kind}
    assert lowdim.run(X[::2], ours.kind, dataset=apart).metrics == expected
    assert lowdim.run(ours, ours.kind, dataset={"test_path": theirs}).metrics == expected
    with pytest.raises(LowdimError, match=r"give theirs as dataset=\{'test_label'"):
        lowdim.run(X[::2], ours.kind, dataset={"test_path": X[1::2]})


def test_frames_with_lists_and_with_odd_names(iris):
    X, expected = iris.drop(columns="kind"), lowdim.run(iris, "kind").metrics
    two_levels = pd.concat({"x": X, "y": iris[["kind"]]}, axis=1)
    for frame, label in [
        (iris[["kind"]].assign(embedding=list(X.to_numpy())), "kind"),
        (iris.set_axis([*"aaab", "kind"], axis=1), "kind"),
        (two_levels, ("y", "kind")),
    ]:
        result = lowdim.run(frame, label)
        assert result.metrics == expected and result.model.score(frame, iris.kind) > 0.9


def test_a_recommendation_keeps_the_groups(iris, auto_defaults):
    cages = np.arange(150) // 3
    for data, group in [(iris.assign(cage=cages), "cage"), (iris, cages)]:
        result = lowdim.run(data, "kind", group, study="sweep")
        followed = lowdim.run(data, "kind", **result.recommended)
        assert followed.tables["predictions"]["index"].equals(result.tables["predictions"]["index"])
        assert lowdim.run(data, "kind", group, **result.recommended).metrics == followed.metrics


def test_the_model_takes_the_frame_that_it_was_fitted_on(iris):
    frame = iris.astype({"sepal length (cm)": object}).assign(share=["12%", "7%", "?"] * 50)
    frame.iloc[::9, 0] = "<LOD"
    result = lowdim.run(frame, "kind", dataset={"missing": ["<LOD"]})
    rows = result.tables["predictions"]
    assert_array_equal(result.model.predict(frame)[rows["index"]], rows.predicted)


def test_estimators_are_cloned_seeded_and_swept(digits):
    X, y = digits[0][:300], digits[1][:300]
    forest = make_pipeline(FunctionTransformer(lambda X: X), RandomForestClassifier(10))
    study = {"name": "sweep", "n_components": [1, 30], "folds": 2}
    first, second = (
        lowdim.run(X, y, reducer=SelectKBest(k=5), classifier=forest, study=study) for _ in range(2)
    )
    assert first.study == second.study and first.study["sweep"]["recommended_n_components"] == 30
    assert not hasattr(forest[-1], "estimators_") and forest[-1].random_state is None
    assert first.model["reducer"].k == 5 and first.recommended["reducer"].k == 30


@pytest.mark.parametrize("study", ["sweep", "search", "compare"])
@pytest.mark.long
def test_a_recommendation_runs_to_its_test_score(iris, study):
    result = lowdim.run(iris, "kind", study=study, prepare={"test_size": 0.5}, seed=1)
    followed = lowdim.run(iris, "kind", **result.recommended)
    table = result.tables[study]
    if study == "compare":
        names = table.reducer.add(" + ").replace("none + ", "") + table.classifier
        expected = table.test_accuracy[names == result.study[study]["recommended"]].item()
    else:
        expected = result.study[study]["test_accuracy"]
    assert followed.metrics["accuracy"] == expected
    assert followed.study == {} and followed.recommended is None
    printed = str(result).partition("Adopt it:")[2].splitlines()[0]
    assert eval(printed, {"lowdim": lowdim, "data": iris}).metrics == followed.metrics


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (lambda f: (f, "kin"), {}, "`label` names 'kin'.*Did you mean 'kind'"),
        (lambda f: (f, [1, 2]), {}, r"shape \(2,\), and the data has 150 rows"),
        (lambda f: (f.iloc[:, :4], f.kind[::-1]), {}, "by index or by position"),
        (lambda f: (f.iloc[:, :4], f.kind.where(f.kind > 0)), {}, "missing in row 0"),
        (lambda f: (f.iloc[9:, :4], f.kind[:-9]), {}, "by index or by position"),
        (lambda f: (f, "kind"), {"study": {"folds": 3}}, "none is chosen"),
        (lambda f: (f, "kind"), {"reducer": None}, "reducer='none'"),
        (lambda f: (f.to_numpy(), "kind"), {}, "an array has no named columns"),
        (lambda f: (f.kind.to_numpy(),), {}, r"shape \(rows, features\)"),
        (lambda f: ([[1, 2], [3]],), {}, "not an array of numbers"),
        (lambda f: (f[:0], "kind"), {}, "no rows of data"),
        (lambda f: ("absent.csv",), {}, "absent.csv does not exist"),
        (lambda f: (), {}, "There is no data"),
        (lambda f: (f,), {"study": "sweep"}, "Name them with `label`, or try study='cluster'"),
        (lambda f: (f, "kind"), {"n_components": 2}, "Write reducer={'n_components': 2}"),
        (lambda f: (f, "kind"), {"stduy": "sweep"}, "Did you mean 'study'"),
        (lambda f: (f, "kind"), {"reducer": "pcaa"}, "Did you mean 'pca'"),
        (lambda f: (f, "kind"), {"reducer": PCA}, "not an instance"),
        (
            lambda f: (f, "kind"),
            {"reducer": {"n_components": 9}},
            "{'n_components': None} to leave",
        ),
        (lambda f: (f, "kind"), {"prepare": {"test_size": 2}}, "prepare={'test_size': 2} is not"),
    ],
)
def test_bad_input_gets_advice_in_pythons_terms(iris, arguments, settings, message):
    with pytest.raises(LowdimError, match=message):
        lowdim.run(*arguments(iris), **settings)


def test_the_way_out_of_a_small_budget_works_for_a_reducer_without_a_solver():
    X, y, small = normal(2400, 1800), np.arange(2400) % 2, {"memory": "128MB"}
    with pytest.raises(LowdimError, match="use reducer='randomized_pca' with a count"):
        lowdim.run(X, y, reducer="lda", compute=small)
    way_out = {"name": "randomized_pca", "n_components": 2}
    assert lowdim.run(X, y, reducer=way_out, compute=small).metrics["n_components"] == 2


def test_an_estimator_by_itself_names_only_options_that_it_has():
    with pytest.raises(LowdimError) as refusal, lowdim.compute(memory="128MB"):
        lowdim.Isomap().fit(normal(5000, 3))
    assert "lowdim.compute(memory='" in str(refusal.value) and "max_train" not in str(refusal.value)
    assert "prepare.max_train" in [getattr(cure, "option", "") for cure in refusal.value.cures]


STATE = """
import csv, gc, logging, multiprocessing, os, random, socket, sys, threading, warnings
import matplotlib, numpy as np, pandas as pd, sklearn, skops.io, threadpoolctl, torch
from PIL import Image
import lowdim

def state():
    return dict(
        environment=dict(os.environ), path=list(sys.path), folder=os.getcwd(),
        filters=list(warnings.filters), show=warnings.showwarning, csv=csv.field_size_limit(),
        pillow=Image.MAX_IMAGE_PIXELS, style=dict.copy(matplotlib.rcParams), gc=gc.get_threshold(),
        torch=(torch.get_num_threads(), torch.get_float32_matmul_precision()),
        random=(random.getstate(), np.random.get_state()[1].tobytes(), np.random.get_state()[2]),
        errors=np.geterr(), sklearn=sklearn.get_config(), timeout=socket.getdefaulttimeout(),
        pools={p["filepath"]: p["num_threads"] for p in threadpoolctl.threadpool_info()},
        threads=threading.active_count(), logging=list(logging.root.handlers),
        start=multiprocessing.get_start_method(allow_none=True), hydra="hydra" in sys.modules,
    )

# Importing a library may change what it likes; running must not.
import torch._dynamo, lowdim.api.running, lowdim.report.page, lowdim.classifiers.svm.svc
torch.set_float32_matmul_precision("medium")
before, softmax = state(), {"name": "softmax", "max_iter": 3}
lowdim.run("../pictures", reducer={"name": "torch_pca", "n_components": 2}, classifier=softmax)
lowdim.run("../table.csv", "kind", study="cluster")._repr_html_()
lowdim.run(pd.read_csv("../table.csv"), "kind", study="sweep")
print([name for name, value in state().items() if value != before[name]])
"""


@pytest.mark.long
def test_a_run_leaves_no_file_and_no_changed_state(iris, tmp_path, monkeypatch):
    iris.to_csv(tmp_path / "table.csv")
    for number, pixels in enumerate(np.random.default_rng(0).integers(255, size=(12, 4, 4))):
        (folder := tmp_path / "pictures" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
    (empty := tmp_path / "empty").mkdir()
    for name in ("TMPDIR", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(empty))
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "torch"))
    files = set(tmp_path.rglob("*"))
    done = subprocess.run([sys.executable, "-c", STATE], cwd=empty, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
    assert set(tmp_path.rglob("*")) - files <= {tmp_path / "torch"}


CELL = """
import time, lowdim
from sklearn.datasets import load_iris
from sklearn.neighbors import NearestCentroid

class Slow(NearestCentroid):
    def fit(self, X, y):
        time.sleep(0.05)
        return super().fit(X, y)

X, y = load_iris(return_X_y=True)
labels, pca = [f"<b>${kind}$" for kind in y], {"name": "pca", "n_components": 2}
lowdim.run(X, labels, reducer=pca, classifier=Slow(), study="sweep")
"""


@pytest.mark.long
def test_a_real_kernel_shows_progress_and_then_the_report(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook, updates = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)]), []

    class Watcher(NotebookClient):
        def process_message(self, message, *arguments):
            if message["msg_type"] == "update_display_data":
                updates.append(message["content"]["data"]["text/plain"])
            return super().process_message(message, *arguments)

    Watcher(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert "Fitting Slow…" in updates and any("Fitting:" in update for update in updates)
    line, result = notebook.cells[0].outputs
    assert line.data["text/plain"] == ""
    assert "features lose" in result.data["text/plain"]
    html = result.data["text/html"]
    assert "data:image/png" in html and "&lt;b&gt;$1$" in html and "<body" not in html


def test_stock_estimators_that_offer_less_than_their_methods_suggest(digits):
    X, y = digits[0][:300], digits[1][:300]
    reducer, pairs = KernelPCA(9), svm.SVC(decision_function_shape="ovo")
    result = lowdim.run(X, y, reducer=reducer, classifier=pairs)
    assert "reconstruction_mse" not in result.metrics
    assert "margin" not in lowdim.predict(result.model, X)


def test_a_runs_folder_loads_and_a_missing_file_is_named(digits, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (result := lowdim.run(digits[0][:200], digits[1][:200], reducer="pca")).save("~/out")
    assert_array_equal(*(m.predict(digits[0]) for m in (lowdim.load_model("~/out"), result.model)))
    with pytest.raises(LowdimError, match="There is no file"):
        lowdim.load_model(tmp_path / "none.skops")


def test_groups_from_an_array_may_have_gaps_and_stay_in_the_printed_call(auto_defaults, digits):
    X, y, groups = digits[0][:60], digits[1][:60] % 2, [None, "a", "b", None] * 15
    assert lowdim.AutoClassifier(effort="quick").fit(X, y, groups).score(X, y) > 0.8
    said = repr(lowdim.run(X, y, np.arange(60) // 2, reducer="pca", classifier="knn"))
    assert "lowdim.run(data, label, group=group, " in said and "as given" not in said


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prepare": {"split": "plain", "test_size": 0.99}}, "training"),
        (
            {"group": np.arange(40) // 20, "metric": "log_loss", "classifier": "linear_svm"},
            "logistic",
        ),
    ],
)
def test_rows_that_are_too_few_for_a_setting(settings, message, auto_defaults, digits):
    with pytest.raises(LowdimError, match=message):
        lowdim.run(digits[0][:40], digits[1][:40] % 2, **{"prepare": {"test_size": 0.5}} | settings)
