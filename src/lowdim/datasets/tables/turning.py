"""Swap the rows and columns of a table that has its samples in columns."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa

from lowdim.datasets.names import is_index_name, names_rows
from lowdim.datasets.tables import roles
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.values import as_text
from lowdim.errors import Cure, LowdimError, listing
from lowdim.numerics.blocks import allocate, rows_per_block, spans

_FEATURE_NAME = re.compile(
    r"(?i)\W*(gene|probe|transcript|protein|peptide|metabolite|feature|variable|otu|asv|taxon"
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
        if _FEATURE_NAME.fullmatch(name) and not re.fullmatch(r"(?i)feature|variable", name):
            is_number = column in table.places and not name.lower().startswith(("wave", "ram", "m"))
            if not is_number and len(table.text(column).values) > 0.8 * len(table) > 8:
                return name
    return None


def turned(table: Columns, known: Collection[str], drop: Collection[str]) -> Columns:
    """One column names the features: that with the `known` names, or else the most varied text."""
    aside = {c for c, name in enumerate(table.names) if name in drop or c in table.typed}
    aside |= {c for c in table.texts if _is_mostly_words(table, c)} - table.typed.keys()
    aside |= {c for c, name in enumerate(table.names) if name.lower().endswith((" id", "_id"))}
    naming = table.holding(known)
    if naming is None:
        variety = {c: len(table.text(c).values) for c in sorted(aside)[:10] if c in table.texts}
        naming = max(variety, key=variety.__getitem__, default=0)
        naming = naming if variety.get(naming, 0) > len(table) / 2 else 0
    is_saved_index = is_index_name(table.names[0]) and 0 in table.places
    aside |= {0} if is_saved_index else set()
    everything = [c for c in range(len(table.names)) if c != naming]
    if not everything:
        raise LowdimError(
            f"{table.path} has only one column, so it has no samples in columns.",
            Cure("use {}", "dataset.transpose", False),
        )
    samples = [c for c in everything if c not in aside and c not in table.empty]
    samples = samples or everything  # all are words, such as genotypes

    numbers = allocate((len(samples), len(table)), float)
    plain = {row: table.places[c] for row, c in enumerate(samples) if c in table.places}
    for part in spans(len(table), rows_per_block(table.numbers.shape[1])):
        numbers[list(plain), part] = table.numbers[table.rows[part]][:, list(plain.values())].T
    wordy = np.zeros(len(table), bool)
    names = table.text(naming)
    features = np.array(names.cleaned(), object)[names.codes].tolist()
    for row, column in enumerate(samples):
        if column in table.texts:
            text = table.text(column)
            values = text.numbers(text.mark or table.decimals.plain or ".")
            numbers[row] = values[text.codes]
            wordy |= (np.isnan(values) & ~text.missing)[text.codes]

    # A feature with a word for any sample stays text. The first column is the samples' names.
    few = table.where(wordy)
    words = pa.concat_arrays(
        [pa.array(few.cells(c).to_pylist(), pa.large_string()) for c in samples]
    )
    starts = np.arange(len(samples)) * len(few)
    texts = {f + 1: words.take(starts + i) for i, f in enumerate(np.flatnonzero(wordy).tolist())}
    headings = table.headings or list(table.names)
    heading = headings[naming] if names_rows(headings[naming]) else "sample"
    empty = np.flatnonzero(np.isnan(np.fmin.reduce(numbers)) & ~wordy) + 1
    unused = sorted(set(range(len(headings))) - {naming, *samples} - table.empty)
    note = (
        f"The samples are the columns of {table.path.name}, and '{table.names[naming]}' names the "
        "features."
    )
    if unused:
        note += f" Not samples: {listing(dict.fromkeys(headings[c] for c in unused), 5)}."
    return Columns(
        path=table.path,
        headings=["sample" if _FEATURE_NAME.fullmatch(heading) else heading, *features],
        numbers=numbers,
        places={f + 1: f for f in np.flatnonzero(~wordy).tolist()},
        texts={0: as_text(pa.array([headings[c] for c in samples]))} | texts,
        empty=set(empty.tolist()),
        typed={0: roles.INDEX},
        rows=np.arange(len(samples)),
        locate=lambda row: f"sample '{headings[samples[row]]}'",
        decimals=table.decimals,
        is_turned=True,
        dropped=[table.names[column] for column in unused],
        notes=[*table.notes, note],
    )


def _is_mostly_words(table: Columns, column: int) -> bool:
    text = table.text(column)
    return bool(text.counts[text.is_word].sum() > text.counts[text.is_number].sum())
