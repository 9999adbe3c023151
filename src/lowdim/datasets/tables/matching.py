"""Read a table that must be like the training table: test rows, or new rows for a model."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.names import names_rows
from lowdim.datasets.tables import roles
from lowdim.datasets.tables.cells import Reading
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.features import Features, read_features
from lowdim.datasets.tables.gathering import gather, head_alone
from lowdim.datasets.tables.opening import open_cells
from lowdim.datasets.tables.turning import turned
from lowdim.errors import Cure, LowdimError, listing, suggest


def read_like(source: str | Path, layout: Layout, reading: Reading) -> Dataset:
    """Each row keeps its ID, under the training table's heading or another, or else its number."""
    table, position = open_like(source, layout, reading)
    found = features_like(table, position, layout)
    naming = position.get(layout.id_column or "")
    if naming is None:
        used = {position.get(name) for name in (*_needed(layout), layout.label_column or "")}
        spare = [column for column in range(len(table.names)) if column not in used][:20]
        naming = next(iter(roles.naming(table, {c: roles.role_of(table, c) for c in spare})), None)
    numbers = table.rows + 1
    if layout.text_columns and table.path.suffix.lower() == ".txt" and table.lines is not None:
        numbers = table.lines[table.rows] - bool(table.headings)  # a blank line is a blank text
    n_empty = numbers[-1] - len(table)
    return Dataset(
        found.rows,
        layout if naming is None else replace(layout, id_column=table.names[naming]),
        ids=None if naming is None else table.strings(naming),
        numbers=numbers,
        level_names=found.level_names,
        items=texts_like(table, position, layout) if layout.text_columns else None,
        notes=table.notes + [f"Skipped {n_empty:,} empty row(s) among the others."] * bool(n_empty),
    )


def open_like(
    source: str | Path, layout: Layout, reading: Reading, *also: str
) -> tuple[Columns, dict[str, int]]:
    """The table, and where the training columns are. It must have the features and `also`."""
    features = _needed(layout)
    known = [*features, *(layout.file_columns or [])]
    reading = replace(
        reading,
        known=known,
        missing=layout.missing,
        usual_decimal=layout.decimal,
        in_seconds=layout.in_seconds,
    )
    categories = {features[index] for index in layout.categorical} | {*layout.text_columns}
    cells = open_cells(source, replace(reading, transpose=None))
    head = gather(head_alone(cells), reading, categories.__contains__)
    try:
        position = _match(head, layout, [*features, *also])
    except LowdimError:
        if len(set(features).intersection(head.headings or ())) > 1 or len(head) < 2:
            raise
        table = gather(open_cells(source, replace(reading, transpose=True)), reading)
        if table.holding(features) is None:
            raise
        table = turned(table, features, ())
        return table, _match(table, layout, [*features, *also])
    numbers = set(features) - categories
    spelled = {head.names[column] for name, column in position.items() if name not in numbers}
    table = gather(cells, reading, lambda name: name in spelled or _is_spare_id(name, numbers))
    return table, _match(table, layout, [*features, *also])


def features_like(table: Columns, position: dict[str, int], layout: Layout) -> Features:
    columns = [position[name] for name in layout.names or []]
    levels = layout.levels or [[]] * len(layout.categorical)
    known = {columns[index]: names for index, names in zip(layout.categorical, levels, strict=True)}
    return read_features(table, columns, known, layout.missing)


def texts_like(table: Columns, position: dict[str, int], layout: Layout) -> Any:
    """Each row's text: its columns of text, with a space between."""
    texts: Any = ""
    for name in layout.text_columns:
        texts = np.strings.strip(texts + " " + table.strings(position[name]))
    return texts


def _needed(layout: Layout) -> list[str]:
    return [*(layout.names or []), *layout.text_columns]


def _is_spare_id(name: str, numbers: set[str]) -> bool:
    return name not in numbers and names_rows(name)


def _match(table: Columns, layout: Layout, wanted: list[str]) -> dict[str, int]:
    """The position of each known column: by name, or by order if either table has no names."""
    known, names = layout.file_columns or layout.names or [], table.names
    known_names = {*known, *wanted}
    if table.headings and layout.has_header:
        loosely = {_name_key(name): i for i, name in enumerate(names) if name not in known_names}
        position = {name: i for i, name in enumerate(names) if name in known_names}
        lacking = {name: _name_key(name) for name in known_names - position.keys()}
        position |= {name: loosely[key] for name, key in lacking.items() if key in loosely}
    else:
        columns = [c for c in range(len(names)) if table.typed.get(c) != roles.INDEX]
        without_label = [name for name in known if name != layout.label_column]
        orders = (known, without_label, _needed(layout))
        order = next((order for order in orders if len(order) == len(columns)), None)
        if order is None:
            raise LowdimError(
                f"{table.path} has {len(columns)} columns, and they cannot be matched by name. "
                f"Give the {len(without_label)} columns of the training data, in its order"
                + (", or images." if layout.image_shape else ".")
            )
        position = dict(zip(order, columns, strict=True))
    if absent := [name for name in wanted if name not in position]:
        used = set(position.values())
        spare = [name for column, name in enumerate(names) if column not in used]
        nearest = suggest(absent[0], spare[:1000])
        hint = f" {nearest}" * nearest.endswith("?")
        if absent == [layout.label_column]:
            raise LowdimError(
                f"{table.path} lacks the label '{absent[0]}', so it cannot be tested on.{hint}",
                Cure("give its labels as {}", "dataset.test_label"),
                "leave it out, and give it to `lowdim predict` afterwards",
            )
        raise LowdimError(
            f"{table.path} lacks columns of the training data: {listing(absent)}. "
            f"Add or rename them.{hint}"
        )
    return position


def _name_key(name: str) -> object:
    """`Age` is `age`, and a spreadsheet's `400` is `400.0`."""
    with suppress(ValueError):
        return float(name.replace(",", "."))
    return name.casefold()
