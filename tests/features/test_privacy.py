"""Trying to get private things back out of what is published."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression

import pdreport
from pdreport.terminal import show_report
from tests.support import effect_of, plain_loop, uniform_table


def staff(rows):
    rng = np.random.default_rng(rows)
    return pd.DataFrame(
        {
            "salary": rng.integers(20_001, 140_000, rows) | 1,
            "score": rng.normal(50, 10, rows),
            "born": pd.Timestamp("1960-01-01") + pd.to_timedelta(rng.integers(15_000, size=rows), "D"),
            "team": np.resize(["a", "b"], rows),
        }
    )


def pay(t):
    return (np.log(t.salary) * t.score + 50 * np.sin(t.born.dt.year) * np.where(t.team == "a", 1, -1)).to_numpy()


@pytest.mark.parametrize("rows", [3, 6, 15, 40, 400])
def test_no_published_curve_is_any_rows_own_and_no_grid_value_is(rows):
    X = staff(rows)
    stored = json.loads(json.dumps(pdreport.analyze(pay, X, group_by="team" if rows > 10 else None).to_dict()))
    for feature in stored["features"][:3]:
        (effect,) = feature["effects"]
        published = np.array(
            [*effect["sample"]["ice"], *(c for one in effect["segments"] for c in one["ice"]), effect["pd"]]
        )
        own = plain_loop(pay, X, feature["name"], feature["grid"])
        assert np.abs(published[:, None] - own).max(axis=2).min() > 2e-4 * stored["outputs"][0]["sd"]
        assert len(effect["sample"]["ice"]) <= max(rows // 5, 1)
        values = X[feature["name"]]
        real = values.isin(pd.Series(feature["grid"]).astype(values.dtype))
        assert not (values[real].dt.day > 1).any() if feature["kind"] == "date" else not real.any()


@pytest.mark.parametrize(
    "values",
    [
        [f"person{number}@example.org" for number in range(15)],
        [f"+44 20 7946 0{number:03d}" for number in range(40)],
        [f"(555) 010-{number:04d}" for number in range(90)],
        [f"GB29NWBK6016{number:010d}" for number in range(12)],
        [f"{number + 11} Acacia Avenue" for number in range(9)],
        [f"635-56-{6800 + number}" for number in range(7)],
        [f"Lindenstraße {number + 11}, Berlin" for number in range(9)],
        [f"{number + 11} rue des Lilas" for number in range(9)],
        [f"/home/user{number}/scan.csv" for number in range(5)],
        [f"C:\\Users\\user{number}" for number in range(5)],
        ["Nguyen", "Abernathy", "GARCÍA", "Quill", "Okonkwo-Lindt", "Zielinski"],
        ["Priya Venkatesan", "Thaddeus Quill", "Abernathy, Mary", "Imogen Lindt"],
        ["Dr. Quill", "Dr Abernathy", "T. Lindt", "Prof. Zielinski"],
        ["김하늘", "박서준", "이도현", "정수빈"],
        [f"Surname{chr(97 + number // 10)}{chr(97 + number % 10)}" for number in range(100)],
    ],
)
def test_private_text_is_analysed_under_numbers_and_the_export_has_the_key(values, tmp_path):
    X = uniform_table(1200, 1).assign(c7=np.resize(values, 1200))

    def model(t):
        return (t.x0 * np.where(t.c7.isin(values[::2]), 1, -1)).to_numpy()

    # Pages are made from the report alone.
    report = pdreport.analyze(model, X, model(X), group_by="c7", export_rows=tmp_path / "rows.csv", grid=8)
    text = json.dumps(report.to_dict(), ensure_ascii=False).replace("\\\\", "\\")
    assert not [value for value in values if value in text]
    key = (
        pd.read_csv(tmp_path / "rows.csv", dtype=str)
        .query("finding == 'withheld'")
        .set_index("group")
        .rule.str.lstrip("'")
    )
    feature = report.by_name["c7"]
    np.testing.assert_allclose(feature.lead.pd, plain_loop(model, X, "c7", key[feature.grid]).mean(axis=0), atol=1e-9)
    assert feature.lead.is_finding
    assert set(pdreport.analyze(model, X, publish="c7", features="c7", rows=100).by_name["c7"].grid) <= set(values)


@pytest.mark.parametrize(
    "values",
    [
        ["31.1.2020", "1/31/20"],
        ["n/a", "km/h"],
        ["2020-01-31", "2021-12-01 10:30"],
        ["10000-19999", "$200000+"],
        ["2019-2020", "90210"],
        ["[0.1234567, 1)", "A"],
        ["Mr", "Mrs", "Miss", "Dr"],
        ["Virginia", "Georgia", "Washington", "Austin", "Charlotte", "Jackson"],
        ["Brown", "White", "Green", "MS Word", "MS Excel"],
        ["김포시", "김해시", "이메일", "이벤트", "최상위", "최하위"],
    ],
)
def test_dates_bands_titles_and_places_are_not_private(values):
    X = uniform_table(100, 1).assign(c7=np.resize(values, 100))
    assert pdreport.analyze(lambda t: t.x0.to_numpy(), X).by_name["c7"].withheld is None


@pytest.mark.parametrize(
    ("name", "values", "private"),
    [
        ("customer_id", ["C53125", "C20411", "C77310"], True),
        ("PatientID", [87635, 10293, 55102], True),
        ("customerName", ["Aa Bb", "Cc Dd", "Ee Ff"], True),
        ("store_id", [11, 12, 13], False),
        ("has_ssn", ["yes", "no"], False),
    ],
)
def test_a_persons_name_or_number_is_private_however_few_there_are(name, values, private):
    X = uniform_table(300, 1).assign(**{name: np.resize(values, 300)})
    feature = pdreport.analyze(lambda t: (t.x0 * (t[name] == values[0])).to_numpy(), X).by_name[name]
    assert set(feature.grid).isdisjoint(values) == private


@pytest.mark.parametrize(
    ("options", "hinted"), [({}, True), ({"publish": "land"}, False), ({"withhold": "land"}, False)]
)
def test_the_command_says_how_to_name_levels_that_are_numbered_only_for_being_many(options, hinted, capsys, tmp_path):
    X = uniform_table(700, 1).assign(land=np.resize([f"land {number}" for number in range(70)], 700))
    report = pdreport.analyze(lambda t: t.x0.to_numpy(), X, **options)
    show_report(report, tmp_path)
    assert ("levels of land are numbered" in capsys.readouterr().out) == hinted
    assert ("land 1" in report.by_name["land"].grid) == ("publish" in options)


def test_a_withheld_number_is_shown_as_percentiles_everywhere(tmp_path):
    X = uniform_table(1000, 1).assign(income=np.random.default_rng(1).uniform(7_100_000, 7_900_000, 1000))

    def model(t):
        return (t.x0 * np.sign(t.income - 7_400_000)).to_numpy()

    (tmp_path / "c.toml").write_text('withhold = ["Income"]\n[[expect]]\nfeature = "income"\nrule = "never-falls"')
    report = pdreport.build(
        model, X, tmp_path / "r", y=model(X) + 0.1, config=tmp_path / "c.toml", group_by="income", jobs=1
    )
    assert not re.search(
        r"(?<![.\d])7,?[1-9]\d\d,?\d{3}\b", json.dumps(report.to_dict()) + (tmp_path / "r/document.html").read_text()
    )
    assert effect_of(report, "x0").subgroups[0].conditions[0].value == pytest.approx(
        100 * np.mean(X.income < 7_400_000), abs=1
    )
    with pytest.raises(pdreport.InputError, match="Did you mean 'income'"):
        pdreport.analyze(model, X, withhold="incom")


class Remote(BaseEstimator):
    def __init__(self, pwd=424_242):
        self.pwd = pwd

    def predict(self, X):
        return X.x0.to_numpy()


class Own(LinearRegression):
    def __init__(self, pwd=0, fit_intercept=True):
        super().__init__(fit_intercept=fit_intercept)
        self.pwd = pwd


def test_only_a_librarys_own_parameters_are_published():
    X = uniform_table(50, 1)
    assert pdreport.analyze(Remote(77), X).model.parameters == {}
    assert pdreport.analyze(Own(77, False).fit(X, X.x0), X).model.parameters == {}
    lightgbm = pytest.importorskip("lightgbm")
    model = lightgbm.LGBMRegressor(pwd=77, max_bin=31, verbose=-1).fit(X, X.x0)
    assert pdreport.analyze(model, X).model.parameters == {"max_bin": "31"}
