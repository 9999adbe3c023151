"""What may serve as class labels."""

import re
from typing import Any

import numpy as np

from lowdim.errors import Cure, LowdimError, listing, spell

MOST_CLASSES = 1000
_MOST_SPELLED = 50 * MOST_CLASSES
LABEL_NAMES = ("y", "y_train", "train_labels", "label", "labels", "target", "targets", "class")
UNKNOWN = {"", "na", "n/a", "#n/a", "#na", "<na>", "nan", "null", "?", ".", "\\n"}
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?")


def one_spelling(text: str) -> str:
    """Programs write one value as 1 or 1.0, and as True or TRUE."""
    if text.lower() in ("true", "false"):
        return text.capitalize()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def as_text(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "S":
        return np.strings.decode(values, "utf-8", "replace")
    return values if values.dtype.kind == "T" else values.astype(str)


def as_labels(values: np.ndarray) -> np.ndarray:
    """Whole numbers if every value is written as one, and else text, so that `007` stays."""
    if values.dtype.kind in "iu":
        return values.astype(np.int64)
    distinct, index = np.unique(values, return_inverse=True)
    if len(distinct) > _MOST_SPELLED and values.dtype.kind in "fU":
        return values  # no classes, so their spelling is not worth the time
    written = as_text(distinct).tolist()
    texts = [one_spelling(re.sub(r"^(-?\d+)\.$", r"\1", text)) for text in written]
    if all(_WHOLE.fullmatch(text) for text in texts):
        return np.array(texts).astype(np.int64)[index]
    spelling = dict(zip(texts, written, strict=True))
    return np.array([spelling[text] for text in texts])[index]


def in_type_of(given: Any, labels: np.ndarray) -> np.ndarray:
    """Truth values and text from Python stay so, or predictions would never equal them."""
    kinds = set(map(type, np.asarray(given, object)[~is_blank(given)].tolist()))
    if kinds and kinds <= {bool, np.bool_}:
        return np.strings.lower(labels) == "true"
    return labels.astype(str) if kinds and kinds <= {str, np.str_} else labels


def is_blank(values: Any) -> np.ndarray:
    import pandas as pd

    return np.asarray(pd.isna(values))


def per_row(values: np.ndarray, n_rows: int, option: str, source: object) -> np.ndarray:
    """Labels or groups that came apart from their rows. Only a group may be missing."""
    if values.shape not in ((n_rows,), (n_rows, 1)):
        raise LowdimError(
            f"{spell(option)} ({source}) has the shape {values.shape}, and the data has "
            f"{n_rows:,} rows. Give one value per row; for one-hot labels, give their argmax."
        )
    values = values.ravel()
    if values.dtype.hasobject:
        values = np.where(is_blank(values), "", values).astype(str)
    blank = np.flatnonzero(np.isnan(values) if values.dtype.kind == "f" else as_text(values) == "")
    if len(blank) and option == "dataset.label":
        raise LowdimError(
            f"{spell(option)} ({source}) is missing in row {blank[0]} (from 0). "
            "Fill it in, or leave the row out."
        )
    return values


def check_classes(labels: np.ndarray, where: str) -> None:
    classes, counts = np.unique(labels, return_counts=True)
    as_number = [Cure("if it is a quantity, use {}", "dataset.task", "regression")]
    as_number *= labels.dtype.kind != "U" or any(map(_FRACTION.fullmatch, classes[:100]))
    if len(classes) > max(20, len(labels) / 2):
        raise LowdimError(
            f"{where} has {len(classes):,} different values in {len(labels):,} rows, such as "
            f"{listing(classes, 3)}: too many for classes. It may be an ID.",
            Cure("name another column with {}", "dataset.label"),
            *as_number,
        )
    if len(classes) > MOST_CLASSES:
        raise LowdimError(
            f"{where} has {len(classes):,} classes, and the limit is {MOST_CLASSES:,}.",
            Cure("choose some with {}", "dataset.classes"),
            "merge them",
            *as_number,
        )
    if len(classes) < 2:
        raise LowdimError(
            f"{where} has only one class, '{classes[0]}'.",
            "give rows of at least two",
            "work without labels",
        )
    if counts.min() < 2:
        alone = listing(f"'{name}'" for name in classes[counts < 2])
        raise LowdimError(
            f"{where} has classes with a single row, which cannot be both learned and tested: "
            f"{alone}.",
            "correct their spelling",
            "add rows",
            Cure("choose the other classes with {}", "dataset.classes"),
            *as_number,
        )
