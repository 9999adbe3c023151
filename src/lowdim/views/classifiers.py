"""Exhibits of a fitted classifier. Each function returns None where it does not apply."""

from typing import Any

import numpy as np

from lowdim.estimators import fitting
from lowdim.evaluation import scores
from lowdim.numerics.blocks import Rows, taken
from lowdim.views.exhibits import Chart, Curves, Exhibit, Gallery, HeatMap, Series, Strip
from lowdim.views.scene import Verdicts
from lowdim.views.viewer import GALLERY_WIDTH, Viewer

_MOST_CLASSES_DRAWN = 50


def confusion_matrix(viewer: Viewer, verdicts: Verdicts, whose: str, sets: list[int]) -> Exhibit:
    """`whose` and `sets` say which rows these are."""
    classes, actual = viewer.dataset.classes, np.asarray(viewer.dataset.labels_at(verdicts.rows))
    counts = scores.confusion(actual, verdicts.predicted, classes)
    caption = f"{whose} by their actual and predicted class, shaded by their share of the class."
    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shown = np.arange(len(classes))
    if len(classes) > _MOST_CLASSES_DRAWN:
        errors = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
        shown = np.sort(np.argsort(-errors, kind="stable")[:_MOST_CLASSES_DRAWN])
        caption += f" These are the {len(shown)} most confused of {len(classes)} classes."
    names, cells = [str(name) for name in classes[shown]], np.ix_(shown, shown)
    return HeatMap(
        name="confusion",
        title="Confusion matrix",
        caption=caption,
        table=scores.class_report(counts, classes),
        values=(counts / totals)[cells],
        texts=[[str(count or "") for count in row] for row in counts[cells]],
        rows=names,
        columns=names,
        row_title="actual",
        column_title="predicted",
        scale_title="share of the class",
        sets=sets,
    )


def mistakes(
    classifier: Any, viewer: Viewer, verdicts: Verdicts, whose: str, test: np.ndarray, X_test: Rows
) -> Exhibit | None:
    """Without probabilities, only a test row can have a measure of how sure the classifier was."""
    assert verdicts.is_wrong is not None and verdicts.sureness is not None
    if not len(wrong := np.flatnonzero(verdicts.is_wrong)):
        return None
    rows, measure, sureness = verdicts.rows[wrong], "probability", verdicts.sureness[wrong]
    if np.isnan(sureness).all() and (in_test := np.isin(rows, test)).any():
        margins = fitting.margins(classifier, taken(X_test, np.flatnonzero(np.isin(test, rows))))
        measure, sureness[in_test] = "margin", np.nan if margins is None else margins
    worst = np.argsort(-sureness, kind="stable")[:GALLERY_WIDTH]
    said = {
        "predicted": verdicts.predicted[wrong[worst]].tolist(),
        measure: sureness[worst].tolist(),
    }
    table = viewer.listed(rows[worst], **said)
    text: dict[str, Any] = {
        "name": "mistakes",
        "title": "Most confident mistakes",
        "caption": f"{whose} that were wrong, the surest first. Check their labels.",
        "table": table,
    }
    if (pictures := viewer.pictures_of(rows[worst])) is None:
        return Exhibit(**text)
    captions = [f"is {row['actual']}\nsaid {row['predicted']}" for row in table]
    return Gallery(strips=[Strip("", pictures, captions)], **text)


def loss(classifier: Any) -> Exhibit | None:
    if not (losses := getattr(classifier, "loss_curve_", None)):
        return None
    epochs = range(1, len(losses) + 1)
    steep = 0 < 20 * min(losses) < max(losses)
    return Curves(
        name="loss",
        title="Loss",
        caption="The training loss after each pass over the training rows.",
        table=[{"epoch": e, "loss": value} for e, value in zip(epochs, losses, strict=True)],
        is_detail=True,
        charts=[Chart("epoch", "loss", [Series("", list(epochs), losses)], log_y=steep)],
    )
