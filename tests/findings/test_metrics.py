import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import GammaRegressor, LogisticRegression, PoissonRegressor
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier

import pdreport
from pdreport.arrays import roundest
from pdreport.findings.metrics import Scored
from pdreport.site.pages import card_readme
from tests.support import uniform_table


def figures(task, predicted, truth, weights):
    names = tuple(map(str, range(predicted.shape[1])))
    return {
        metric.key: metric.estimate
        for metric in Scored(
            task, names, predicted, truth, weights, np.ones(len(weights), int), selected=predicted > 0.5
        ).metrics()
    }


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
        "selection_rate": np.average(p > 0.5, weights=w),
        "false_positive_rate": 1 - metrics.recall_score(1 - y, p <= 0.5, sample_weight=w),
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
    ("low", "high", "expected"), [(29_987, 30_020, 30_000), (-0.02, 0.01, 0), (12, 12.9, 12), (0.3141, 0.3168, 0.315)]
)
def test_a_cut_is_as_round_as_its_gap_allows(low, high, expected):
    assert roundest(*np.array([[low], [high], [low]])) == expected


@pytest.mark.parametrize("positives", [1, 2, 5, 20])
def test_the_auc_interval_holds_with_few_positives(positives):
    rng, y = np.random.default_rng(0), (np.arange(200) < positives) * 1.0
    found = [figures("score", (rng.normal(size=200) + 1.19 * y)[:, None], y[:, None], np.ones(200)) for _ in range(300)]
    assert np.mean([each["roc_auc"].low <= 0.8 <= each["roc_auc"].high for each in found]) >= 0.93


def rare_outcome():
    X = uniform_table(3000, 2)
    return X, np.where(np.random.default_rng(1).random(3000) < 0.08 * np.exp(X.x0), "yes", "no")


def values(report):
    return {metric.key: metric.estimate.value for metric in report.evaluation.metrics}


@pytest.mark.parametrize("label", ["yes", "no"])
@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.1),
        TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=10),
        KNeighborsClassifier(2),
    ],
)
def test_decisions_are_the_models_own_whichever_class_is_reported(model, label):
    X, y = rare_outcome()
    decided = model.fit(X, y).predict(X)
    report = pdreport.analyze(model, X, y, classes=label, rows=300, allow_mismatch=True)
    assert values(report)["accuracy"] == pytest.approx(np.mean(decided == y))
    assert values(report)["recall"] == pytest.approx(recall := metrics.recall_score(y, decided, pos_label=label))
    assert f"value: {round(recall, 6)}" in card_readme(report)


def test_a_given_threshold_takes_the_place_of_the_models():
    X, y = rare_outcome()
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.1).fit(X, y)
    assert pdreport.analyze(model, X, y).model.threshold == 0.1
    report = pdreport.analyze(model, X, y, threshold=0.15)
    assert values(report)["selection_rate"] == pytest.approx(np.mean(model.predict_proba(X)[:, 1] >= 0.15))
    with pytest.raises(pdreport.InputError, match="between 0 and 1"):
        pdreport.analyze(model, X, y, threshold=15)


def test_hard_voting_has_no_log_loss():
    X, y = rare_outcome()
    model = VotingClassifier([("a", KNeighborsClassifier(1)), ("b", KNeighborsClassifier(3))]).fit(X, y)
    assert "log_loss" not in values(pdreport.analyze(model, X, y, rows=50))


def test_an_interval_that_rests_on_few_rows_is_not_shown():
    X = uniform_table(12, 2)
    report = pdreport.analyze(lambda t: t.x0.to_numpy(), X, X.x0 + X.x1 / 3)
    assert not any(metric.sure for metric in report.evaluation.metrics)
    assert "(" not in next(line for line in card_readme(report).splitlines() if line.startswith("| RMSE"))


@pytest.mark.parametrize(
    ("model", "power"),
    [
        (lambda: PoissonRegressor(alpha=0), 1),
        (lambda: GammaRegressor(alpha=0), 2),
        (
            lambda: pytest.importorskip("lightgbm").LGBMRegressor(
                objective="tweedie", tweedie_variance_power=1.3, n_estimators=20, verbose=-1
            ),
            1.3,
        ),
        (lambda: pytest.importorskip("xgboost").XGBRegressor(objective="reg:gamma", n_estimators=10), 2),
    ],
)
def test_a_model_of_counts_or_amounts_gets_deviance_and_ratios(model, power):
    rng = np.random.default_rng(0)
    X = uniform_table(1000, 2).assign(x1=lambda t: (t.x1 > 0) * 1)
    years = pd.Series(rng.uniform(0.2, 1, 1000))
    y = years * rng.gamma(4, np.exp(X.x0 + 0.7 * X.x1) / 4)
    model = model()
    rates = model.fit(X, y / years, sample_weight=years).predict(X)
    report = pdreport.analyze(model, X.assign(years=years), y, exposure="years")
    given = {"sample_weight": years, "power": power}
    assert values(report)["deviance"] == pytest.approx(metrics.mean_tweedie_deviance(y / years, rates, **given), 1e-4)
    assert values(report)["deviance_explained"] == pytest.approx(
        metrics.d2_tweedie_score(y / years, rates, **given), 1e-4
    )
    ratio = model.predict(X.assign(x1=1)).mean() / model.predict(X.assign(x1=0)).mean()
    assert f"average by {ratio:.3g}." in report.by_name["x1"].lead.sentence and "calibration.png" in card_readme(report)
