import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import normal
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from lowdim import LowdimError
from lowdim.datasets import Table, limits
from lowdim.datasets.tables import delimited

LABELS = ["NA", "007", "bénin"]


@pytest.fixture
def frame():
    frame = pd.DataFrame((normal(30, 3) * [1, 1000, 10]).round(2), columns=["größe", "b", "c"])
    frame.loc[4, "c"] = np.nan
    return frame.assign(site=["Zürich", "Besançon"] * 15, kind=LABELS * 10)


def read(tmp_path, content, name="t.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Table(path=str(tmp_path / name), **{"label": "kind"} | options).load(tmp_path)


def text(frame, **options):
    return frame.to_csv(**{"index": False} | options)


def binary(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(content):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("t.csv", content)

    return binary(write)


AS_SAVED = {
    "semicolons.csv": lambda f: text(f, sep=";", decimal=","),
    "quoted-decimal-commas.csv": lambda f: text(f, decimal=","),
    "tabs.tsv": lambda f: text(f, sep="\t"),
    "pipes.txt": lambda f: text(f, sep="|"),
    "spaces.dat": lambda f: text(f, sep=" ", na_rep="nan"),
    "bom.csv": lambda f: text(f).encode("utf-8-sig"),
    "utf16.txt": lambda f: text(f, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "windows.csv": lambda f: text(f).encode("cp1252"),
    "old-mac.csv": lambda f: text(f, lineterminator="\r"),
    "title.csv": lambda f: "Study of 2024\nExported, with care\n\n" + text(f),
    "padded-title.csv": lambda f: "Study,,,,\n,,,,\n" + text(f),
    "excel-hint.csv": lambda f: "sep=;\n" + text(f, sep=";"),
    "empty-rows.csv": lambda f: text(f).replace("\n", "\n\n,,,,\n", 3),
    "footer.csv": lambda f: text(f) + "Total,1,2,,\nSource: the lab\n",
    "index.csv": lambda f: text(f, index=True),
    "r-row-names.csv": lambda f: text(f, index=True, index_label=False),
    "padding.csv": lambda f: text(f).replace(",", " , "),
    "trailing-commas.csv": lambda f: text(f).replace("\n", ",\n"),
    "missing-words.csv": lambda f: text(f, na_rep="N/A"),
    "thousands.csv": lambda f: text(f.assign(b=f.b.map("{:,.2f}".format))),
    "two-files-joined.csv": lambda f: text(f[:10]) + text(f[10:]),
    "units.csv": lambda f: text(f).replace("\n", "\nmm,[g],°C,,-\n", 1),
    "full-notes.csv": lambda f: "Site,North,Operator,AB,\nRun,3,Lamp,old,2\n" + text(f),
    "spaced-quotes.csv": lambda f: text(f, quoting=1).replace('","', '", "'),
    "aligned.txt": lambda f: f.to_string(index=False),
    "numpy.txt": lambda f: "# " + text(f, sep=" ", na_rep="nan"),
    "r-quotes.csv": lambda f: text(f, quoting=2),
    "units.xlsx": lambda f: binary(
        lambda b: pd.concat([pd.DataFrame([["mm", "g", "s"]], columns=f.columns[:3]), f]).to_excel(
            b, index=False
        )
    ),
    "t.csv.gz": lambda f: gzip.compress(text(f).encode()),
    "t.csv.bz2": lambda f: bz2.compress(text(f).encode()),
    "t.csv.xz": lambda f: lzma.compress(text(f).encode()),
    "t.zip": lambda f: zipped(text(f)),
    "t.xlsx": lambda f: binary(lambda b: f.to_excel(b, startrow=2, startcol=1)),
    "t.parquet": lambda f: binary(f.to_parquet),
}


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("utf-8", ["Feë Vîrä", "Diçmöbü", "größe"]),
        ("cp1252", ["très bénin", "à côté", "20 °C"]),
        ("cp1250", ["Plzeň", "Děčín", "zdravý"]),
        ("cp1251", ["здоров", "болен", "Тула"]),
        ("cp932", ["良性", "悪性", "東京"]),
    ],
)
def test_labels_keep_their_letters(tmp_path, encoding, labels):
    content = text(pd.DataFrame(normal(30, 2)).assign(kind=labels * 10)).encode(encoding)
    assert list(read(tmp_path, content).labels[:3]) == labels


def test_plain_ascii_needs_no_guess(tmp_path):
    assert read(tmp_path, "a,kind\n" + "1.5,x\n2.5,y\n" * 9).notes == []


def test_a_clean_table(tmp_path, frame):
    data = read(tmp_path, text(frame))
    assert_allclose(data.rows[:, :3], frame.iloc[:, :3])
    assert [data.level_names[code] for code in data.rows[:, 3]] == list(frame.site)
    assert list(data.labels) == list(frame.kind)
    assert (data.layout.names, data.layout.categorical) == (["größe", "b", "c", "site"], [3])


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, frame, name):
    clean, saved = read(tmp_path, text(frame)), read(tmp_path, AS_SAVED[name](frame), name)
    assert_array_equal(saved.rows, clean.rows)
    assert_array_equal(saved.labels, clean.labels)
    assert saved.layout.names == clean.layout.names


@pytest.mark.parametrize("header", [True, False])
def test_a_label_by_position_with_or_without_a_header(tmp_path, frame, header):
    data = read(tmp_path, text(frame, header=header), label=-1)
    assert (len(data), data.layout.has_header) == (30, header)


@pytest.mark.parametrize(
    "names", [range(400, 440, 2), range(20), np.geomspace(4000, 650, 20).round(1)]
)
def test_numbers_can_be_a_header(tmp_path, names):
    spectra = pd.DataFrame(normal(12, 20), columns=names)
    assert_allclose(read(tmp_path, text(spectra), label=None).rows, spectra)
    rising = pd.DataFrame(np.abs(normal(12, 20)).cumsum(axis=1))
    assert len(read(tmp_path, text(rising, header=False), label=None)) == 12


def test_columns_that_would_leak_or_teach_nothing_are_set_aside(tmp_path, frame):
    rng = np.random.default_rng(0)
    frame = frame.sort_values("kind").assign(
        n=np.arange(30) * 3 + 1000,
        order=rng.permutation(30),
        patient_id=rng.integers(9, size=30),
        code=[f"S{n:03}" for n in range(30)],
        remark=[f"seen on day {n}" for n in range(30)],
        day=["2024-01-05", "2024-02-06"] * 15,
        body_mass_index=rng.integers(18, 30, size=30),
    )
    data = read(tmp_path, text(frame))
    assert data.layout.names == ["größe", "b", "c", "site", "body_mass_index"]
    assert (
        "n (row number), order (row number), patient_id (ID), code (ID), remark (free"
        in data.notes[1]
    )
    assert list(data.ids) == list(frame.code)
    other = read(
        tmp_path, text(frame), keep=["order"], drop=["b"], categories=["patient_id"], group="day"
    )
    assert other.layout.names == ["größe", "c", "site", "order", "patient_id", "body_mass_index"]
    assert (other.layout.categorical, list(other.groups)) == ([2, 4], [0, 1] * 15)


def test_a_test_file_is_matched_by_name(tmp_path, frame):
    (tmp_path / "test.csv").write_text(text(frame.iloc[20:, ::-1], sep=";", decimal=","))
    data = read(tmp_path, text(frame[:20]), test_path=str(tmp_path / "test.csv"))
    assert_array_equal(data.rows, read(tmp_path, text(frame)).rows)
    assert_array_equal(data.is_test, np.arange(30) >= 20)


def test_a_group_is_the_same_however_it_is_written(tmp_path, frame):
    groups = read(tmp_path, text(frame.assign(who=["1", "1.0", "NA"] * 10)), group="who").groups
    assert list(groups) == [0, 0, -1] * 10


def test_a_subject_column_is_the_group_unless_that_is_turned_off(tmp_path, frame):
    content = text(frame.assign(Subject=1001 + np.arange(30) // 2))
    data = read(tmp_path, content)
    assert "Subject" not in data.layout.names and len(set(data.groups)) == 15
    assert read(tmp_path, content, group=False).groups is None


def test_a_parquet_column_of_lists_is_many_features(tmp_path, frame):
    content = binary(frame[["kind"]].assign(embedding=list(normal(30, 8))).to_parquet)
    assert_array_equal(read(tmp_path, content, "t.parquet").rows, normal(30, 8))


def test_further_words_can_mean_missing(tmp_path, frame):
    assert np.isnan(read(tmp_path, with_cell(frame, "b", "<LOD"), missing=["<LOD"]).rows[6, 1])


@pytest.mark.parametrize("name", [n for n in AS_SAVED if n.endswith((".csv", ".txt", ".tsv"))])
def test_the_size_of_a_block_changes_nothing(tmp_path, frame, name, monkeypatch):
    frame = pd.concat([frame.assign(b=frame.b + step) for step in range(6)], ignore_index=True)
    whole = read(tmp_path, AS_SAVED[name](frame), name)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 600)

    parts = read(tmp_path, AS_SAVED[name](frame), name)
    assert_array_equal(parts.rows, whole.rows)
    assert_array_equal(parts.numbers, whole.numbers)
    assert_allclose(parts.rows[:, :3], frame.iloc[:, :3])


@given(st.lists(st.text('ab ,;"\n', max_size=6), min_size=20, max_size=20), st.sampled_from(",;\t"))
def test_any_quoted_text_leaves_the_numbers_alone(tmp_path_factory, texts, delimiter):
    frame = pd.DataFrame(normal(20, 2), columns=["x", "y"]).assign(note=texts, kind=[0, 1] * 10)
    data = read(tmp_path_factory.mktemp("t"), text(frame, sep=delimiter), drop=["note"])
    assert_array_equal(data.rows, frame[["x", "y"]])


def test_a_late_cell_is_read_like_an_early_one(tmp_path):
    frame = pd.DataFrame(normal(900, 2), columns=["x", "y"], dtype=object).assign(kind=[0, 1] * 450)
    frame.loc[700, "x"], frame.loc[800, "y"] = "12%", "null"
    rows = read(tmp_path, text(frame)).rows
    assert rows[700, 0] == 0.12 and np.isnan(rows[800, 1]) and rows[5, 0] == normal(900, 2)[5, 0]
    with pytest.raises(LowdimError, match="row 703, column 'x': 'high'"):
        read(tmp_path, text(frame).replace("12%", "high").replace("\n", "\n\n", 1))


def test_the_header_is_found_without_a_label(tmp_path, frame):
    for name in ("units.csv", "full-notes.csv", "units.xlsx", "title.csv"):
        data = read(tmp_path, AS_SAVED[name](frame), name, label=None)
        assert (len(data), data.layout.names) == (30, list(frame))
    spectra = pd.DataFrame(normal(12, 20), columns=range(400, 440, 2))
    assert_allclose(read(tmp_path, "Lamp,old\n" + text(spectra), label=None).rows, spectra)


def test_brackets_are_not_always_a_vector(tmp_path, frame):
    bins = pd.cut(frame.b, 3)
    data = read(
        tmp_path, text(frame.assign(loss=[f"(1,{n**2 % 29 + 100})" for n in range(30)], bin=bins))
    )
    assert data.rows[2, 4] == -1104 and data.layout.categorical == [3, 5]


def test_a_word_for_missing_does_not_hide_the_first_row(tmp_path):
    content = "id,a,b,kind\nS0,ND,ND,x\n" + "".join(f"S{n},1.5,2.5,y\n" for n in range(1, 9))
    assert len(read(tmp_path, content, label=None, missing=["ND"])) == 9


@pytest.mark.parametrize("delimiter", ";\t")
def test_the_decimal_mark_of_one_file_holds_throughout(tmp_path, delimiter):
    rows = [("3.894", 1), *[(950, 2)] * 150, (7, "1,5")]
    content = text(pd.DataFrame(rows, columns=["a", "b"]), sep=delimiter)
    assert read(tmp_path, content, label=None).rows[0, 0] == 3894
    with pytest.raises(LowdimError, match="'1,5' is not a number"):
        read(tmp_path, content, label=None, decimal=".")


def test_a_test_file_does_not_inherit_a_dot_that_it_may_not_use(tmp_path, frame):
    numbers = frame.assign(b=frame.b.abs() % 9 + 1, c=1.0, größe=2.0)
    (test := tmp_path / "test.csv").write_text(
        text(numbers, sep=";", decimal=",", float_format="%.3f")
    )
    with pytest.raises(LowdimError, match="1,234 can mean"):
        read(tmp_path, text(numbers), test_path=test)


def test_quotes_that_mean_nothing(tmp_path):
    content = '1\t2\t"Hi\n3\t4\the said "no"\n5\t7\tbye"\n' * 3
    assert len(read(tmp_path, content, "t.tsv", label=0, drop=[2])) == 9


def test_digits_with_many_different_words_are_an_id(tmp_path, frame):
    tickets = [f"{'PC ' * (n % 4 == 0)}{n**3 + 900}" for n in range(30)]
    assert "ticket (ID)" in read(tmp_path, text(frame.assign(ticket=tickets))).notes[0]


@pytest.mark.parametrize("words", [["<LOD"], ["n.d.", "<LOQ"], ["<0.1", "<0.05", "<0.2"]])
def test_a_column_that_is_mostly_below_detection_stops_with_a_cure_that_works(
    tmp_path, frame, words
):
    content = text(frame.assign(lead=[*normal(6, 1)[:, 0], *words * (24 // len(words))]))
    with pytest.raises(LowdimError, match=r"row 8, column 'lead'.*dataset\.missing") as refusal:
        read(tmp_path, content)
    data = read(tmp_path, content, missing=refusal.value.cures[1].value)
    assert data.layout.categorical == [3] and np.isnan(data.rows[:, 4]).sum() == 24


def with_cell(frame, column, value):
    frame = frame.astype({column: object})
    frame.loc[6, column] = value
    return text(frame)


BAD = {
    "is empty": lambda f: "\n\n",
    "no rows of data": lambda f: text(f[:0]),
    "row 8, column 'b': 'high' is not a number": lambda f: with_cell(f, "b", "high"),
    "row 8, column 'b': '1,5' is not a number": lambda f: with_cell(f, "b", "1,5"),
    "row 8, column 'c': 'inf' is infinite": lambda f: with_cell(f, "c", np.inf),
    r"'kind' of .*single row.*'benign'": lambda f: with_cell(f, "kind", "benign"),
    "only one class": lambda f: text(f.assign(kind="a")),
    "may be an ID": lambda f: text(f.assign(kind=range(len(f)))),
    "Did you mean 'Kinds'": lambda f: text(f.rename(columns={"kind": "Kinds"})),
    "row 32: it has 3 values": lambda f: text(f) + "1,2,3\n",
    "row 3: a quote": lambda f: text(f).replace("007", '"007', 1),
    r"1,234 can mean.*dataset\.decimal": lambda f: "a;kind\n" + "1,234;x\n7;y\n" * 9,
    r"1\.234 can mean": lambda f: "a;kind\n" + "1.200;x\n950;y\n" * 9,
    "row 2: a quote": lambda f: text(f).replace("Zürich", '"Z', 1).replace("Zürich", 'Z"', 1),
    "not text": lambda f: np.random.default_rng(0).bytes(4000),
    "line of over": lambda f: "1" * (limits.MOST_LINE_CHARACTERS + 1),
    "200,001 columns": lambda f: ("1," * limits.MOST_COLUMNS + "1\n") * 2,
}


@pytest.mark.parametrize("message", BAD)
def test_bad_tables_name_their_fault(tmp_path, frame, message):
    with pytest.raises(LowdimError, match=message):
        read(tmp_path, BAD[message](frame))


def test_an_ambiguous_file_is_settled_by_its_option(tmp_path):
    content = "a;kind\n" + "1,234;x\n7;y\n" * 9
    assert [read(tmp_path, content, decimal=mark).rows[0, 0] for mark in ".,"] == [1234, 1.234]


def test_several_sheets_need_a_choice(tmp_path, frame):
    def write(buffer):
        with pd.ExcelWriter(buffer) as book:
            frame.to_excel(book, sheet_name="all")
            frame[:9].to_excel(book, sheet_name="few")

    with pytest.raises(LowdimError, match=r"all, few.*dataset\.sheet"):
        read(tmp_path, binary(write), "t.xlsx")
    assert len(read(tmp_path, binary(write), "t.xlsx", sheet="few")) == 9


@pytest.mark.parametrize("name", ["t.csv.gz", "t.xlsx", "t.parquet", "t.zip"])
def test_a_file_cut_short_is_reported(tmp_path, frame, name):
    with pytest.raises(LowdimError, match="cannot be read"):
        read(tmp_path, AS_SAVED[name](frame)[:-40], name)


def test_a_file_that_unpacks_without_end_is_refused(tmp_path):
    with pytest.raises(LowdimError, match="unpacks to over"):
        read(tmp_path, gzip.compress(b"0,0\n" * 2**22) * 64, "t.csv.gz")
