"""A shortcut stands only if it gives the model's own answers, also in the corners of the table."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import pdreport
from pdreport.errors import InputError
from pdreport.models.libraries import Forms
from tests.curves.oracle import STACKED, assert_matches, fitted, numeric_table, predictor_for, sweep, sweeps_for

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


def departing(model, rows):
    """The model, but with an answer of its own for some rows, of which its fitted parameters say nothing."""
    exact = model.predict
    model.predict = lambda table: exact(table) + 1.0 * rows(table).to_numpy()
    return model


@pytest.mark.parametrize("interactive", [False, True])
@pytest.mark.parametrize("odd", [50.0, -50.0, "rare"])
def test_a_shortcut_that_is_wrong_for_one_odd_row_in_thousands_is_dropped(caplog, odd, interactive):
    X, y = numeric_table(rows=5000)
    X["kind"] = np.resize(["p", "q"], len(X))
    column = "kind" if odd == "rare" else "d"
    X.loc[1234, column] = odd
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = departing(make_pipeline(encoder, Ridge()).fit(X, y), lambda table: table[column] == odd)
    with caplog.at_level("INFO", "pdreport"):
        assert_matches(predictor_for(model, X), X, [sweep(X, a=[0, 1])], STACKED, interactive=interactive)
    assert "differs from the model" in caplog.text


@pytest.mark.parametrize("interactive", [False, True])
def test_a_shortcut_that_misreads_a_leaf_of_one_row_is_dropped(monkeypatch, interactive):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 4)), columns=list("abcd"))
    model = DecisionTreeRegressor().fit(X, np.where(X.index == 777, 5.0, np.sign(X.b)))

    def misread(*given):
        forest = read(*given)
        return replace(forest, nodes=forest.nodes._replace(value=forest.nodes.value.clip(max=4)))

    read = Forms.of
    monkeypatch.setattr(Forms, "of", misread)
    assert_matches(predictor_for(model, X), X, sweeps_for(X, 2)[:1], STACKED, interactive=interactive)
