"""Files for which a library gives zeros, other values or an error of its own."""

import json
import struct

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import tifffile
from helpers import load, normal
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import sparse

from lowdim import LowdimError
from lowdim.datasets.images.decoding import decode
from lowdim.datasets.tables.vectors import as_matrix

X, Y = normal(40, 5), np.arange(40) % 2


def half_written(file, **options):
    file.create_dataset("X", X.shape, "f8", chunks=(10, 5), **options)[:20] = X[:20]


def virtual(file):
    layout = h5py.VirtualLayout(X.shape, "f8")
    layout[:] = h5py.VirtualSource("gone.h5", "X", X.shape)
    file.create_virtual_dataset("X", layout)


def plugin(file):
    options = {"compression": 32001, "allow_unknown_filter": True, "chunks": X.shape}
    file.create_dataset("X", X.shape, "f8", **options).id.write_direct_chunk((0, 0), b"blosc")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (half_written, "never written"),
        (lambda file: file.create_dataset("X", X.shape, "f8"), "never written"),
        (virtual, "other files"),
        (lambda file: file.update(X=h5py.ExternalLink("other.h5", "X")), "other files"),
        (lambda file: file.update(X=h5py.ExternalLink("gone.h5", "X")), "leads nowhere"),
        (plugin, "plug-in"),
    ],
)
def test_hdf5_values_that_are_not_in_the_file_are_refused(write, message, tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as other, h5py.File(tmp_path / "t.h5", "w") as file:
        other["X"], file["y"], file["umap"] = X, Y, X[:, :2]
        write(file)
    with pytest.raises(LowdimError, match=message):
        load(tmp_path / "t.h5")


def test_hdf5_with_a_link_gaps_and_odd_neighbours_while_a_notebook_has_it_open(tmp_path):
    with h5py.File(tmp_path / "t.h5", "w") as file:
        half_written(file.create_group("entry"), fillvalue=np.nan)
        file["X"], file["y"], file[b"temp\xe9rature"] = h5py.SoftLink("entry/X"), Y, Y
        file["meta"] = np.zeros(40, [("a", "f8"), ("b", "i4")])
    with h5py.File(tmp_path / "t.h5"):
        assert_allclose(load(tmp_path / "t.h5").rows, np.r_[X[:20], np.nan * X[20:]])


def test_matlab_cells_of_numbers_and_of_other_things(tmp_path):
    target = 100.1 + 0.37 * np.arange(40)
    with h5py.File(tmp_path / "new.mat", "w") as file:
        cells = [file.create_dataset(f"#refs#/{i}", data=[[v]]) for i, v in enumerate(target)]
        for cell in cells:
            cell.attrs["MATLAB_class"] = np.bytes_("double")
        file["X"], file["y"] = X.T, np.array([[cell.ref for cell in cells]], h5py.ref_dtype)
    ragged = np.array([np.ones(2), np.ones(3)], object)
    scipy.io.savemat(tmp_path / "old.mat", {"X": X, "y": target.astype(object), "notes": ragged})
    scipy.io.savemat(tmp_path / "v4.mat", {"X": sparse.csc_matrix(X), "y": target}, format="4")
    for name in ("new", "old", "v4"):
        assert_allclose(load(tmp_path / f"{name}.mat").labels, target)


def test_arff_integers_keep_their_fractions_and_a_date_is_read(tmp_path):
    head = "@relation r\n@attribute 'a real' INTEGER [0,1]\n@attribute day date 'yyyy-MM-dd'\n"
    rows = "".join(f"{x},2020-01-{1 + i % 28:02},{i % 2}\n" for i, x in enumerate(X[:, 0]))
    (tmp_path / "t.arff").write_text(f"{head}@attribute class {{0,1}}\n@data\n{rows}")
    assert_allclose(load(tmp_path / "t.arff", "class").rows[:, 0], X[:, 0], rtol=1e-6)


def test_json_lines_as_python_writes_a_gap(tmp_path):
    values, labels = np.r_[np.nan, X[1:, 0]], ['say "NaN"', "b"] * 20
    lines = (json.dumps({"x": x, "y": y}) for x, y in zip(values, labels, strict=True))
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    found = load(tmp_path / "t.jsonl", "y")
    assert_allclose(found.rows[:, 0], values, rtol=1e-6)
    assert found.labels.tolist() == labels


def test_parquet_that_fails_its_checksum_or_holds_deleted_rows(tmp_path):
    path, options = tmp_path / "t.parquet", {"compression": "none", "write_statistics": False}
    pq.write_table(pa.table({"x": X[:, 0]}), path, write_page_checksum=True, **options)
    path.write_bytes(path.read_bytes().replace(struct.pack("d", X[3, 0]), bytes(8)))
    with pytest.raises(LowdimError, match="cannot be read"):
        load(path)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(LowdimError, match="deleted rows"):
        load(tmp_path)


def test_a_palette_tiff_with_a_thumbnail_and_a_large_imagej_stack(tmp_path):
    red = Image.new("RGB", (16, 12), "red").quantize()
    red.save(tmp_path / "a.tif", save_all=True, append_images=[red.resize((8, 6))])
    assert_array_equal(decode(tmp_path / "a.tif", (12, 16, 3), n_pages=1), red.convert("RGB"))
    stack = np.arange(5 * 6 * 8, dtype=np.uint8).reshape(5, 6, 8)
    tifffile.imwrite(tmp_path / "b.tif", stack, imagej=True, truncate=True)
    assert_array_equal(decode(tmp_path / "b.tif", (6, 8, 5), n_pages=5), stack.transpose(1, 2, 0))


def test_a_turned_jpeg_with_a_mistyped_tag_and_another_suffix(tmp_path):
    tags = struct.pack("<HHHIIHHI4sI", 2, 274, 3, 1, 6, 282, 2, 3, b"72", 0)
    picture = np.add.outer(np.arange(12) * 12, np.arange(16) * 6).astype(np.uint8)
    Image.fromarray(picture).save(
        tmp_path / "a.heic", "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0" + tags
    )
    assert_allclose(decode(tmp_path / "a.heic", (16, 12)), np.rot90(picture, -1), atol=4)
    (tmp_path / "cut.tif").write_bytes(b"II*\0\x08\0")
    with pytest.raises(LowdimError, match="not an image"):
        decode(tmp_path / "cut.tif", (4, 4))


def test_text_with_gaps_in_a_slice_of_a_column():
    cells = pa.array(["x"] * 3 + ["[1, 2]", "", "[3, 4]"])[3:]
    assert_array_equal(as_matrix(cells, 2), [[1, 2], [np.nan, np.nan], [3, 4]])
