"""Count each text's terms: its words, pairs of words, and runs of letters.

Counting loses nothing and fits nothing. Which terms are features, and with what weights, is learned
from each fold's training rows, in `datasets.weighting`.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le, Len

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.weighting import LEAST_ROWS
from lowdim.encoders.base import Encoder
from lowdim.errors import Cure, LowdimError, spell
from lowdim.numerics import resources
from lowdim.numerics.blocks import Rows, spans, stack
from lowdim.numerics.progress import progress

_WORD = r"\w+|[^\w\s]"  # or a sign, such as £ or !
_MORE = "…"  # marks a part of a word. No text holds it once normalised
_BLOCK_CHARACTERS = 2**20
_TERM_BYTES = 160  # in a Python dict
_Lengths = Annotated[list[Annotated[int, Ge(1), Le(10)]], Len(2, 2)]


@dataclass(frozen=True, kw_only=True)
class Words(Encoder):
    words: _Lengths = (1, 2)  # type: ignore[assignment]
    letters: _Lengths | None = (2, 4)  # type: ignore[assignment]
    max_terms: Annotated[int, Ge(1)] = 20_000

    def encode(self, dataset: Dataset, cache: Path | None, are_queries: bool = False) -> Dataset:
        """The table's own columns come first, and a count of all unlisted terms last."""
        from scipy import sparse

        if not dataset.layout.text_columns or (texts := dataset.items) is None:
            raise LowdimError(
                "The encoder words takes text, and this data has none.",
                Cure("name a table's columns of text with {}", "dataset.text"),
                Cure("use {}", "encoder", "auto"),
            )
        terms = dataset.layout.terms.split("\n") if dataset.layout.terms else self._shared(texts)
        places = {term: place for place, term in enumerate(terms)}

        def rows_of(part: slice, counts: Rows, found: list[str]) -> Rows:
            columns = np.array([places.get(term, len(terms)) for term in found], np.int32)
            shape = counts.shape[0], len(terms) + 1
            listed = sparse.csr_array((counts.data, columns[counts.indices], counts.indptr), shape)
            listed.sum_duplicates()
            own = dataset.rows[part]
            return sparse.hstack([sparse.csr_array(own), listed], "csr") if own.size else listed

        rows = stack((rows_of(*block) for block in self._counted(texts)), len(texts))
        return self._encoded(dataset, rows, terms="\n".join(terms))

    def _shared(self, texts: np.ndarray) -> list[str]:
        """The terms that any training rows could keep, in an order that no row can change."""
        n_rows = Counter[str]()
        for _, counts, found in self._counted(texts):
            n_rows.update(dict(zip(found, np.bincount(counts.indices).tolist(), strict=True)))
            resources.require_memory(
                len(n_rows) * _TERM_BYTES,
                f"Listing the first {len(n_rows):,} terms",
                "give fewer texts",
            )
        if not (shared := sorted(term for term, n in n_rows.items() if n >= LEAST_ROWS)):
            raise LowdimError(
                "No two texts share a word, so there is nothing to learn from.",
                "give more texts",
                Cure("name other columns with {}", "dataset.text"),
            )
        return shared

    def _counted(self, texts: np.ndarray) -> Iterator[tuple[slice, Rows, list[str]]]:
        """For each block of texts: how often each holds each of the block's terms."""
        from scipy import sparse

        for option in ("words", "letters"):
            if (lengths := getattr(self, option)) and lengths[0] > lengths[1]:
                raise LowdimError(f"{spell(f'encoder.{option}')} falls. Give the least first.")
        size = int(np.strings.str_len(texts).sum()) + 1
        for part in progress(
            spans(len(texts), max(_BLOCK_CHARACTERS * len(texts) // size, 1)), "Counting words"
        ):
            block = [unicodedata.normalize("NFKC", text).casefold() for text in texts[part]]
            counts, terms = _counts(block, token_pattern=_WORD, ngram_range=tuple(self.words))
            if self.letters:  # each distinct word is cut up only once
                uses, words = _counts(block, token_pattern=r"\S+")
                runs, names = _counts(words, analyzer="char_wb", ngram_range=tuple(self.letters))
                counts = sparse.hstack([counts, uses @ runs], "csr")
                terms += map(_as_part_of_a_word, names)
            yield part, counts, terms


def _counts(texts: list[str], **options: object) -> tuple[Rows, list[str]]:
    from scipy import sparse
    from sklearn.feature_extraction.text import CountVectorizer

    if not any(map(str.strip, texts)):
        return sparse.csr_array((len(texts), 0), dtype=np.float32), []
    counter = CountVectorizer(lowercase=False, dtype=np.float32, **options)
    return sparse.csr_array(counter.fit_transform(texts)), counter.get_feature_names_out().tolist()


def _as_part_of_a_word(run: str) -> str:
    """`ca…` begins a word, and `…rd` ends one. A short whole word is named as `(my)`."""
    if run.strip() == run[1:-1]:
        return f"({run.strip()})"
    return _MORE * (run[0] != " ") + run.strip() + _MORE * (run[-1] != " ")
