"""A single model, in words."""

import math
from typing import Any

from lowdim.errors import Cure, advise, listing, spell
from lowdim.evaluation.metric import Metric
from lowdim.evaluation.statistics import Estimate
from lowdim.evaluation.tasks import METRICS
from lowdim.pipeline.catalogue import AUTO, Catalogue, Params
from lowdim.report.findings.base import Findings, capital, disagreement
from lowdim.search.decision import Evidence
from lowdim.views.account import Account

_NEGLECT = 0.05  # by which accuracy is above balanced accuracy
_LEAST_TEST_ROWS = 10  # for their score to be the headline
_LEAST_AFTER_A_SEARCH = 30
_LEAST_FOR_A_SIGNAL = 20  # training rows
_MANY_UNFAMILIAR = 0.15  # of the test rows


def explain(
    metrics: dict[str, Any], account: Account, params: Params, evidence: Evidence | None
) -> Findings:
    context = f"Reducer {params['reducer']['name']}"
    if "explained_variance" in metrics:
        context += f", explained variance {metrics['explained_variance']:.4f}"
    selected = f" Selected features: {listing(account.selected, 8)}." if account.selected else ""
    notes = _unfamiliar(metrics)
    if account.metric is None or account.role is None:
        detail = f"{context}. There are no labels, so there is no score."
        if "label" in params["dataset"]:
            detail = advise(detail, Cure("name any with {}", "dataset.label"))
        return Findings(f"It keeps {account.kept}.", detail, notes=notes)

    metric, context = account.metric, f"{context}; {account.role} {params[account.role]['name']}"
    test, cv = (_estimate(metrics, prefix + metric.name) for prefix in ("", "cv_"))
    least = _LEAST_AFTER_A_SEARCH if evidence else _LEAST_TEST_ROWS
    by_test = bool(test) and not (cv and metrics["n_test"] < least)
    if not (main := test if by_test else cv):
        why = "The test rows give" if "n_test" in metrics else "There are no test rows, and so"
        detail = f"{context}. {why} no {metric.title}.{selected}"
        return Findings(f"It keeps {account.kept}.", detail, notes=notes)

    title = capital(metric.title) if by_test else f"Cross-validated {metric.title}"
    headline = f"{title} {metric.with_interval(main)} with {account.kept}"
    baseline = metrics[f"{'' if by_test else 'cv_'}baseline_{metric.name}"]
    rows = f"{metrics['n_test']:,} test" if by_test else f"{metrics['n_train']:,} training"
    detail = f"{context}; {rows} rows, on which guessing scores {metric.text(baseline)}."
    detail += _beside(metrics, account, metric) if by_test else ""
    if "interval_half_width" in metrics:
        half = METRICS["mae"].text(metrics["interval_half_width"])
        detail += f" Nine in ten predictions should be within {half} of the true value."
    if test and cv and by_test:
        how = "With the choice made again in each fold" if evidence else "Cross-validated"
        detail += f" {how} on the training rows, it scores {metric.with_interval(cv)}."
        notes += disagreement(metric, cv, test)
    elif test and cv:
        detail += f" On the {metrics['n_test']} test row(s) it scores {metric.text(test.value)}."
    if evidence and not by_test:
        detail += " The cross-validation makes the whole choice again in each fold."
    differing = []
    if evidence and evidence.has_signal and test and not cv:
        notes += (differing := disagreement(metric, evidence.validation.estimate, test))
    is_ahead = metric.merit(main.value) > metric.merit(baseline) and not differing
    if not account.ahead and not (evidence and evidence.has_signal and is_ahead):
        headline += ": not measurably better than guessing"
        if evidence and not evidence.has_signal:
            is_moot = metrics["n_train"] < _LEAST_FOR_A_SIGNAL or main.value == 1
            headline = f"It found no signal{' in so few rows' * is_moot}. {headline}"
    elif not account.ahead:
        detail += " The search finds a signal, which this score alone cannot show."
    elif by_test and "test" not in account.ahead:
        detail += " That is better than guessing, which the test rows alone cannot show."
    notes += _hints(metrics, account, params, main)
    return Findings(f"{headline}.", detail + selected, notes=notes)


def pointers(account: Account) -> dict[str, str]:
    """For the page, by the sections that say more."""
    counts = " and ".join(
        f"{n:,} of {total:,} {rows} rows" for rows, (n, total) in account.misses.items()
    )
    verdict = "fall outside their 90% interval" if account.role == "regressor" else "are wrong"
    return {
        "map": f"{counts} {verdict}." * bool(counts),
        "importance": f"The features that matter most: {listing(map(repr, account.leading[:5]))}."
        * bool(account.leading and account.ahead),
    }


def _hints(metrics: dict[str, Any], account: Account, params: Params, main: Estimate) -> list[str]:
    """Of settings that may hold this model back, or that do not reach it."""
    hints, count = [], metrics["n_components"]
    if account.neglects_rare_classes and metrics.get("accuracy", 1) > main.value + _NEGLECT:
        cure = Cure("to find more of them, use {}", "classifier.class_weight", "balanced")
        hints.append(advise("The classifier gives little weight to the rare classes.", cure))
    (other,) = {"classifier", "regressor"} - {account.role}
    if params[other]["name"] != AUTO and params[other] != Catalogue().usual(other):
        labels = "classes" if other == "regressor" else "a quantity"
        cause = f"The labels are {labels}, so {spell(other, params[other]['name'])} plays no part."
        hints.append(advise(cause, Cure("choose the model with {}", str(account.role))))
    by_share = isinstance(params["reducer"].get("n_components"), float)
    if by_share and count <= min(3, metrics["n_features"] / 10) and not params["study"]["_target_"]:
        cause = (
            f"Most of the variance is in {count} component(s), but fainter ones may predict more."
        )
        hints.append(advise(cause, Cure("find out with {}", "reducer.n_components", AUTO)))
    return hints


def _estimate(metrics: dict[str, Any], name: str) -> Estimate | None:
    if name not in metrics:
        return None
    return Estimate(metrics[name], metrics[f"{name}_low"], metrics[f"{name}_high"], math.nan)


def _beside(metrics: dict[str, Any], account: Account, metric: Metric) -> str:
    """What an expert would ask next."""
    text = ""
    if "r2" in metrics and metric.name != "r2":
        text += f" R² is {metrics['r2']:z.4f}."
    if account.positive and metric.name == "average_precision":
        text += f" The class to find is {account.positive}."
    if "roc_auc" in metrics and metric.name == "balanced_accuracy":
        text += f" Its ROC AUC is {metrics['roc_auc']:.4f}."
    return text


def _unfamiliar(metrics: dict[str, Any]) -> list[str]:
    count, n_test = metrics.get("n_unfamiliar", 0), metrics.get("n_test", 0)
    note = f"{count:,} of {n_test:,} test rows are unlike the training rows. Check how they differ."
    return [note] * (count > max(2, _MANY_UNFAMILIAR * n_test))
