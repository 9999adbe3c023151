"""Each format gives the clean result, in training and in `predict`."""

import datetime
import decimal
import io
import json
import subprocess
import sys

import h5py
import ml_dtypes
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
import scipy.io
from helpers import load, lowdim_command, normal, saved
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import lowdim
from lowdim import LowdimError
from lowdim.numerics.blocks import dense
from lowdim.pipeline.exchange import save_model

pytestmark = pytest.mark.usefixtures("fixed_defaults")

Y = np.arange(40) % 2
X = (normal(40, 4) + 4 * Y[:, None]).round(3)
NAMES = list("abcd")
FRAME = pd.DataFrame(X, columns=NAMES).assign(y=Y)


def arff(path):
    head = ["% a remark", "@relation r", *(f"@attribute '{name}' numeric" for name in NAMES)]
    head += ["@attribute y {0,1}", "@attribute note string", "@data"]
    rows = FRAME.assign(note=[f"'day {n}, größer'" for n in range(40)]).astype(str).to_numpy()
    path.write_text("\n".join([*head, *map(",".join, rows)]), encoding="utf-8")


def spark(path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    (path / ".part-0.parquet.crc").write_bytes(b"crc")
    for number, part in enumerate((FRAME[:25], FRAME[25:].iloc[:, ::-1], FRAME[:0])):
        part.to_parquet(path / f"part-{number}.snappy.parquet", index=False)


def arrow_stream(path):
    with pa.ipc.new_stream(path, (table := pa.table(FRAME)).schema) as stream:
        stream.write_table(table, 7)


def h5ad(path, order=slice(None), form=np.asarray):
    with h5py.File(path, "w") as file:
        rows = form(X[:, order])
        if sparse.issparse(rows):
            file.create_group("X").attrs.update(
                {"encoding-type": f"{rows.format}_matrix", "shape": X.shape}
            )
            for part in ("data", "indices", "indptr"):
                file[f"X/{part}"] = getattr(rows, part)
        else:
            file["X"] = rows
        file["obs/cell"], file["var/gene"] = [f"c{n}" for n in range(40)], NAMES[order]
        file["obs/y/categories"], file["obs/y/codes"] = ["1", "0"], 1 - Y
        file["obs"].attrs.update({"_index": "cell", "column-order": ["y"]})
        file["var"].attrs["_index"] = "gene"


def hdf5(path):
    with h5py.File(path, "w") as file:
        file["X"], file["y"] = X, Y


def matlab_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["X"] = X.T
        for row, label in enumerate(Y):
            file[f"#refs#/{row}"] = np.array([[ord(str(label))]], np.uint16)
        file["y"] = np.array([[file[f"#refs#/{row}"].ref for row in range(40)]], h5py.ref_dtype)


FORMATS = {
    "t.parquet": FRAME.to_parquet,
    "spark.parquet": spark,
    "t.feather": FRAME.to_feather,
    "t.arrow": arrow_stream,
    "t.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "t.jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "t.arff": arff,
    "t.mat": lambda path: scipy.io.savemat(path, {"X": X, "y": Y[:, None].astype(float)}),
    "cells.mat": lambda path: scipy.io.savemat(
        path, {"fea": sparse.csc_array(X), "y": Y.astype(str).astype(object)}
    ),
    "struct.mat": lambda path: scipy.io.savemat(path, {"y": Y, "data": {"X": X, "Z": X}}),
    "new.mat": matlab_73,
    "t.h5": hdf5,
    "t.h5ad": h5ad,
    "rows.h5ad": lambda path: h5ad(path, form=sparse.csr_array),
    "columns.h5ad": lambda path: h5ad(path, form=sparse.csc_array),
    "t.safetensors": lambda path: safetensors.numpy.save_file({"embeddings": X, "y": Y}, path),
    "t.libsvm": lambda path: dump_svmlight_file(X, Y, str(path), zero_based=False),
    "libsvm.txt": lambda path: dump_svmlight_file(X, Y, str(path)),
}


def predicted(folder, *arguments):
    output = lowdim_command(folder, "predict", *arguments, "--model", "model.skops")
    return pd.read_csv(io.StringIO(output))


def fit(folder, *arguments, **settings):
    model = lowdim.run(*arguments, **settings).model
    save_model(model, folder / "model.skops")
    return model


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_rows_and_takes_a_model(tmp_path, name):
    FORMATS[name](tmp_path / name)
    data = load(tmp_path / name, "y")
    assert_allclose(dense(data.rows), X)
    assert_array_equal(data.labels, Y)
    assert data.layout.names == (NAMES if data.layout.kind == "table" or "h5ad" in name else None)
    fit(tmp_path, tmp_path / name, "y", reducer={"n_components": 2})
    assert_array_equal(predicted(tmp_path, name).prediction, Y)


@pytest.mark.parametrize("name", [n for n in FORMATS if not n.startswith(("spark", "libsvm"))])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(900))
    with pytest.raises(LowdimError, match=name):
        load(tmp_path / name, "y")


@pytest.mark.parametrize(
    ("name", "called"),
    [
        ("t.rds", "an R data file"),
        ("t.sav", "SPSS"),
        ("t.pkl.gz", "pickle"),
        ("t.tar.gz", "archive"),
    ],
)
def test_another_format_is_refused_by_its_name(tmp_path, name, called):
    (tmp_path / name).write_bytes(b"\x80\x04")
    with pytest.raises(LowdimError, match=called) as refusal:
        load(tmp_path / name)
    assert "encoding" not in str(refusal.value)


def test_new_arrays_are_matched_to_the_training_features(tmp_path):
    h5ad(tmp_path / "a.h5ad")
    h5ad(tmp_path / "b.h5ad", slice(None, None, -1))
    model = fit(tmp_path, tmp_path / "a.h5ad", "y")
    assert_array_equal(model.predict(FRAME.iloc[:, ::-1]), Y)
    assert predicted(tmp_path, "b.h5ad").equals(predicted(tmp_path, "a.h5ad"))
    dump_svmlight_file(X, Y, str(tmp_path / "a.svm"))
    dump_svmlight_file(inner := X * [0, 1, 1, 0], Y, str(tmp_path / "b.svm"))
    model = fit(tmp_path, tmp_path / "a.svm", classifier="logistic", reducer="none")
    expected = model.predict_proba(inner).max(axis=1)
    assert_allclose(predicted(tmp_path, "b.svm").probability, expected, atol=1e-4)


def test_bfloat16_and_a_partitioned_folder(tmp_path):
    safetensors.numpy.save_file({"e": X.astype(ml_dtypes.bfloat16)}, tmp_path / "e.safetensors")
    assert_allclose(load(tmp_path / "e.safetensors").rows, X, rtol=0.01)
    FRAME.to_parquet(tmp_path / "parts", partition_cols=["y"])
    assert_array_equal(load(tmp_path / "parts", "y").rows, X[np.argsort(Y, kind="stable")])


VECTORS = {
    "list": lambda: pa.array(X.tolist()),
    "fixed": lambda: pa.array(X.tolist(), pa.list_(pa.float64(), 4)),
    "nested": lambda: pa.array(X.reshape(40, 2, 2).tolist()),
    "tensor": lambda: pa.FixedShapeTensorArray.from_numpy_ndarray(X.reshape(40, 2, 2)),
    "json": lambda: pa.array([json.dumps(row) for row in X.tolist()]),
    "numpy": lambda: pa.array([np.array2string(row, max_line_width=20) for row in X]),
    "spark": lambda: pa.array([{"type": 1, "indices": None, "values": row} for row in X.tolist()]),
    "postgres": lambda: pa.array(["{" + ",".join(map(str, row)) + "}" for row in X]),
}


@pytest.mark.parametrize("form", VECTORS)
def test_a_vector_in_each_cell_is_many_features(tmp_path, form):
    cells = VECTORS[form]().take([0, None, *range(2, 40)])
    others = {
        "tokens": [["w"] * (n % 3) for n in range(40)],
        "ragged": [[1.0] * (1 + n // 39) for n in range(40)],
        "record": [{"a": n} for n in range(40)],
        "picture": [bytes([255, n]) for n in range(40)],
    }
    pq.write_table(pa.table({"e": cells, "y": Y} | others), path := tmp_path / "t.parquet")
    paths = [path]
    if cells.type == pa.string():
        paths.append(saved(tmp_path, pd.DataFrame({"e": cells.to_pylist(), "y": Y})))
    for path in paths:
        data = load(path, "y")
        assert_array_equal(data.rows, np.where(np.arange(40)[:, None] == 1, np.nan, X))
        assert load(path, "y", columns=["e"]).layout.names == ["e_0", "e_1", "e_2", "e_3"]


def test_roles_follow_the_types(tmp_path):
    seconds = np.abs(X[:, 0]).round() * 60
    frame = pd.DataFrame(
        {
            "wait": pd.to_timedelta(seconds, "s"),
            "price": [decimal.Decimal(f"{x:.2f}") for x in X[:, 1]],
            "zip": ["02134", "10001"] * 20,
            "dose": pd.Categorical([1, 5, 1, 10] * 10),
            "ill": [True, False] * 20,
            "month": pd.period_range("2020-01", periods=40, freq="M")[::-1].take(Y),
            "seen": [datetime.date(2024, 1, 1 + y) for y in Y],
            "y": Y,
        }
    )
    model = lowdim.run(frame, "y").model
    for unit in ("ns", "ms"):
        path = saved(tmp_path, frame.assign(wait=frame.wait.dt.as_unit(unit)), "t.parquet")
        data = load(path, "y")
        assert_array_equal(data.rows[:, :2], np.c_[seconds, frame.price.astype(float)])
        for layout in (vars(data.layout), model["prepare"].layout):
            assert (layout["names"], layout["categorical"]) == (list(frame)[:5], [2, 3, 4])


def test_a_frame_with_unusual_types():
    frame = FRAME.astype({"a": ">f8", "b": np.longdouble}).assign(bin=pd.cut(FRAME.c, 2))
    frame = frame.assign(y=np.where(np.arange(40) < 3, "?", Y.astype(str)))
    model = lowdim.run(frame, "y").model
    assert (
        model["prepare"].layout["categorical"] == [4] and model.score(frame[3:], frame.y[3:]) == 1
    )


def test_vectors_may_begin_late_or_be_absent(tmp_path):
    cells = [None] * 120 + X.tolist()
    frame = pd.DataFrame({"e": cells, "x": normal(160, 1)[:, 0], "y": np.tile(Y, 4)})
    for name in ("t.csv", "t.parquet"):
        assert_array_equal(load(saved(tmp_path, frame, name), "y").rows[120:, :4], X)
    assert len(lowdim.run(frame, "y").model.predict(frame[:1])) == 1


def test_an_old_model_still_counts_durations_in_their_own_unit():
    frame = pd.DataFrame({"wait": pd.to_timedelta(X[:, 0], "s").as_unit("ns"), "y": Y})
    ticks = frame.assign(wait=frame.wait.astype(int))
    model = lowdim.run(ticks, "y").model
    del model["prepare"].layout["in_seconds"]
    assert_array_equal(model.predict(frame), model.predict(ticks))


def test_typed_numbers_stay_numbers_for_a_model_of_decimal_commas(tmp_path):
    model = fit(tmp_path, saved(tmp_path, FRAME, sep=";", decimal=","), "y", classifier="logistic")
    new = FRAME[:4].assign(a=[5.653, 1.234, 2.345, np.nan])
    expected = model.predict_proba(new.iloc[:, :4].to_numpy()).max(axis=1)
    for path in (saved(tmp_path, new, "n.xlsx", na_rep="n/a"), saved(tmp_path, new, "n.parquet")):
        assert_allclose(predicted(tmp_path, path).probability, expected, atol=1e-4)


def test_a_model_takes_its_table_as_an_array_and_as_a_frame(tmp_path):
    frame = FRAME.assign(a=Y * 7 + 1, b=np.where(np.arange(40) % 9, X[:, 1], -999))
    options = {"categories": ["a"], "missing": [-999, "<LOD"]}
    model = fit(tmp_path, saved(tmp_path, frame), "y", dataset=options, classifier="logistic")
    expected = predicted(tmp_path, "t.csv").probability
    worded = frame.assign(b=frame.b.astype(object).replace(-999, "<LOD"))
    for rows in (frame, worded, frame.iloc[:, :4].to_numpy(), worded.iloc[:, :4].to_numpy()):
        assert_allclose(model.predict_proba(rows).max(axis=1), expected, atol=1e-4)
    turned = lowdim.run(frame, "y", dataset=options | {"columns": list("dcba")}).model
    assert_array_equal(turned.predict(frame[list("dcba")].to_numpy()), turned.predict(frame))
    np.save(tmp_path / "a.npy", frame.iloc[:, :4].to_numpy())
    assert_array_equal(predicted(tmp_path, "a.npy").probability, expected)


def test_a_row_keeps_its_number_in_its_own_file_or_its_id(tmp_path):
    frame = FRAME.assign(y=np.where(np.arange(40) < 6, [2, 2, 2, "", 2, 2] + [0] * 34, Y))
    test = saved(tmp_path, frame[:20].assign(a=frame.a + 0.5), "test.csv")
    np.savez(tmp_path / "a.npz", X=X, y=np.r_[[2] * 6, Y[6:]])
    for data, options in [("t.csv", {}), ("t.csv", {"test_path": test}), ("a.npz", {})]:
        saved(tmp_path, frame)
        result = lowdim.run(tmp_path / data, "y", dataset={"classes": [0, 1]} | options)
        rows = result.tables["predictions"]
        assert_array_equal(Y[rows.row - 1], rows.actual)
        assert rows.row.min() > 6 and rows.row.max() <= (20 if options else 40)
    fit(tmp_path, FRAME, "y")
    (tmp_path / "n.csv").write_text("a,b,c,d\n0,0,0,0\n,,,\n\n4,4,4,4\n")
    assert predicted(tmp_path, "n.csv").iloc[:, :2].to_numpy().tolist() == [[1, 0], [3, 1]]
    (tmp_path / "n.csv").write_text("a,b,c,d\n0,0,0,0\nNA,NA,NA,NA\n4,4,4,4\n")
    assert list(predicted(tmp_path, "n.csv").row) == [1, 2, 3]
    (tmp_path / "n.csv").write_text("a,b,c,d,vial_id\n0,0,0,0,007\n4,4,4,4,008\n")
    output = lowdim_command(tmp_path, "predict", "n.csv", "--model", "model.skops")
    assert output.startswith("vial_id,prediction,margin,unfamiliar\n007,0,")
    lowdim_command(tmp_path, "predict", "n.csv", "--model", "model.skops", "-o", "p.tsv")
    assert (tmp_path / "p.tsv").read_text() == output.replace(",", "\t")


def test_a_hidden_sheet_is_no_obstacle(tmp_path):
    book = openpyxl.load_workbook(path := saved(tmp_path, FRAME, "t.xlsx"))
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save(path)
    assert_array_equal(load(path, "y").rows, X)


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "canberra", "cosine"])
def test_our_own_export_needs_no_trust(tmp_path, metric):
    fit(tmp_path, FRAME, "y", classifier={"name": "knn", "metric": metric})
    assert lowdim.load_model(tmp_path / "model.skops").score(FRAME, Y) == 1


PEAK = """
import sys, tracemalloc, pathlib, pandas, pyarrow, lowdim, lowdim.datasets.tables.table as t
tracemalloc.start()
with lowdim.compute(memory="128MB"):
    data = t.Table(path=sys.argv[1], label="y").load(pathlib.Path())
peak = tracemalloc.get_traced_memory()[1] + pyarrow.default_memory_pool().max_memory()
print(len(data.ids[7]), peak)
"""


def test_one_long_id_does_not_widen_the_others(tmp_path):
    ids = [f"r{n}" + "x" * 4998 * (n == 7) for n in range(100_000)]
    frame = pd.DataFrame(normal(100_000, 2)).assign(id=ids, y=np.arange(100_000) % 2)
    output = subprocess.check_output([sys.executable, "-c", PEAK, saved(tmp_path, frame)])
    longest, peak = map(int, output.split())
    assert longest == 5000 and peak < 128 * 2**20


def test_a_renamed_column_among_many_is_named_before_the_body_is_read(tmp_path):
    frame = pd.DataFrame(normal(20, 20_000).round(1)).add_prefix("gene")
    fit(tmp_path, frame, Y[:20], reducer={"n_components": 2})
    text = frame.rename(columns={"gene77": "gene77x"}).to_csv(index=False)
    (tmp_path / "n.csv").write_text(text + "a broken row, which is never reached\n")
    output = lowdim_command(tmp_path, "predict", "n.csv", "--model", "model.skops", code=1)
    assert "gene77. Add or rename them. Did you mean 'gene77x'?" in output
