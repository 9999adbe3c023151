import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import load, lowdim_command, normal, notes_of, saved
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.pipeline import make_pipeline, make_union

import lowdim
from lowdim import LowdimError

pytestmark = pytest.mark.usefixtures("fixed_defaults")


def names(result):
    return list(result.model["prepare"].get_feature_names_out())


def test_the_features_are_the_tf_idf_of_the_training_rows(messages):
    train, test = messages[:100], messages[100:].assign(text=lambda m: m.text + " zebra crossing")
    result = lowdim.run(train, "topic", dataset={"test_path": test})
    counts = make_union(
        CountVectorizer(token_pattern=r"\w+|\?", ngram_range=(1, 2), min_df=2),
        CountVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=2),
    )
    theirs = make_pipeline(counts, TfidfTransformer(sublinear_tf=True)).fit(train.text)
    ours, theirs = result.model["prepare"].transform(test), theirs.transform(test.text)
    assert ours.shape == theirs.shape and result.metrics["accuracy"] == 1
    assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5)
    assert {"card", "ca…", "…ar…", "…rd", "(my)"} < set(names(result))


def test_test_rows_leave_no_word_in_the_export(messages, tmp_path):
    test = messages[100:].assign(text=messages.text + " card secretword")
    lowdim.run(messages[:100], "topic", dataset={"test_path": test}).save(tmp_path)
    with zipfile.ZipFile(tmp_path / "model.skops") as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    assert b"contactless" in stored and b"secretword" not in stored


def test_each_fold_learns_its_own_terms(messages, monkeypatch):
    from lowdim.datasets import scaling

    sizes, learn = [], scaling.learn_terms
    monkeypatch.setattr(scaling, "learn_terms", lambda *a: sizes.append(a[1]) or learn(*a))
    result = lowdim.run(messages, "topic", study={"name": "sweep", "n_components": [2]})
    assert sum(size < result.metrics["n_train"] for size in sizes) > 5
    refitted = clone(result.model).fit(messages.text[:30], messages.topic[:30])
    assert len(refitted["prepare"].get_feature_names_out()) < len(names(result))
    assert refitted.score(messages.text, messages.topic) > 0.8


def test_an_export_takes_sentences_in_any_form(messages, tmp_path):
    said = lowdim_command(tmp_path, "run", saved(tmp_path, messages), "--label=topic", "-o", "out")
    assert said.splitlines()[-2].endswith("--label topic -o out -S encoder=pretrained")
    new = ["Oh no, my card was stolen, or lost", 'What "exchange rate", and which fee?']
    model, frame = lowdim.load_model(tmp_path / "out/model.skops"), pd.DataFrame({"text": new})
    for given in (new, np.array(new), frame, frame.text, frame.to_numpy()):
        assert list(model.predict(given)) == ["cards", "rates"]
    assert lowdim.predict(model, frame.text.set_axis([7, 9])).index.tolist() == [7, 9]
    assert len(model.predict(["", None, "card \ud83d"])) == 3
    with pytest.raises(LowdimError, match="brackets"):
        model.predict(new[0])

    (tmp_path / "lines.txt").write_text("\n".join(new))
    (tmp_path / "headed.txt").write_text("\n".join(["text", *new]))
    frame.assign(id=["a", "b"]).to_json(tmp_path / "new.jsonl", orient="records", lines=True)
    for file in ("lines.txt", "headed.txt", "new.jsonl", saved(tmp_path, frame, "new.csv")):
        found = pd.read_csv(io.StringIO(lowdim_command(tmp_path, "predict", file, "--model=out")))
        assert found.prediction.tolist() == ["cards", "rates"]
    (tmp_path / "one.txt").write_text(new[0])
    assert ",cards," in lowdim_command(tmp_path, "predict", "one.txt", "--model=out")
    (tmp_path / "other.txt").write_text("Где моя карта\nWhy was my card blocked today?")
    said = notes_of(tmp_path, "predict", "other.txt", "--model=out")
    assert "1 of 2 row(s) are unlike" in said and "(row 1)" in said


def test_text_beside_other_columns_is_used_when_asked_for(messages):
    table = messages.assign(size=normal(150, 1)[:, 0], town=np.resize(["Oslo", "Rome"], 150))
    table.loc[3, "size"] = np.nan
    alone = lowdim.run(table, "topic")
    assert alone.metrics["n_features"] == 3 and "encoder='words'" in " ".join(alone.notes)
    assert "pretrained" not in alone.answer
    listed = {"dataset": {"columns": ["size", "text", "town"]}}
    for asked in ({"encoder": "words"}, {"dataset": {"text": ["text"]}}, listed):
        both = lowdim.run(table, "topic", reducer="none", classifier="logistic", **asked)
        assert names(both)[0] == "size" and "card" in names(both) and both.metrics["accuracy"] == 1
    found = lowdim.predict(both, table[:4].assign(town="Bern", size=1e6))
    assert found.unfamiliar.all() and "no such values of town" in " ".join(found.attrs["notes"])


@pytest.mark.parametrize("change", ["id", "constant", "overflow", "title", "repeats", "chinese"])
def test_a_table_with_nothing_else_to_learn_from_uses_its_text(messages, change, tmp_path):
    signs = {ord(letter): 0x4E00 + ord(letter) for letter in "abcdefghijklmnopqrstuvwxyz"}
    table = {
        "id": messages.assign(id=np.arange(150) * 7),
        "constant": messages.assign(language="en"),
        "overflow": messages.assign(spare=["yes"] + [None] * 149),
        "title": messages.assign(
            title=messages.text, text=[f"Sent on day {n}" for n in range(150)]
        ),
        "repeats": pd.concat([messages[:60]] * 3),
        "chinese": messages.assign(text=messages.text.str.translate(signs | {32: None})),
    }[change]
    result = lowdim.run(saved(tmp_path, table), "topic", reducer="none", classifier="linear_svm")
    assert result.metrics["accuracy"] > 0.9 and result.metrics["n_features"] > 100
    if change == "constant":  # which the model then does not need
        assert result.model.predict(messages.text[:3].tolist()).tolist() == list(messages.topic[:3])


@pytest.mark.parametrize("name", ["list.txt", "list.csv", "headed.csv"])
def test_a_list_of_sentences_is_one_column(messages, name, tmp_path):
    texts = messages.text.where(messages.index % 3 > 0, "Well, " + messages.text)
    if name.endswith(".txt"):
        (tmp_path / name).write_text("\n".join(texts))
    else:
        texts.to_csv(tmp_path / name, index=False, header=name == "headed.csv")
    assert load(tmp_path / name).items.tolist() == texts.tolist()


def test_remarks_above_a_table_of_two_columns_are_skipped(messages, tmp_path):
    (tmp_path / "t.csv").write_text("# Exported today\n# By us\n" + messages.to_csv(index=False))
    assert load(tmp_path / "t.csv", "topic").items.tolist() == messages.text.tolist()


def test_rows_with_no_text_are_left_out_and_new_ones_keep_their_numbers(messages, tmp_path):
    result = lowdim.run(messages.assign(text=messages.text.where(messages.index % 5 > 0)), "topic")
    assert "Left out 30 row(s) with no text" in " ".join(result.notes)
    assert (result.metrics["n_train"], result.metrics["n_test"]) == (96, 24)
    (tmp_path / "new.txt").write_text("my card\n\nn/a\n?\nthe fee\n")
    (tmp_path / "new.csv").write_text('text\nwhere is my card\n""\nwhy the fee\nRefund\nthe shop\n')
    for name in ("new.txt", "new.csv"):
        found = lowdim.predict(result, tmp_path / name)
        assert found.index.tolist() == [1, 3, 4, 5] and "Skipped 1" in " ".join(
            found.attrs["notes"]
        )


@pytest.mark.parametrize("form", ["Hello,\n\nWell, {}, then.\n\nThanks, Bo", "Hi,\nWell, {}\nBo"])
def test_letters_of_several_lines_are_read(messages, form, tmp_path):
    letters = messages.assign(text=messages.text.map(form.format))
    assert load(saved(tmp_path, letters), "topic").items.tolist() == letters.text.tolist()


def test_text_in_another_script_is_kept_from_the_english_model(messages):
    signs = {ord(letter): 0x3CF + ord(letter) for letter in "abcdefghijklmnopqrstuvwxyz"}
    table = messages.assign(text=messages.text.str.translate(signs))
    assert "multilingual" in lowdim.run(table, "topic").answer.splitlines()[-1]
    with pytest.raises(LowdimError, match=r"knows English.*multilingual"):
        lowdim.run(table, "topic", encoder="pretrained")


def test_copies_of_a_text_stay_on_one_side(messages):
    """The labels are noise, so only a copy could give one away."""
    noise = messages.assign(topic=np.random.default_rng(0).permutation(messages.topic))
    twice = pd.concat([noise, noise.assign(text=noise.text.str.upper())], ignore_index=True)
    result = lowdim.run(twice, "topic", classifier={"name": "knn", "n_neighbors": 1})
    assert result.metrics["accuracy"] < 0.55


def test_a_list_of_texts_with_a_number_and_selected_terms(messages):
    target = messages.text.str.lower().str.count("card") + normal(150, 1)[:, 0] / 20
    result = lowdim.run(messages.text.tolist(), target.to_numpy(), reducer="select")
    assert result.metrics["r2"] > 0.8 and "card" in result.tables["selected"].feature.tolist()
    assert set(result.tables["predictions"].text) < set(messages.text)


def test_the_options_shape_the_terms(messages):
    def terms(**options):
        return names(lowdim.run(messages, "topic", encoder={"name": "words", **options}))

    assert len(terms(max_terms=25)) == 25
    assert set(terms(words=[1, 1], letters=None)) == set(
        " ".join(messages.text).lower().replace("?", " ?").split()
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"encoder": "pixels"}, "takes images"),
        ({"encoder": {"model": "a/b"}}, "another encoder.*pretrained"),
        ({"encoder": {"name": "words", "letters": [4, 2]}}, "least first"),
        ({"dataset": {"text": ["topic"]}}, "is the label"),
        ({"dataset": {"text": ["txt"]}}, "Did you mean 'text'"),
        ({"dataset": {"text": False}}, "no column to learn from"),
        ({"study": "compress"}, "holds words.*pretrained"),
    ],
)
def test_what_does_not_suit_text_is_refused(messages, settings, cause):
    with pytest.raises(LowdimError, match=cause):
        lowdim.run(messages, "topic", **settings)


def test_numbers_are_no_words():
    with pytest.raises(LowdimError, match="takes text, and this data has none"):
        lowdim.run(dataset="iris", encoder="words")


@pytest.mark.long
def test_banking77_with_no_download(banking, auto_defaults):
    train, test = banking
    assert lowdim.run(train, "category", dataset={"test_path": test}).metrics["accuracy"] > 0.93
