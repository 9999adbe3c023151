"""The features are noise, and each subject has one class: only a leak can beat guessing."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import load, normal, saved, shared
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import sparse

import lowdim
from lowdim.datasets import Mnist
from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.splitting import folds, split_rows

SUBJECT = np.repeat(np.arange(40), 3)
RNG = np.random.default_rng


def scans(spread=0.5):
    """Too far apart to be near copies, and close enough to give their subject away."""
    X = normal(40, 12)[SUBJECT] + spread * RNG(1).normal(size=(120, 12))
    return pd.DataFrame(X.round(4)).add_prefix("f").assign(kind=np.array(["a", "b"])[SUBJECT % 2])


def crosses(data, subject=SUBJECT, **options):
    split = split_rows(data, seed=0, **options)
    parts = [split, *folds(data, split, 3, 0)]
    return any(set(subject[part.train]) & set(subject[part.test]) for part in parts)


def test_the_leak_is_real_and_the_default_closes_it():
    frame = scans(0.02)
    off = lowdim.run(
        frame, "kind", prepare={"near_copies": False, "test_size": 0.5}, classifier={"C": 99}
    )
    on = lowdim.run(frame, "kind", prepare={"test_size": 0.5}, classifier={"C": 99})
    assert off.metrics["accuracy"] > 0.85 and on.metrics["accuracy"] < 0.7
    assert "120 rows are near copies of each other, in 40 group(s)" in on.notes[0]


WORDS = np.array(["".join(RNG(n).choice(list("abcdefgh"), 6)) for n in range(40)])
IDS = {
    "sample_id": [f"S{s:02}" for s in SUBJECT],
    "Sample": 500 + 7 * SUBJECT,
    "leaf": [f"leaf {s}" for s in SUBJECT],
    "who": WORDS[SUBJECT],
    "tree": SUBJECT + 1,
    "patient": SUBJECT % 8,
    "eid": RNG(0).permutation(9000)[SUBJECT],
    "plot": RNG(0).permutation(40)[SUBJECT],
    "once": np.where(np.arange(120) % 3, "", WORDS[SUBJECT]),
    **{
        f"name {number}": [form.format(s, row % 3, "abc"[row % 3]) for row, s in enumerate(SUBJECT)]
        for number, form in enumerate(
            ["S{0}_{1}", "S{0}{2}", "S{0} ({1})", "24_P{0}_scan{1}.spc", "2024_S{0}.{1}"]
        )
    },
    "file": [f"S{s}_rep{row % 3}" for row, s in enumerate(SUBJECT)],
}


@pytest.mark.parametrize("name", IDS)
def test_an_id_that_repeats_is_the_group_whatever_its_name(tmp_path, name):
    path = saved(tmp_path, scans().assign(**{name: IDS[name]}))
    data = load(path, "kind")
    assert data.rows.shape == (120, 12) and not crosses(data)
    assert any(f"Rows of one {name} stay on one side" in note for note in data.notes)
    assert not crosses(load(path, "kind", columns=["f1", "f2"]))
    assert not crosses(load(path, "kind", drop=[name])) and crosses(load(path, "kind", False))


def test_the_note_names_a_column_that_has_only_a_position(tmp_path):
    path = saved(tmp_path, scans().assign(who=WORDS[SUBJECT]), header=False)
    assert "Rows of one value of column 13 stay" in load(path, 12).notes[-1]


def test_nested_ids_join_and_crossed_ones_do_not(tmp_path):
    frame = scans().assign(vial=IDS["sample_id"], cage=[f"c{s // 2}" for s in SUBJECT])
    assert not crosses(load(saved(tmp_path, frame), "kind"), SUBJECT // 2)
    crossed = frame.drop(columns="cage").assign(tray=[f"t{row % 11}" for row in range(120)])
    assert len(set(load(saved(tmp_path, crossed), "kind").groups)) == 40


def test_an_id_for_each_class_is_no_group(tmp_path):
    frame = pd.DataFrame(normal(60, 9)).assign(sample=np.arange(60) % 6, kind=list("abcdef") * 10)
    data = load(saved(tmp_path, frame), "kind")
    assert data.groups is None and "Each class is one sample" in data.notes[-1]


def test_a_pattern_finds_the_subject_in_an_id(tmp_path):
    path = saved(tmp_path, scans().assign(name=[f"x{s}-{r}" for r, s in enumerate(SUBJECT)]))
    assert crosses(load(path, "kind"))
    for pattern in ("^[^-]+", r"x(\d+)-"):
        assert not crosses(load(path, "kind", pattern))
    with pytest.raises(lowdim.LowdimError, match="finds nothing in the name x0-0"):
        load(path, "kind", "^S.*")


@pytest.mark.parametrize("group", [None, "subject"])
def test_a_merged_value_holds_for_all_its_cells(tmp_path, group):
    path = saved(tmp_path, scans().assign(subject=WORDS[SUBJECT]), "t.xlsx", startrow=2, startcol=1)
    book = openpyxl.load_workbook(path)
    book.active["B1"] = "A title"
    book.active.merge_cells("B1:O1")
    for top in range(4, 124, 3):
        for column in "NO":
            book.active.merge_cells(f"{column}{top}:{column}{top + 2}")
    book.save(path)
    data = load(path, "kind", group)
    assert data.rows.shape == (120, 12) and not crosses(data)


def test_rows_with_a_blank_group_are_counted(tmp_path):
    path = saved(tmp_path, scans().assign(cage=np.where(SUBJECT < 2, "", WORDS[SUBJECT])))
    assert "6 row(s) have no group" in load(path, "kind", "cage").notes[-1]


@pytest.mark.parametrize("group", [None, "patient_id"])
def test_groups_hold_when_the_test_file_lacks_them(tmp_path, group):
    test = saved(tmp_path, scans()[:20].assign(f0=9), "test.csv")
    data = load(saved(tmp_path, scans().assign(patient_id=SUBJECT)), "kind", group, test_path=test)
    assert not crosses(data, np.r_[SUBJECT, np.full(20, -1)])


def test_two_files_may_each_number_their_rows_but_not_their_patients(tmp_path):
    for name, start, left in (("id", 0, 60), ("sample_id", 40, 40), ("patient", 20, 20)):
        train, test = (
            saved(tmp_path, scans()[part].assign(**{name: np.arange(60) + first}), file)
            for part, first, file in ((slice(60), 0, "a.csv"), (slice(60, None), start, "b.csv"))
        )
        assert len(split_rows(load(train, "kind", test_path=test), seed=0).train) == left


def test_a_patient_is_the_same_without_the_leading_zeros(tmp_path):
    test = saved(tmp_path, scans()[:15].assign(f0=9, patient=SUBJECT[:15]), "test.xlsx")
    path = saved(tmp_path, scans().assign(patient=[f"{s:03}" for s in SUBJECT]))
    assert len(split_rows(load(path, "kind", test_path=test), seed=0).train) == 105


def test_an_archive_keeps_its_training_groups_apart_from_its_test_rows(tmp_path):
    X, y = normal(240, 5), SUBJECT % 2
    np.savez(
        tmp_path / "a.npz", x_train=X[:120], y_train=y, x_test=X[120:], y_test=y, groups=SUBJECT
    )
    for group in (None, "groups"):
        data = load(tmp_path / "a.npz", group=group)
        assert len(split_rows(data, seed=0).train) == 120
        assert not crosses(data, np.r_[SUBJECT, np.full(120, -1)])


def test_a_group_that_groups_nothing_is_reported(tmp_path):
    path = saved(tmp_path, scans().assign(name=np.arange(120)))
    assert "No two rows share a group" in load(path, "kind", "name").notes[-1]


def test_a_row_number_beside_categories_alone_is_set_aside(tmp_path):
    frame = pd.DataFrame({"n": range(60), "site": ["north", "south"] * 30})
    assert load(saved(tmp_path, frame)).layout.names == ["site"]


def test_arrays_and_label_files_name_their_subjects_too(tmp_path):
    frame = scans()
    X, y, names = frame.iloc[:, :12].to_numpy(), frame.kind.to_numpy(str), np.arange(120) * 7 % 120
    for key in ("groups", "subjects", "donor_id", "ids"):
        np.savez(tmp_path / "a.npz", X=X, y=y, **{key: SUBJECT})
        assert not crosses(load(tmp_path / "a.npz"))
    sheet = saved(
        tmp_path, pd.DataFrame({"id": names, "patient": SUBJECT, "kind": y})[::-1], "y.csv"
    )
    np.savez(tmp_path / "a.npz", X=X, ids=names)
    for path in (tmp_path / "a.npz", saved(tmp_path, frame.iloc[:, :12].assign(id=names))):
        for group in (None, "patient"):
            assert not crosses(load(path, sheet, group))


N = 200
ORDER = {
    "Unnamed: 0.1": RNG(0).permutation(900)[:N],
    "level_0": np.r_[0:150, 0:50],
    "X": RNG(0).permutation(9000)[:N],
    "shuffled": RNG(0).permutation(260)[:N],
    "steady": np.arange(N) / 4,
    "falling": 9 - np.arange(N) / 60,
    "rounded": (np.arange(N) / 60).round(2),
    "jittered": np.arange(N) + RNG(0).normal(0, 0.1, N),
    "paused": np.arange(N) / 4 + 500 * (np.arange(N) >= 100),
    "restarted": np.r_[50:200, 0:50] / 8,
    "gappy": np.where(np.arange(N) % 50 == 7, np.nan, np.arange(N) / 4),
    "mixed": RNG(0).permutation(N) / 4,
    "elapsed (s)": RNG(0).exponential(size=N).cumsum(),
    "time": np.sort(RNG(0).random(N))[[1, 0, *range(2, N)]],
    "Acquired": 45352 + RNG(0).exponential(size=N).cumsum(),
    "timestamp": 1.7e9 + RNG(0).random(N) * 1e5,
    "seen": ["01-Mar-2024", "March 02, 2024"] * (N // 2),
    "day": np.arange(N) // 70,
    "when": [f"{n // 60:02}:{n % 60:02}:00" for n in range(N)],
}


@pytest.mark.parametrize("name", ORDER)
def test_a_column_that_records_the_order_is_set_aside(tmp_path, name):
    frame = pd.DataFrame(normal(N, 3), columns=list("abc")).assign(kind=np.arange(N) // 100)
    path = saved(tmp_path, frame.assign(**{name: ORDER[name]}))
    data = load(path, "kind")
    assert data.layout.names == list("abc") and f"Set aside: {name} (" in data.notes[0]
    assert load(path, "kind", keep=[name]).layout.names == [*"abc", name]


def test_an_index_is_set_aside_in_every_form(tmp_path):
    frame = pd.DataFrame(normal(N, 3), columns=list("abc")).assign(kind=np.arange(N) // 100)
    for index in (pd.Index(normal(N, 1)[:, 0] + 9 * frame.kind, name="at"), ORDER["X"]):
        path = saved(tmp_path, frame.set_index(index), "t.parquet")
        assert load(path, "kind").layout.names == list("abc")
    X = np.c_[np.arange(N), normal(N, 3)]
    result = lowdim.run(X, frame.kind.to_numpy())
    assert result.metrics["n_features"] == 3 and len(result.model.predict(X)) == N
    assert lowdim.run(X, frame.kind.to_numpy(), dataset={"keep": [0]}).metrics["n_features"] == 4


def test_real_features_are_kept(tmp_path):
    rng = RNG(0)
    frame = pd.DataFrame(
        {
            "sorted": np.sort(rng.normal(size=400)),
            "age": np.sort(rng.integers(30, 70, 400)),
            "grid": np.tile(np.linspace(0, 1, 20), 20),
            "sentiment": np.sort(rng.normal(size=400)),
            "dose": np.tile(np.arange(0, 100, 5), 20),
            "walk": rng.normal(size=400).cumsum(),
            "reaction_time": rng.exponential(size=400),
            "income": rng.integers(10**6, size=400),
            "index": rng.integers(5, size=400),
            "state": rng.choice(WORDS[:20], 400),
            "grade": [f"{rng.choice(list('ABCD'))}{rng.integers(5)}" for _ in range(400)],
            "subject": rng.choice(["maths", "art", "music", "latin", "sport"], 400),
        }
    )
    data = load(saved(tmp_path, frame))
    assert data.layout.names == list(frame) and data.groups is None
    ranks = pd.DataFrame(normal(60, 8)).rank().add_prefix("gene")
    assert load(saved(tmp_path, ranks)).layout.names == list(ranks)


def as_data(X, y=None):
    return Dataset(X, Layout("array", X.shape[1]), y)


@pytest.mark.parametrize(
    ("subjects", "copies", "width"), [(40, 3, 4), (20, 20, 50), (12, 2, 3000), (6000, 2, 40)]
)
def test_near_copies_stay_on_one_side(subjects, copies, width):
    subject = RNG(0).permutation(np.repeat(np.arange(subjects), copies))
    X = normal(subjects, width)[subject] + 0.02 * RNG(1).normal(size=(len(subject), width))
    groups = split_rows(as_data(X * np.geomspace(1, 1e6, width)), seed=0).groups
    assert len(set(zip(groups, subject, strict=True))) <= 1.002 * subjects
    assert len(set(groups)) >= subjects


def test_near_copies_are_found_in_every_kind_of_row():
    X = scans(0.02).iloc[:, :12].to_numpy()
    genotypes = RNG(0).integers(3, size=(40, 900))[SUBJECT]
    for rows in (
        np.c_[X, np.arange(120) % 3],
        np.where(RNG(2).random(genotypes.shape) < 0.01, 1, genotypes),
        sparse.csr_array((normal(40, 900) > 2)[SUBJECT] * RNG(1).normal(1, 0.02, (120, 900))),
    ):
        assert not crosses(as_data(rows, SUBJECT % 2))


def test_rows_that_are_close_by_chance_or_by_class_are_left_alone():
    for width in (1, 2, 4, 30):
        assert split_rows(as_data(normal(500, width)), seed=0).groups is None
    y = np.arange(60) % 6
    split = split_rows(as_data(normal(6, 20)[y] + 0.01 * RNG(1).normal(size=(60, 20)), y), seed=0)
    assert split.groups is None and "are near copies of each other, so" in split.notes[0]


@pytest.mark.parametrize(
    "name", ["{row}", "leaf{subject}_aug{copy}", "p{subject}_{copy}", "p{subject}/{copy}"]
)
def test_augmented_images_stay_on_one_side(tmp_path, name):
    pictures = RNG(0).integers(200, size=(40, 12, 12), dtype=np.uint8)
    for row, subject in enumerate(SUBJECT.tolist()):
        copy = row % 3  # brighter, or turned, which only its name can show
        pixels = np.rot90(pictures[subject], copy) if "copy" in name else pictures[subject] + copy
        file = name.format(row=f"{row:03}", subject=f"{subject:02}", copy=copy)
        (path := tmp_path / "ab"[subject // 20] / f"{file}.png").parent.mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(pixels).save(path)
    assert not crosses(load(tmp_path))


WIDE = ["arcene", "basehock", "coffee", "isolet", "khan", "madelon", "milk", "orl", "sonar"]
WIDE += ["tox171"]


def grouped_share(data):
    groups = split_rows(data, seed=0).groups
    return 0 if groups is None else np.mean(np.bincount(groups)[groups] > 1)


@pytest.mark.parametrize("name", WIDE)
@pytest.mark.long
def test_real_tables_keep_their_features_and_are_hardly_grouped(tmp_path, name):
    X, y = (np.load(shared(f"wide/{name}.npz"))[key] for key in "Xy")
    table = saved(tmp_path, pd.DataFrame(X).add_prefix("x").assign(kind=y), "t.parquet")
    for data in (load(shared(f"wide/{name}.npz")), load(table, "kind")):
        assert_array_equal(data.rows, X)
        assert grouped_share(data) <= 0.05


@pytest.mark.long
def test_mnist_keeps_its_features_and_is_hardly_grouped(tmp_path):
    mnist = Mnist().load(shared("MNIST").parent)
    np.savez(tmp_path / "a.npz", X=mnist.rows, y=mnist.labels)
    data = load(tmp_path / "a.npz")
    assert data.rows.shape == (70_000, 784) and grouped_share(data) <= 0.05


def test_a_sorted_vintage_is_kept_and_a_year_of_collection_is_not(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(normal(300, 3), columns=list("abc")).assign(
        vintage_year=np.sort(rng.integers(1990, 2003, 300)), year=np.repeat([2019, 2020, 2021], 100)
    )
    assert load(saved(tmp_path, frame)).layout.names == ["a", "b", "c", "vintage_year"]
