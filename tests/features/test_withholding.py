"""Withholding holds in every file, whatever is run in whatever order."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

import pdreport
from tests.support import effect_of, plain_loop, practical_pipeline, published_text, rows_matching, uniform_table

pytestmark = pytest.mark.filterwarnings("ignore:The sign-off", "ignore:The config")
MARKS = ["Qx9zalpha", "Qx9zbeta", "Qx9zgamma", "Qx9zdelta"]


def wards(kind):
    """A model with a hidden effect by ward, its table, and the column to withhold."""
    X = uniform_table(400, 2).assign(ward=np.resize(MARKS, 400))
    y = np.sign(X.x0) * np.where(X.ward.isin(MARKS[:2]), 1, -1) + X.x1
    if kind == "dummies":
        X = pd.get_dummies(X, dtype=int)
        return RandomForestRegressor(5, random_state=0).fit(X.drop(columns="ward_Qx9zalpha"), y), X.assign(y=y), "ward"
    if kind == "target":
        X["y"] = np.where(X.x0 * X.x1 > 0, *MARKS[:2])
        return DecisionTreeClassifier(random_state=0).fit(X[["x0", "x1"]], X.y), X.drop(columns="ward"), "y"
    return practical_pipeline(RandomForestRegressor(5, random_state=0)).fit(X, y), X.assign(y=y), "ward"


@pytest.mark.parametrize(("seed", "kind"), [*enumerate(["text", "dummies", "target"])])
def test_no_sequence_of_commands_publishes_a_withheld_value(tmp_path, seed, kind):
    (model, X, name), rng = wards(kind), np.random.default_rng(seed)
    config, out, public = tmp_path / "c.toml", tmp_path / "public/r", tmp_path / "public"
    options = {"target": "y", "config": config, "grid": 4, "jobs": 1}
    config.write_text('[columns.ward]\nlevels = { Qx9zalpha = "Qx9znamed" }\n')
    old = pdreport.build(model, X, out, group_by="ward" if kind == "text" else None, **options)
    for _, effect in old.findings:
        pdreport.review(old, effect.id, by="A", note="Fine.", config=config)
    assert "Qx9z" in published_text(public)
    (out / ".pdreport").unlink()
    config.write_text(f'withhold = ["{name}"]\n{config.read_text(encoding="utf-8")}', encoding="utf-8")
    new = pdreport.build(model, X, out, withhold="x1", summary=public / "pr.md", **options)
    assert kind == "target" or not new.unreviewed
    steps = [
        lambda: pdreport.build(model, X, out, seed=int(rng.integers(99)), source=public / "source", **options),
        lambda: pdreport.review(out, pdreport.load(out).findings[0][1].id, by="B", note="Fine.", config=config),
        lambda: pdreport.render(out, config=config, jobs=1),
        lambda: pdreport.compare(*[new if kind == "target" else old, out][:: rng.choice([1, -1])], public / "c"),
    ]
    for step in [*rng.permutation(steps), steps[-1]]:
        assert not re.findall(".{0,40}Qx9z.{0,40}", published_text(public))
        step()
    assert "Qx9z" not in published_text(public)


@pytest.mark.parametrize("kind", ["numbers", "consecutive", "dates"])
@pytest.mark.parametrize("taken", ["as a line", "as categories", "as text"])
def test_long_numbers_and_exact_dates_are_rounded_or_else_withheld(kind, taken):
    rng = np.random.default_rng(0)
    values = {
        "numbers": pd.Series(rng.integers(10**7, 10**8, 40)),
        "consecutive": pd.Series(np.arange(86_000_031, 86_000_071)),
        "dates": pd.Series(pd.Timestamp("1950-01-03") + pd.to_timedelta(rng.integers(18_000, size=30), "D")),
    }[kind]
    values = values.astype(str) if taken == "as text" else values
    X = uniform_table(1200, 1).assign(c7=np.resize(values, 1200))

    def model(t):
        high = t.c7 > values.median() if taken == "as a line" else t.c7.isin(values[::2])
        return (t.x0 * np.where(high, 1, -1)).to_numpy()

    report = pdreport.analyze(model, X, model(X), group_by="c7")
    text = json.dumps(report.to_dict())
    assert not [value for value in values.astype(str) if value in text and not value.endswith("0")]
    assert effect_of(report, "x0").verdict == "hidden"
    if taken == "as a line" and kind != "consecutive":
        feature = report.by_name["c7"]
        np.testing.assert_allclose(feature.lead.pd, plain_loop(model, X, "c7", feature.grid).mean(axis=0), atol=1e-9)
    assert report.by_name["c7"].withheld or taken == "as a line"


def test_exact_dates_that_are_no_input_can_be_groups():
    days = pd.Timestamp("1950-01-03") + pd.to_timedelta(np.random.default_rng(0).integers(18_000, size=40), "D")
    X = uniform_table(1200, 1).assign(c7=np.resize(days, 1200))
    report = pdreport.analyze(lambda t: t.x0.to_numpy(), X, drop="c7", group_by="c7")
    assert len(report.gaps[0].levels) > 1 and not any(f"{day:%F}" in json.dumps(report.to_dict()) for day in days)


def test_an_ordinary_table_has_nothing_withheld():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "mileage": rng.integers(100_000, 999_999, 900),
            "odometer": np.resize(rng.integers(100_000, 300_000, 60), 900),
            "city": np.resize(["Santa Ana", "San Jose", "St. Paul", "Fort Collins", "Fresno"], 900),
        }
    )
    model = practical_pipeline(LinearRegression()).fit(X, X.mileage + X.odometer)
    assert not any(feature.withheld for feature in pdreport.analyze(model, X).features)


@pytest.mark.parametrize("seed", range(8))
def test_no_subtraction_leaves_the_labels_of_a_few_rows(seed):
    rng = np.random.default_rng(seed)
    X = uniform_table(300, 1).assign(
        ward=rng.choice([*"abcde"], 300, p=[0.5, 0.3, 0.17, 0.025, 0.005]),
        sex=rng.choice([*"fmx"], 300, p=[0.5, 0.495, 0.005]),
    )
    X.loc[: rng.integers(3), "ward"] = None
    y = (X.x0 + rng.normal(size=300)).where(rng.random(300) < [1, 0.6][seed % 2])
    report = pdreport.analyze(
        lambda t: (t.x0 + (t.ward == "a")).to_numpy(), X, y.rename("y"), group_by="ward,sex,ward:sex"
    )
    evaluation = report.evaluation
    published = [[band.rows for band in effect.observed] for _, effect in report.effects()]
    for gap in report.gaps:
        published.append([one.outcome.rows for one in gap.levels if one.outcome])
        assert published[-1] == [one.rows for one in evaluation.slices if one.column == gap.column]
    assert all(published[:1]) and not [rows for rows in published if 0 < evaluation.rows - sum(rows) < 5]
    bands = {str(band.conditions[0].value): band.rows for band in effect_of(report, "ward").observed}
    groups = {str([one.level]): one.outcome.rows for one in report.gaps[0].levels if one.outcome}
    assert not [level for level in groups if 0 < abs(bands.get(level, 1000) - groups[level]) < 5]


def test_a_stray_row_joins_a_group_so_that_the_totals_do_not_give_its_label():
    X = uniform_table(301, 1).assign(ward=[*"a" * 200, *"b" * 100, "c"])
    report = pdreport.analyze(lambda t: t.x0.to_numpy(), X, X.x0.round(1).rename("y"), drop="ward", group_by="ward")
    assert [(one.level, one.rows) for one in report.gaps[0].levels] == [("a", 200), ("b or other", 101)]


@pytest.mark.parametrize("kind", ["fractions", "whole", "dates"])
@pytest.mark.parametrize("seed", range(3))
def test_a_rule_on_a_rounded_column_holds_for_the_real_values(kind, seed):
    rng = np.random.default_rng(seed)
    values = {
        "fractions": rng.integers(-12_400, -11_800, 300) / 100,
        "whole": rng.integers(100_000, 900_000, 300),
        "dates": pd.Timestamp("1950-01-03") + pd.to_timedelta(rng.integers(18_000, size=300), "D"),
    }[kind]
    X = uniform_table(1500, 1).assign(c7=np.resize(values, 1500))
    step = -122.07 if kind == "fractions" else X.c7.quantile(0.3 + 0.2 * seed)
    report = pdreport.analyze(lambda t: (t.x0 * np.where(t.c7 > step, 1, -1)).to_numpy(), X, grid=6)
    groups = report.to_dict()["features"][list(report.by_name).index("x0")]["effects"][0]["subgroups"]
    assert len(groups) > 1 and not any(one["edge"] for group in groups for one in group["conditions"])
    assert [rows_matching(X, group["conditions"]).sum() for group in groups] == [group["rows"] for group in groups]


def test_bands_of_a_rounded_column_hold_the_rows_that_they_name():
    X = uniform_table(1500, 1).assign(
        c7=np.resize(np.random.default_rng(0).integers(-12_400, -11_800, 300) / 100, 1500)
    )
    report = pdreport.analyze(lambda t: t.x0 + 5 * (t.c7 > -122.07), X, group_by="c7", grid=6)
    *bands, _ = report.gaps[0].levels
    ends = [float(re.findall(r"[-−][\d.]+", band.level)[-1].replace("−", "-")) for band in bands]
    assert np.cumsum([band.rows for band in bands]).tolist() == [(X.c7 <= end).sum() for end in ends]
