"""Swap the rows and columns of a table that has its samples in columns."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa

from lowdim.datasets.names import is_index_name, names_subjects
from lowdim.datasets.tables import roles
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.values import as_strings, clean_text
from lowdim.errors import Cure, LowdimError, listing
from lowdim.numerics.blocks import allocate, rows_per_block, spans

_FEATURE_NAME = re.compile(
    r"(?i)\W*(gene|probe|transcript|protein|peptide|metabolite|otu|asv|taxon"
    r"|wave ?(length|number)|raman.shift|m/?z|id_ref)s?"
    r"([\W_]*(set|id|name|symbol|accession|number|description)|[\W_]+(nm|cm.*|[(\[].*))*\W*"
)


def check_which_way(table: Columns) -> None:
    if heading := names_features(table):
        raise LowdimError(
            f"Each row of {table.path} is one '{heading}', so samples may be in columns.",
            Cure("say which with {}", "dataset.transpose", True),
            Cure("{}", "dataset.transpose", False),
        )


def names_features(table: Columns) -> str | None:
    """The heading, among the first, that says that each row is a gene, a wavelength or the like."""
    for column, name in enumerate(table.names[:3]):
        # Numbers under `protein` are a measurement, and under `wavelength` they are names.
        are_names = column in table.texts or name.lower().startswith(("wave", "raman", "m/z", "mz"))
        if are_names and _FEATURE_NAME.fullmatch(name):
            return name if len(table.text(column).values) > 0.8 * len(table) > 8 else None
    return None


def turned(table: Columns, known: Collection[str], drop: Collection[str]) -> Columns:
    """`known` are names that its rows should have, and `drop` its columns that are no samples."""
    headings = table.headings or list(table.names)
    aside = {c for c in range(len(headings)) if _is_no_sample(table, c)}
    aside |= {column for column in map(table.names.get, drop) if column is not None}
    naming = table.holding(known)
    naming = _naming_column(table, aside) if naming is None else naming
    others = [c for c in range(len(headings)) if c != naming and c not in table.empty]
    if not others:
        raise LowdimError(
            f"{table.path} has only one column, so it has no samples in columns.",
            Cure("use {}", "dataset.transpose", False),
        )
    samples = [c for c in others if c not in aside] or others  # all may be words, as genotypes are
    numbers, wordy = _numbers(table, samples)

    # A feature with a word for any sample stays text. The first column is the samples' names.
    few, starts = table.where(wordy), np.arange(len(samples)) * wordy.sum()
    words = as_strings(pa.array([word for c in samples for word in few.cells(c).to_pylist()]))
    texts = {f + 1: words.take(starts + i) for i, f in enumerate(np.flatnonzero(wordy).tolist())}
    features, heading = [str(row) for row in range(len(table))], "sample"
    note = f"The samples are the columns of {table.path.name}."
    if naming is not None:
        features = list(map(clean_text, table.strings(naming).tolist()))
        heading = headings[naming] if names_subjects(headings[naming]) else heading
        note += f" '{table.names[naming]}' names the features."
    if unused := sorted(set(others) - set(samples)):
        note += f" Not samples: {listing(dict.fromkeys(headings[c] for c in unused), 5)}."
    return Columns(
        path=table.path,
        headings=[heading, *features],
        numbers=numbers,
        places={f + 1: f for f in np.flatnonzero(~wordy).tolist()},
        texts={0: as_strings(pa.array([headings[c] for c in samples]))} | texts,
        empty=set((np.flatnonzero(np.isnan(np.fmin.reduce(numbers)) & ~wordy) + 1).tolist()),
        typed={0: roles.INDEX},
        is_turned=True,
        dropped=[name for name in drop if table.names.get(name) is not None],
        rows=np.arange(len(samples)),
        locate=lambda row: f"sample '{headings[samples[row]]}'",
        decimals=table.decimals,
        notes=[*table.notes, note],
    )


def _is_no_sample(table: Columns, column: int) -> bool:
    name = table.names[column]
    if column in table.typed or name.lower().endswith((" id", "_id")):
        return True
    if column in table.places:
        return column == 0 and is_index_name(name)
    text = table.text(column)
    return bool(text.counts[text.is_word].sum() > text.counts[text.is_number].sum())


def _naming_column(table: Columns, aside: set[int]) -> int | None:
    """The most varied text, or else a first column of IDs or of wavelengths."""
    variety = {c: len(table.text(c).values) for c in sorted(aside)[:10] if c in table.texts}
    if variety and max(variety.values()) > len(table) / 2:
        return max(variety, key=variety.__getitem__)
    if 0 in table.texts or 0 in aside or names_features(table):
        return 0
    steps = np.diff(table.number(0))
    return 0 if max(np.mean(steps > 0), np.mean(steps < 0)) > 0.9 else None


def _numbers(table: Columns, samples: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """A row for each sample, and which features have a word for any."""
    numbers, wordy = allocate((len(samples), len(table)), float), np.zeros(len(table), bool)
    plain = {row: table.places[c] for row, c in enumerate(samples) if c in table.places}
    for part in spans(len(table), rows_per_block(table.numbers.shape[1])):
        numbers[list(plain), part] = table.numbers[table.rows[part]][:, list(plain.values())].T
    written = {row: column for row, column in enumerate(samples) if column in table.texts}
    texts = ((table.names[column], table.text(column)) for column in written.values())
    for row, mark in zip(written, table.decimals.of(texts, table.path), strict=True):
        values = (text := table.text(written[row])).numbers(mark)
        numbers[row] = values[text.codes]
        wordy |= (np.isnan(values) & ~text.missing)[text.codes]
    return numbers, wordy
