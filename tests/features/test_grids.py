import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.inspection import partial_dependence

import pdreport
from pdreport.features.grids import make_axis
from tests.support import churn_model, churn_table, effect_of, plain_loop


def grid_of(values, size=40, **options):
    return make_axis(pd.Series(values, name="x"), size, as_levels=False, least_rows=5, **options).grid


def test_friedman_curves_equal_scikit_learns_and_nothing_is_hidden():
    X, y = make_friedman1(1000, 10, random_state=42)
    model = GradientBoostingRegressor(random_state=42).fit(X, y)
    report = pdreport.analyze(model, X)
    for index, (name, curves) in enumerate(pdreport.ice(model, X).items()):
        theirs = partial_dependence(model, X, [index], kind="both", method="brute", custom_values={index: curves.grid})
        np.testing.assert_allclose(curves.ice, theirs["individual"], atol=1e-9)
        np.testing.assert_allclose(curves.pd, theirs["average"], atol=1e-9)
        np.testing.assert_allclose(effect_of(report, name).pd, theirs["average"][0], atol=1e-9)
    assert [e.verdict for _, e in report.effects()].count("hidden") == 0
    assert [pair.features for pair in report.pairs] == [["x0", "x1"]]


def test_every_kind_of_column_matches_a_plain_loop():
    X = churn_table(200).drop(columns="spend").assign(flag=lambda t: t.opens > 0)
    X["since"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(200), "D")

    def model(t):
        return churn_model(t) * (1 + t.flag.to_numpy()) + t.since.dt.month.to_numpy()

    curves = pdreport.ice(model, X)
    assert list(curves) == list(X.columns)
    for name, found in curves.items():
        np.testing.assert_allclose(found.ice[0], plain_loop(model, X, name, found.grid), atol=1e-9)
    assert curves["tenure"].grid.dtype.kind == "i"
    assert np.isnan(curves["monthly_bill"].grid[-1])


@settings(max_examples=60)
@given(
    st.lists(st.one_of(st.none(), st.integers(-5, 500), st.floats(-1e9, 1e9)), min_size=2, max_size=150),
    st.integers(2, 40),
)
def test_a_grid_rises_within_the_data_then_has_missing(values, size):
    column = pd.Series(values, dtype=float)
    grid = grid_of(column, size)
    numbers = [value for value in grid if value is not None]
    assert numbers == sorted(set(numbers)) and len(numbers) <= size
    assert all(column.min() <= number <= column.max() for number in numbers)
    assert grid[len(numbers) :] == [None] * int(column.isna().any())
    assert len(numbers) >= min(column.nunique(), 2)


def test_a_mostly_zero_column_gets_points_among_the_rest():
    grid = grid_of([0.0] * 290 + list(np.linspace(1, 2, 10)))
    assert grid[0] == 0 and len(grid) >= 7


def test_a_common_value_does_not_use_up_the_grid():
    assert len(grid_of([0.0] * 900 + list(np.linspace(1, 2, 600)))) >= 38


def test_a_lone_outlier_is_off_the_grid():
    assert grid_of([*list(range(10)) * 30, 5000]) == list(range(10))


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64", "int64", "Int32"])
def test_values_that_nobody_shares_are_round_and_keep_their_type(dtype):
    column = pd.Series(np.random.default_rng(0).lognormal(10, 0.5, 900).round(), name="x").astype(dtype)
    axis = make_axis(column, 40, as_levels=False, least_rows=5)
    assert all(value % 100 == 0 for value in axis.grid) and len(axis.grid) == 40
    assert axis.sweep.values.x.dtype == column.dtype and axis.sweep.values.x.tolist() == axis.grid


def test_values_that_people_share_stay_as_they_are():
    prices = [9.99, 14.49, 19.99, 123.45]
    assert grid_of(prices * 20) == prices


def test_a_narrow_column_keeps_its_points():
    assert len(grid_of(np.linspace(7.0001, 7.0002, 500))) == 40


def test_levels_are_in_natural_order_with_rare_ones_left_off():
    assert grid_of(["10-19"] * 5 + ["9"] * 6 + ["rare"] * 4 + [None]) == ["9", "10-19", None]


def test_blank_and_constant_columns_are_skipped_with_their_reason():
    X = pd.DataFrame({"a": np.arange(50.0), "blank": np.nan, "same": 1})
    report = pdreport.analyze(lambda t: t.a.to_numpy(), X)
    assert {s.name: s.reason for s in report.skipped} == {
        "blank": "It is blank in every row.",
        "same": "It has the same value in every row.",
    }


@pytest.mark.parametrize(("drop_first", "prefix"), [(False, "region_"), (True, "region_"), (False, "")])
def test_one_hot_columns_are_swept_as_one_feature(drop_first, prefix):
    rng = np.random.default_rng(0)
    dummies = pd.get_dummies(rng.choice(["east", "north", "south"], 300), drop_first=drop_first, dtype=int)
    X = dummies.add_prefix(prefix).assign(x=rng.normal(size=300))

    def model(t):
        assert (t.iloc[:, :-1].sum(axis=1) <= 1).all()
        return (2 * t[f"{prefix}north"] + 5 * t[f"{prefix}south"] + t.x).to_numpy()

    report = pdreport.analyze(model, X)
    (group,) = [feature for feature in report.features if feature.one_hot]
    np.testing.assert_allclose(np.array(group.effects[0].pd) - X.x.mean(), [0, 2, 5], atol=1e-9)
    assert {skip.name for skip in report.skipped} == set(X.columns[:-1])


def test_flags_that_only_exclude_each_other_stay_apart_and_say_so():
    kind = np.random.default_rng(0).integers(3, size=600)
    X = pd.DataFrame({"holiday": kind == 0, "workday": kind == 1}).astype(int)
    report = pdreport.analyze(lambda t: (t.holiday + 2.0 * t.workday).to_numpy(), X)
    assert list(report.by_name) == ["holiday", "workday"]
    assert report.by_name["holiday"].extrapolated > 0.05


def test_a_duration_is_a_number_of_days():
    X = pd.DataFrame({"wait": pd.to_timedelta(np.arange(100) % 30, "D")})
    feature = pdreport.analyze(lambda t: t.wait.dt.days.to_numpy() * 2.0, X).by_name["wait"]
    assert feature.grid == list(range(30)) and feature.effects[0].pd == pytest.approx(2 * np.arange(30))


@pytest.mark.parametrize(
    ("name", "values", "private"),
    [
        ("customerid", np.arange(200) + 5000, True),
        ("고객번호", np.arange(200), True),
        ("c7", np.random.default_rng(0).choice(900_000, 200, replace=False) + 100_000, False),
        ("c8", np.resize(np.random.default_rng(0).integers(2 * 10**9 + 10**9, 9 * 10**9, 20), 200), False),
        ("days_since_last_email", np.arange(200) % 90, False),
        ("sale", np.random.default_rng(0).lognormal(12.5, 0.3, 200).round(), False),
        ("amount_paid", np.arange(200) * 13, False),
        ("created", 1_700_000_000 + 86_400 * np.arange(200), False),
        ("store_id", np.arange(200) % 8, False),
    ],
)
def test_numbers_that_name_people_are_withheld(name, values, private):
    report = pdreport.analyze(lambda t: t.x.to_numpy(), pd.DataFrame({"x": np.linspace(0, 1, 200), name: values}))
    assert bool(report.by_name[name].withheld) == private
