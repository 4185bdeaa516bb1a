import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import pdreport
from pdreport.findings.statistics import student
from pdreport.site.pages import report_site
from pdreport.site.words.alarms import notices
from pdreport.site.words.voice import Voice
from tests.benchmarks import errors
from tests.support import effect_of, rows_matching, uniform_table


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([25, 300, 3000]))
def test_bands_cover_every_labelled_row_once_and_hold_its_weighted_rates(seed, rows):
    rng = np.random.default_rng(seed)
    X = uniform_table(rows, 1, seed).assign(
        zeros=np.where(rng.random(rows) < 0.7, 0, rng.lognormal(5, 1, rows)),
        count=rng.poisson(2, rows),
        level=rng.choice(["a", "b", "c", None], rows, p=[0.6, 0.37, 0.02, 0.01]),
        w=rng.uniform(0.5, 2, rows),
        years=rng.uniform(0.1, 1, rows),
    )
    X["x0"] = X.x0.mask(rng.random(rows) < 0.1)
    X.loc[:1, "level"] = "secret"

    def model(t):
        return np.exp(t.x0.fillna(0) + t["count"] / 9).to_numpy()

    y = pd.Series(rng.poisson(model(X) * X.years) * 1.0).mask(rng.random(rows) < 0.1)
    report = pdreport.analyze(model, X, y, weights="w", exposure="years", rows=20, allow_mismatch=True)
    for _, effect in report.effects():
        inside = np.array([rows_matching(X, map(vars, band.conditions)) & y.notna() for band in effect.observed])
        assert (inside.sum(axis=0) == y.notna()).all() and "secret" not in repr(effect.observed)
        for band, own in zip(effect.observed, inside, strict=True):
            sizes = (X.w * X.years)[own]
            assert band.rows == own.sum() >= 5
            assert band.off != (band.observed.low <= band.predicted <= band.observed.high)
            assert band.observed.value == pytest.approx((X.w * y)[own].sum() / sizes.sum())
            assert band.predicted == pytest.approx(np.average(model(X)[own], weights=sizes))


def test_a_bands_interval_is_students_and_the_sentence_names_where_the_model_is_off():
    X = uniform_table(3000, 1).assign(plan=np.resize([*"abc"], 3000))
    y = X.x0 + 0.5 * (X.plan == "b") + np.random.default_rng(1).normal(size=3000)
    report = pdreport.analyze(lambda t: t.x0.to_numpy(), X, y)
    bands = effect_of(report, "plan").observed
    expected = stats.ttest_1samp((y - X.x0)[X.plan == "a"], 0).confidence_interval(1 - 0.02 / 6)
    assert (bands[0].error.low, bands[0].error.high) == pytest.approx(tuple(expected), abs=0.005)
    assert [band.off for band in bands] == [False, True, False]
    assert (
        "too low by more than chance in 1 of 3 bands. One is where plan is b"
        in report_site(report).pages["features/small.md"]
    )
    assert [student(freedom) for freedom in (2, 4, 30)] == pytest.approx(stats.t.ppf(0.975, [2, 4, 30]), rel=0.011)


@pytest.mark.parametrize("task", errors.TASKS)
def test_a_biased_region_is_recovered_and_a_right_model_has_no_weak_spot(task):
    assert all(errors.spot_trial(task, seed, True)["recovered"] for seed in range(3))
    assert not any(errors.spot_trial(task, seed, False)["false spot"] for seed in range(3))


def test_weak_spots_come_worst_first_with_their_rows_means():
    X = uniform_table(8000, 4)
    y = X.x0 + 2 * (X.x1 > 0.8) - (X.x2 < -0.7) + np.random.default_rng(1).normal(size=8000)
    spots = pdreport.analyze(lambda t: t.x0.to_numpy(), X, y, rows=50).evaluation.weak_spots
    assert [[(c.feature, c.op, c.value) for c in spot.conditions] for spot in spots] == [
        [("x1", ">", 0.8)],
        [("x2", "<=", -0.7)],
    ]
    for spot in spots:
        inside = rows_matching(X, map(vars, spot.conditions))
        assert (spot.rows, spot.observed.value, spot.predicted) == pytest.approx(
            (inside.sum(), y[inside].mean(), X.x0[inside].mean())
        )


def test_one_row_that_makes_most_of_the_error_is_told_and_exported(tmp_path):
    X = uniform_table(400, 2)
    y = 9 * X.x0 + np.random.default_rng(1).normal(size=400) - 40 * (X.index == 123)
    report = pdreport.analyze(lambda t: 9 * t.x0.to_numpy(), X, y.to_numpy(), export_rows=tmp_path / "rows.csv")
    squares = (y - 9 * X.x0) ** 2
    assert (
        f"Just 1 of the 400 labelled rows makes {squares[123] / squares.sum():.0%}"
        in report_site(report).pages["accuracy.md"]
    )
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert rows.row.tolist() == [123] and rows.change[0] == pytest.approx(squares[123] ** 0.5)
    assert report.evaluation.weak_spots == []


@pytest.mark.parametrize("weight", ["balanced", None])
def test_an_overall_level_that_is_off_is_said_on_the_overview(weight):
    X = uniform_table(3000, 2)
    y = np.random.default_rng(1).random(3000) < 0.24 + 0.2 * X.x0
    model = LogisticRegression(class_weight=weight).fit(X, y)
    said = f"predicts {model.predict_proba(X)[:, 1].mean():.0%} against {y.mean():.0%} observed"
    page = report_site(pdreport.analyze(model, X, y)).pages["index.md"]
    assert ("is too high: on average" in page) == (said in page) == bool(weight)


def test_a_model_that_is_too_sure_is_shown_so_by_a_band_in_which_it_overshoots():
    """Its lowest and highest chances are borne out, so neither end shows the fault."""
    X = pd.DataFrame({"x": np.linspace(-12, 12, 2000)})
    y = (np.random.default_rng(0).random(2000) < expit(X.x.to_numpy())) * 1
    report = pdreport.analyze(lambda t: expit(3 * t.x), X, y, probabilities=True, grid=8)
    (notice,) = (one for one in notices(Voice(report)) if "too sure" in one.title)
    predicted, observed = map(float, re.findall(r"([\d.]+)%", notice.facts))
    assert "one band" in notice.facts and abs(predicted - 50) > abs(observed - 50) + 10
    assert Voice(report).levels(report.outputs[0].name, [7e-13, 0]) == ["under 0.000001%", "0%"]


def test_a_right_model_is_not_called_too_sure_on_few_rows():
    def alarms(seed):
        X = pd.DataFrame({"x": np.random.default_rng(seed).uniform(0.2, 0.8, 120)})
        y = (np.random.default_rng([seed, 1]).random(120) < X.x.to_numpy()) * 1
        return [one.kind for one in pdreport.analyze(lambda t: t.x, X, y, probabilities=True, grid=4).alarms]

    assert sum("too-sure" in alarms(seed) for seed in range(15)) <= 1
