import pickle
import threading
import time
import tracemalloc
import warnings
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVR
from threadpoolctl import threadpool_info

from pdreport.curves import engine as engine_module
from pdreport.curves import methods
from pdreport.curves.engine import Engine
from pdreport.curves.tasks import Pace
from pdreport.features.grids import Sweep
from pdreport.models.libraries import Forms
from pdreport.models.libraries.threads import is_thread_safe
from pdreport.models.predictor import Failure
from tests.curves.oracle import (
    STACKED,
    TREE_WALK,
    assert_matches,
    fitted,
    mixed_table,
    numeric_table,
    pair,
    plain_loop,
    predictor_for,
    sweep,
    sweeps_for,
)

pytestmark = pytest.mark.usefixtures("every_job_is_large")


def product(X):
    return X.a * X.b + X.c


def curves(predictor, X, sweeps, cores=2, **options):
    with Engine(predictor, cores=cores) as engine:
        return list(engine.curves(X, sweeps, **options)), engine.name


def test_every_column_reaches_the_model_in_its_own_dtype():
    X = pd.DataFrame(
        {
            "whole": np.array([1, 2, 3], dtype=np.int16),
            "single": np.array([0.5, np.nan, 2], dtype=np.float32),
            "flag": [True, False, True],
            "nullable": pd.array([1, None, 3], dtype="Int64"),
            "level": pd.Categorical(["b", None, "a"], categories=["z", "b", "a"], ordered=True),
            "object": pd.Series(["x", None, "yy"], dtype=object),
            "text": pd.array(["p", "qq", None], dtype="string"),
            "when": pd.date_range("2020-01-01", periods=3, tz="UTC"),
        }
    )

    def model(rows):
        pd.testing.assert_series_equal(rows.dtypes, X.dtypes)
        return pd.util.hash_pandas_object(rows, index=False) % 1000

    assert_matches(predictor_for(model, X), X, sweeps_for(X), STACKED)


def test_values_that_a_column_cannot_hold_are_refused():
    X, _ = mixed_table()
    with pytest.raises(ValueError, match="cannot hold"):
        curves(predictor_for(lambda rows: rows["count"], X), X, [Sweep(pd.DataFrame({"count": [0.5, 1.0]}))])


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 999), rows=st.integers(2, 60))
def test_dropping_repeated_rows_changes_nothing(seed, rows):
    rng = np.random.default_rng(seed)
    alike = np.array([None, np.nan, 1, True, "1", "None"], dtype=object)
    X = pd.DataFrame({"a": rng.choice([0.0, -0.0, np.nan], rows), "b": rng.integers(0, 2, rows)})
    X["c"] = pd.Series([1, *rng.choice(alike, rows - 1)], dtype=object)

    def model(table):
        return np.copysign(10, table.a) * (table.b + 1) + [len(repr(value)) for value in table.c]

    assert_matches(predictor_for(model, X), X, [sweep(X, a=[-1, 1]), sweep(X, b=[0, 5])], STACKED)


def test_rows_that_differ_only_in_the_swept_column_are_predicted_once():
    X = pd.DataFrame({"a": np.arange(300.0), "b": np.arange(300) % 3, "c": 1.0})
    seen = []
    predictor = predictor_for(lambda rows: seen.append(len(rows)) or product(rows), X)
    seen.clear()
    curves(predictor, X, [sweep(X, a=[1, 2, 3, 4])])
    assert sum(seen) == 3 * 4


@pytest.mark.parametrize("answer", ["raise", np.nan, np.inf])
def test_a_failing_sweep_does_not_sink_the_others(answer):
    X, _ = numeric_table()

    def model(rows):
        if answer == "raise" and (rows.b == 99).any():
            raise KeyError("secret")
        return product(rows) if answer == "raise" else product(rows).mask(rows.b == 99, answer)

    sweeps, predictor, steps = [sweep(X, **{name: [0, 99]}) for name in "abc"], predictor_for(model, X), []
    (first, failure, last), _ = curves(predictor, X, sweeps, advance=steps.append)
    assert ("KeyError" if answer == "raise" else "NaN or infinity") in failure.reason
    assert "secret" not in failure.reason
    assert ("secret" in failure.detail) == (answer == "raise")
    np.testing.assert_array_equal(first, plain_loop(predictor, X, sweeps[0]))
    np.testing.assert_array_equal(last, plain_loop(predictor, X, sweeps[2]))
    assert sum(steps) == pytest.approx(3)


def test_values_that_the_model_refuses_fail_although_the_walk_could_follow_them():
    X, y = mixed_table(levels=object)
    encoder = make_column_transformer((OneHotEncoder(), ["city", "plan"]), remainder="passthrough")
    predictor = predictor_for(
        make_pipeline(encoder, GradientBoostingRegressor(n_estimators=5, random_state=0)).fit(X, y), X
    )
    sweeps = [sweep(X, size=[0, np.nan]), sweep(X, count=[1, 5])]
    (blank, good), name = curves(predictor, X, sweeps)
    assert isinstance(blank, Failure)
    np.testing.assert_allclose(good, plain_loop(predictor, X, sweeps[1]))
    assert name == TREE_WALK
    (good, unknown), name = curves(predictor, X, [sweeps[1], sweep(X, city=["Lima", "Nowhere"])])
    np.testing.assert_allclose(good, plain_loop(predictor, X, sweeps[1]))
    assert isinstance(unknown, Failure) and name == STACKED


def shifted(forest):
    return replace(forest, nodes=forest.nodes._replace(threshold=forest.nodes.threshold + 0.1))


@pytest.mark.parametrize(
    "spoil", [shifted, lambda forest: replace(forest, baseline=forest.baseline + 1e-6), lambda _: 1 / 0]
)
def test_a_forest_that_is_read_wrongly_is_not_used(monkeypatch, spoil):
    X, y = numeric_table()
    read = Forms.of
    monkeypatch.setattr(Forms, "of", lambda *given: spoil(read(*given)))
    predictor, steps = predictor_for(RandomForestRegressor(5, random_state=0).fit(X, y), X), []
    assert_matches(predictor, X, sweeps_for(X), STACKED)
    curves(predictor, X, sweeps_for(X), advance=steps.append)
    assert sum(steps) == pytest.approx(4)


def test_a_refitted_model_gives_new_curves():
    X, y = numeric_table()
    model = RandomForestRegressor(3, random_state=0).fit(X, y)
    predictor = predictor_for(model, X)
    assert_matches(predictor, X, sweeps_for(X), TREE_WALK)
    model.fit(X, -y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK)


@pytest.mark.parametrize(
    "last",
    [
        RandomForestRegressor(4, random_state=0, n_jobs=2),
        MLPRegressor(max_iter=3, random_state=0),
        SVR(),
        SVR(kernel="poly"),
    ],
    ids=str,
)
def test_cores_change_nothing_and_the_inputs_are_left_alone(last):
    X, y = numeric_table(rows=300)
    model = fitted(make_pipeline(StandardScaler(copy=False), last), X.to_numpy(copy=True), y)
    predictor = predictor_for(model, X, named=False)
    before = pickle.dumps(model), X.copy(), threadpool_info(), threading.active_count()
    (one, name), (many, other_name) = (curves(predictor, X, sweeps_for(X), cores) for cores in (1, 5))
    np.testing.assert_allclose(one, many, rtol=0, atol=1e-12)
    assert name == other_name
    pd.testing.assert_frame_equal(X, before[1])
    assert (pickle.dumps(model), threadpool_info()) == (before[0], before[2])
    assert threading.active_count() <= before[3]


def test_a_model_that_overwrites_its_input_and_warns():
    X, _ = numeric_table()

    def model(rows):
        warnings.warn("noise", stacklevel=1)
        rows *= 2
        return rows.sum(axis=1)

    with warnings.catch_warnings(record=True, action="always") as shown:
        assert_matches(predictor_for(model, X, named=False), X, sweeps_for(X), STACKED)
    assert shown == []


def test_unknown_code_is_called_from_the_callers_thread_only():
    X, y = numeric_table()
    threads = set()
    spy = FunctionTransformer(lambda rows: threads.add(threading.current_thread()) or rows)
    model = make_pipeline(spy, SVR()).fit(X, y)
    curves(predictor_for(model, X), X, sweeps_for(X), cores=4)
    assert threads == {threading.current_thread()}
    assert not is_thread_safe(model)
    assert is_thread_safe(
        make_pipeline(FunctionTransformer(np.sin), RandomForestRegressor(2, random_state=0)).fit(X, y)
    )
    assert not is_thread_safe(SVR(kernel=lambda a, b: a @ b.T))


@pytest.mark.parametrize("cells", [10**7, 500])
@pytest.mark.parametrize("weighted", [False, True])
def test_means_are_the_weighted_means_of_the_curves(monkeypatch, cells, weighted):
    monkeypatch.setattr(engine_module, "BATCH_CELLS", cells)
    X, y = numeric_table()
    predictor = predictor_for(GradientBoostingRegressor(n_estimators=5, random_state=0).fit(X, y), X)
    a, b, c, _ = sweeps_for(X, 9)
    pairs = [pair(a, b), pair(a, sweep(X, d=[0, np.nan])), pair(b, c)]
    weights = np.arange(len(X)) % 4.0 if weighted else None
    with Engine(predictor, cores=2) as engine:
        first, failure, last = engine.means(X, pairs, weights)
    assert isinstance(failure, Failure)
    for found, one in [(first, pairs[0]), (last, pairs[2])]:
        np.testing.assert_allclose(found, np.average(plain_loop(predictor, X, one), 1, weights), atol=1e-12)


def test_curves_stream_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(engine_module, "BATCH_CELLS", 100_000)
    X = pd.DataFrame(np.random.default_rng(0).random((2000, 60)))
    predictor = predictor_for(RandomForestRegressor(2, random_state=0, max_depth=3).fit(X[:100], X[0][:100]), X)
    sweeps = [Sweep(X[[column]].head(40)) for column in X]
    curves(predictor, X, sweeps[:1])
    tracemalloc.start()
    with Engine(predictor, cores=2) as engine:
        total = sum(found.nbytes for found in engine.curves(X, sweeps))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < total / 3


def test_an_interactive_callers_curves_come_from_one_batch(monkeypatch):
    monkeypatch.setattr(engine_module, "BATCH_CELLS", 1)
    X, _ = numeric_table()
    first, *_, last = assert_matches(predictor_for(product, X), X, sweeps_for(X), STACKED, interactive=True)
    assert first.base is last.base


def test_no_sweeps_give_no_curves():
    X, _ = numeric_table()
    assert curves(predictor_for(product, X), X, []) == ([], STACKED)


def test_progress_begins_after_a_few_rows_and_comes_from_the_callers_thread():
    X, y = numeric_table(rows=400)
    steps = []
    predictor = predictor_for(SVR(kernel="poly").fit(X[:40], y[:40]), X)
    curves(predictor, X, sweeps_for(X), 1, advance=lambda more: steps.append(more))
    assert 0 < steps[0] < 0.05
    assert sum(steps) == pytest.approx(4)
    threads = set()
    curves(predictor, X, sweeps_for(X), 3, advance=lambda _: threads.add(threading.current_thread()))
    assert threads == {threading.current_thread()}


def test_an_interruption_stops_every_lane(monkeypatch):
    X, _ = numeric_table(rows=2000)
    calls = []

    def model(rows):
        calls.append(len(rows))
        time.sleep(0.01)
        return product(rows)

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(methods, "is_thread_safe", lambda _: True)
    with pytest.raises(KeyboardInterrupt):
        curves(predictor_for(model, X), X, sweeps_for(X) * 50, cores=3, advance=interrupt)
    assert not any(thread.name.startswith("pdreport") for thread in threading.enumerate())
    assert sum(calls) < 2000 * 7 * 100


@pytest.mark.parametrize(
    ("per_call", "per_row", "least", "most"),
    [(2e-4, 5e-7, 2_000, 40_000), (0.5, 1e-6, 400_000, 8_000_000), (1e-4, 1e-3, 300, 3_000)],
    ids=["quick", "costly calls", "slow rows"],
)
def test_the_pace_hides_the_cost_of_a_call_and_no_more(per_call, per_row, least, most):
    pace = Pace()
    for _ in range(30):
        size = max(pace.predictions, 320)
        pace.record(size, per_call + per_row * size)
    assert least <= size <= most


@pytest.mark.parametrize(("limit", "least", "most"), [({}, 10_000, 11_000), ({"most_checked": 2000}, 2000, 2500)])
def test_a_long_sweep_is_checked_at_every_point_unless_it_asks_for_fewer(limit, least, most):
    X, y = numeric_table()
    model, asked = GradientBoostingRegressor(n_estimators=5, random_state=0).fit(X, y), []
    predictor, few, long = predictor_for(model, X), X.head(2), sweep(X, a=np.linspace(-3, 3, 10_000))
    expected = model.predict(few.loc[few.index.repeat(long.points)].assign(a=np.tile(long.values.a, 2)))
    with (
        patch("pdreport.curves.check.attempt", lambda _, rows: asked.append(rows.a) or predictor(rows)),
        Engine(predictor, cores=2) as engine,
    ):
        (found,), (mean,) = (compute(few, [replace(long, **limit)]) for compute in (engine.curves, engine.means))
    np.testing.assert_allclose(found.ravel(), expected)
    np.testing.assert_allclose(mean[0], expected.reshape(2, -1).mean(axis=0))
    assert engine.name == TREE_WALK and len(asked) == 2
    for values in asked:
        assert least <= values.nunique() <= len(values) < most and values.min() < -2.9 < 2.9 < values.max()
