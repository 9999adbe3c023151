"""Fewer dimensions and fewer bits: how small can a vector be, and still be searched well?"""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, get_args

import numpy as np
from annotated_types import Ge, Gt, Le, Lt

from lowdim.errors import Cure, LowdimError, require_extra, spell
from lowdim.numerics.blocks import sample_of
from lowdim.numerics.resources import require_memory
from lowdim.pipeline.spec import Method, Spec
from lowdim.reducers.pca import PCA
from lowdim.retrieval import codes, queries
from lowdim.retrieval.codes import NEIGHBOURS, Code, Kind, Reduction, Similarity, Trainer
from lowdim.retrieval.quality import Measured, Queries, Yardstick
from lowdim.retrieval.searching import Vectors
from lowdim.search.decision import Decision
from lowdim.search.points import run_points
from lowdim.search.setting import Setting
from lowdim.studies.base import Study
from lowdim.studies.compress_result import ALONE, INDEX, Bar, CompressResult

_LEAST_DOCUMENTS = 5 * NEIGHBOURS
_LEAST_FOR_PRODUCTS = 1024  # on fewer, 256 pieces would only learn the documents by heart
_MOST_DIMENSIONS, _MOST_TRAINING_ROWS = 4096, 8192
_MOST_TURNED = 1024  # dimensions; OPQ's time grows as their cube


@dataclass(frozen=True, kw_only=True)
class Compress(Study):
    needs_labels = False

    queries: str | Path | None = None
    judgements: str | Path | None = None
    similarity: Similarity = "cosine"
    min_recall: Annotated[float, Gt(0), Le(1)] = 0.9
    max_loss: Annotated[float, Ge(0), Lt(1)] = 0.01
    n_components: list[Annotated[int, Ge(1)]] | None = None
    reductions: list[Reduction] = field(default_factory=lambda: list(get_args(Reduction)))
    codes: list[Kind] = field(default_factory=lambda: list(get_args(Kind)))
    rescore: Annotated[int, Gt(NEIGHBOURS), Le(1000)] | None = 40
    max_documents: Annotated[int, Ge(_LEAST_FOR_PRODUCTS)] = 20_000
    max_queries: Annotated[int, Ge(20), Le(20_000)] = 600

    def check(self, spec: Spec) -> None:
        require_extra("faiss", "search", "The study compress")
        if self.judgements and not self.queries:
            raise LowdimError(
                "Judgements need their queries.", Cure("give those as {}", "study.queries")
            )

    def start(self, given: Method, decision: Decision) -> Method:
        return decision.method or given  # which plays no part

    def run(self, setting: Setting) -> CompressResult:
        dataset, seed = setting.prepared.dataset, setting.method.seed
        matrix = queries.embeddings(dataset)
        asked, rows = self._queries(setting)
        tried, notes = self._codes(len(rows), matrix.shape[1])
        trainer = self._trainer(matrix, rows, tried, seed)

        def among(documents: Vectors) -> tuple[Trainer, Yardstick]:
            return trainer, Yardstick.of(documents, asked, trainer.index(tried[0]))

        sample = Vectors.of(matrix, self._sample(rows, asked, seed), self.similarity).gathered()
        points = {i: partial(_measure, code, self.rescore) for i, code in enumerate(tried)}
        measured = run_points(points, among(sample), setting.checkpoints, trainer.workspace)
        found = [way for both in measured.values() for way in both]
        whole = len(sample) < len(rows) and among(Vectors.of(matrix, rows, self.similarity))
        confirmed = list[Measured]()

        def on_all(candidate: Measured) -> Measured:
            if not whole:
                return candidate
            if (key := repr(candidate.code)) not in setting.checkpoints:
                setting.checkpoints[key] = _measure(candidate.code, self.rescore, whole)
            confirmed.append(setting.checkpoints[key][bool(candidate.rescoring_bytes)])
            return confirmed[-1]

        bar = Bar(self.min_recall, self.max_loss, int(asked.choosing.sum()) * bool(asked.gains))
        full, chosen, alone = bar.choose(found, on_all)
        indexes = {INDEX: trainer.for_use(alone.code, None)}
        if chosen is not alone:
            indexes = {INDEX: trainer.for_use(chosen.code, self.rescore), ALONE: indexes[INDEX]}
        if dataset.layout.embedding and matrix.shape[1] < dataset.rows.shape[1]:
            notes.append("The study takes the embedding alone, without the other columns.")
        return CompressResult(
            measured=found,
            confirmed=confirmed,
            full=full,
            chosen=chosen,
            alone=alone,
            bar=bar,
            similarity=self.similarity,
            rescore=self.rescore,
            n_queries=(int(asked.choosing.sum()), int((~asked.choosing).sum())),
            are_held_out=not self.queries,
            indexes=indexes,
            notes=[*asked.notes, *notes],
        )

    def _queries(self, setting: Setting) -> tuple[Queries, np.ndarray]:
        """And the rows that are documents."""
        dataset, split = setting.prepared.dataset, setting.prepared.split
        options = self.similarity, self.max_queries, setting.method.seed
        if not self.queries:
            return queries.held_out(dataset, split, *options)
        judgements = Path(self.judgements) if self.judgements else None
        asked = queries.given(dataset, Path(self.queries), judgements, *options, setting.cache)
        return asked, np.arange(len(dataset))

    def _sample(self, rows: np.ndarray, asked: Queries, seed: int) -> np.ndarray:
        """Every relevant document is added to it."""
        relevant = [row for gains in asked.gains or [] for row in gains if row >= 0]
        sampled = rows[sample_of(len(rows), self.max_documents, seed)]
        return np.union1d(sampled, np.array(relevant, int))

    def _codes(self, n_documents: int, width: int) -> tuple[list[Code], list[str]]:
        if n_documents < _LEAST_DOCUMENTS:
            raise LowdimError(
                f"{n_documents} documents are too few to search. Give at least {_LEAST_DOCUMENTS}."
            )
        if width > _MOST_DIMENSIONS:
            raise LowdimError(
                f"The vectors have {width:,} dimensions, and this study takes up to "
                f"{_MOST_DIMENSIONS:,}. Reduce them first, with `lowdim transform`."
            )
        most = min(width - 1, n_documents // 2)
        usual = (width // part // 16 * 16 or width // part for part in (2, 4, 8))
        counts = [count for count in usual if 1 < count <= most]
        if self.n_components is not None:
            counts = sorted(set(self.n_components) - {width}, reverse=True)
        if max(counts, default=0) > most:
            raise LowdimError(
                f"{spell('study.n_components')} holds {max(counts)}, and {n_documents:,} documents "
                f"of {width:,} dimensions allow up to {most:,}. Lower it."
            )
        unsuited = (
            {"bit": "One bit is not tried, as it keeps no length."}
            if self.similarity == "dot"
            else {}
        )
        if n_documents < _LEAST_FOR_PRODUCTS:
            why = f"PQ and OPQ are not tried on under {_LEAST_FOR_PRODUCTS:,} documents."
            unsuited |= dict.fromkeys(codes.PRODUCTS, why)
        kinds = [kind for kind in dict.fromkeys(self.codes) if kind not in unsuited]
        notes = dict.fromkeys(unsuited[kind] for kind in self.codes if kind in unsuited)
        reductions = list(dict.fromkeys(self.reductions))
        crossed = list(codes.crossed(width, counts, reductions, kinds))
        tried = [c for c in crossed if c.kind != "opq" or c.dimensions <= _MOST_TURNED]
        if len(tried) < len(crossed):
            notes[f"OPQ is tried only on up to {_MOST_TURNED:,} dimensions."] = None
        return tried, list(notes)

    def _trainer(
        self, matrix: np.ndarray, rows: np.ndarray, tried: list[Code], seed: int
    ) -> Trainer:
        """On documents that no judgement has picked."""
        some = rows[sample_of(len(rows), _MOST_TRAINING_ROWS, seed)]
        training = Vectors.of(matrix, some, self.similarity).gathered().matrix
        trainer = Trainer(training, training[:0], self.similarity, seed)
        require_memory(trainer.workspace, f"Training a code of {matrix.shape[1]:,} dimensions")
        if not (counts := [code.dimensions for code in tried if code.reduction == "pca"]):
            return trainer
        pca = PCA(max(counts), center=self.similarity == "euclidean", solver="covariance")
        return replace(trainer, axes=pca.fit(training).components_)


def _measure(code: Code, rescore: int | None, shared: Any) -> list[Measured]:
    trainer, yardstick = shared
    return yardstick.measure(code, trainer.index(code), rescore)
