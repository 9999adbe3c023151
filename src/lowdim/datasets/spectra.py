"""Find the columns that are one spectrum: by their names, or because the rows are smooth."""

import re
from dataclasses import replace
from itertools import groupby

import numpy as np

from lowdim.datasets.dataset import Dataset
from lowdim.errors import Cure, advise, listing
from lowdim.numerics.blocks import is_sparse, rows_per_block

_LEAST_COLUMNS = 20
_NUMBERED = re.compile(r"(.*?)(\d+(?:[.,]\d+)?)(\D*|\W*cm\W*1\W*)")
_SPECTRAL = re.compile(
    r"(?i)(?<![a-z])(nm|[\u00b5\u03bcu]m|cm\W*1|cm\u207b\u00b9|ppm|[nm]ir|ftir|raman|wl|abs"
    r"|wave\w*|absorb\w*|reflect\w*)(?![a-z])"
)
# How much rows bend, beside the same with shuffled columns: as they are, and less the mean row.
# Pictures are above the first limit, and columns that are sorted by their size above the second.
_SMOOTH = 0.1, 0.8


def with_spectrum(dataset: Dataset) -> Dataset:
    layout = dataset.layout
    if layout.image_shape or is_sparse(dataset.rows):
        return dataset
    for span, is_named in _runs(layout.names, dataset.rows.shape[1]):
        if any(column in span for column in layout.categorical):
            continue
        if is_named or _is_smooth(dataset, span):
            ends = (layout.names or span)[span[0]], (layout.names or span)[span[-1]]
            note = "The columns {} to {} are a spectrum.".format(*ends)
            if others := [n for c, n in enumerate(layout.names or []) if c not in span]:
                note = advise(
                    f"{note} The model also uses {listing(others)}.",
                    Cure("leave out what a new sample will not have with {}", "dataset.drop"),
                )
            layout = replace(layout, spectrum=[span.start, span.stop])
            return replace(dataset, layout=layout, notes=[*dataset.notes, note])
    return dataset


def positions_in(names: list[str]) -> np.ndarray | None:
    """The wavelengths, or other numbers in the names, if they run one way."""
    found = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    positions = np.array([float(match[2].replace(",", ".")) for match in found])
    steps = np.diff(positions)
    return positions if len(found) == len(names) and steps.min() * steps.max() > 0 else None


def unit_in(name: str) -> str:
    return match[3].strip(" _.()[]") if (match := _NUMBERED.fullmatch(name)) else ""


def _runs(names: list[str] | None, width: int) -> list[tuple[range, bool]]:
    """Columns that are numbered in order within one text, the longest first. Else all columns.

    With each comes whether its names say that it is a spectrum.
    """
    runs, start = [], 0
    for text, run in groupby(names or [], _text_around_the_number):
        span = range(start, start := start + len(members := list(run)))
        if text is None or len(span) < _LEAST_COLUMNS or (found := positions_in(members)) is None:
            continue
        steps = np.abs(np.diff(found))  # bare numbers are wavelengths, unless they only count
        is_a_scale = text.isspace() and steps.max() < 1.9 * steps.min() and steps.min() != 1
        runs.append((span, bool(is_a_scale or _SPECTRAL.search(text))))
    runs.sort(key=lambda run: -len(run[0]))
    return runs or [(range(width), False)] * (width >= _LEAST_COLUMNS)


def _text_around_the_number(name: str) -> str | None:
    return f"{match[1]} {match[3]}" if (match := _NUMBERED.fullmatch(name)) else None


def _is_smooth(dataset: Dataset, span: range) -> bool:
    n_train = len(dataset) if dataset.is_test is None else int((~dataset.is_test).sum())
    step = n_train // max(min(100, rows_per_block(len(span))), 5) + 1
    rows = dataset.rows[:n_train:step, span.start : span.stop].astype(float)
    rows = rows[np.isfinite(rows).all(axis=1)]
    shuffled = np.random.default_rng(0).permutation(len(span))

    def is_below(most: float, values: np.ndarray) -> bool:
        near, far = (np.abs(np.diff(v, 2)).sum() for v in (values, values[:, shuffled]))
        return bool(near < most * far)

    return len(rows) > 1 and all(map(is_below, _SMOOTH, (rows, rows - rows.mean(axis=0))))
