"""What may serve as class labels."""

import re

import numpy as np

from lowdim.errors import LowdimError, listing

MOST_CLASSES = 1000
_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?")


def as_labels(values: np.ndarray) -> np.ndarray:
    """Whole numbers if every value is written as one, and else text, so that `007` stays."""
    if values.dtype.kind in "iu":
        return values.astype(np.int64)
    distinct, index = np.unique(values, return_inverse=True)
    texts = [re.sub(r"^(-?\d+)\.0+$", r"\1", text) for text in distinct.astype(str)]
    whole = all(_WHOLE.fullmatch(text) for text in texts)
    return np.array(texts).astype(np.int64 if whole else str)[index]


def check_labels(labels: np.ndarray, where: str) -> None:
    classes, counts = np.unique(labels, return_counts=True)
    fractions = sum(bool(_FRACTION.fullmatch(str(name))) for name in classes[:100])
    if len(classes) > 20 and (fractions > 10 or len(classes) > len(labels) / 2):
        raise LowdimError(
            f"{where} has {len(classes):,} different values in {len(labels):,} rows, such as "
            f"{listing(classes, 3)}, so it looks continuous or like an ID. lowdim predicts "
            "classes: group the values into bins, or set dataset.label to another one."
        )
    if len(classes) > MOST_CLASSES:
        raise LowdimError(
            f"{where} has {len(classes):,} classes, and the limit is {MOST_CLASSES:,}. "
            "Choose some with dataset.classes, or merge them."
        )
    if len(classes) < 2:
        raise LowdimError(
            f"{where} has only one class, '{classes[0]}'. Give rows of at least two, or set "
            "dataset.label=null to work without labels."
        )
    if counts.min() < 2:
        rows = np.flatnonzero(np.isin(labels, classes[counts < 2]))
        alone = listing(f"'{labels[row]}' (data row {row + 1})" for row in rows)
        raise LowdimError(
            f"{where} has classes with a single row, which cannot be both learned and tested: "
            f"{alone}. Correct their spelling, add rows, or choose the others with dataset.classes."
        )
