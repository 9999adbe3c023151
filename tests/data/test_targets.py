"""A label that is a quantity, and columns that are a spectrum."""

import numpy as np
import pandas as pd
import pytest
from helpers import load, normal, saved, shared
from numpy.testing import assert_allclose
from PIL import Image

import lowdim
from lowdim import LowdimError
from lowdim.datasets.splitting import folds, split_rows

RNG = np.random.default_rng(0)
QUANTITIES = {
    "fractions": RNG.normal(50, 5, 300).round(2),
    "a dilution series": np.tile(np.arange(1, 11) / 10, 30),
    "standards": np.arange(0, 101, 10).repeat(3),
    "scores from 0": RNG.normal(50, 20, 30_000).clip(0, 100).astype(int),
    "many counts": RNG.negative_binomial(2, 0.25, 30_000).clip(0, 30),
    "ages": RNG.integers(18, 80, 3000),
    "prices": RNG.integers(50, 900, 300) * 1000,
    "counts": RNG.negative_binomial(2, 0.1, 300),
    "whole numbers in triplicate": RNG.integers(0, 5000, 60).repeat(3),
    "a few rows": np.array([3, 14, 15, 92, 65, 35, 89, 79, 32, 38]),
}
CLASSES = {
    "digits": np.arange(300) % 10,
    "grades": RNG.integers(3, 10, 300),
    "many codes": RNG.choice(77, 3000, p=RNG.dirichlet([9] * 77)),
    "codes by frequency": np.arange(40).repeat(400 // np.arange(1, 41)),
    "subjects from 101": np.arange(400) // 10 + 101,
    "scattered codes": RNG.choice(RNG.integers(0, 9000, 30), 900),
    "three doses": np.tile([0.5, 1.5, 2.5], 50),
    "padded names": np.tile([f"{n:03}" for n in range(5, 200, 3)], 3),
}


def table(y):
    return pd.DataFrame(normal(len(y), 3), columns=list("abc")).assign(y=y)


@pytest.mark.parametrize("name", QUANTITIES)
def test_a_quantity_is_recognised_and_said(name, tmp_path):
    dataset = load(saved(tmp_path, table(QUANTITIES[name])), "y")
    assert dataset.labels.tolist() == QUANTITIES[name].tolist() and dataset.is_regression
    assert "a number to predict" in dataset.describe() and "regression" in " ".join(dataset.notes)


@pytest.mark.parametrize("name", CLASSES)
def test_codes_stay_classes_unless_the_task_says_otherwise(name, tmp_path):
    path = saved(tmp_path, table(CLASSES[name]))
    assert not load(path, "y").is_regression
    assert_allclose(load(path, "y", task="regression").labels, CLASSES[name].astype(float))


def test_the_task_or_a_name_keeps_whole_numbers_as_classes(tmp_path):
    frame = table(QUANTITIES["ages"])
    assert len(load(saved(tmp_path, frame), "y", task="classification").classes) == 62
    assert len(load(saved(tmp_path, frame.rename(columns={"y": "class"})), "class").classes) == 62


def test_a_quantity_as_people_save_it(tmp_path):
    y = QUANTITIES["fractions"]
    frame, np_file = table(y), tmp_path / "t.npz"
    np.savez(np_file, X=frame[["a", "b"]], y=y.astype(np.float32))
    sheet = saved(
        tmp_path, pd.DataFrame({"id": [f"s{i}" for i in range(300)], "fat": y})[::-1], "l.csv"
    )
    found = [
        load(saved(tmp_path, frame, "comma.csv", sep=";", decimal=","), "y"),
        load(saved(tmp_path, frame.assign(y=[f"€{v}" for v in y]), "euro.csv"), "y"),
        load(saved(tmp_path, frame.assign(y=[f"{v} mg/L" for v in y]), "unit.csv"), "y"),
        load(saved(tmp_path, frame, "t.xlsx"), "y"),
        load(saved(tmp_path, frame, "t.parquet"), "y"),
        load(np_file),
        load(
            saved(
                tmp_path, frame.assign(y=[f"s{i}" for i in range(300)]).rename(columns={"y": "id"})
            ),
            str(sheet),
        ),
    ]
    assert [dataset.labels.tolist() for dataset in found] == [y.tolist()] * len(found)


def test_an_unknown_value_is_left_out_and_a_word_is_refused(tmp_path):
    y = QUANTITIES["fractions"].astype(str).astype(object)
    y[[3, 4, 5, 6, 7]] = "NA", "NA", "", "?", "-"
    assert len(load(saved(tmp_path, table(y)), "y")) == 295
    y[9], y[10] = "<LOD", "-999"
    with pytest.raises(LowdimError, match="holds '<LOD'"):
        load(path := saved(tmp_path, table(y)), "y")
    assert len(load(path, "y", missing=["<LOD", -999])) == 293
    for values, message in (
        (np.r_[np.inf, normal(50, 1)[:, 0]], "holds 'inf'"),
        ([2.5] * 9, "never varies"),
    ):
        with pytest.raises(LowdimError, match=message):
            load(saved(tmp_path, table(values)), "y", task="regression")


@pytest.mark.parametrize("words", [["Total"], [""], ["Mean", "Std. dev.", "Min", "Max"], ["Max"]])
def test_a_summary_under_the_table_is_no_sample(words, tmp_path):
    frame = table(y := QUANTITIES["fractions"]).assign(name=[f"s{i}" for i in range(300)])
    cells = (
        frame.iloc[:, :4].sum() if len(words) == 1 and words != ["Max"] else frame.iloc[0, :4] + 1
    )
    below = pd.DataFrame([cells] * len(words)).assign(name=words)
    dataset = load(saved(tmp_path, pd.concat([frame, below])), "y")
    is_a_name = words == ["Max"]
    assert dataset.labels[:300].tolist() == y.tolist() and len(dataset) == 300 + is_a_name
    assert ("summary at the end" in " ".join(dataset.notes)) != is_a_name


def test_replicates_that_share_a_value_stay_together(tmp_path):
    y = QUANTITIES["fractions"][:40].repeat(3)
    for ids in ([f"S{i // 3}" for i in range(120)], [f"S{i // 3}_rep{i % 3}" for i in range(120)]):
        dataset = load(saved(tmp_path, table(y).assign(sample=ids)), "y")
        split = split_rows(dataset, seed=0)
        for part in (split, *folds(dataset, split, 5, 0)):
            assert not set(part.train // 3) & set(part.test // 3)


@pytest.mark.parametrize("form", ["triplicates", "shuffled", "uneven runs"])
def test_replicates_with_no_id_are_known_by_their_value(form, tmp_path):
    sample = np.arange(40).repeat(RNG.integers(1, 5, 40) if form == "uneven runs" else 3)
    sample = RNG.permutation(sample) if form == "shuffled" else sample
    path = saved(tmp_path, table(RNG.normal(size=40)[sample]))
    split = split_rows(load(path, "y"), seed=0)
    assert not set(sample[split.train]) & set(sample[split.test])
    assert load(path, "y", group=False).groups is None


@pytest.mark.parametrize("name", ["fractions", "ages", "prices", "counts"])
@pytest.mark.parametrize("order", [np.asarray, np.sort])
def test_ties_by_chance_are_no_replicates(name, order, tmp_path):
    assert load(saved(tmp_path, table(order(QUANTITIES[name]))), "y").groups is None


def test_a_code_for_a_gap_is_no_value(tmp_path):
    path = saved(tmp_path, table(np.r_[QUANTITIES["fractions"], -999, -999]))
    with pytest.raises(LowdimError, match=r"holds -999.*dataset.missing"):
        load(path, "y")
    assert [len(load(path, "y", **o)) for o in ({"missing": [-999]}, {"task": "regression"})] == [
        300,
        302,
    ]


def test_a_split_spans_the_range_in_any_unit(tmp_path):
    y = np.exp(normal(200, 1)[:, 0] * 2)
    first, second = (
        split_rows(load(saved(tmp_path, table(v)), "y"), seed=0) for v in (y, 7 * y - 3)
    )
    assert first.test.tolist() == second.test.tolist()
    assert np.bincount(y.argsort().argsort()[first.test] // 20).tolist() == [4] * 10


def test_images_take_a_quantity_from_a_file(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for i, pixels in enumerate(RNG.integers(0, 255, (12, 4, 4), np.uint8)):
        Image.fromarray(pixels).save(folder / f"p{i:02}.png")
    sheet = pd.DataFrame({"file": [f"p{i:02}.png" for i in range(12)], "mass": np.arange(12) + 0.5})
    assert load(folder, str(saved(tmp_path, sheet))).labels.tolist() == sheet.mass.tolist()


def bands(n_rows=40, width=80):
    place = np.linspace(0, 1, width)
    peaks = np.exp(-np.square((place - np.array([[0.2], [0.5], [0.8]])) / 0.15))
    return np.abs(normal(n_rows, 3) + 3) @ peaks


@pytest.mark.parametrize("form", ["NIR.{} nm", "{}cm-1", "X{}.5nm", "Raman shift {}", "{}"])
def test_a_header_tells_a_spectrum_among_other_columns(form, tmp_path):
    frame = pd.DataFrame(normal(40, 30), columns=[form.format(900 + 2 * i) for i in range(30)])
    frame.insert(0, "temperature", RNG.normal(size=40))
    assert load(saved(tmp_path, frame.assign(pressure=RNG.normal(size=40)))).layout.spectrum == [
        1,
        31,
    ]


def test_smooth_rows_tell_a_spectrum_and_a_lack_of_names_does_not(tmp_path):
    means = np.linspace(0, 500, 80)
    for X, expected in ((bands(), [0, 80]), (normal(40, 80), None), (normal(40, 80) + means, None)):
        np.save(tmp_path / "x.npy", X)
        frame = pd.DataFrame(X)
        paths = (
            saved(tmp_path, frame, header=False),
            saved(tmp_path, frame.add_prefix("V"), "v.csv"),
        )
        assert [load(p).layout.spectrum for p in (*paths, tmp_path / "x.npy")] == [expected] * 3


def test_real_spectra_are_told_from_other_wide_data():
    found = {path.stem for path in shared("wide").glob("*.npz") if load(path).layout.spectrum}
    assert found == {"coffee", "milk"}
    assert load(shared("as-saved/gasoline.csv"), "octane").layout.spectrum == [0, 401]
    assert load(shared("as-saved/tecator.arff"), "fat").layout.spectrum == [0, 100]
    assert load(shared("as-saved/ozone.data"), "-1").layout.spectrum is None


def test_the_columns_beside_a_spectrum_are_named_and_one_pattern_gets_its_brackets(tmp_path):
    frame = pd.DataFrame(normal(30, 40)).add_suffix("0 nm").assign(water=1.5 * np.arange(30) % 7)
    path = saved(tmp_path, frame)
    assert any("also uses water" in note for note in load(path).notes)
    with pytest.raises(LowdimError, match=r"\['\*nm'\]"):
        lowdim.run(path, dataset={"columns": "*nm"})
