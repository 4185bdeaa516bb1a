"""Public data sets, unedited, with the models that people fit to them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

FILES = {
    "hour.csv": ("cnt", {}),
    "housing.csv": ("median_house_value", {}),
    "winequality-red.csv": ("quality", {"sep": ";"}),
    "titanic.csv": ("Survived", {}),
    "penguins.csv": ("species", {}),
    "Telco-Customer-Churn.csv": ("Churn", {"na_values": " "}),
    "korea_tuition_2022.csv": ("평균등록금(원)", {"encoding": "cp949"}),
    "repid_sim_X.csv": ("x6", {}),
    "repid_sim_ice.csv": (".value.-0.999316374771297", {"sep": ";", "decimal": ","}),
}


def public(name):
    if not os.environ.get("PDREPORT_TEST_DATA"):
        pytest.skip("PDREPORT_TEST_DATA does not name a folder of public data")
    path = Path(os.environ["PDREPORT_TEST_DATA"], name)
    return path, pd.read_csv(path, **FILES[name][1])


@pytest.mark.parametrize("name", FILES)
def test_each_file_predicts_as_in_training(run, name):
    path, X = public(name)
    y = X.pop(FILES[name][0])
    numeric = list(X.select_dtypes("number"))
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numeric),
        (OneHotEncoder(handle_unknown="ignore"), [column for column in X if column not in numeric]),
    )
    classifies = y.nunique() < 4
    tree = DecisionTreeClassifier(max_depth=4) if classifies else DecisionTreeRegressor(max_depth=4)
    model = make_pipeline(columns, tree).fit(X[::3], y[::3])
    problem = run(model, path, y.name)
    expected = model.predict_proba(X)[:, -1] if classifies else model.predict(X)
    np.testing.assert_allclose(problem.predictor(problem.X)[:, -1], expected)
    np.testing.assert_allclose(problem.truth[:, -1], y == model.classes_[-1] if classifies else y)
    pd.testing.assert_frame_equal(problem.X, X)
    for identifiers in {"Name", "customerID"} & set(X):
        assert not any(one in " ".join(problem.notes) for one in X[identifiers])


def test_telco_after_dropping_its_blank_charges(run):
    path, frame = public("Telco-Customer-Churn.csv")
    frame = frame.dropna()
    model = Ridge().fit(frame[["tenure", "TotalCharges"]], frame["Churn"] == "Yes")
    problem = run(model, path, "Churn", leave_out=True)
    assert list(problem.positions) == list(frame.index)
    np.testing.assert_array_equal(problem.truth[:, 0], frame["Churn"] == "Yes")
    assert "leaves out 11 rows" in problem.notes[0]
