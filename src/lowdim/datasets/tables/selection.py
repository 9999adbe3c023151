"""Choose a training table's features, by the columns' roles and by the user's wishes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lowdim.datasets.asides import to_show
from lowdim.datasets.dataset import Layout
from lowdim.datasets.order import order_columns, set_aside_note
from lowdim.datasets.tables import roles
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.features import Features, levels_of, read_features
from lowdim.datasets.tables.labelling import Labelled
from lowdim.errors import Cure, LowdimError, advise, listing, spell
from lowdim.numerics.blocks import map_blocks

_FEATURES = (roles.NUMBER, roles.CATEGORY)
_IDLE, _MOST_IDLE = 0.98, 10  # a share of the rows; columns


@dataclass(frozen=True)
class Wishes:
    """The options of a table that name columns."""

    group: str | None
    drop: list[int | str]
    keep: list[int | str]
    categories: list[int | str]
    columns: list[int | str] | None
    text: bool | list[int | str] | None
    show: list[str] | None


@dataclass(frozen=True)
class Selection:
    layout: Layout
    features: Features
    ids: list[str]  # the columns that name rows or subjects, also in the label file
    asides: list[str]  # those to show beside a row
    notes: list[str]


def select(train: Labelled, wishes: Wishes, missing: Sequence[str]) -> Selection:
    table, names = train.table, train.table.names
    found, wanted, kept = _roles(train, wishes)
    texts = _texts(table, found, wanted, wishes)
    wanted = [column for column in wanted if column not in texts]
    columns = [column for column in wanted if found[column] in _FEATURES]
    levels = {c: levels_of(table.text(c)) for c in columns if found[c] == roles.CATEGORY}
    matrix = read_features(table, columns, levels, missing)
    if ordering := _order_columns(table, matrix, columns, {*levels, *kept}):
        found |= ordering
        columns = [column for column in columns if column not in ordering]
        matrix = read_features(table, columns, levels, missing)
    all_text = replace(wishes, text=True)
    if wishes.text is None and _say_little(matrix) and _texts(table, found, wanted, all_text):
        return select(train, all_text, missing)
    if texts and (idle := {columns[i] for i in _constant(matrix)} - kept):
        found |= dict.fromkeys(idle, roles.CONSTANT)  # or the model would need more than the text
        columns = [column for column in columns if column not in idle]
        levels = {column: known for column, known in levels.items() if column not in idle}
        matrix = read_features(table, columns, levels, missing)

    unused = (column for column in wanted if found[column] not in _FEATURES)
    aside = [
        f"{'column ' * names[c].isdigit()}{names[c]} ({found[c]})"
        for c in unused
        if _is_worth_a_word(table, c, found[c])
    ]
    if not columns and not texts:
        raise _nothing_to_learn(table, aside, can_keep=bool({*found.values()} - {roles.NESTED}))
    layout = Layout(
        "table",
        len(columns),
        names=[names[column] for column in columns],
        categorical=[index for index, column in enumerate(columns) if column in levels],
        levels=[levels[column] for column in columns if column in levels],
        file_columns=[n for c, n in enumerate(names) if table.typed.get(c) != roles.INDEX],
        has_header=bool(table.headings),
        label_column=None if train.column is None else names[train.column],
        id_column=next((names[column] for column in roles.naming(table, found)), None),
        decimal=matrix.decimal,
        missing=list(missing),
        in_seconds=True,
        embedding=_widest_vector(table, columns),
        text_columns=[names[column] for column in texts],
    )
    notes = [set_aside_note(aside)] * bool(aside)
    if texts:
        notes.append(f"Read as text: the column(s) {listing(map(repr, layout.text_columns))}.")
    elif wishes.text is None and any(found[column] == roles.TEXT for column in wanted):
        cure = Cure("to learn from its words too, use {}", "encoder", "words")
        notes.insert(0, advise("Free text beside other columns is not used.", cure))
    if levels:
        listed = listing(names[column] for column in levels)
        notes.append(f"Categories, which get one feature per value: {listed}.")
    if n_missing := matrix.n_missing:
        notes.append(f"{n_missing:,} missing number(s) are filled with their training means.")
    if len(texts) == 1 and not columns:
        del found[texts[0]]  # its repeats are copies of whole rows
    shown = _to_show(train, {c: found[c] for c in wanted if c in found}, wishes, layout)
    return Selection(layout, matrix, _by_subject(train, found), shown, notes)


def _roles(train: Labelled, wishes: Wishes) -> tuple[dict[int, str], list[int], set[int]]:
    """Each column's role, the columns that may be features, and those that the user insists on."""
    table, names = train.table, train.table.names
    dropped = _dropped(table, wishes)
    chosen = names.find_all(wishes.columns or [], "dataset.columns")
    categories = set(names.find_all(wishes.categories, "dataset.categories"))
    kept = {*names.find_all(wishes.keep, "dataset.keep"), *chosen, *categories}
    found = {
        column: (roles.feature_role if column in kept else roles.role_of)(table, column)
        for column in range(len(names))
        if column not in (train.column, train.position.get(wishes.group or ""))
    }
    found |= {column: roles.CATEGORY for column in categories if column in found}
    if train.match and (key := train.position[train.match.by]) in found.keys() - kept:
        found[key] = roles.ID
    wanted = [c for c in dict.fromkeys(chosen) or found if c in found and c not in dropped]

    # A column that the user left out is no feature, but may still number the samples.
    left_out = (found.keys() - wanted) & table.places.keys()
    spare = {table.places[column]: column for column in left_out if found[column] == roles.NUMBER}
    found |= {spare[p]: kind for p, kind in order_columns(table.numbers, sorted(spare)).items()}
    return found, wanted, kept


def _texts(table: Columns, found: dict[int, str], wanted: list[int], wishes: Wishes) -> list[int]:
    """To list free text in `columns` is to ask for it, and to list it in `keep` is not."""
    if not isinstance(wish := wishes.text, list):
        as_categories = set(
            table.names.find_all([*wishes.keep, *wishes.categories], "dataset.keep")
        )
        free = [c for c in wanted if c not in as_categories and c not in table.places]
        if wish:
            return [column for column in free if roles.holds_text(table, column)]
        is_listed = wish is None and wishes.columns
        return [c for c in free if is_listed and roles.role_of(table, c) == roles.TEXT]
    named = list(dict.fromkeys(table.names.find_all(wish, "dataset.text")))
    if taken := [table.names[column] for column in named if column not in found]:
        raise LowdimError(
            f"{spell('dataset.text')} names {listing(taken)}, which is the label or the group. "
            "Leave that out."
        )
    return named


def _say_little(features: Features) -> bool:
    """Whether each column is the same, or empty, in nearly all rows."""
    rows = features.rows[:: len(features.rows) // 5000 + 1]
    if rows.shape[1] > _MOST_IDLE:
        return False
    return all(np.unique(c, return_counts=True)[1].max() > _IDLE * len(rows) for c in rows.T)


def _constant(features: Features) -> np.ndarray:
    rows = features.rows
    alike = map_blocks(lambda block: (block == rows[:1]).all(axis=0), rows)
    return np.flatnonzero(np.all(list(alike), axis=0))


def _to_show(train: Labelled, wanted: dict[int, str], wishes: Wishes, layout: Layout) -> list[str]:
    """The group, then free text. A column that the user left out stays out of the report too."""
    names, sheet = train.table.names, train.sheet
    mute = (*_FEATURES, roles.EMPTY, roles.NESTED, roles.CONSTANT, roles.INDEX)
    own = [column for column, role in wanted.items() if role not in mute]
    usual = [names[column] for column in sorted(own, key=lambda c: wanted[c] != roles.TEXT)]
    if wishes.group and names.get(wishes.group) not in _dropped(train.table, wishes):
        usual.insert(0, wishes.group)
    beside: list[str] = sheet.names if sheet and sheet.headings else []
    if sheet and train.match:
        others = (
            c for c, name in enumerate(beside[:50]) if c != train.match.key and name not in names
        )
        usual += [beside[c] for c in others if (sheet.strings(c) != train.labels).any()]
    usual = [name for name in usual if name not in (layout.id_column, *layout.text_columns)]
    return to_show(wishes.show, usual, [*names, *beside])


def _dropped(table: Columns, wishes: Wishes) -> set[int]:
    drop = (name for name in wishes.drop if name not in table.dropped)
    return set(table.names.find_all(drop, "dataset.drop"))


def _widest_vector(table: Columns, columns: list[int]) -> list[int] | None:
    places = {column: place for place, column in enumerate(columns)}
    for span in sorted(table.vectors.values(), key=len, reverse=True):
        start = places.get(span.start, 0)
        if columns[start : start + len(span)] == list(span):
            return [start, start + len(span)]
    return None


def _nothing_to_learn(table: Columns, aside: list[str], can_keep: bool) -> LowdimError:
    is_unsplit = len(table.names) == 1
    return LowdimError(
        f"{table.path} has {len(table):,} rows, and no column to learn from. "
        f"Set aside: {listing(aside) or 'none'}.",
        Cure("name the delimiter with {}", "dataset.delimiter")
        if is_unsplit
        else "add columns of numbers, such as embeddings",
        *[Cure("name the text with {}", "dataset.text")] * can_keep,
        *[Cure("name the features with {}", "dataset.keep")] * can_keep,
    )


def _order_columns(
    table: Columns, matrix: Features, columns: list[int], exempt: set[int]
) -> dict[int, str]:
    exempt = exempt | {column for span in table.vectors.values() for column in span}
    candidates = [index for index, column in enumerate(columns) if column not in exempt]
    found = order_columns(matrix.rows, candidates, [table.names[column] for column in columns])
    return {columns[index]: kind for index, kind in found.items()}


def _is_worth_a_word(table: Columns, column: int, role: str) -> bool:
    is_padding = role == roles.EMPTY and table.names[column].startswith("Unnamed")
    return not is_padding and table.typed.get(column) != roles.INDEX


def _by_subject(train: Labelled, found: dict[int, str]) -> list[str]:
    """The columns that may repeat for the rows of one subject."""
    names = [train.table.names[column] for column, role in found.items() if role in roles.REPEATING]
    names = [name for name in names if not train.table.is_prose(train.position[name])]
    if sheet := train.sheet:
        others = [c for c in range(len(sheet.names)) if train.match and c != train.match.key]
        names += [sheet.names[c] for c in others if roles.role_of(sheet, c) == roles.ID]
    return list(dict.fromkeys(names))
