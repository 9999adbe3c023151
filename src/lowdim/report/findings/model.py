"""A single model, in words."""

from typing import Any

from lowdim.report.findings.base import Findings


def explain(metrics: dict[str, Any], reducer: str, classifier: str) -> Findings:
    kept = f"{metrics['n_components']:,} of {metrics['n_features']:,} dimensions"
    context = f"Reducer {reducer}"
    if "explained_variance" in metrics:
        context += f", explained variance {metrics['explained_variance']:.4f}"
    if "accuracy" not in metrics:
        why = "no test rows" if "train_accuracy" in metrics else "no labels"
        return Findings(
            f"{kept} are kept.", f"{context}. There are {why}, so there is no accuracy."
        )
    if metrics["accuracy_low"] <= metrics["baseline_accuracy"]:
        return Findings(
            f"Accuracy {metrics['accuracy']:.4f} with {kept}: not measurably above guessing.",
            f"Its 95% interval is {metrics['accuracy_low']:.4f} to {metrics['accuracy_high']:.4f}, "
            f"and guessing scores {metrics['baseline_accuracy']:.4f}. "
            f"{context}; classifier {classifier}.",
        )
    interval = f"95% interval {metrics['accuracy_low']:.4f} to {metrics['accuracy_high']:.4f}"
    return Findings(
        f"Accuracy {metrics['accuracy']:.4f} ({interval}) with {kept}.",
        f"{context}; classifier {classifier}; {metrics['n_test']:,} test rows, on which guessing "
        f"scores {metrics['baseline_accuracy']:.4f}.",
    )
