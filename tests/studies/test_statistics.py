import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from lowdim.evaluation import scores
from lowdim.evaluation.statistics import Accuracy, holm, paired_p_value
from lowdim.search.choosing import first_good_enough
from lowdim.search.outcomes import Score
from lowdim.studies.compare import _against_leader


@given(st.integers(0, 300), st.integers(1, 300))
def test_the_interval_is_wilsons(right, wrong):
    ours = Accuracy.of(np.repeat([True, False], [right, wrong]))
    theirs = stats.binomtest(right, right + wrong).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=1e-12)


@pytest.mark.parametrize("rows_per_group", [1, 10])
def test_intervals_cover_at_their_rate_even_when_rows_come_in_groups(rows_per_group):
    rng, groups = np.random.default_rng(0), np.arange(300) // rows_per_group
    covered = []
    for _ in range(2000):
        correct = rng.random(300) < rng.beta(2, 0.5, 300)[groups]
        accuracy = Accuracy.of(correct, groups)
        covered.append(accuracy.low <= 0.8 <= accuracy.high)
    assert 0.935 < np.mean(covered) < 0.975


def test_the_paired_test_is_mcnemars_exact_one():
    a, b = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], [15, 4, 70, 11], axis=1).astype(bool)
    assert paired_p_value(a, b) == pytest.approx(stats.binomtest(4, 19).pvalue)
    assert paired_p_value(a, a) == 1


def test_groups_flip_their_signs_whole():
    gaps = np.array([3, 2, 2, -1, 4, 1])
    signs, groups = np.repeat(gaps > 0, np.abs(gaps)), np.repeat(np.arange(6), np.abs(gaps))
    exact = stats.permutation_test((gaps,), np.sum, permutation_type="samples").pvalue
    assert paired_p_value(signs, ~signs, groups) == pytest.approx(exact)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6], 4) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("rows_per_group", [1, 10])
@pytest.mark.parametrize("independent", [True, False])
def test_equal_candidates_are_rarely_told_apart_and_a_worse_one_is(independent, rows_per_group):
    rng, groups = np.random.default_rng(0), np.arange(500) // rows_per_group

    def verdicts(skills):
        luck = rng.normal(0, 0.08, (len(skills), 500))[:, groups]
        correct = rng.random(luck.shape) < np.array(skills)[:, None] + luck
        found = {i: Score(row, groups, Accuracy.of(row)) for i, row in enumerate(correct)}
        leader = 0 if independent else int(correct.sum(axis=1).argmax())
        return {row.verdict for row in _against_leader(found, leader, independent).values()}

    assert np.mean([bool(verdicts([0.7] * 6) & {"worse", "better"}) for _ in range(600)]) < 0.06
    assert np.mean(["worse" in verdicts([0.7, 0.7, 0.55]) for _ in range(100)]) > 0.9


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
    assert scores.class_averages(report) == pytest.approx(
        {
            "balanced_accuracy": metrics.balanced_accuracy_score(actual, predicted),
            "macro_f1": metrics.f1_score(actual, predicted, average="macro"),
        }
    )


def test_the_fewest_within_a_standard_error_or_a_loss():
    curve = [Accuracy.of(np.arange(100) < right) for right in (70, 86, 88, 90, 89)]  # error 0.03
    assert [first_good_enough(curve, loss) for loss in (None, 0, 0.04)] == [2, 3, 1]
