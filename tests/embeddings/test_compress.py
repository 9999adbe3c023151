from contextlib import chdir

import faiss
import numpy as np
import pandas as pd
import pytest
from helpers import lowdim_command, saved, shared
from numpy.testing import assert_allclose
from sklearn.metrics import ndcg_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

import lowdim
from lowdim import LowdimError
from lowdim.evaluation.statistics import Estimate
from lowdim.retrieval import collections, searching
from lowdim.retrieval.quality import Measured
from lowdim.studies.compress_result import Bar

pytestmark = pytest.mark.usefixtures("fixed_defaults")
QUICK = {"name": "compress", "codes": ["int8", "int4", "rabitq"], "reductions": ["pca"]}


def embeddings(n_rows, seed=0, width=32):
    """Off the origin, and with variances that fall, as a network's are."""
    turn = np.linalg.qr(np.random.default_rng(99).normal(size=(width, width)))[0]
    rows = np.random.default_rng(seed).normal(size=(n_rows, width)) * 0.85 ** np.arange(width)
    return ((rows + 0.4) @ turn).astype(np.float32)


def nearest(documents, queries, similarity="cosine"):
    if similarity == "dot":
        return np.argsort(-queries @ documents.T)[:, :10]
    return NearestNeighbors(metric=similarity).fit(documents).kneighbors(queries, 10)[1]


def kept(found, truth):
    return np.mean([len(set(a) & set(b)) / 10 for a, b in zip(found, truth, strict=True)])


def searched(file, documents, queries):
    index = faiss.deserialize_index(np.frombuffer(file, np.uint8))
    assert index.is_trained and index.ntotal == 0
    index.add(documents)
    return index.search(queries, 10)[1]


@pytest.fixture
def queries(tmp_path):
    np.save(tmp_path / "queries.npy", vectors := embeddings(100, seed=1))
    return {"queries": str(tmp_path / "queries.npy")}, vectors


@pytest.mark.parametrize("form", ["array", "table", "l2"])
def test_transform_keeps_the_neighbours_of_embeddings(form):
    raw = embeddings(600)
    X = raw if form == "l2" else normalize(raw)
    data = pd.DataFrame({"vector": list(X)}) if form == "table" else X
    prepare = {"test_size": 0} | ({"scale": "l2"} if form == "l2" else {})

    def share(**options):
        result = lowdim.run(data, prepare=prepare, reducer={"n_components": 20, **options})
        reduced = result.model.transform(data)
        return kept(nearest(reduced[100:], reduced[:100]), nearest(X[100:], X[:100]))

    assert share() > 0.95 and share(center=True) < 0.9


@pytest.mark.parametrize("similarity", ["cosine", "dot", "euclidean"])
def test_the_written_indexes_do_what_was_measured(similarity, queries, monkeypatch):
    monkeypatch.setattr(searching, "_CELLS", 32 * 400)
    documents, (study, vectors) = embeddings(1500), queries
    result = lowdim.run(documents, study=QUICK | study | {"similarity": similarity})
    found, table = result.study["compress"], result.tables["compress"]
    truth = nearest(documents, vectors, similarity)
    alone = table[~table.rescored & (table.validation_recall >= 0.9)]
    alone = alone.sort_values(["bytes", "validation_recall"], ascending=[True, False]).iloc[0]
    assert found["recommended_bytes"] == table[table.validation_recall >= 0.9].bytes.min()
    assert found["bytes_without_rescoring"] == alone.bytes > found["recommended_bytes"]
    for name, recall in (("", found["recall"]), ("_without_rescoring", alone.recall)):
        file = result.files[f"compress{name}.faiss"]
        assert_allclose(kept(searched(file, documents, vectors), truth), recall, atol=0.003)
    assert found["test_recall_low"] < found["test_recall"] < found["test_recall_high"]


@pytest.mark.parametrize(
    ("code", "size"),
    [
        ("float16", 64),
        ("int8", 32),
        ("int4", 16),
        ("bit", 4),
        ("rabitq", 12),
        ("pq", 4),
        ("opq", 4),
    ],
)
def test_each_code_has_its_size_and_its_measured_recall(code, size, queries):
    documents, (study, vectors) = embeddings(1100), queries
    options = {"name": "compress", "codes": [code], "n_components": [], "rescore": None}
    table = lowdim.run(documents, study=options | study).tables["compress"].set_index("bytes")
    bar = {"min_recall": table.validation_recall[size] - 1e-3}
    result = lowdim.run(documents, study=options | study | bar)
    assert result.study["compress"]["recommended_bytes"] == size
    found = searched(file := result.files["compress.faiss"], documents, vectors)
    assert_allclose(kept(found, nearest(documents, vectors)), table.recall[size], atol=0.003)
    assert_allclose(len(file), table.codebook_bytes[size], atol=100)


def test_opq_is_not_learned_on_very_many_dimensions(monkeypatch):
    monkeypatch.setattr("lowdim.studies.compress._MOST_TURNED", 16)
    study = {"name": "compress", "codes": ["opq"], "n_components": [16], "reductions": ["pca"]}
    result = lowdim.run(embeddings(1700), study=study)
    assert set(result.tables["compress"].query("code == 'opq'").dimensions) == {16}
    assert any("OPQ is tried only" in note for note in result.notes)


def test_truncation_wins_for_vectors_that_were_trained_for_it():
    nested = np.random.default_rng(0).normal(size=(600, 32)) * np.repeat([1, 0.01], 16)
    options = {"name": "compress", "codes": ["float32"], "reductions": ["truncation"]}
    for X, size in ((nested, 64), (nested[:, ::-1], 128)):
        found = lowdim.run(X, study=options | {"rescore": None}).study["compress"]
        assert found["recommended_bytes"] == size


def test_held_out_rows_are_no_documents_and_test_rows_only_report():
    train, results = embeddings(800), []
    for seed in (1, 2):
        test = {"test_path": embeddings(200, seed)}
        results.append(lowdim.run(train, dataset=test, study=QUICK))
    first, second = (result.tables["compress"] for result in results)
    assert first.validation_recall.equals(second.validation_recall)
    assert results[0].files == results[1].files and not first.test_recall.equals(second.test_recall)
    found = results[0].study["compress"]
    assert (found["n_documents"], found["n_queries"]) == (640, 360)


def test_one_query_is_held_out_for_each_group():
    result = lowdim.run(embeddings(4000), group=np.arange(4000) // 20, study=QUICK)
    assert any("Each group of rows gives one query" in note for note in result.notes)
    assert 65 < result.study["compress"]["n_queries"] < 80


def test_judgements_pick_no_training_rows_and_count_through_both_files(queries, tmp_path):
    def codebooks(relevant):
        (tmp_path / "qrels").write_text("".join(f"{q} 0 {d} 1\n" for q, d in enumerate(relevant)))
        options = {"judgements": tmp_path / "qrels", "max_documents": 1024, "codes": ["int8"]}
        options |= {"n_components": [], "rescore": None, "max_loss": 0.5}
        parts = {"test_path": documents[2000:], "columns": list(range(32))}
        result = lowdim.run(documents[:2000], dataset=parts, study=QUICK | study | options)
        assert result.study["compress"]["recommended_code"] == "int8"
        return result.files, result.study["compress"]["full_ndcg"]

    documents, (study, vectors) = embeddings(3000), queries
    (first, perfect), (second, poor) = map(
        codebooks, (nearest(documents, vectors)[:, 0], range(100))
    )
    assert first == second and perfect == 1 and poor < 0.1


def test_copies_among_the_documents_cost_nothing(queries):
    result = lowdim.run(np.tile(embeddings(100), (7, 1)), study=QUICK | queries[0])
    table = result.tables["compress"]
    assert table[table.rescored & (table.bytes == 32)].recall.tolist() == [1]


def test_a_choice_on_a_sample_must_hold_among_all_documents(queries):
    documents, (study, vectors) = embeddings(30_000), queries
    result = lowdim.run(documents, study=QUICK | study | {"max_documents": 1024})
    found, table = result.study["compress"], result.tables["compress"]
    on_the_sample = table[(table.documents == 1024) & (table.validation_recall >= 0.9)]
    assert found["recommended_bytes"] > on_the_sample.bytes.min() and "of 1,024" in result.answer
    rows = searched(result.files["compress.faiss"], documents, vectors)
    assert_allclose(kept(rows, nearest(documents, vectors)), found["recall"], atol=0.003)
    assert found["validation_recall"] >= 0.9 and found["n_documents"] == 30_000


def test_a_poor_code_that_is_lucky_on_the_judgements_does_not_pass():
    def code(recall, loss, error):
        scores = {
            "validation_recall": Estimate(recall, 0, 1, 0),
            "validation_ndcg_loss": Estimate(loss, loss - 2 * error, loss + 2 * error, error),
        }
        return Measured(None, 0, 0, 0, 0, scores)

    good, lucky = code(0.99, 0.001, 0.002), code(0.8, -0.002, 0.004)
    bar = Bar(min_recall=0.9, max_loss=0.01, n_judged=150)
    assert bar.passing([lucky, good]) == [good, lucky]
    assert Bar(min_recall=0.9, max_loss=0.01, n_judged=25).passing([lucky, good]) == [good]
    for between in (code(0.9, 0.005, 0.001), code(0.9, 0, 0.02)):  # measurable; too noisy to tell
        assert bar.passing([lucky, between, good]) == [good]


def test_ndcg_is_scikit_learns_and_the_loss_is_paired(queries, tmp_path):
    documents, (study, vectors) = embeddings(500), queries
    scores = normalize(vectors) @ normalize(documents).T
    noisy = scores + np.random.default_rng(0).normal(scale=0.03, size=scores.shape)
    grades = np.select([noisy >= np.sort(noisy)[:, [-k]] for k in (1, 4)], [3, 1])
    lines = [f"{q} 0 d{d} {grades[q, d]}" for q, d in np.argwhere(grades)] + ["0 0 d1 0"]
    (tmp_path / "qrels").write_text("\n".join(lines))
    table = pd.DataFrame({"id": [f"d{n}" for n in range(500)], "vector": list(documents)})
    table["year"] = np.random.default_rng(0).normal(2000, 10, 500)
    result = lowdim.run(table, study=QUICK | study | {"judgements": tmp_path / "qrels"})
    found, rows = result.study["compress"], result.tables["compress"]
    assert_allclose(found["full_ndcg"], ndcg_score(grades, scores, k=10), atol=1e-4)
    ranks = np.zeros(scores.shape)
    ranked = searched(result.files["compress.faiss"], documents, vectors)
    np.put_along_axis(ranks, ranked, np.arange(10, 0, -1), axis=1)
    assert_allclose(found["ndcg"], ndcg_score(grades, ranks, k=10), atol=1e-3)
    assert found["recommended_bytes"] < found["full_bytes"] == 128 and found["ndcg_loss"] < 0.01
    near = rows[rows.recall > 0.97]
    assert all(near.ndcg_loss_high - near.ndcg_loss_low < (near.ndcg_high - near.ndcg_low) / 3)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "query-id\tcorpus-id\tscore\n51\tD-1\t2\n51\t7\t1\n52\t7\t0\n"),
        ("qrels.51-100", "051 0 D-1 2\r\n051 0 7 1\r\n052 0 7 -1\r\n"),
        ("a.txt", "51  Q0  D-1  2\n51  Q0  7    1\n"),
        ("a.csv", "score,doc_id,by,qid,\n2,D-1,x,51,\n1,7,x,51,\n"),
        ("a.csv", "\ufeffquery;document;grade\n51;D-1;2,0\n51;7;1,0\n"),
    ],
)
def test_judgements_as_they_are_published(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    assert collections.read_judgements(tmp_path / name) == {"51": {"D-1": 2, "7": 1}}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"_id":"0","text":"a, b","more":{}}\n{"_id":"1","text":"c d","more":{"1":2}}'),
        ("a.tsv", "0\ta, b\n1\tc d\n"),
        ("a.csv", 'query,qid\n"a, b",0\nc d,1\n'),
        ("a.txt", "a, b\nc d\n"),
        (
            "topics",
            "<top>\n<num> Number: 0\n<title> a, b\n</top><top><num>1</num><title>c\nd</top>",
        ),
    ],
)
def test_queries_as_they_are_published(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    ids, texts = collections.read_texts(tmp_path / name)
    assert (list(map(str, ids)), list(texts)) == (["0", "1"], ["a, b", "c d"])


def follow(said, **names):
    """The rows that the answer's lines find."""
    lines = said.partition("Use it in Python:\n")[2].splitlines()
    exec(
        "\n".join(line[2:] for line in lines if line.startswith("  ")),
        names := names | {"faiss": faiss, "lowdim": lowdim},
    )
    return names["rows"]


def test_the_printed_lines_run_and_a_later_run_leaves_no_index(tmp_path, monkeypatch):
    np.save(tmp_path / "vectors.npy", vectors := embeddings(500))
    said = lowdim_command(tmp_path, "run", "vectors.npy", "-Sstudy=compress", "-o", "it's out")
    monkeypatch.chdir(tmp_path)
    assert kept(follow(said, vectors=vectors, queries=vectors), nearest(vectors, vectors)) > 0.85
    assert (
        "PQ and OPQ are not tried" in said
        and "compress" in (tmp_path / "it's out/report.html").read_text()
    )
    lowdim_command(tmp_path, "run", "vectors.npy", "-o", "it's out")
    assert not list((tmp_path / "it's out").glob("*.faiss"))


def test_a_project_follows_its_queries(project, messages, text_model, own_cache, tmp_path):
    from sentence_transformers import SentenceTransformer

    queries = saved(tmp_path, messages[100:][["text"]], "queries.csv")
    run = project(
        *("dataset=table", f"dataset.path={saved(tmp_path, messages[:100][['text']])}"),
        *("encoder=pretrained", f"encoder.model={text_model}"),
        *("study=compress", f"study.queries={queries}"),
    ).run(until="plot")
    assert run.study["n_queries"] == 50 and "compress" in run.figures
    assert faiss.read_index(str(run.root / "reports/study/compress.faiss")).d == 32
    lowdim_command(run.root, "export", "model.skops")
    said = (run.root / "data/stages/summary/summary.txt").read_text()
    documents, asked = messages.text[:100].tolist(), messages.text[100:].tolist()
    with chdir(run.root):
        rows = follow(said, documents=documents, queries=asked)
    model = SentenceTransformer(str(text_model))
    truth = nearest(model.encode_document(documents), model.encode_query(asked))
    assert_allclose(kept(rows, truth), run.study["recall"], atol=0.005)
    before = {path: path.read_text() for path in (run.root / "data/stages/stamps").glob("*.json")}
    saved(tmp_path, messages[110:][["text"]], "queries.csv")
    assert run.run().study["n_queries"] == 40
    changed = {path.stem for path, text in before.items() if path.read_text() != text}
    assert changed - {".contents"} == {"study"}


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (embeddings(30), {}, "it takes 20"),
        (embeddings(300), {"n_components": [64]}, "allow up to 31"),
        (embeddings(300), {"judgements": "qrels"}, "need their queries"),
        (embeddings(300), {"queries": "absent.npy"}, "does not exist"),
        (embeddings(300, width=8), {"queries": "queries.npy"}, "32 dimensions"),
        (embeddings(300), {"queries": "queries.npy", "judgements": "qrels"}, "none of the queries"),
        (embeddings(300), {"codes": ["int3"]}, "not valid"),
        (np.vstack([embeddings(300), np.full((9, 32), np.nan)]), {}, "missing"),
        (embeddings(120, width=8).repeat(513, axis=1), {}, "up to 4,096"),
    ],
)
def test_refusals(data, options, cause, queries, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "qrels").write_text("q1 0 5 1\nq2 0 6 1\n")
    with pytest.raises(LowdimError, match=cause):
        lowdim.run(data, study=QUICK | options)


@pytest.mark.long
def test_a_slice_of_scifact(tmp_path, monkeypatch):
    folder = shared("scifact")
    monkeypatch.setenv("LOWDIM_DATA", str(tmp_path))
    judged = pd.read_csv(folder / "qrels/test.tsv", sep="\t", dtype=str)
    corpus, asked = (
        pd.read_json(folder / f"{name}.jsonl", lines=True, dtype=str).set_index("_id")
        for name in ("corpus", "queries")
    )
    corpus = corpus.loc[judged["corpus-id"].unique(), ["title", "text"]]
    corpus.reset_index().to_json(tmp_path / "corpus.jsonl", orient="records", lines=True)
    files = {"queries": folder / "queries.jsonl", "judgements": folder / "qrels/test.tsv"}
    result = lowdim.run(
        tmp_path / "corpus.jsonl", encoder="pretrained", study={"name": "compress"} | files
    )
    grades = pd.crosstab(judged["query-id"], judged["corpus-id"])
    texts = (corpus.title + " " + corpus.text)[grades.columns], asked.text[grades.index]
    documents, queries = map(result.model["prepare"].transform, texts)
    found = result.study["compress"]
    assert_allclose(found["full_ndcg"], ndcg_score(grades, queries @ documents.T, k=10), atol=1e-3)
    assert found["full_ndcg"] > 0.8 and found["recommended_bytes"] <= 56
    assert abs(found["test_ndcg_loss"]) < 0.02 and "were cut" in " ".join(result.notes)


def test_finding_nothing_earns_no_gain_for_an_absent_document():
    from lowdim.retrieval.quality import Queries
    from lowdim.retrieval.searching import Vectors, search

    rows = np.float32(1e5) + 1e3 * embeddings(60).astype(np.float32)  # beyond float16
    index = faiss.index_factory(rows.shape[1], "SQfp16")
    found = search(index, Vectors.of(rows, np.arange(60), "euclidean"), rows[:2], 10)
    asked = Queries(rows[:2], np.array([True, False]), gains=[{-1: 1.0, 59: 1.0}] * 2)
    assert asked.ndcg(found.numbers).tolist() == [0, 0]
