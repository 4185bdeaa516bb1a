"""A report follows from the rows' values, and not from their order or from copies of them."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pdreport
from pdreport import threads
from tests.benchmarks import tables
from tests.support import churn_model, churn_table, uniform_table


def comparable(report):
    stored = report.to_dict()
    del stored["evaluation"]["folds"][0]
    return stored | {"rows": len(stored["rows"]), "extra_rows": None, "data": stored["data"] | {"fingerprint": None}}


@pytest.mark.parametrize(("table", "learner"), [("telco", "lightgbm"), ("penguins", "forest")])
def test_the_order_of_the_rows_changes_nothing(table, learner):
    with warnings.catch_warnings(action="ignore"):
        model, X, y = tables.fitted_on(table, learner)
    order = np.random.default_rng(0).permutation(len(X))
    options = {"held_out": True, "rows": 500, "group_by": X.nunique().idxmin(), "jobs": 1}
    first, second = (pdreport.analyze(model, X.iloc[rows], y.iloc[rows], **options) for rows in (slice(None), order))
    assert comparable(first) == comparable(second)


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_rows_of_few_values_are_sampled_fairly_in_any_order(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.integers(0, 3, 4000), "b": (rng.random(4000) < 0.3) * 1})
    y, order = X.a * X.b + rng.normal(size=4000), rng.permutation(4000)
    first, second = (
        pdreport.analyze(lambda t: (t.a * t.b).to_numpy() * 1.0, X.iloc[rows], y.iloc[rows], rows=1000)
        for rows in (slice(None), order)
    )
    assert comparable(first) == comparable(second)
    assert X.b[first.rows].mean() == pytest.approx(X.b.mean(), abs=0.06)


@pytest.mark.parametrize("uneven", [False, True])
def test_copies_of_a_row_are_one_piece_of_evidence(uneven):
    rng, X = np.random.default_rng(3), uniform_table(500, 4).assign(town=np.resize([*"abcde"], 500))

    def model(t):
        return 1 / (1 + np.exp(-2 * t.x0 - t.x1 * t.x2)).to_numpy()

    y, rows = pd.Series(rng.random(500) < model(X)), np.arange(500).repeat(rng.integers(4, 12, 500) if uneven else 8)
    options = {"held_out": True, "probabilities": True, "group_by": "town"}
    once, often = (pdreport.analyze(model, X.iloc[each], y.iloc[each], **options) for each in (slice(None), rows))
    assert often.alarms == often.evaluation.weak_spots == [] and often.evaluation.rows == len(rows)
    assert not any(effect.reading.off for _, effect in often.effects())
    for pick in (lambda one: one.evaluation.metrics[0].estimate, lambda one: one.gaps[0].levels[0].mean_prediction):
        assert pick(often).high - pick(often).low == pytest.approx(pick(once).high - pick(once).low, rel=0.15)


def test_threads_over_the_columns_of_a_long_table_change_nothing(monkeypatch):
    table = churn_table()
    alone = pdreport.analyze(churn_model, table, target="spend", jobs=1)
    monkeypatch.setattr(threads, "_LONG_ROWS", 0)
    assert pdreport.analyze(churn_model, table, target="spend", jobs=2).to_dict() == alone.to_dict()
