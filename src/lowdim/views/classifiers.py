"""Exhibits of a fitted classifier. Each function returns None where it does not apply."""

from typing import Any

import numpy as np

from lowdim.estimators import fitting
from lowdim.numerics.blocks import Rows, taken
from lowdim.views.exhibits import Chart, Curves, Exhibit, Gallery, HeatMap, Series, Strip, Table
from lowdim.views.viewer import GALLERY_WIDTH, Viewer

_MOST_CLASSES_DRAWN = 50


def confusion_matrix(counts: np.ndarray, classes: np.ndarray, report: Table) -> Exhibit:
    caption = "Test rows by their actual and predicted class, shaded by their share of the class."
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
        table=report,
        values=(counts / totals)[cells],
        texts=[[str(count or "") for count in row] for row in counts[cells]],
        rows=names,
        columns=names,
        row_title="actual",
        column_title="predicted",
        scale_title="share of the actual class",
        selects_rows=True,
    )


def mistakes(
    classifier: Any, viewer: Viewer, test: np.ndarray, reduced: Rows, predicted: np.ndarray
) -> Exhibit | None:
    wrong = np.flatnonzero(viewer.dataset.labels_at(test) != predicted)
    if not len(wrong):
        return None
    rows, measure = taken(reduced, wrong), "probability"
    if (shares := fitting.probabilities(classifier, rows)) is not None:
        scores: Any = fitting.of_predicted(classifier, shares, predicted[wrong])
    elif (scores := fitting.margins(classifier, rows)) is not None:
        measure = "margin"
    else:
        return None
    worst = np.argsort(-scores, kind="stable")[:GALLERY_WIDTH]
    said = {"predicted": predicted[wrong[worst]].tolist(), measure: scores[worst].tolist()}
    table = viewer.listed(test[wrong[worst]], **said)
    text: dict[str, Any] = {
        "name": "mistakes",
        "title": "Most confident mistakes",
        "caption": "Test rows that the classifier got wrong while most sure. Check their labels.",
        "table": table,
    }
    if (pictures := viewer.pictures_of(test[wrong[worst]])) is None:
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
