import numpy as np
import pytest
from sklearn import metrics

from pdreport.arrays import roundest
from pdreport.findings.metrics import Scored


def figures(task, predicted, truth, weights):
    names = tuple(map(str, range(predicted.shape[1])))
    return {metric.key: metric.estimate for metric in Scored(task, names, predicted, truth, weights).metrics()}


def draw(seed, rows=400):
    rng = np.random.default_rng(seed)
    chance = rng.uniform(0.02, 0.98, rows).round(2)
    return chance, (rng.random(rows) < chance) * 1.0, rng.uniform(0.5, 3, rows)


def test_binary_metrics_equal_scikit_learns():
    p, y, w = draw(0)
    expected = {
        "roc_auc": metrics.roc_auc_score(y, p, sample_weight=w),
        "log_loss": metrics.log_loss(y, p, sample_weight=w),
        "brier_score": metrics.brier_score_loss(y, p, sample_weight=w),
        "accuracy": metrics.accuracy_score(y, p > 0.5, sample_weight=w),
        "precision": metrics.precision_score(y, p > 0.5, sample_weight=w),
        "recall": metrics.recall_score(y, p > 0.5, sample_weight=w),
    }
    found = figures("binary", p[:, None], y[:, None], w)
    assert {key: figure.value for key, figure in found.items()} == pytest.approx(expected)


def test_regression_metrics_equal_scikit_learns():
    p, y, w = draw(1)
    found = figures("regression", p[:, None], y[:, None], w)
    assert found["r2"].value == pytest.approx(metrics.r2_score(y, p, sample_weight=w))
    assert found["rmse"].value == pytest.approx(metrics.root_mean_squared_error(y, p, sample_weight=w))
    assert found["mae"].value == pytest.approx(metrics.mean_absolute_error(y, p, sample_weight=w))


def test_multiclass_metrics_equal_scikit_learns():
    rng = np.random.default_rng(2)
    p = rng.dirichlet([1, 1, 1], 300)
    y = (rng.random((300, 1)) > p.cumsum(axis=1)).sum(axis=1)
    found = figures("multiclass", p, np.eye(3)[y], np.ones(300))
    assert found["roc_auc"].value == pytest.approx(metrics.roc_auc_score(y, p, multi_class="ovr"))
    assert found["log_loss"].value == pytest.approx(metrics.log_loss(y, p))


@pytest.mark.parametrize(("task", "key"), [("binary", "roc_auc"), ("binary", "accuracy"), ("regression", "r2")])
def test_intervals_cover_the_truth_about_95_times_in_100(task, key):
    def figure(seed, rows):
        p, y, w = draw(seed, rows)
        return figures(task, p[:, None], y[:, None], w)[key]

    truth = figure(0, 300_000).value
    covered = [found.low <= truth <= found.high for found in (figure(seed, 400) for seed in range(1, 301))]
    assert 0.91 <= np.mean(covered) <= 0.985


@pytest.mark.parametrize(
    ("low", "high", "expected"), [(29_987, 30_020, 30_000), (-0.02, 0.01, 0), (12, 13, 12), (0.3141, 0.3168, 0.315)]
)
def test_a_cut_is_as_round_as_its_gap_allows(low, high, expected):
    assert roundest(low, high, low) == expected
