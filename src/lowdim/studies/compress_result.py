"""What `study=compress` finds, and the bar that a code has to meet."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from lowdim.retrieval.quality import Measured
from lowdim.storage.tables import Table
from lowdim.studies.results import StudyResult

INDEX, ALONE = "compress.faiss", "compress_without_rescoring.faiss"
_Z_ONE_SIDED, _ENOUGH_JUDGED = 1.645, 100


@dataclass(frozen=True)
class Bar:
    """With judgements, it is not enough that a loss cannot be shown: it must be shown small."""

    min_recall: float
    max_loss: float
    n_judged: int  # of the queries that choose

    @property
    def is_judged(self) -> bool:
        return bool(self.n_judged)

    @property
    def needs_recall(self) -> bool:
        """A few queries may show no loss at all, since most queries lose nothing."""
        return self.n_judged < _ENOUGH_JUDGED

    def choose(
        self, found: list[Measured], on_all: Callable[[Measured], Measured]
    ) -> tuple[Measured, Measured, Measured]:
        """Full precision, the smallest code, and the smallest that needs no rescoring.

        Each must also pass `on_all` documents, where a true neighbour has more rivals.
        """

        def smallest(rescored: bool, below: Measured) -> Measured:
            passing = self.passing([m for m in found if bool(m.rescoring_bytes) == rescored])
            by_size = sorted(passing, key=lambda code: (code.n_bytes, -code.kept))
            smaller = (code for code in by_size if code.n_bytes < below.n_bytes)
            return next(filter(self.is_met, map(on_all, smaller)), below)

        alone = smallest(False, full := on_all(found[0]))
        return full, smallest(True, alone), alone

    def passing(self, codes: list[Measured]) -> list[Measured]:
        """Among so many codes, a poor one would lose nothing on the judgements by luck.

        So they are tried from the most faithful down, and the first that fails ends the list.
        """
        if not self.is_judged:
            return list(filter(self.is_met, codes))
        return list(takewhile(self.is_met, sorted(codes, key=lambda code: -code.kept)))

    def is_met(self, code: Measured) -> bool:
        if self.needs_recall and code.kept < self.min_recall - 1e-12:
            return False
        if not self.is_judged:
            return True
        loss = code.scores["validation_ndcg_loss"]
        # A gain over full precision is luck, and must not make up for noise.
        most = max(loss.value, 0) + _Z_ONE_SIDED * loss.standard_error
        return loss.low <= 0 and most <= self.max_loss


@dataclass(frozen=True, kw_only=True)
class CompressResult(StudyResult):
    measured: list[Measured]  # on a sample of the documents, if they are many
    confirmed: list[Measured]  # those that were then tried on all of them, as the next three were
    full: Measured
    chosen: Measured
    alone: Measured  # the smallest that needs no rescoring
    bar: Bar
    similarity: str
    rescore: int | None
    n_queries: tuple[int, int]  # that choose, and that report
    are_held_out: bool  # else the user gave them
    indexes: dict[str, bytes]
    notes: list[str]

    def metrics(self) -> dict[str, Any]:
        row, full = self.chosen.row(), self.full.scores
        named = ("bytes", "code", "reduction", "dimensions", "rescored")
        scores = {k: v for k, v in row.items() if k.startswith("test_") or k in full}
        return {
            **{f"recommended_{name}": row[name] for name in named},
            "codebook_bytes": self.chosen.codebook_bytes,
            "rescoring_bytes": self.chosen.rescoring_bytes,
            "bytes_without_rescoring": self.alone.n_bytes,
            "full_bytes": self.full.n_bytes,
            **scores,
            **{f"full_{name}": full[name].value for name in ("ndcg", "test_ndcg") if name in full},
            "n_documents": self.full.n_documents,
            "n_sampled": self.measured[0].n_documents,
            "n_queries": sum(self.n_queries),
        }

    def tables(self) -> dict[str, Table]:
        ranked = sorted(self.measured, key=lambda code: -code.n_bytes) + self.confirmed
        return {"compress": [code.row() | {"recommended": code is self.chosen} for code in ranked]}

    def files(self) -> dict[str, bytes]:
        return self.indexes
