"""Samples in columns, labels in a second file, labels as people type them, and real files."""

import numpy as np
import pandas as pd
import pytest
from helpers import load, lowdim_command, normal, read_rows, saved, shared
from numpy.testing import assert_array_equal

import lowdim
from lowdim import LowdimError

NAMES = [f"S{n}" for n in range(20)]
GENES = [f"g{n}" for n in range(30)]
KINDS = np.array(["ctl", "case"] * 10)
X = (normal(20, 30) + 3 * (KINDS == "case")[:, None]).round(3)


def genes_in_rows(heading="gene"):
    return pd.DataFrame(X.T, columns=NAMES).assign(**{heading: GENES})[[heading, *NAMES]]


def sheet(tmp_path, **columns):
    frame = pd.DataFrame({"sample": NAMES, "kind": KINDS} | columns)
    return saved(tmp_path, frame.sample(frac=1, random_state=0), "y.csv")


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize("place", [0, 1, 30])
@pytest.mark.parametrize("labels", [KINDS, np.arange(20) % 2])
def test_a_label_that_names_a_row_turns_the_table(tmp_path, name, place, labels):
    rows = genes_in_rows("name").to_numpy().tolist()
    rows.insert(place, ["kind", *labels.tolist()])
    rows.insert(0, ["patient", *(f"p{n // 4 * 2 + n % 2}" for n in range(20))])
    data = load(saved(tmp_path, pd.DataFrame(rows, columns=["name", *NAMES]), name), "kind")
    assert_array_equal(data.rows, X)
    assert_array_equal(data.labels, labels)
    assert data.layout.names == GENES and len(set(data.groups)) == 10
    assert list(data.ids) == NAMES


def test_samples_in_columns_need_the_option_and_then_predict(tmp_path):
    frame = genes_in_rows().assign(about="a gene", call=list("AP") * 15, length=np.arange(30) ** 2)
    path, labels = saved(tmp_path, frame), sheet(tmp_path)
    for label in (None, labels, "kind"):
        with pytest.raises(LowdimError, match=r"dataset\.transpose=true"):
            load(path, label)
    assert len(load(path, transpose=False)) == 30
    assert len(load(path, transpose=True, drop=["length"])) == 20
    result = lowdim.run(path, labels, dataset={"transpose": True})
    assert "1 row(s) of t.csv whose ID is not in y.csv: length" in " ".join(result.notes)
    result.save(tmp_path)
    upright = pd.DataFrame(X, columns=GENES).assign(sample=NAMES)
    for new in (genes_in_rows()[::-1], upright):
        arguments = [saved(tmp_path, new, "new.csv"), "--model", "model.skops", "-o", "p.csv"]
        lowdim_command(tmp_path, "predict", *arguments)
        found = read_rows(tmp_path / "p.csv")
        assert [(r["sample"], r["prediction"]) for r in found] == list(
            zip(NAMES, KINDS, strict=True)
        )


def test_rows_that_describe_the_samples_are_no_features(tmp_path):
    about = [["!Sample_source", *KINDS], ["tissue", *(f"{kind} skin" for kind in KINDS)]]
    frame = pd.concat([pd.DataFrame(about, columns=["gene", *NAMES]), genes_in_rows()])
    assert load(saved(tmp_path, frame), sheet(tmp_path), transpose=True).layout.names == GENES


def test_samples_in_columns_with_the_genes_as_the_index(tmp_path):
    frame = genes_in_rows().set_index("gene").rename(columns="/lab/{}.bam".format)
    path = saved(tmp_path, frame, "t.parquet")
    assert_array_equal(load(path, sheet(tmp_path), transpose=True).rows, X)
    model = lowdim.run(path, sheet(tmp_path), dataset={"transpose": True})
    model.save(tmp_path)
    for header in (True, False):
        frame.iloc[:, 1].rename_axis(None).to_csv(tmp_path / "one.csv", header=header)
        assert ",case," in lowdim_command(tmp_path, "predict", "one.csv", "--model", "model.skops")


def test_counters_do_not_outvote_real_ids(tmp_path):
    frame, order = pd.DataFrame(X, columns=GENES), np.random.default_rng(1).permutation(20) + 1
    table = saved(tmp_path, frame.assign(id=np.arange(20) + 1, sample=NAMES))
    labels = sheet(tmp_path, rank=order, sample=[*NAMES[:19], "typo"])
    assert_array_equal(load(table, labels).labels, KINDS[:19])
    both = pd.DataFrame({"run": order, "id": np.arange(20) + 1, "kind": KINDS})
    labels = saved(tmp_path, both.sample(frac=1, random_state=0), "y.csv", index=True)
    assert_array_equal(load(table, labels).labels, KINDS)
    test = saved(tmp_path, frame[:8].assign(id=np.arange(8) + 1), "test.csv")
    with pytest.raises(LowdimError, match=r"both number their id.*dataset\.test_label"):
        load(table, labels, test_path=test)
    assert load(table, labels, test_path=test, test_label=labels).is_test.sum() == 8


def test_spectra_in_columns_go_by_their_wavelengths(tmp_path):
    frame = genes_in_rows().assign(gene=900.5 + 2 * np.arange(30)).rename(columns={"gene": "nm"})
    data = load(saved(tmp_path, frame), sheet(tmp_path), transpose=True)
    assert_array_equal(data.rows, X)
    assert data.layout.names[:2] == ["900.5", "902.5"]


def test_samples_in_columns_whose_features_have_no_names(tmp_path):
    path = saved(tmp_path, pd.DataFrame(X.T, columns=NAMES))
    assert_array_equal(load(path, sheet(tmp_path), transpose=True).rows, X)


def test_an_array_with_samples_in_columns(tmp_path):
    np.savez(tmp_path / "a.npz", X=X.T, y=KINDS)
    with pytest.raises(LowdimError, match=r"dataset\.transpose=true"):
        load(tmp_path / "a.npz")
    assert_array_equal(load(tmp_path / "a.npz", transpose=True).rows, X)


@pytest.mark.parametrize("kind", ["table", "arrays"])
def test_labels_are_matched_by_id_and_the_rest_are_named(tmp_path, kind):
    ids = ["s0", *NAMES[1:18], "blank", "water"]
    np.savez(tmp_path / "a.npz", X=X, ids=ids)
    table = saved(tmp_path, pd.DataFrame(X, columns=GENES).assign(name=ids))
    data = load(table if kind == "table" else tmp_path / "a.npz", sheet(tmp_path))
    assert_array_equal(data.rows, X[:18])
    assert_array_equal(data.labels, KINDS[:18])
    notes = " ".join(data.notes)
    assert "2 row(s)" in notes and "blank, water" in notes and "2 ID(s) of y.csv have no" in notes


def test_numbers_as_ids_and_a_copy_of_the_label_in_the_table(tmp_path):
    codes = np.random.default_rng(0).permutation(900)[:20]
    table = saved(tmp_path, pd.DataFrame(X, columns=GENES).assign(tube=codes, result=KINDS))
    labels = pd.DataFrame({"kind": KINDS, "tube": [f"{code:04}" for code in codes]})[::-1]
    data = load(table, saved(tmp_path, labels, "y.xlsx"))
    assert data.layout.names == GENES and list(data.labels) == list(KINDS)


def test_labels_are_never_matched_by_their_order(tmp_path):
    frame, labels = pd.DataFrame(X, columns=GENES), pd.DataFrame({"kind": KINDS})
    for index in (False, True):
        with pytest.raises(LowdimError, match="matched to rows by ID"):
            load(saved(tmp_path, frame, index=index), saved(tmp_path, labels, "y.csv", index=index))
    np.savez(tmp_path / "a.npz", X=X, ids=[f"other{n}" for n in range(20)])
    with pytest.raises(LowdimError, match="has IDs such as other0"):
        load(tmp_path / "a.npz", sheet(tmp_path))


def test_a_label_file_with_two_readings_says_so(tmp_path):
    table = saved(tmp_path, pd.DataFrame(X, columns=GENES).assign(sample=NAMES))
    labels = sheet(tmp_path, sex=list("ffmm") * 5)
    with pytest.raises(LowdimError, match=r"dataset\.label_column=kind"):
        load(table, labels)
    assert list(load(table, labels, label_column="sex").labels) == list("ffmm") * 5
    with pytest.raises(LowdimError, match="'S1' two labels"):
        load(table, sheet(tmp_path, sample=["S1", *NAMES[1:]]))


def test_a_changed_label_file_runs_the_project_again(tmp_path, project):
    table, labels = saved(tmp_path, pd.DataFrame(X).assign(sample=NAMES)), sheet(tmp_path)
    run = project("dataset=table", f"dataset.path={table}", f"dataset.label={labels}").run()
    labels.write_text(labels.read_text().replace("ctl", "well"))
    assert "out of date" in lowdim_command(run.root, "predict", table, code=1)


def labelled(tmp_path, counts, **options):
    labels = [name for name, count in counts.items() for _ in range(count)]
    data = load(
        saved(tmp_path, pd.DataFrame(normal(len(labels), 2)).assign(kind=labels)), "kind", **options
    )
    return {str(name): count for name, count in pd.Series(data.labels).value_counts().items()}


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ({"1": 9, "2": 9, ".": 4, "NA": 20}, {"1": 9, "2": 9}),
        ({"ALL": 9, "AML": 9, "NA": 3, "?": 1, "#N/A": 1}, {"ALL": 9, "AML": 9}),
        ({"ctl": 9, "Ctl": 6, "CTL": 1, "case": 9, "case.": 1}, {"ctl": 16, "case": 10}),
        ({"M": 20, "m": 1, "F": 20}, {"M": 21, "F": 20}),
        ({"EU": 9, "AS": 9, "NA": 3}, None),
        ({"AA": 40, "Aa": 9, "aa": 2}, None),
        ({"AaBb": 9, "AABB": 9, "aabb": 9, "other": 9}, None),
        ({"a": 9, "A": 8, "b": 9}, None),
        ({"Co": 9, "CO": 8, "Na": 3}, None),
        ({"+": 9, "-": 9, "none": 2}, None),
    ],
)
def test_labels_as_people_type_them(tmp_path, written, read):
    assert labelled(tmp_path, written) == (read or written)
    named = {name: count for name, count in written.items() if count > 1}
    assert labelled(tmp_path, named, classes=list(named)) == named


def test_a_category_has_one_spelling_in_training_and_after(tmp_path):
    frame = pd.DataFrame(
        {"x": normal(40, 1)[:, 0], "site": ["north", "south"] * 20, "y": [0, 1] * 20}
    )
    messy = frame.assign(site=["North", "SOUTH", "north.", "\uff53outh", *frame.site[4:]])
    model = lowdim.run(messy, "y", reducer="none").model
    assert model["prepare"].transform(messy).shape == (40, 3)
    assert_array_equal(model["prepare"].transform(messy), model["prepare"].transform(frame))


@pytest.mark.parametrize(
    ("name", "label", "shape", "n_classes"),
    [
        ("titanic.csv", "Survived", (891, 7), 2),
        ("nir_coffee.csv", "Coffee Type", (70, 601), 7),
        ("nir_milk.csv", "labels", (220, 601), 11),
        ("ozone.data", -1, (2534, 72), 2),
        ("gasoline.csv", None, (60, 402), 0),
        ("tecator.arff", None, (240, 125), 0),
        ("ORL.mat", None, (400, 1024), 40),
        ("10x_pbmc68k_reduced.h5ad", "bulk_labels", (700, 765), 10),
    ],
)
def test_real_files_load_as_they_are(name, label, shape, n_classes):
    data = load(shared(f"as-saved/{name}"), label)
    assert (data.rows.shape, len(data.classes)) == (shape, n_classes)


def test_the_messages_with_their_bare_quotes():
    data = load(shared("as-saved/sms.tsv"), 0, keep=[1])
    assert (len(data), int((data.labels == "spam").sum())) == (5574, 747)


def test_the_leukaemia_arrays():
    folder = shared("as-saved/golub")
    train, test = (folder / f"data_set_ALL_AML_{part}.csv" for part in ("train", "independent"))
    data = load(train, folder / "actual.csv", transpose=True, test_path=test)
    assert data.rows.shape == (72, 7129) and data.is_test.sum() == 34
    truth = pd.read_csv(folder / "actual.csv", index_col="patient").cancer
    assert_array_equal(data.labels, truth[data.ids.astype(int)])
    zyxin = pd.read_csv(test, index_col=1).loc["X95735_at"]
    assert list(data.rows[38:, data.layout.names.index("X95735_at")]) == list(
        zyxin[list(data.ids[38:])]
    )
