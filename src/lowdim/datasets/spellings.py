"""Labels and categories as people type them: stray spellings, and marks for an unknown label."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from lowdim.datasets.dataset import Dataset
from lowdim.datasets.labels import UNKNOWN, as_labels
from lowdim.errors import Cure, advise, listing

_GENOTYPE = re.compile(r"(?:([a-z])/?\1\W?)+")
_CASES = (str.lower, str.upper, str.title, str.capitalize)
_CLASSES = "dataset.classes"


def with_tidy_labels(dataset: Dataset, named: Collection[str], stays_text: bool) -> Dataset:
    """Join stray spellings, and leave out unknown labels. A `named` class stays as it is."""
    if dataset.labels is None or dataset.labels.dtype.kind != "U":
        return dataset
    names, index, sizes = np.unique(dataset.labels, return_inverse=True, return_counts=True)
    counts, notes = dict(zip(names.tolist(), sizes.tolist(), strict=True)), []
    strays = {name: usual for name, usual in usual_spellings(counts).items() if name not in named}
    marks = [mark for mark in _unknown_labels(counts) if mark not in named]
    if dataset.layout.kind == "pixels":  # a folder called `null` is a class
        marks = [mark for mark in marks if mark == "nan"]
    if strays:
        joins = listing((f"'{name}' as '{usual}'" for name, usual in strays.items()), 5)
        cure = Cure("to keep both, list the classes in {}", _CLASSES)
        notes.append(advise(f"Read the label {joins}.", cure))
    if marks:
        n_rows, written = sum(counts[mark] for mark in marks), listing(map(repr, marks))
        cure = Cure("if that is a class, list the classes in {}", _CLASSES)
        notes.append(advise(f"Left out {n_rows:,} row(s) whose label is unknown: {written}.", cure))
    if "NA" in counts.keys() - {*named, *marks}:
        cure = Cure("if it means unknown, list the other classes in {}", _CLASSES)
        notes.append(advise("The label 'NA' is taken as a class.", cure))
    labels = np.array([strays.get(name, name) for name in counts])[index]
    dataset = replace(dataset, labels=labels, notes=dataset.notes + notes)
    if not marks:
        return dataset
    known = np.flatnonzero(~np.isin(names, marks)[index])
    # Without their marks, the labels may be numbers.
    return replace(
        dataset.take(known), labels=labels[known] if stays_text else as_labels(labels[known])
    )


def spelling_key(text: str) -> str:
    """The same for spellings that differ in case, in a closing full stop or in letter width."""
    return unicodedata.normalize("NFKC", text).casefold().strip().removesuffix(".")


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Each stray spelling, with the commoner one that it stands for."""
    alike = defaultdict(list)
    for name in sorted(counts, key=lambda name: -counts[name]):
        alike[spelling_key(name)].append(name)
    strays = {}
    for key, (usual, *others) in alike.items():
        if _GENOTYPE.fullmatch(key):
            continue
        for name in others:
            # Case often tells short names apart, as in Co and CO, and so does a capital inside.
            plain = {name, usual} <= {f(n) for n in (name, usual) for f in _CASES}
            is_word = plain and sum(map(str.isalpha, key)) > 2 and len(alike) > 1
            if is_word or counts[name] <= max(counts[usual] / 10, 1):
                strays[name] = usual
    return strays


def _unknown_labels(counts: Mapping[str, int]) -> list[str]:
    """The marks for no label. `NA` is a class beside codes such as EU, or as a common word."""
    marks = [name for name in counts if name.lower() in UNKNOWN]
    others = [name for name in counts if name not in marks]
    if not others or all(len(name) == 1 and not name.isalnum() for name in others):
        return []
    if "NA" in marks and as_labels(np.array(others)).dtype.kind == "U":
        are_codes = any(len(name) == 2 and name.isalpha() and name.isupper() for name in others)
        if are_codes or counts["NA"] >= np.median([counts[name] for name in others]):
            marks.remove("NA")
    return [name for name in marks if name not in ("Na", "Null")]
