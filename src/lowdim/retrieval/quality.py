"""How well a code searches: the true neighbours that it keeps and, with judgements, its nDCG."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lowdim.evaluation.statistics import Estimate, of_mean
from lowdim.retrieval.codes import NEIGHBOURS, Code
from lowdim.retrieval.library import load_faiss
from lowdim.retrieval.searching import Found, Vectors, search

_DISCOUNTS = 1 / np.log2(np.arange(NEIGHBOURS) + 2)
_TIE = 1e-6  # of a score


@dataclass(frozen=True)
class Queries:
    vectors: np.ndarray
    choosing: np.ndarray  # marks the half that chooses. The other reports
    gains: list[dict[int, float]] | None = None  # by document; one that is absent is negative
    notes: tuple[str, ...] = ()

    def ndcg(self, ranked: np.ndarray) -> np.ndarray:
        """With the grades as gains, as trec_eval has it."""

        def discounted(grades: list[float]) -> float:
            return float(np.dot(grades, _DISCOUNTS[: len(grades)]))

        return np.array(
            [
                discounted([gains.get(number, 0) for number in numbers])
                / discounted(sorted(gains.values(), reverse=True)[:NEIGHBOURS])
                for gains, numbers in zip(self.gains or [], ranked.tolist(), strict=True)
            ]
        )


@dataclass(frozen=True)
class Measured:
    """`scores` are named as `recall` for all queries, or `test_recall` for one half."""

    code: Code
    n_bytes: int  # for each vector, as are the next
    rescoring_bytes: int
    codebook_bytes: int
    n_documents: int
    scores: dict[str, Estimate]

    @property
    def kept(self) -> float:
        """The share of the true neighbours, on the queries that choose."""
        return self.scores["validation_recall"].value

    def row(self) -> dict[str, Any]:
        row: dict[str, Any] = {
            "bytes": self.n_bytes,
            "code": self.code.kind,
            "reduction": self.code.reduction or "none",
            "dimensions": self.code.dimensions,
            "rescored": bool(self.rescoring_bytes),
        }
        for name, estimate in self.scores.items():
            row |= estimate.columns(name)
        storage = {"codebook_bytes": self.codebook_bytes, "rescoring_bytes": self.rescoring_bytes}
        return row | storage | {"documents": self.n_documents}


@dataclass(frozen=True)
class Yardstick:
    """Documents and queries, with what full precision finds among them."""

    documents: Vectors
    queries: Queries
    truth: Found

    @classmethod
    def of(cls, documents: Vectors, queries: Queries, full_precision: Any) -> Self:
        found = search(full_precision, documents, queries.vectors, 2 * NEIGHBOURS)
        return cls(documents, queries, found.best(NEIGHBOURS, found.exact))

    def measure(self, code: Code, index: Any, rescore: int | None) -> list[Measured]:
        """As it is, and then with its best `rescore` ranked again by the full vectors."""
        faiss = load_faiss()
        sizes = len(faiss.serialize_index(index)), len(self.documents)
        if not code.reduction and code.kind == "float32":
            return [Measured(code, 4 * index.d, 0, *sizes, self._scores(self.truth))]
        found = search(index, self.documents, self.queries.vectors, rescore or NEIGHBOURS)
        ways = {0: found.estimates} | ({4 * index.d: found.exact} if rescore else {})
        return [
            Measured(
                code, index.sa_code_size(), more, *sizes, self._scores(found.best(NEIGHBOURS, by))
            )
            for more, by in ways.items()
        ]

    def _scores(self, found: Found) -> dict[str, Estimate]:
        """A vector as near as the tenth true neighbour counts as one, so copies cost nothing."""
        tenth, choosing = self.truth.exact[:, -1:], self.queries.choosing
        values = {"recall": (found.exact >= tenth - _TIE * np.abs(tenth)).mean(axis=1)}
        if self.queries.gains:
            values["ndcg"] = self.queries.ndcg(found.numbers)
            values["ndcg_loss"] = self.queries.ndcg(self.truth.numbers) - values["ndcg"]
        halves = {"validation_": choosing, "test_": ~choosing, "": choosing | True}
        return {
            half + name: of_mean(by_query[among], lowest=-1 if "loss" in name else 0, highest=1)
            for name, by_query in values.items()
            for half, among in halves.items()
        }
