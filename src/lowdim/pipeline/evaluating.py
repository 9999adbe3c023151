"""Score a fitted reducer and classifier, and gather what there is to show of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lowdim.estimators import fitting
from lowdim.evaluation import scores
from lowdim.evaluation.scores import Table
from lowdim.evaluation.statistics import Accuracy
from lowdim.numerics.blocks import map_rows, stored_width
from lowdim.pipeline import modelling
from lowdim.pipeline.preparing import Prepared, Sides
from lowdim.views import classifiers, reducers, scatters
from lowdim.views.exhibits import Exhibit
from lowdim.views.viewer import Viewer


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, Any]
    tables: dict[str, Table]
    exhibits: list[Exhibit]
    predict_seconds: float | None


def evaluate(
    prepared: Prepared, reducer: Any, reduced: Sides, classifier: Any, seed: int
) -> Evaluation:
    dataset, split, features = prepared.dataset, prepared.split, prepared.features
    labels, viewer = prepared.labels, Viewer(dataset, prepared.recipe)
    classes = dataset.classes
    restorable = reduced.scored, features.scored
    metrics: dict[str, Any] = {}
    tables = {"variance": reducers.variance_table(reducer)}
    exhibits = [
        reducers.variance(reducer, reduced.train.shape[1]),
        reducers.components(reducer, viewer),
        reducers.reconstructions(reducer, viewer, *restorable),
        *scatters.first_dimensions(
            viewer,
            reducer,
            classifier,
            split,
            train=(reduced.train, labels.train),
            test=(reduced.test, labels.test),
        ),
    ]

    predicted, seconds = modelling.predict(classifier, reduced.test)
    if predicted is not None:
        counts = scores.confusion(labels.test, predicted, classes)
        tables |= _test_tables(prepared, predicted, counts, classes)
        groups = None if split.groups is None else split.groups[split.test]
        metrics |= Accuracy.of(predicted == labels.test, groups).columns("accuracy")
        metrics |= scores.class_averages(tables["classes"])
        metrics["baseline_accuracy"] = scores.majority_accuracy(labels.train, labels.test)
        exhibits += [
            classifiers.confusion_matrix(counts, classes, tables["classes"]),
            classifiers.mistakes(
                classifier, viewer, features.test, reduced.test, tables["predictions"]
            ),
        ]
    if classifier is not None:
        rows = scores.sample_of(len(split.train), scores.MOST_SCORED_ROWS, seed)
        sample = map_rows(reduced.train.__getitem__, rows, stored_width(reduced.train))
        correct = fitting.predict(classifier, sample) == labels.train[rows]
        metrics["train_accuracy"] = float(correct.mean())
        exhibits.append(classifiers.loss(classifier))

    metrics |= {
        "n_components": reduced.train.shape[1],
        "explained_variance": scores.variance_kept(reducer),
        "reconstruction_mse": scores.reconstruction_mse(reducer, *restorable),
        "n_train": len(split.train),
        "n_test": len(split.test) or None,
        "n_features": features.train.shape[1],
    }
    return Evaluation(metrics, tables, [exhibit for exhibit in exhibits if exhibit], seconds)


def _test_tables(
    prepared: Prepared, predicted: np.ndarray, counts: np.ndarray, classes: np.ndarray
) -> dict[str, Table]:
    heading, names = prepared.dataset.row_names(prepared.split.test)
    rows = zip(names, prepared.labels.test.tolist(), predicted.tolist(), strict=True)
    return {
        "classes": scores.class_report(counts, classes),
        "confusion": [
            {
                "actual": classes[a].item(),
                "predicted": classes[p].item(),
                "count": int(counts[a, p]),
            }
            for a, p in np.argwhere(counts)
        ],
        "predictions": [
            {heading: name, "actual": actual, "predicted": guess} for name, actual, guess in rows
        ],
    }
