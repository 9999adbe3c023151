"""The matrix of a table's features, with numbers as they are and each category as a code."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lowdim.datasets.spellings import spelling_key, usual_spellings
from lowdim.datasets.tables.columns import Columns
from lowdim.datasets.tables.values import Mark, Texts, level_code, level_name
from lowdim.errors import Cure, LowdimError
from lowdim.numerics.blocks import allocate, map_blocks, rows_per_block, spans

_TRUTH = {"0": "False", "1": "True"}  # before format 3, the places of such a list were categories


@dataclass(frozen=True)
class Features:
    rows: np.ndarray
    level_names: dict[float, str]
    n_missing: int
    decimal: Mark | None


def levels_of(text: Texts) -> list[str]:
    """The names of a column's categories, without their stray spellings."""
    counts = Counter[str]()
    for name, count in zip(map(level_name, text.cleaned()), text.counts.tolist(), strict=True):
        counts[name] += count
    strays = usual_spellings(counts)
    return [name for name in counts if name not in strays]


def read_features(
    table: Columns,
    columns: list[int],
    levels: dict[int, list[str]],
    missing: Sequence[str],
) -> Features:
    """`levels` has the known names for each column of categories."""
    plain = {i: table.places[c] for i, c in enumerate(columns) if c in table.places}
    plain = {i: place for i, place in plain.items() if columns[i] not in levels}
    written = [c for c in columns if c in table.texts and c not in levels]
    texts = ((table.names[column], table.text(column)) for column in written)
    marks = dict(zip(written, table.decimals.of(texts, table.path), strict=True))
    rows, level_names = table.numbers, dict[float, str]()
    places = list(plain.values())
    if rows.shape != (len(table), len(columns)) or places != list(range(len(columns))):
        rows = allocate(
            (len(table), len(columns)), rows.dtype if len(plain) == len(columns) else float
        )
        for part in spans(len(table), rows_per_block(table.numbers.shape[1])):
            rows[part, list(plain)] = table.numbers[table.rows[part]][:, places]
    for index, column in enumerate(columns):
        if column in levels:
            text = table.text(column)
            names = _as_known(list(map(level_name, text.cleaned())), levels[column])
            if not levels[column] and any(column in span for span in table.vectors.values()):
                names = [_TRUTH.get(name, name) for name in names]
            codes = [level_code(name) for name in names]
            rows[:, index] = np.array(codes)[text.codes]
            level_names.update(zip(codes, names, strict=True))
        elif column in marks:
            rows[:, index] = _numbers(table, column, marks[column], missing)
    usual = Counter(marks.values()).most_common(1)[0][0] if marks else table.decimals.plain
    return Features(rows, level_names, _count_missing(table, columns, rows), usual)


def _as_known(names: list[str], known: list[str]) -> list[str]:
    """Another spelling of just one known name is that name."""
    alike, exact = Counter(map(spelling_key, known)), set(known)
    usual = {key: name for name in known if alike[key := spelling_key(name)] == 1}
    return [name if name in exact else usual.get(spelling_key(name), name) for name in names]


def _numbers(table: Columns, column: int, mark: Mark, missing: Sequence[str]) -> np.ndarray:
    text, name = table.text(column), table.names[column]
    numbers = text.numbers(mark)
    if (stray := np.isnan(numbers) & ~text.missing).any():
        row, words = stray[text.codes].argmax(), text.values.filter(stray)[:6].to_pylist()
        listed = [Cure("mark it missing with {}", "dataset.missing", [*missing, *words])]
        raise LowdimError(
            f"{table.path}, {table.locate(table.rows[row])}, column '{name}': "
            f"'{text.values[text.codes[row]].as_py()[:60]}' is not a number.",
            "write a number, such as half the limit" if "<" in words[0] else "correct it",
            *listed * (len(words) < 6 and max(map(len, words)) < 60),
            Cure("list the column in {}", "dataset.categories"),
            Cure("in {}", "dataset.drop"),
        )
    return numbers[text.codes]


def _count_missing(table: Columns, columns: list[int], rows: np.ndarray) -> int:
    def count(block: np.ndarray) -> int:
        if np.isfinite(block).all():
            return 0
        return -1 if np.isinf(block).any() else int(np.isnan(block).sum())

    step = rows_per_block(len(columns))
    counts = list(map_blocks(count, rows, step))
    if -1 in counts:
        start = step * counts.index(-1)
        row, index = np.argwhere(np.isinf(rows[start : start + step]))[0]
        text = str(rows[start + row, index])
        raise LowdimError(
            f"{table.path}, {table.locate(table.rows[start + row])}, column "
            f"'{table.names[columns[index]]}': '{text}' is infinite.",
            "correct it",
            Cure("mark it missing with {}", "dataset.missing", ["inf", "-inf"]),
            Cure("list the column in {}", "dataset.drop"),
        )
    return sum(counts)
