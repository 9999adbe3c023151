"""Everything there is to say about one fitted pipeline."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lowdim import fitting
from lowdim.datasets.dataset import Dataset
from lowdim.datasets.recipe import Recipe
from lowdim.evaluation import classifier_views, planes, reducer_views, scores
from lowdim.evaluation.exhibits import Exhibit, Planes, Table
from lowdim.evaluation.statistics import Accuracy
from lowdim.numerics.blocks import Rows, map_rows, stored_width


@dataclass(frozen=True)
class Part:
    """The training or the test rows, at each step."""

    index: np.ndarray
    features: Rows
    reduced: Rows
    labels: np.ndarray | None


@dataclass
class Assessment:
    metrics: dict[str, Any] = field(default_factory=dict)
    exhibits: list[Exhibit | None] = field(default_factory=list)
    predictions: Table = field(default_factory=list)
    class_report: Table = field(default_factory=list)
    confusion: Table = field(default_factory=list)
    variance: Table = field(default_factory=list)


def assess(
    dataset: Dataset,
    recipe: Recipe,
    reducer: Any,
    classifier: Any,
    train: Part,
    test: Part,
    predicted: np.ndarray | None,
    groups: np.ndarray | None,
    seed: int,
) -> Assessment:
    """`predicted` holds the test rows' predictions, if there are test rows and a classifier."""
    result, viewer = Assessment(), reducer_views.Viewer(dataset, recipe)
    classes = np.empty(0) if dataset.labels is None else np.unique(dataset.labels)
    if predicted is not None:
        _score_test_rows(result, dataset, train, test, predicted, groups, classes)
        result.exhibits.append(
            classifier_views.mistakes(
                classifier, viewer, test.features, test.reduced, result.predictions
            )
        )
    if classifier is not None and train.labels is not None:
        rows = scores.sample_of(len(train.index), scores.MOST_SCORED_ROWS, seed)
        sample = map_rows(train.reduced.__getitem__, rows, stored_width(train.reduced))
        correct = fitting.predict(classifier, sample) == train.labels[rows]
        result.metrics["train_accuracy"] = float(correct.mean())

    width, shown = train.reduced.shape[1], test if len(test.index) else train
    result.variance = reducer_views.variance_table(reducer)
    result.metrics |= {
        "n_components": width,
        "explained_variance": scores.variance_kept(reducer),
        "reconstruction_mse": scores.reconstruction_mse(reducer, shown.reduced, shown.features),
        "n_train": len(train.index),
        "n_test": len(test.index) or None,
        "n_features": train.features.shape[1],
    }
    unreduced = type(reducer).__name__ == "Identity"
    result.exhibits = [
        reducer_views.variance(reducer, width),
        reducer_views.components(reducer, viewer),
        reducer_views.reconstructions(reducer, viewer, shown.features, shown.reduced),
        *_planes(viewer, classifier, train, test, classes, unreduced),
        *result.exhibits,
        classifier_views.loss(classifier),
    ]
    return result


def _score_test_rows(
    result: Assessment,
    dataset: Dataset,
    train: Part,
    test: Part,
    predicted: np.ndarray,
    groups: np.ndarray | None,
    classes: np.ndarray,
) -> None:
    assert train.labels is not None and test.labels is not None
    counts = scores.confusion(test.labels, predicted, classes)
    accuracy = Accuracy.of(predicted == test.labels, None if groups is None else groups[test.index])
    result.class_report = scores.class_report(counts, classes)
    result.metrics |= accuracy.columns("accuracy") | scores.class_averages(result.class_report)
    result.metrics["baseline_accuracy"] = scores.majority_accuracy(train.labels, test.labels)
    result.confusion = [
        {"actual": classes[a].item(), "predicted": classes[p].item(), "count": int(counts[a, p])}
        for a, p in np.argwhere(counts)
    ]
    heading, names = dataset.row_names(test.index)
    result.predictions = [
        {heading: name, "actual": actual, "predicted": guess}
        for name, actual, guess in zip(names, test.labels.tolist(), predicted.tolist(), strict=True)
    ]
    result.exhibits.append(classifier_views.confusion_matrix(counts, classes, result.class_report))


def _planes(
    viewer: reducer_views.Viewer,
    classifier: Any,
    train: Part,
    test: Part,
    classes: np.ndarray,
    unreduced: bool,
) -> list[Exhibit]:
    width = train.reduced.shape[1]
    if width < 2 or (unreduced and viewer.shape):  # two corner pixels show nothing
        return []
    axes = viewer.names[:2] if unreduced else ["component 1", "component 2"]
    shared: dict[str, Any] = {"classes": [str(c) for c in classes], "axis_labels": tuple(axes)}
    position = viewer.dataset.position
    position = None if position is None else position[train.index]
    points = planes.scatter("", train.reduced, train.labels, classes, position)
    exhibits: list[Exhibit] = [
        Planes(
            name="scatter",
            title="The first two dimensions",
            caption=f"{len(points.points):,} training rows.",
            table=_centres(points.points, points.codes, classes, axes),
            planes=[points],
            **shared,
        )
    ]
    if width == 2 and train.labels is not None and test.labels is not None:
        regions = planes.decision_planes(
            classifier,
            classes,
            train=(train.reduced, train.labels),
            test=(test.reduced, test.labels),
        )
        caption = "The class that the classifier gives to each point of the plane."
        if regions[0].support is not None:
            caption += " Dashed lines are the margins, and rings mark the support vectors."
        assert regions[0].regions is not None
        areas = np.bincount(regions[0].regions.ravel(), minlength=len(classes))
        table = [
            {"class": c.item(), "share_of_plane": area / areas.sum()}
            for c, area in zip(classes, areas, strict=True)
        ]
        exhibits.append(
            Planes(
                name="regions",
                title="Decision regions",
                caption=caption,
                table=table,
                planes=regions,
                columns=len(regions),
                **shared,
            )
        )
    return exhibits


def _centres(
    points: np.ndarray, codes: np.ndarray | None, classes: np.ndarray, axes: list[str]
) -> Table:
    members = (
        {"all": points}
        if codes is None
        else {classes[c].item(): points[codes == c] for c in np.unique(codes)}
    )
    return [
        {"class": name, "rows": len(rows)}
        | {f"mean {axis}": float(mean) for axis, mean in zip(axes, rows.mean(axis=0), strict=True)}
        for name, rows in members.items()
    ]
