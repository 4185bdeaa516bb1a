"""The public files, unedited, with models that a practitioner would fit."""

import re

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import pdreport
from pdreport.features.grids import make_axis
from pdreport.findings.columns import Column
from pdreport.findings.subgroups import Search, grow
from tests.support import effect_of, plain_loop, practical_pipeline, published_text, real_file


def built(tmp_path, name, table, target, model):
    joblib.dump(model.fit(table.drop(columns=target), table[target]), tmp_path / "model.pkl")
    return pdreport.build(tmp_path / "model.pkl", real_file(name), tmp_path / "report", target=target, jobs=1)


def test_workingday_is_hidden_and_explained_by_the_hour(tmp_path):
    table = pd.read_csv(real_file("hour.csv"))
    table = table.loc[:, "season":"windspeed"].assign(cnt=table.cnt)
    report = built(tmp_path, "hour.csv", table, "cnt", HistGradientBoostingRegressor(random_state=0))
    effect = effect_of(report, "workingday")
    assert (effect.verdict, effect.drivers) == ("hidden", ["hr"]) and effect.explained > 0.7
    assert effect_of(report, "hr").verdict == "heterogeneous"
    assert [feature.name for feature, _ in report.unreviewed] == ["workingday"]


@pytest.mark.parametrize(("name", "target"), [("titanic.csv", "Survived"), ("penguins.csv", "species")])
def test_pipelines_with_text_and_blanks_match_a_plain_loop(tmp_path, name, target):
    table = pd.read_csv(real_file(name))
    model = practical_pipeline(RandomForestClassifier(20, random_state=0))
    report = built(tmp_path, name, table, target, model)
    assert {*report.by_name, *(skip.name for skip in report.skipped)} == set(table.columns) - {target}
    for feature in (feature for feature in report.features if not feature.withheld):
        loop = plain_loop(model.predict_proba, table.drop(columns=target), feature.name, feature.grid[-3:]).mean(axis=0)
        pd_tail = np.array([effect.pd[-3:] for effect in feature.effects]).T
        np.testing.assert_allclose(pd_tail, loop[:, -len(feature.effects) :], atol=1e-9)
    if name == "titanic.csv":
        text = published_text(tmp_path / "report")
        surnames = {name.split(",")[0] for name in table.Name if len(name.split(",")[0]) > 7}
        assert not [word for word in (*table.Name, *surnames, "PC 17599", str(tmp_path)) if word in text]


def test_no_customer_id_is_published_though_the_model_takes_it(tmp_path):
    table = pd.read_csv(real_file("Telco-Customer-Churn.csv"), na_values=" ")[
        ["customerID", "tenure", "TotalCharges", "Churn"]
    ]
    report = built(
        tmp_path, "Telco-Customer-Churn.csv", table[:1500], "Churn", practical_pipeline(LogisticRegression())
    )
    assert "identifier" in report.by_name["customerID"].withheld
    assert not re.search(r"\d{4}(-|&#45;)[A-Z]{5}", published_text(tmp_path / "report"))


@pytest.mark.parametrize(
    ("name", "target", "reading"),
    [
        ("housing.csv", "median_house_value", {}),
        ("winequality-red.csv", "quality", {"sep": ";"}),
        ("korea_tuition_2022.csv", "평균등록금(원)", {"encoding": "cp949"}),
        ("repid_sim_X.csv", "x6", {}),
    ],
)
def test_the_saved_files_give_the_report_of_the_objects(tmp_path, name, target, reading):
    table = pd.read_csv(real_file(name), float_precision="round_trip", **reading)
    model = practical_pipeline(HistGradientBoostingRegressor(max_iter=30, random_state=0))
    joblib.dump(model.fit(table.drop(columns=target), table[target]), tmp_path / "model.pkl")
    sources = (tmp_path / "model.pkl", real_file(name)), (model, table)
    stored, live = (pdreport.analyze(*source, target=target, rows=300, grid=10) for source in sources)
    assert stored.to_dict()["features"] == live.to_dict()["features"]


def test_the_repid_authors_curves_split_as_they_found():
    X = pd.read_csv(real_file("repid_sim_X.csv")).drop(columns="x2")
    ice = pd.read_csv(real_file("repid_sim_ice.csv"), sep=";", decimal=",", index_col=0).to_numpy()
    ice = ice - ice.mean(axis=1, keepdims=True)
    axes = [make_axis(X[name], 40, as_levels=False, least_rows=5) for name in X]
    weights = np.ones(len(X))
    search = Search(ice - ice.mean(axis=0), weights, [Column(axis, axis.encode(X), weights) for axis in axes])
    first, whole = search.tuned(grow(search, 2)), search.tuned(grow(search))
    assert [list(box) for box in first] == [["x3"]] * 2
    assert search.explained(search.members(first)) == pytest.approx(0.835, abs=0.001)
    assert [sorted(box) for box in whole] == [["x1", "x3"]] * 4
    assert max(min(abs(box["x1"].low), abs(box["x1"].high)) for box in whole) < 0.05
    assert search.explained(search.members(whole)) == pytest.approx(0.977, abs=0.001)
