"""Each metric against scikit-learn, and its intervals and tests by simulation."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics

from lowdim.evaluation import scores
from lowdim.evaluation.predictions import Predictions
from lowdim.evaluation.statistics import holm, mcnemar, wilson
from lowdim.evaluation.tasks import METRICS, Task
from lowdim.search.choosing import fewest_enough
from lowdim.search.scoring import beats_guessing
from lowdim.studies.compare import _against_leader

ACCURACY = METRICS["accuracy"]
BOOTSTRAPPED = [name for name in METRICS if name != "accuracy"]


def hits(correct, groups=None):
    return Predictions(np.ones(len(correct), int), correct.astype(int), groups=groups)


def scored(name, predictions):
    return Task(np.arange(2 * (not METRICS[name].is_for_numbers)), 1, METRICS[name]).score(
        predictions
    )


def simulated(name, rng, n_rows, rows_per_group=1, skills=(1.5,), shares=(0.8, 0.2)):
    """One model for each skill. A group shares its truth, and most of each model's luck."""
    groups = np.arange(n_rows) // rows_per_group

    def luck(*shape):
        shared, own = rng.normal(size=(2, n_rows, *shape))
        return 0.8 * shared[groups] + 0.6 * own

    if METRICS[name].is_for_numbers:
        actual = rng.normal(size=n_rows)[groups]
        guesses = ((skill * actual + luck()) * (skill or 0.3) / (skill**2 + 1) for skill in skills)
        return [Predictions(actual, guess, groups=groups) for guess in guesses]
    actual = rng.choice(len(shares), n_rows, p=shares)[groups]
    tables = [skill * np.eye(len(shares))[actual] + luck(len(shares)) for skill in skills]
    return [
        Predictions(actual, table.argmax(axis=1), table, special.softmax(table, axis=1), groups)
        for table in tables
    ]


@pytest.mark.parametrize("shares", [(0.7, 0.3), (0.5, 0.3, 0.2)])
def test_the_values_are_scikit_learns(shares):
    (found,) = simulated("accuracy", rng := np.random.default_rng(0), 200, shares=shares)
    chances = special.softmax(found.scores.round(), axis=1)  # with ties
    found = replace(found, scores=chances, probabilities=chances)
    y, said = found.actual, found.predicted
    truth, ranked = (y, chances[:, 1]) if len(shares) == 2 else (np.eye(3)[y], chances)
    (numbers,) = simulated("rmse", rng, 200)
    pair = numbers.actual, numbers.predicted
    assert {
        m.name: m.value(numbers if m.is_for_numbers else found) for m in METRICS.values()
    } == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, said),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, said),
            "macro_f1": metrics.f1_score(y, said, average="macro"),
            "roc_auc": metrics.roc_auc_score(truth, ranked),
            "average_precision": metrics.average_precision_score(truth, ranked),
            "log_loss": metrics.log_loss(y, chances),
            "rmse": metrics.root_mean_squared_error(*pair),
            "mae": metrics.mean_absolute_error(*pair),
            "r2": metrics.r2_score(*pair),
        }
    )


@given(st.integers(0, 300), st.integers(1, 300))
def test_the_interval_of_accuracy_is_wilsons(right, wrong):
    ours = ACCURACY.estimate(hits(np.repeat([True, False], [right, wrong])))
    theirs = stats.binomtest(right, right + wrong).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=1e-12)


@pytest.mark.parametrize("rows_per_group", [1, 10])
def test_intervals_of_accuracy_cover_even_when_rows_come_in_groups(rows_per_group):
    rng, groups = np.random.default_rng(0), np.arange(300) // rows_per_group
    draws = (rng.random(300) < rng.beta(2, 0.5, 300)[groups] for _ in range(2000))
    found = [ACCURACY.estimate(hits(correct, groups)) for correct in draws]
    assert 0.935 < np.mean([e.low <= 0.8 <= e.high for e in found]) < 0.975


@pytest.mark.parametrize("name", BOOTSTRAPPED)
@pytest.mark.parametrize(("n_rows", "rows_per_group"), [(20, 1), (150, 1), (150, 5)])
def test_bootstrap_intervals_cover(name, n_rows, rows_per_group):
    rng, metric = np.random.default_rng(0), METRICS[name]
    truth = metric.value(simulated(name, rng, 200_000)[0])
    samples = (simulated(name, rng, n_rows, rows_per_group)[0] for _ in range(300))
    found = [metric.estimate(p) for p in samples if len(np.unique(p.actual)) > 1]
    assert (
        0.91 < np.mean([e.low <= truth <= e.high for e in found]) < (0.99 if n_rows > 20 else 1.1)
    )


@pytest.mark.parametrize("name", METRICS)
def test_repeating_the_same_folds_does_not_narrow_an_interval(name):
    (once,) = simulated(name, np.random.default_rng(0), 80)
    arrays = {k: v for k, v in vars(once).items() if isinstance(v, np.ndarray)}
    thrice = Predictions(**{k: np.concatenate([v] * 3) for k, v in arrays.items()}, rounds=3)
    first, second = (vars(METRICS[name].estimate(p)) for p in (once, thrice))
    assert second == pytest.approx(first, rel=0.01)


def test_the_paired_test_of_accuracy_is_mcnemars_exact_one():
    a, b = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], [15, 4, 70, 11], axis=1).astype(bool)
    assert ACCURACY.p_value(hits(a), hits(b)) == pytest.approx(stats.binomtest(4, 19).pvalue)
    assert ACCURACY.p_value(hits(a), hits(a)) == 1


def test_groups_flip_their_signs_whole():
    gaps = np.array([3, 2, 2, -1, 4, 1])
    signs, groups = np.repeat(gaps > 0, np.abs(gaps)), np.repeat(np.arange(6), np.abs(gaps))
    exact = stats.permutation_test((gaps,), np.sum, permutation_type="samples").pvalue
    assert mcnemar(signs, ~signs, groups) == pytest.approx(exact)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6], 4) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("name", BOOTSTRAPPED)
@pytest.mark.parametrize("rows_per_group", [1, 5])
def test_the_paired_bootstrap_holds_its_rate_and_finds_a_gap(name, rows_per_group):
    rng = np.random.default_rng(0)

    def rejects(times, *skills):
        pairs = (simulated(name, rng, 150, rows_per_group, skills) for _ in range(times))
        return np.mean([METRICS[name].p_value(*pair) < 0.05 for pair in pairs])

    assert rejects(250, 1.5, 1.5) < 0.085 and rejects(30, 3, 0.5) > 0.7


@pytest.mark.parametrize("rows_per_group", [1, 10])
@pytest.mark.parametrize("independent", [True, False])
def test_equal_candidates_are_rarely_told_apart_and_a_worse_one_is(independent, rows_per_group):
    rng, groups = np.random.default_rng(0), np.arange(500) // rows_per_group

    def verdicts(skills):
        luck = rng.normal(0, 0.08, (len(skills), 500))[:, groups]
        correct = rng.random(luck.shape) < np.array(skills)[:, None] + luck
        found = {i: scored("accuracy", hits(row, groups)) for i, row in enumerate(correct)}
        leader = 0 if independent else int(correct.sum(axis=1).argmax())
        return {row.verdict for row in _against_leader(found, leader, independent).values()}

    assert np.mean([bool(verdicts([0.7] * 6) & {"worse", "better"}) for _ in range(600)]) < 0.06
    assert np.mean(["worse" in verdicts([0.7, 0.7, 0.55]) for _ in range(100)]) > 0.9


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("rows_per_group", [1, 5])
def test_the_best_of_many_guesses_is_no_signal_and_skill_is(name, rows_per_group):
    rng = np.random.default_rng(0)

    def has_signal(*skills):
        found = simulated(name, rng, 200, rows_per_group, skills, (0.7, 0.3))
        best = max((scored(name, p) for p in found), key=lambda score: score.merit)
        return beats_guessing(best, len(skills))

    assert np.mean([has_signal(*[0] * 10) for _ in range(150)]) < 0.03
    assert np.mean([has_signal(4, *[0] * 9) for _ in range(20)]) > 0.7


@pytest.mark.parametrize("name", METRICS)
def test_no_answer_that_ignores_the_rows_beats_the_baseline(name):
    (found,), metric = simulated(name, rng := np.random.default_rng(0), 40), METRICS[name]
    if metric.is_for_numbers:
        constants = (np.full(40, value) for value in np.linspace(-1, 1, 201))
        values = [metric.value(replace(found, predicted=constant)) for constant in constants]
    else:
        values = []
        for share in (0, 0.1, found.actual.mean(), 0.5, 1):
            chances = np.tile([1 - share, share], (40, 1))
            draws = (rng.random((40, 2)) for _ in range(400))
            guesses = (
                replace(found, predicted=1 * (r[:, 0] < share), scores=r, probabilities=chances)
                for r in draws
            )
            values.append(np.mean([metric.value(guess) for guess in guesses]))
    assert max(values, key=metric.merit) == pytest.approx(metric.baseline(found), abs=0.015)


def test_two_estimates_of_one_score_rarely_disagree():
    counts = np.random.default_rng(0).binomial([60, 15], 0.85, (3000, 2))
    assert np.mean([wilson(a / 60, 60).differs_from(wilson(b / 15, 15)) for a, b in counts]) < 0.06
    assert wilson(0.98, 60).differs_from(wilson(0.6, 15))


def test_class_scores_are_scikit_learns():
    actual, predicted = np.random.default_rng(0).choice(list("abc"), (2, 90), p=[0.6, 0.3, 0.1])
    classes = np.unique(actual)
    counts = scores.confusion(actual, predicted, classes)
    report = scores.class_report(counts, classes)
    assert counts.tolist() == metrics.confusion_matrix(actual, predicted).tolist()
    expected = metrics.precision_recall_fscore_support(actual, predicted)
    assert np.allclose(
        [[row[n] for row in report] for n in ("precision", "recall", "f1", "support")], expected
    )


def test_the_fewest_within_a_standard_error_a_cap_or_a_loss():
    def chosen(scores, *losses):
        found = [
            SimpleNamespace(validation=score, n_components=i) for i, score in enumerate(scores)
        ]
        return [fewest_enough(found, loss) for loss in losses]

    curve = [scored("accuracy", hits(np.arange(100) < n)) for n in (70, 86, 88, 89, 90)]
    assert chosen(curve, None, 0, 0.04) == [3, 4, 1]  # the standard error is 0.03
    curve = [scored("accuracy", hits(np.arange(10_000) < n)) for n in (8950, 8980, 9000)]
    assert chosen(curve, None, 0.01) == [1, 0]  # and here 0.003
    noise = np.random.default_rng(0).normal(size=100)  # 7%
    for unit in (1e-9, 1, 1e9):
        errors = (Predictions(0 * noise, unit * size * noise) for size in (2, 1.04, 1.005, 1, 1.01))
        assert chosen([scored("rmse", found) for found in errors], None, 0, 0.2) == [2, 3, 1]


def test_the_usual_metric_follows_the_labels():
    for labels, name in (
        ([0, 0, 0, 1], "accuracy"),
        ([0] * 4 + [1], "balanced_accuracy"),
        ([0.0, 1.0], "rmse"),
    ):
        assert Task.of(np.array(labels)).metric.name == name
