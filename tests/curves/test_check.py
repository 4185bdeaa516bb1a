"""`ice` spares the trial for chance and batch effects only where the shortcut's own check rules both out."""

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import pdreport
from pdreport.errors import InputError
from tests.curves.oracle import fitted, numeric_table

pytestmark = pytest.mark.usefixtures("every_job_is_large")


def trees():
    return GradientBoostingRegressor(n_estimators=10, random_state=0)


def centred(values):
    return values - np.mean(values, axis=0)


def in_a_branch(step):
    return make_pipeline(make_column_transformer((step, ["c"]), remainder="passthrough"), trees())


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(FunctionTransformer(centred), trees()),
        in_a_branch(FunctionTransformer(centred)),
        in_a_branch(make_pipeline(StandardScaler(), make_union(FunctionTransformer(centred)))),
        TransformedTargetRegressor(trees(), func=centred, inverse_func=centred, check_inverse=False),
    ],
)
def test_unknown_code_that_looks_at_other_rows_is_refused(model):
    X, y = numeric_table()
    with pytest.raises(InputError, match="the other rows"):
        pdreport.ice(fitted(model, X, y), X)


def test_a_readable_model_that_answers_at_random_is_refused():
    X, y = numeric_table()
    model, rng = DecisionTreeRegressor().fit(X, y), np.random.default_rng(0)
    exact = model.predict
    model.predict = lambda rows: exact(rows) + rng.normal(0, 0.01, len(rows))
    with pytest.raises(InputError, match="different predictions"):
        pdreport.ice(model, X)


def test_a_model_of_known_parts_is_called_for_one_trial_and_one_check(monkeypatch):
    X, y = numeric_table()
    model, predict, calls = in_a_branch(StandardScaler()).fit(X, y), GradientBoostingRegressor.predict, []
    monkeypatch.setattr(GradientBoostingRegressor, "predict", lambda *args: calls.append(1) or predict(*args))
    assert list(pdreport.ice(model, X)) == list(X)
    assert len(calls) == 2
