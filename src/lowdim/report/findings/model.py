"""A single model, in words."""

import math
from typing import Any

from lowdim.errors import Cure, advise, listing
from lowdim.evaluation.metric import Metric
from lowdim.evaluation.statistics import Estimate
from lowdim.pipeline.catalogue import Params
from lowdim.report.findings.base import Findings, capital, disagreement
from lowdim.views.account import Account

_NEGLECT = 0.05  # by which accuracy is above balanced accuracy
_MANY_UNFAMILIAR = 0.15  # of the test rows


def explain(metrics: dict[str, Any], account: Account, params: Params) -> Findings:
    context = f"Reducer {params['reducer']['name']}"
    if "explained_variance" in metrics:
        context += f", explained variance {metrics['explained_variance']:.4f}"
    selected = f" Selected: {listing(account.selected, 8)}." if account.selected else ""
    notes = _unfamiliar(metrics)
    if account.metric is None or account.role is None:
        detail = f"{context}. There are no labels, so there is no score."
        return Findings(f"It keeps {account.kept}.", detail, notes=notes)

    metric, context = account.metric, f"{context}; {account.role} {params[account.role]['name']}"
    test, cv = (_estimate(metrics, prefix + metric.name) for prefix in ("", "cv_"))
    if not (main := test or cv):
        why = "The test rows give" if "n_test" in metrics else "There are no test rows, and so"
        detail = f"{context}. {why} no {metric.title}.{selected}"
        return Findings(f"It keeps {account.kept}.", detail, notes=notes)

    def is_ahead(estimate: Estimate | None, prefix: str) -> bool:
        if estimate is None:
            return False
        worst = min(map(metric.merit, (estimate.low, estimate.high)))
        return bool(worst > metric.merit(metrics[f"{prefix}baseline_{metric.name}"]))

    title = capital(metric.title) if test else f"Cross-validated {metric.title}"
    headline = f"{title} {metric.with_interval(main)} with {account.kept}"
    baseline = metric.text(metrics[f"{'' if test else 'cv_'}baseline_{metric.name}"])
    rows = f"{metrics['n_test']:,} test rows" if test else f"{metrics['n_train']:,} held-out rows"
    detail = f"{context}; {rows}, on which guessing scores {baseline}."
    if test and cv:
        detail += f" Cross-validated on the training rows, it scores {metric.with_interval(cv)}."
        notes += disagreement(metric, cv, test)
    if not (is_ahead(test, "") or is_ahead(cv, "cv_")):
        headline += ": not measurably better than guessing"
    if account.neglects_rare_classes and metrics.get("accuracy", 1) > main.value + _NEGLECT:
        cure = Cure("to find more of them, use {}", "classifier.class_weight", "balanced")
        notes.append(advise("The classifier gives little weight to the rare classes.", cure))
    return Findings(
        f"{headline}.", detail + _beside(metrics, account, metric) + selected, notes=notes
    )


def _estimate(metrics: dict[str, Any], name: str) -> Estimate | None:
    if name not in metrics:
        return None
    return Estimate(metrics[name], metrics[f"{name}_low"], metrics[f"{name}_high"], math.nan)


def _beside(metrics: dict[str, Any], account: Account, metric: Metric) -> str:
    """What an expert would ask next."""
    text = ""
    if "r2" in metrics and metric.name != "r2":
        text += f" R² is {metrics['r2']:z.4f}."
    if "interval_half_width" in metrics:
        text += f" Nine in ten predictions should be within {metrics['interval_half_width']:.3g}."
    if account.positive and metric.name == "average_precision":
        text += f" The class to find is {account.positive}."
    if "roc_auc" in metrics and metric.name == "balanced_accuracy":
        text += f" Its ROC AUC is {metrics['roc_auc']:.4f}."
    return text


def _unfamiliar(metrics: dict[str, Any]) -> list[str]:
    count, n_test = metrics.get("n_unfamiliar", 0), metrics.get("n_test", 0)
    note = f"{count:,} of {n_test:,} test rows are unlike the training rows. Check how they differ."
    return [note] * (count > max(2, _MANY_UNFAMILIAR * n_test))
