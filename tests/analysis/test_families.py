"""Columns that go together are found, varied together, and told as one."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingRegressor

import pdreport
from tests.support import plain_loop, real_file


def several(report):
    return sorted(sorted(family.features) for family in report.families if family.features[1:])


def families_in(X, **options):
    def model(rows):
        return rows.select_dtypes("number").iloc[:, 0].fillna(0).to_numpy(float)

    return several(pdreport.analyze(model, X, jobs=1, **{"grid": 6} | options))


@pytest.fixture(scope="module")
def plots():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"length": rng.uniform(10, 50, 2000), "width": rng.uniform(5, 30, 2000), "age": rng.random(2000)})
    return X.assign(area=X.length * X.width)


def test_a_model_of_area_alone_shows_the_effect_of_length(plots):
    report = pdreport.analyze(lambda X: X.area + 40 * X.age, plots, plots.area + 40 * plots.age)
    length, truth = report.by_name["length"], np.array(report.by_name["length"].grid) * plots.width.mean() + 20
    assert np.ptp(length.lead.pd) < 1e-9 and report.by_name["age"].lead.together is None
    np.testing.assert_allclose(length.lead.together, truth, rtol=0.08)
    assert "rises" in length.lead.sentence and "alone differs" in length.lead.sentence
    assert [sorted(one.features) for one in report.families] == [["area", "length", "width"], ["age"]]
    assert report.families[0].accuracy_share > 0.95 and not length.guessed and length.lead.ale is None
    assert "alone differs" not in report.by_name["area"].lead.sentence


@pytest.mark.parametrize("seed", range(4))
def test_independent_columns_stay_apart_and_a_chain_is_no_family(seed):
    rng = np.random.default_rng(seed)
    draws = [rng.normal(size=300), rng.lognormal(0, 2, 300), rng.random(300) < 0.05, rng.choice([*"abcdefgh"], 300)]
    assert families_in(pd.DataFrame({f"c{at}": rng.permutation(draws[at % 4]) for at in range(40)})) == []
    walk = rng.normal(size=(1000, 12))
    for at in range(1, 12):
        walk[:, at] = 0.87 * walk[:, at - 1] + 0.49 * walk[:, at]
    assert max(map(len, families_in(pd.DataFrame(walk).add_prefix("x")))) <= 3


def test_totals_nested_levels_and_shared_levels_are_found():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.gamma(4, 5, (1500, 4)), columns=[*"abcd"])
    city, garage = rng.integers(0, 12, 1500), rng.choice(["none", "attached", "detached"], 1500)
    X = X.assign(total=X.a + X.b + X.c, city=[f"c{at}" for at in city], region=[f"r{at // 4}" for at in city])
    X = X.assign(garage=garage, cars=np.where(garage == "none", 0, rng.integers(1, 4, 1500)))
    assert families_in(X) == [["a", "b", "c", "total"], ["cars", "garage"], ["city", "region"]]


@pytest.mark.parametrize(
    ("file", "others", "expected"),
    [
        ("hour.csv", "instant dteday casual registered cnt", "atemp temp|holiday weekday workingday|mnth season"),
        ("housing.csv", "median_house_value", "households population total_bedrooms total_rooms|latitude longitude"),
        ("titanic.csv", "PassengerId Name Ticket Cabin Survived", ""),
        ("penguins.csv", "species", "body_mass_g flipper_length_mm"),
    ],
)
def test_the_families_of_real_tables(file, others, expected):
    X = pd.read_csv(real_file(file)).drop(columns=others.split())
    assert families_in(X) == [names.split() for names in expected.split("|") if names]


def test_no_sentence_compares_with_a_level_that_only_repeats_another_column():
    X = pd.read_csv(real_file("Telco-Customer-Churn.csv"), na_values=" ").drop(columns=["customerID", "Churn"])

    def model(rows):
        bare = (rows.OnlineSecurity == "No") * (1 + (rows.Contract == "Two year"))
        return bare - 5.0 * (rows.OnlineSecurity == "No internet service") + 2 * (rows.InternetService == "No")

    report = pdreport.analyze(model, X, grid=6, rows=1000)
    assert sorted(map(len, several(report))) == [2, 3, 7] and report.families[0].name == "InternetService"
    assert "No internet service" not in report.by_name["OnlineSecurity"].lead.sentence


def test_two_fits_agree_on_a_family_where_they_differ_on_its_members():
    rng = np.random.default_rng(0)
    size = rng.uniform(1, 3, 3000)
    X = pd.DataFrame({name: size * rng.normal(1, 0.02, 3000) for name in "abc"})
    fits = [HistGradientBoostingRegressor(max_iter=60).fit(X.assign(**{idle: 0}), size**2) for idle in "ab"]
    effects = [pdreport.analyze(fit, X, features="a", grid=10).by_name["a"] for fit in fits]
    alone, joint = ([np.ptp(getattr(one.lead, curve)) for one in effects] for curve in ("pd", "together"))
    assert alone[0] < alone[1] / 2 and joint[0] == pytest.approx(joint[1], rel=0.1)


@pytest.mark.parametrize(("twin", "result"), [(0, "shown"), (-1, "small")])
def test_a_hidden_effect_is_said_to_show_with_the_family_only_if_it_does(twin, result):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(-1, 1, 1500), "side": rng.choice([-1, 1], 1500), "z": rng.normal(size=1500)})
    X["twin"] = X.x + rng.normal(0, 0.15, 1500)
    effect = pdreport.analyze(lambda t: (t.x + twin * t.twin) * t.side + t.z, X, grid=10).by_name["x"].lead
    assert effect.is_finding and effect.reading.joint.finding == result


def test_the_config_names_a_family_or_parts_one(plots, save):
    config = save('[families]\nshape = ["Length", "age"]\nfloor = ["area"]', "c.toml")
    report = pdreport.analyze(lambda X: X.area + X.length, plots, config=config, grid=5)
    named = {one.name: sorted(one.features) for one in report.families}
    assert named == {"floor": ["area"], "shape": ["age", "length"], "width": ["width"]}
    assert {one.accuracy_share for one in report.families} == {None}
    for text, fault in (('a = ["aera"]', "Did you mean 'area'"), ('a = ["age"]\nb = ["age"]', "two families")):
        with pytest.raises(pdreport.InputError, match=fault):
            pdreport.analyze(lambda X: X.area, plots, config=save(f"[families]\n{text}", "c.toml"))


def test_accuracy_shares_are_those_of_shuffling():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 3)), columns=[*"abc"])

    def model(rows):
        return 2 * rows.a + rows.b * rows.a + rows.c

    y = model(X) + rng.normal(size=1500)
    errors = [np.mean((plain_loop(model, X, name, X[name][:300]).T - y.to_numpy()) ** 2) for name in X]
    rises = np.array(errors) - np.mean((model(X) - y) ** 2)
    shares = {one.name: one.accuracy_share for one in pdreport.analyze(model, X, y).families}
    assert [shares[name] for name in X] == pytest.approx(rises / rises.sum(), abs=0.03)


@pytest.mark.parametrize(
    ("weights", "noise", "asked", "alarm"), [(1, 1, 0, 0), (3, 3, 1, 0), (4, 1, 1, 0), (20, 1, 1, 1), (3, 60, 0, 0)]
)
def test_a_leak_is_asked_about_and_is_an_alarm_only_if_it_predicts_alone(save, tmp_path, weights, noise, asked, alarm):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 4)), columns=[*"abcd"])

    def model(rows):
        return weights * rows.a + rows.b + rows.c + rows.d

    report = pdreport.analyze(model, X, model(X) + rng.normal(0, noise, 600), grid=8)
    assert (
        bool(report.question) == asked
        and [(one.kind, one.features) for one in report.alarms] == [("leak", ["a"])] * alarm
    )
    if weights in (4, 20):
        assert "known at the time" in pdreport.render(report, tmp_path / "out").read_text(encoding="utf-8")
        page = pdreport.render(tmp_path / "out", config=save("[columns.a]\nknown = true", "c.toml"))
        assert "known at the time" not in page.read_text(encoding="utf-8") and not pdreport.load(page.parent).alarms


def test_accuracy_shares_survive_class_weights():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(6000, 3)), columns=[*"abc"])
    X["b"] = 0.7 * (X.a + X.b)
    y = rng.random(6000) < expit(1.5 * X.a.to_numpy() - X.b.to_numpy() - 4)

    def share_of_a(level):
        report = pdreport.analyze(lambda t: expit(1.5 * t.a - t.b + level), X, y, probabilities=True, rows="all")
        return report.family_of["a"].accuracy_share

    assert share_of_a(0) == pytest.approx(share_of_a(-4), abs=0.1)


def test_a_member_whose_groups_differ_only_where_no_row_lies_says_so():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(-1, 1, 2000), "c": rng.uniform(-1, 1, 2000)})
    X["b"] = X.a + rng.uniform(-0.15, 0.15, 2000)
    report = pdreport.analyze(lambda t: (t.a + t.c + 3 * ((t.a > 0.3) & (t.b < -0.3))).to_numpy(), X)
    effect = report.by_name["a"].lead
    assert effect.together and effect.only_extrapolated and "data does not hold" in effect.sentence
    assert "data does not hold" not in pdreport.analyze(lambda t: (t.a + t.c).to_numpy(), X).by_name["a"].lead.sentence
