"""A refusal ends with a whole command that works, and with the function to write if the model needs one."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression

import pdreport
from tests.support import second_try

sm = pytest.importorskip("statsmodels.api")
RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=300), "b": RNG.normal(size=300)})
COUNTS = RNG.poisson(np.exp(0.5 + X.a / 2)) * (RNG.random(300) < 0.7)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(sex=np.resize(["f", "m"], 300)).to_csv("t.csv", index=False)


def folds():
    lightgbm = pytest.importorskip("lightgbm")
    found = lightgbm.cv(
        {"verbose": -1}, lightgbm.Dataset(X, COUNTS), 5, nfold=2, stratified=False, return_cvbooster=True
    )
    return found["cvbooster"], np.mean(found["cvbooster"].predict(X))


def zero_inflated():
    model = sm.ZeroInflatedPoisson(COUNTS, sm.add_constant(X), sm.add_constant(X[["b"]])).fit(disp=0)
    return model, model.predict().mean()


def hurdle():
    from statsmodels.discrete.truncated_model import HurdleCountModel

    model = HurdleCountModel(COUNTS, sm.add_constant(X)).fit(disp=0)
    return model, model.predict().mean()


def forecaster():
    model = sm.tsa.SARIMAX(COUNTS * 1.0, X, order=(1, 0, 0), trend="c").fit(disp=0)
    return model, np.mean([model.forecast(1, exog=X.iloc[[row]]) for row in range(300)])


def fair():
    postprocessing = pytest.importorskip("fairlearn.postprocessing")
    sex, model = np.resize(["f", "m"], 300), postprocessing.ThresholdOptimizer(estimator=LogisticRegression())
    model.fit(X, (COUNTS > 0) * 1, sensitive_features=sex)
    return model, np.mean([model.predict(X, sensitive_features=sex, random_state=seed) for seed in range(50)])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", [folds, zero_inflated, hurdle, forecaster, fair])
def test_the_function_that_a_refusal_prints_works(make):
    model, mean = make()
    joblib.dump(model, "m.pkl")
    assert second_try("build m.pkl t.csv --group-by sex --grid 5 --jobs 1") == 2
    assert pdreport.load("report").outputs[0].mean == pytest.approx(mean, rel=0.01)


def test_an_autogluon_folder_gets_a_function(tmp_path, monkeypatch):
    (tmp_path / "ag").mkdir()
    (tmp_path / "ag/predictor.pkl").touch()
    (tmp_path / "autogluon").mkdir()
    (tmp_path / "autogluon/tabular.py").write_text(
        "class TabularPredictor:\n can_predict_proba = False\n load = classmethod(lambda cls, path: cls())\n"
        " def predict(self, table): return table.a + 3"
    )
    assert second_try("build ag t.csv --grid 5 --jobs 1") == 2
    assert pdreport.load("report").outputs[0].mean == pytest.approx(X.a.mean() + 3)


def test_all_that_is_missing_is_told_at_once():
    table = X.assign(zone=np.resize(["x", "y", "z"], 300), a=X.a.mask(X.index % 8 == 0))
    coded = table.assign(zone=table.zone.astype("category").cat.codes).fillna(table.a.median())
    joblib.dump(RandomForestRegressor(10, random_state=0).fit(coded, COUNTS), "m.pkl")
    table.to_csv("t.csv", index=False)
    assert second_try("build m.pkl t.csv --grid 5 --jobs 1") == 2
    assert pdreport.load("report").outputs[0].mean == pytest.approx(joblib.load("m.pkl").predict(coded).mean())
