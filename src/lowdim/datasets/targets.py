"""Labels that are a quantity. They are floats, which classes never are."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from lowdim.datasets.dataset import Dataset, Layout
from lowdim.datasets.labels import UNKNOWN
from lowdim.datasets.names import names_rows
from lowdim.errors import Cure, LowdimError, advise, listing

WantedTask: TypeAlias = Literal["auto", "classification", "regression"]

_FEW_FRACTIONS, _FEW_ROUND, _FEW_WHOLE = 3, 5, 20  # different values; so many are classes
_GAP_CODES = (-99, -999, -9999, 999, 9999)
_WITH_UNIT = re.compile(r"([-+]?[\d.,]*\d) ?((?:[^\W\d_]|°)\S{0,9})")
_CLASS_NAME = re.compile(r"(?i)class|categor|cluster|code|^labels?$")
_QUANTITY_NAME = re.compile(
    r"(?i)(?<![a-z])(age|years?|days?|count|score|price|percent|pct)(?![a-z])"
)
_AS_CLASSES = Cure("if the values are classes, use {}", "dataset.task", "classification")


def as_quantity(labels: np.ndarray, task: WantedTask, layout: Layout) -> np.ndarray | None:
    """The labels as floats, with NaN for an unknown one. None if they are classes."""
    if task == "classification":
        return None
    values, index, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if values.dtype.kind in "iufb":
        numbers, words = values.astype(float), values[:0]
    elif task == "auto" and not _may_be_numbers(values):
        return None
    else:
        numbers, words = _parsed(values, layout)
    codes = [float(word) for word in layout.missing if re.fullmatch(r"-?\d+\.?\d*", word)]
    numbers[np.isin(numbers, codes)] = np.nan
    known = ~np.isnan(numbers)
    if task == "auto" and (
        len(words) >= known.sum()
        or not _is_a_quantity(numbers[known], sizes[known], layout.label_column or "")
    ):
        return None
    if strays := [f"'{text}'" for text in (*words, *values[np.isinf(numbers)])]:
        raise LowdimError(
            f"The label is to be predicted as a number, and it holds {listing(strays, 5)}.",
            "write a number in their place, or nothing",
            *[Cure("mark them missing with {}", "dataset.missing")] * (layout.kind == "table"),
            _AS_CLASSES,
        )
    if task == "auto":
        _refuse_gap_codes(numbers[known], layout)
    return numbers[index]


def ambiguity(labels: np.ndarray | None) -> list[str]:
    """A note on classes that are numbers, and may be no codes."""
    classes, sizes = np.unique([] if labels is None else labels, return_counts=True)
    if len(classes) < 3 or not all(
        re.fullmatch(r"-?([1-9]\d*|0)([.,]\d+)?", str(c)) for c in classes
    ):
        return []
    do_count = classes.dtype.kind == "i" and abs(classes[0]) < 2 and np.ptp(classes) < len(classes)
    if do_count and (len(classes) <= _FEW_WHOLE or not np.ptp(sizes)):
        return []
    cure = Cure("if they measure something, use {}", "dataset.task", "regression")
    return [advise(f"The label's {len(classes):,} different numbers are taken as classes.", cure)]


def with_known_targets(dataset: Dataset, task: WantedTask, where: str) -> Dataset:
    """Without the rows whose number is unknown."""
    assert dataset.labels is not None
    known, notes = ~np.isnan(dataset.labels), list(dataset.notes)
    if len(np.unique(dataset.labels[known])) < 2:
        raise LowdimError(f"{where} never varies, so there is nothing to predict. Name another.")
    if task == "auto":
        could_be_classes = np.unique(dataset.labels[known], return_counts=True)[1].min() > 1
        cause = "The label is a quantity, so this is a regression."
        notes.append(advise(cause, *[_AS_CLASSES] * bool(could_be_classes)))
    if not known.all():
        notes.append(f"Left out {(~known).sum():,} row(s) whose label is unknown.")
        dataset = dataset.take(np.flatnonzero(known))
    return replace(dataset, notes=notes)


def _refuse_gap_codes(numbers: np.ndarray, layout: Layout) -> None:
    is_code = np.isin(numbers, _GAP_CODES)
    rest = numbers[~is_code]
    for code in numbers[is_code].tolist() if len(rest) else ():
        if np.abs(rest - code).min() > 2 * np.ptp(rest):
            raise LowdimError(
                f"The label holds {code:g}, far from its other values. That may stand for a gap.",
                Cure("say so with {}", "dataset.missing", [int(code)])
                if layout.kind == "table"
                else "leave those rows out",
                Cure("keep it with {}", "dataset.task", "regression"),
            )


def _may_be_numbers(texts: np.ndarray) -> bool:
    """Words need no parser, and `007` is a name."""
    some = texts[:: len(texts) // 100 + 1].tolist()
    numeric = [text for text in some if re.match(r"\W{0,3}\d", text)]
    return len(numeric) > len(some) / 2 and not any(re.fullmatch(r"0\d+", t) for t in numeric)


def _parsed(texts: np.ndarray, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """The numbers, as a table's cells are read, and the texts that are none."""
    from lowdim.datasets.tables.decimals import Decimals
    from lowdim.datasets.tables.values import Texts

    cells, column = Texts(_without_unit(texts.tolist())), layout.label_column or "label"
    (mark,) = Decimals(None, layout.decimal, None, None).of([(column, cells)], Path("The data"))
    numbers = cells.numbers(mark)[cells.codes]
    unknown = cells.missing[cells.codes] | np.isin(np.strings.lower(texts), list(UNKNOWN))
    return numbers, texts[np.isnan(numbers) & ~unknown & ~np.isin(texts, layout.missing)]


def _without_unit(texts: list[str]) -> list[str]:
    """As in `12.3 mg/L`, if all that have a unit have the same."""
    found = [_WITH_UNIT.fullmatch(text) for text in texts]
    units = {match[2] for match in found if match and not re.fullmatch(r"[eE][-+]?\d+", match[2])}
    if len(units) != 1 or sum(map(bool, found)) < len(texts) / 2:
        return texts
    return [
        match[1] if match and match[2] in units else t
        for match, t in zip(found, texts, strict=True)
    ]


def _has_a_shape(numbers: np.ndarray, sizes: np.ndarray) -> bool:
    """Neighbouring values are about as common, and both ends are rarer than the peak.

    Codes may be numbered by their frequency, so sizes that only fall have no shape.
    """
    ordered = np.sqrt(sizes[numbers.argsort()])
    is_smooth = np.square(np.diff(ordered)).mean() < 0.5 * ordered.var()
    return bool(is_smooth and ordered.max() > 1.2 * ordered[[0, -1]].max())


def _is_a_quantity(numbers: np.ndarray, sizes: np.ndarray, name: str) -> bool:
    """`sizes` are the rows that hold each number."""
    count, are_whole = len(numbers), (numbers == np.rint(numbers)).all()
    if not are_whole:
        return count > _FEW_FRACTIONS or count > sizes.sum() / 2
    has_gaps = np.ptp(numbers) >= count
    if _CLASS_NAME.search(name) or names_rows(name):
        return False
    if count > _FEW_WHOLE and (_QUANTITY_NAME.search(name) or _has_a_shape(numbers, sizes)):
        return True
    if numbers.min() in (0, 1) and not has_gaps:
        return False
    if count <= _FEW_WHOLE:
        are_round = count > _FEW_ROUND and not (numbers % 5).any()  # as a series of standards is
        return are_round or count > sizes.sum() / 2
    # Codes for classes each fill many rows. Without gaps, they may count subjects from 101.
    if has_gaps:
        return bool(np.median(sizes) <= 5 or (sizes == 1).sum() > 1)
    return bool(sizes.max() > 1.2 * sizes.min())
