import numpy as np
import pandas as pd
import pytest
from helpers import normal
from numpy.testing import assert_array_equal
from scipy import sparse

from lowdim import LowdimError
from lowdim.datasets import Arrays

X, Y = normal(20, 6), np.arange(20) % 2


def load(path, **options):
    return Arrays(path=str(path), **options).load(path.parent)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("rows", [X, np.asfortranarray(X), X.astype(">f4"), X.astype("f2"), X > 0])
def test_an_archive_with_labels_groups_and_ids(tmp_path, save, rows):
    save(
        tmp_path / "a.npz",
        emb=rows,
        y=Y.astype(float),
        who=np.arange(20) // 2,
        ids=np.arange(20) + 9,
    )
    data = load(tmp_path / "a.npz", label="y", group="who")
    assert_array_equal(data.rows, rows)
    assert (data.labels.tolist(), data.groups[5], data.ids[0]) == (Y.tolist(), 2, "9")


def test_the_keras_layout_keeps_its_split_and_its_pictures(tmp_path):
    cubes = X.reshape(20, 2, 3)
    np.savez(
        tmp_path / "a.npz", x_train=cubes[:14], y_train=Y[:14], x_test=cubes[14:], y_test=Y[14:]
    )
    data = load(tmp_path / "a.npz", label="y_train")
    assert_array_equal(data.rows, X)
    assert (data.is_test.sum(), data.layout.image_shape) == (6, [2, 3])


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
@pytest.mark.parametrize("labels", ["y.npy", "y.txt"])
def test_a_sparse_matrix_with_a_file_of_labels(tmp_path, form, labels):
    sparse.save_npz(tmp_path / "a.npz", sparse.coo_matrix(X * (X > 0)).asformat(form))
    names = np.array(["ham", "spam mail"])[Y]
    np.save(tmp_path / "y.npy", names)
    (tmp_path / "y.txt").write_text("\n".join(["kind", *names]))
    data = load(tmp_path / "a.npz", label=tmp_path / labels)
    assert_array_equal(data.rows.toarray(), X * (X > 0))
    assert_array_equal(data.labels, names)


def test_a_saved_series_of_labels_goes_by_its_order(tmp_path):
    np.save(tmp_path / "a.npy", X)
    pd.Series(Y).to_csv(tmp_path / "y.csv")
    data = load(tmp_path / "a.npy", label=tmp_path / "y.csv")
    assert list(data.labels) == list(Y) and "goes by its order" in data.notes[0]


def test_a_table_of_labels_is_matched_by_id(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, ids=[f"d{i}" for i in range(20)])
    (tmp_path / "y.csv").write_text(
        "topic,id\n" + "".join(f"{Y[i]},d{i}\n" for i in range(19, -1, -1))
    )
    assert_array_equal(load(tmp_path / "a.npz", label=tmp_path / "y.csv").labels, Y)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": X, "y": Y.astype(object)}, "Python objects"),
        ({"X_train": X, "X_test": X + 1, "y": Y}, "test_label"),
        ({"X": X, "y": Y[:5]}, "one value per row"),
        ({"X": X, "Y": Y}, "Did you mean 'Y'"),
        ({"a": X, "b": X, "y": Y}, r"dataset\.array"),
        ({"X": np.where(np.arange(20)[:, None] == 7, np.inf, X), "y": Y}, "row 7"),
        ({"X": X.astype(complex), "y": Y}, "real numbers"),
    ],
)
def test_bad_arrays_name_their_fault(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(LowdimError, match=message):
        load(tmp_path / "a.npz", label="y")


@pytest.mark.parametrize("kept", [0, 200])
def test_a_file_cut_short_is_reported(tmp_path, kept):
    np.save(tmp_path / "a.npy", X)
    (tmp_path / "a.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:kept])
    with pytest.raises(LowdimError, match="damaged"):
        load(tmp_path / "a.npy")
