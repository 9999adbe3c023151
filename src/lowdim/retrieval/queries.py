"""The queries: the user's own, with any judgements, or else rows that are held out."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.kinds import kind_of
from lowdim.datasets.splitting import Split, count_independent, positions
from lowdim.encoders.base import encoded_alike
from lowdim.errors import Cure, LowdimError, advise, listing, spell
from lowdim.numerics.blocks import is_sparse
from lowdim.pipeline.applying import read_like
from lowdim.pipeline.narrowing import narrowed_layout
from lowdim.pipeline.preprocessor import selected_columns
from lowdim.retrieval import collections
from lowdim.retrieval.codes import Similarity
from lowdim.retrieval.collections import plain_id
from lowdim.retrieval.quality import Queries
from lowdim.retrieval.searching import Vectors

_LEAST_QUERIES = 20
_HELD_OUT = 0.2  # of the training rows, at most


def embeddings(dataset: Dataset) -> np.ndarray:
    """The data's vectors as they are, whatever `prepare` does with them."""
    layout = dataset.layout
    if is_sparse(dataset.rows) or (layout.categorical and not layout.embedding):
        held = "words" if layout.terms else "categories" if layout.categorical else "sparse rows"
        raise LowdimError(
            f"This study compresses dense vectors, and the data holds {held}.",
            Cure("use {}", "encoder", "pretrained")
            if layout.terms
            else Cure("name the vectors' columns with {}", "dataset.columns"),
        )
    return dataset.rows[:, slice(*layout.embedding or [0, dataset.rows.shape[1]])]


def held_out(
    dataset: Dataset, split: Split, similarity: Similarity, most: int, seed: int
) -> tuple[Queries, np.ndarray]:
    """And the rows that are left as documents. Test rows, if there are any, only report."""
    train, has_test = split.train, len(split.test) >= _LEAST_QUERIES // 2
    places = positions(len(train), None, split.groups_at(train), seed)
    share = min(most / 2 / count_independent(split), _HELD_OUT)
    choosing, reporting = train[places < share], train[(share <= places) & (places < 2 * share)]
    documents = train[places >= share * (2 - has_test)]

    def independent(rows: np.ndarray) -> np.ndarray:
        rows = np.random.default_rng(seed).permutation(rows)
        if (groups := split.groups_at(rows)) is not None:
            rows = rows[np.sort(np.unique(groups, return_index=True)[1])]
        return np.sort(rows[: most // 2])

    halves = [independent(choosing), independent(split.test if has_test else reporting)]
    _require_enough(2 * min(map(len, halves)), "can be held out", "give more rows or groups")
    vectors = Vectors.of(embeddings(dataset), np.concatenate(halves), similarity).gathered().matrix
    notes = []
    if len(halves[0]) < min(len(choosing) / 2, most // 2):
        notes.append(
            advise(
                f"Each group of rows gives one query, so there are only {len(vectors):,}.",
                Cure("give your own as {}", "study.queries"),
                Cure("if a group's rows are no replicates, use {}", "dataset.group", False),
            )
        )
    return Queries(vectors, np.arange(len(vectors)) < len(halves[0]), notes=(*notes,)), documents


def given(
    dataset: Dataset,
    path: Path,
    judgements: Path | None,
    similarity: Similarity,
    most: int,
    seed: int,
    cache: Path | None,
) -> Queries:
    """With judgements, only the queries that have a relevant document."""
    asked, rng = _read(path, dataset), np.random.default_rng(seed)
    asked = replace(asked, ids=np.arange(len(asked)) if asked.ids is None else asked.ids)
    rows, judged, notes = np.arange(len(asked)), None, list[str]()
    if judgements:
        judged, names = collections.read_judgements(judgements), _ids(asked, "queries")
        rows = np.array([row for name, row in names.items() if name in judged], int)
        if not len(rows):
            raise _unmatched("queries", judged, names)
        n_absent = len(judged.keys() - names.keys())
        notes += [f"{n_absent:,} judged queries are not in {path.name}."] * bool(n_absent)
    _require_enough(len(rows), "are judged" if judgements else f"are in {path}", "give more")
    notes += [f"The study takes {most:,} of the {len(rows):,} queries."] * (len(rows) > most)
    asked = encoded_alike(asked.take(np.sort(rng.permutation(rows)[:most])), cache, True)

    vectors, width = embeddings(asked), embeddings(dataset).shape[1]
    if vectors.shape[1] != width:
        raise LowdimError(
            f"The queries have {vectors.shape[1]:,} dimensions, and the documents {width:,}. "
            "Encode both with one model."
        )
    vectors = Vectors.of(vectors, np.arange(len(asked)), similarity).gathered().matrix
    queries = Queries(vectors, rng.permutation(len(asked)) % 2 == 0, notes=(*notes, *asked.notes))
    if judged is None:
        return queries
    return _with_gains(queries, [judged[name] for name in _ids(asked, "queries")], dataset)


def _with_gains(queries: Queries, judged: list[dict[str, float]], dataset: Dataset) -> Queries:
    known, relevant = _ids(dataset, "documents"), {name for grades in judged for name in grades}
    if len(absent := relevant - known.keys()) == len(relevant):
        raise _unmatched("documents", sorted(relevant), known)
    numbers = known | {name: -1 - place for place, name in enumerate(sorted(absent))}
    notes = [f"{len(absent):,} relevant document(s) are not in the data, so no search finds them."]
    notes *= bool(absent)
    notes += ["The documents have no IDs, so they are counted from 0."] * (dataset.ids is None)
    gains = [{numbers[name]: grade for name, grade in grades.items()} for grades in judged]
    return replace(queries, gains=gains, notes=(*queries.notes, *notes))


def _read(path: Path, dataset: Dataset) -> Dataset:
    """As vectors, or as the documents' own kind of item."""
    layout, kind = dataset.layout, kind_of(path)
    if kind == "arrays":
        from lowdim.datasets.arrays import matching

        found = matching.read_like(path, Layout("array", embeddings(dataset).shape[1]), None)
        if layout.selected and not layout.embedding:
            return replace(found, rows=selected_columns(found.rows, layout))
        return found
    if layout.text_columns and kind == "table":
        ids, texts = collections.read_texts(path)
        layout = replace(layout, names=[], categorical=[])
        return Dataset(np.empty((len(ids), 0)), layout, ids=ids, items=texts)
    if layout.embedding and not layout.encoder:
        layout = narrowed_layout(layout, np.arange(*layout.embedding))
    return read_like(layout, path)


def _ids(dataset: Dataset, what: str) -> dict[str, int]:
    """Each one's row. Without IDs, rows are counted from 0, as faiss counts them."""
    is_numbered = dataset.layout.id_column == "index" and dataset.is_test is not None
    given = range(len(dataset)) if dataset.ids is None or is_numbered else dataset.ids
    names = list(map(plain_id, given))
    if len(rows := {name: row for row, name in enumerate(names)}) < len(names):
        twice = next(name for row, name in enumerate(names) if rows[name] != row)
        raise LowdimError(f"Several {what} have the ID '{twice}'. Give each its own.")
    return rows


def _unmatched(what: str, judged: Iterable[str], known: Iterable[str]) -> LowdimError:
    return LowdimError(
        f"{spell('study.judgements')} names none of the {what}: it has {listing(judged, 3)}, and "
        f"they are {listing(known, 3)}. Give both the same IDs."
    )


def _require_enough(count: int, which: str, cure: str) -> None:
    if count < _LEAST_QUERIES:
        raise LowdimError(
            f"Only {count} queries {which}, and it takes {_LEAST_QUERIES} to choose on one half "
            "and report on the other.",
            cure,
        )
