"""What the map and the figures hold. `test_browser.py` has what one can do with them."""

import base64
import gzip
import json
import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import load, normal, saved, shared
from matplotlib.colors import to_rgba_array
from scipy import sparse
from sklearn import decomposition
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import lowdim
from lowdim.evaluation import neighbours
from lowdim.evaluation.sketch import Sketch, count_above_noise
from lowdim.report import style, tsne
from lowdim.views import maps

pytestmark = pytest.mark.usefixtures("fixed_defaults")


def packed(html):
    return json.loads(gzip.decompress(base64.b64decode(re.search('gzip">(.*?)<', html)[1])))


def numbers(axis):
    codes = np.frombuffer(base64.b64decode(axis["codes"]), "<u2")
    return axis["low"] + codes / 65535 * (axis["high"] - axis["low"])


def nearest(X):
    return NearestNeighbors(n_neighbors=10).fit(X).kneighbors()[1]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_neighbours_are_scikit_learns(form):
    X = normal(300, 8) * (normal(300, 9)[:, 1:] > -1)
    assert (np.sort(neighbours.nearest(form(X), 10)) == np.sort(nearest(X))).all()


def test_tsne_repeats_and_the_page_says_how_many_neighbours_it_keeps(digits):
    X, y = digits[0][:450] + normal(450, 64) / 10, digits[1][:450]
    result, again = (lowdim.run(X, y, plot={"format": "png"}) for _ in range(2))
    content = packed(html := result._page.html())
    assert content == packed(again._page.html())
    points = np.column_stack(list(map(numbers, content["tsne"])))
    rows = np.array(content["columns"][0]["values"], int)
    true, shown = nearest(result.model[:-1].transform(X[rows])), nearest(points)
    kept = np.mean([len({*a} & {*b}) for a, b in zip(true, shown, strict=True)])
    assert kept > 6.5 and (y[rows][shown] == y[rows, None]).mean() > 0.9
    assert float(re.search(r"t-SNE keeps ([\d.]+)", html)[1]) == pytest.approx(kept, abs=0.06)


@pytest.mark.parametrize(
    ("n_rows", "wish", "searched", "has_labels", "expected"),
    [
        (900, "auto", False, True, 900),
        (1200, "auto", False, True, 0),
        (1200, "tsne", False, True, 1200),
        (900, "components", True, True, 0),
        (6000, "auto", True, True, 5000),
        (6000, "auto", True, False, 0),
    ],
)
def test_tsne_takes_what_the_run_can_afford(n_rows, wish, searched, has_labels, expected):
    places = lowdim.run(normal(n_rows, 4))._report.atlas.places
    assert tsne.affordable(places, wish, searched, has_labels) == expected


def test_a_sample_holds_every_wrong_row(monkeypatch):
    monkeypatch.setattr("lowdim.pipeline.placing.MOST_ROWS", 100)
    X = normal(1000, 5)
    result = lowdim.run(X, X[:, 0] + X[:, 4] / 2 > 0, dataset={"columns": [0, 1, 2]})
    predictions, atlas = result.tables["predictions"], result._report.atlas
    wrong = predictions["index"][predictions.actual != predictions.predicted]
    assert len(atlas) == 100 and set(atlas.places.index[atlas.flagged("wrong")]) == set(wrong)


def test_on_small_data_each_training_row_has_its_held_out_prediction():
    X, y = make_blobs(60, 5, centers=2, random_state=0)
    y[7] = 1 - y[7]
    result = lowdim.run(X, y, prepare={"test_size": 0}, classifier="forest")
    atlas = result._report.atlas
    mistakes = next(e for e in result._report.exhibits if e.name == "mistakes")
    assert 7 in [row["index"] for row in mistakes.table]
    assert result.metrics["train_accuracy"] == 1 and 7 in atlas.places.index[atlas.flagged("wrong")]


@pytest.mark.parametrize("reducer", [{"n_components": 3}, "none", "lda", {"n_components": 1}])
def test_a_score_plot_gives_shares_of_the_variance_and_names_the_row_that_stands_out(reducer):
    X, y = make_blobs(210, 12, centers=3, random_state=0)
    X[33] += 12 * (X[33] - X.mean(axis=0))
    result = lowdim.run(X, y, reducer=reducer, prepare={"test_size": 0})
    plot = maps.score_plot(atlas := result._report.atlas)
    rows = X[atlas.places.index] - X.mean(axis=0)
    for title, z in zip(plot.axis_labels, plot.planes[0].points.T, strict=True):
        residual = np.linalg.lstsq((z - z.mean())[:, None], rows)[1].sum()
        assert f"({1 - residual / np.square(rows).sum():.1%} of the variance)" in title
    assert next(iter(plot.planes[0].named.values())) == "index 33"


def test_vector_figures_have_real_text_and_a_later_run_leaves_none_behind(tmp_path):
    names = ["<b>&amp;", "$x^$", "bell\x07s", "_hidden"]
    frame = pd.DataFrame(normal(80, 4) + 3 * (np.arange(80) % 4)[:, None], columns=names)
    settings = {"classifier": "logistic", "metric": "roc_auc", "reducer": {"n_components": 2}}
    lowdim.run(frame, names * 20, **settings).save(tmp_path)
    for name in ("importance", "confusion", "scatter", "ranking"):
        texts = {
            text.strip()
            for text in ElementTree.parse(tmp_path / f"figures/{name}.svg").getroot().itertext()
        }
        assert {"<b>&amp;", "$x^$", "_hidden"} <= texts
    (tmp_path / "figures/mine.svg").write_text("<svg/>")
    lowdim.run(frame, plot={"format": "pdf", "map": "none"}).save(tmp_path)
    assert [file.name for file in (tmp_path / "figures").glob("*.svg")] == ["mine.svg"]
    assert (
        b"/FontFile2" in (tmp_path / "figures/scatter.pdf").read_bytes()
    )  # TrueType, not outlines
    assert "<script" not in (tmp_path / "report.html").read_text()
    (tmp_path / "figures/scatter.pdf").write_text("edited")
    with pytest.raises(lowdim.LowdimError, match=r"scatter\.pdf exists"):
        lowdim.run(frame).save(tmp_path)


def test_any_two_looks_differ_in_shape_or_else_in_colour_for_every_reader():
    # Machado, Oliveira and Fernandes (2009), without the red and the green cones; and grey.
    red = [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]]
    green = [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]]
    linear = to_rgba_array(style.COLOURS)[:, :3] ** 2.2
    for reader in (red, green, [[0.213, 0.715, 0.072]] * 3):
        seen = np.clip(linear @ np.transpose(reader), 0, 1) ** (1 / 2.2)
        for a, b in combinations(range(len(seen)), 2):
            assert style.look(a)[1] != style.look(b)[1] or np.linalg.norm(seen[a] - seen[b]) > 0.2


def test_a_table_of_5000_rows_with_long_texts_stays_under_5_mb(tmp_path):
    rng = np.random.default_rng(0)
    letters = rng.choice(np.array(list("абвгдежзиклмнопрстуф ")), (3, 5000, 220))
    texts = dict(zip("xyz", letters.view("U220")[..., 0], strict=True))
    frame = pd.DataFrame(normal(5000, 170)).add_prefix("g").assign(**texts)
    lowdim.run(frame, frame.g0 + frame.g1 > 0, classifier="logistic", plot={"format": "png"}).save(
        tmp_path
    )
    assert (tmp_path / "report.html").stat().st_size < 5_000_000


def test_columns_that_were_set_aside_are_kept_to_show_unless_they_were_dropped(tmp_path):
    frame = pd.DataFrame(normal(30, 2), columns=["a", "b"]).assign(
        id=[f"S{n}" for n in range(30)],
        note=[f"a note on {n} " * 30 for n in range(30)],
        patient=[f"the name of patient {n}" for n in range(30)],
    )
    sheet = pd.DataFrame({"id": frame.id, "kind": ["x", "y", ""] * 10, "age": range(50, 80)})[::-1]
    dataset = load(
        saved(tmp_path, frame),
        saved(tmp_path, sheet, "labels.csv"),
        label_column="kind",
        drop=["pat*"],
    )
    kept = [n for n in range(30) if n % 3 < 2]
    assert {name: values.tolist() for name, values in dataset.asides.items()} == {
        "note": [frame.note[n][:200] for n in kept],
        "age": [str(50 + n) for n in kept],
    }
    assert list(load(tmp_path / "t.csv", columns=["a", "b"]).asides) == []
    assert list(load(tmp_path / "t.csv", show=["patient", "b"]).asides) == ["patient", "b"]
    with pytest.raises(lowdim.LowdimError, match="names 'notes', and there is no such column"):
        load(tmp_path / "t.csv", show=["notes"])
    np.savez(tmp_path / "a.npz", X=normal(30, 2), y=np.arange(30) % 2, depth=np.arange(30) / 2)
    assert {name: values[3] for name, values in load(tmp_path / "a.npz").asides.items()} == {
        "depth": "1.5"
    }
    assert load(tmp_path / "a.npz", show=[]).asides == {}


def test_the_test_rows_show_the_same_arrays_as_the_training_rows(tmp_path):
    for side, start in (("train", 0), ("test", 30)):
        beside = {f"m{n}": np.arange(start, start + 30) + n for n in range(9)}
        np.savez(tmp_path / f"{side}.npz", X=normal(30, 2), y=np.arange(30) % 2, **beside)
    dataset = load(tmp_path / "train.npz", test_path=tmp_path / "test.npz", show=["m8"])
    assert dataset.asides["m8"].tolist() == [str(n) for n in range(8, 68)]


@pytest.mark.parametrize("reducer", ["none", {"name": "select", "n_components": 1}])
@pytest.mark.long
def test_very_wide_sparse_rows_get_a_map_within_a_small_budget(reducer):
    X = sparse.random_array(
        (400, 2**18), density=2e-4, format="csr", dtype=np.float32, random_state=0
    )
    settings = {"classifier": "linear_svm", "compute": {"memory": "256MB"}}
    result = lowdim.run(X, np.arange(400) % 2, reducer=reducer, **settings)
    assert result._report.atlas.places.axes[:, 1].std() > 0


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_sketch_of_all_rows_is_pca(form):
    X = (normal(80, 30) + 5) * (normal(80, 31)[:, 1:] > 0)
    sketch, pca = Sketch.of(form(X), 5), decomposition.PCA(5).fit(X)
    assert sketch.shares == pytest.approx(pca.explained_variance_ratio_)
    assert np.abs(sketch.transform(form(X))) == pytest.approx(np.abs(pca.transform(X)), abs=1e-4)


def test_the_first_screen_tells_decisions_from_worries_and_omits_what_says_nothing():
    frame = pd.DataFrame(normal(220, 4), columns=list("abcd")).assign(day="2024-01-01")
    classifier = {"name": "logistic", "max_iter": 1}
    study = {"name": "search", "reducer": {"n_components": [1, 3]}, "classifier": {"C": [1]}}
    result = lowdim.run(
        frame, frame.a > 0, classifier=classifier, study=study, plot={"format": "png"}
    )
    decided, worries = re.search(
        'id="decided"(.*)id="worries"(.*)</header>', html := result._page.html(), re.S
    ).groups()
    assert "Set aside: day" in decided and "converge" not in decided
    assert "did not converge" in worries and "Set aside" not in worries
    assert "reconstruction" not in result.answer and "fit seconds" not in html
    order = [
        html.index(f'id="{name}"') for name in ("search", "importance", "map", "variance", "run")
    ]
    assert order == sorted(order)
    assert len(ids := re.findall(' id="(.*?)"', html)) == len(set(ids))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_parallel_analysis_counts_the_planted_factors(form):
    rng = np.random.default_rng(0)
    rates = 0.05 + 0.5 * (rng.random((400, 7)) < 0.2).repeat(20, axis=1)
    X = np.c_[rng.random(rates.shape) < rates, rng.random((400, 200)) < 0.1].astype(float)
    assert count_above_noise(form(X), 0) == 7


def test_cluster_leaves_out_the_dimensions_of_noise_unless_the_count_is_given():
    centres, y = np.eye(5).repeat(8, axis=1) * 2.2, np.arange(300) % 5
    X = normal(300, 600) + np.pad(centres, [(0, 0), (0, 560)])[y]
    study = {"name": "cluster", "k": [2, 3, 4, 5, 6, 7], "n_init": 3}
    result = lowdim.run(X, study=study)
    found, assigned = result.study["cluster"], result.tables["cluster_assignments"]
    assert (found["recommended_k"], found["n_components"]) == (5, 10)
    assert adjusted_rand_score(y[assigned["index"]], assigned.cluster) > 0.95

    exhibits = {exhibit.name: exhibit.table for exhibit in result._report.exhibits}
    truth = {row["cluster"]: y[row["index"]] for row in exhibits["cluster_rows"]}
    assert sorted(truth.values()) == list(range(5))
    for row in exhibits["cluster_centres"]:
        assert {int(name) // 8 for name in row["highest"].split(", ")} == {truth[row["cluster"]]}
    for given, expected in ((40, 40), (0.5, decomposition.PCA(0.5).fit(X).n_components_)):
        fixed = lowdim.run(
            X, study=study | {"k": [5]}, reducer={"n_components": given}, prepare={"test_size": 0}
        )
        assert fixed.study["cluster"]["n_components"] == expected


@pytest.mark.long
def test_the_pbmc_cells_have_seven_clusters():
    result = lowdim.run(shared("as-saved/10x_pbmc68k_reduced.h5ad"), study="cluster")
    assert result.study["cluster"]["recommended_k"] == 7
    assert "bulk_labels" in [column.name for column in result._report.atlas.columns]
