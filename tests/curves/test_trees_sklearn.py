import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble as e
from sklearn import tree as t
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

from tests.curves.oracle import (
    STACKED,
    TREE_WALK,
    assert_each_cell_matches,
    assert_matches,
    fitted,
    mixed_table,
    numeric_table,
    pair,
    predictor_for,
    sweep,
    sweeps_for,
    target,
)

pytestmark = pytest.mark.usefixtures("every_job_is_large")

FEW = {"n_estimators": 6, "random_state": 0}
HISTOGRAM = {"max_iter": 6, "min_samples_leaf": 3, "random_state": 0}


@pytest.mark.parametrize(
    ("model", "task", "blanks"),
    [
        (t.DecisionTreeRegressor(random_state=0), "real", True),
        (t.DecisionTreeClassifier(random_state=0), 3, True),
        (t.ExtraTreeClassifier(random_state=0), 2, False),
        (e.RandomForestRegressor(**FEW), "real", True),
        (e.RandomForestClassifier(**FEW, class_weight="balanced"), 2, True),
        (e.RandomForestClassifier(**FEW, min_samples_leaf=3), 5, False),
        (e.ExtraTreesRegressor(**FEW), "real", False),
        (e.BaggingRegressor(**FEW, max_features=3), "real", False),
        (e.BaggingClassifier(**FEW, bootstrap_features=True), 3, False),
        (e.AdaBoostClassifier(**FEW), 2, False),
        (e.AdaBoostClassifier(t.DecisionTreeClassifier(max_depth=2), **FEW), 3, False),
        (e.GradientBoostingRegressor(**FEW), "real", False),
        (e.GradientBoostingRegressor(**FEW, loss="huber", init="zero"), "real", False),
        (e.GradientBoostingRegressor(**FEW, loss="quantile"), "real", False),
        (e.GradientBoostingRegressor(n_iter_no_change=1, tol=0.05, random_state=0), "real", False),
        (e.GradientBoostingClassifier(**FEW), 2, False),
        (e.GradientBoostingClassifier(**FEW, loss="exponential"), 2, False),
        (e.GradientBoostingClassifier(**FEW), 3, False),
        (e.HistGradientBoostingRegressor(**HISTOGRAM), "real", True),
        (e.HistGradientBoostingRegressor(**HISTOGRAM, loss="poisson"), "positive", False),
        (e.HistGradientBoostingClassifier(**HISTOGRAM, early_stopping=True), 2, True),
        (e.HistGradientBoostingClassifier(**HISTOGRAM), 4, False),
        (e.IsolationForest(**FEW), "real", False),
        (e.IsolationForest(**FEW, max_features=2), "real", False),
    ],
    ids=lambda value: type(value).__name__ if hasattr(value, "fit") else None,
)
def test_the_walk_equals_the_plain_loop(model, task, blanks):
    X, y = numeric_table(blanks=blanks)
    if hasattr(model, "algorithm"):
        model = clone(model).set_params(algorithm="SAMME")
    sweeps = sweeps_for(X)
    predictor = predictor_for(fitted(model, X, target(y, task)), X)
    assert_matches(predictor, X, [*sweeps, pair(sweeps[0], sweeps[2])], TREE_WALK)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 999),
    rows=st.integers(2, 150),
    points=st.sampled_from([1, 2, 63, 64, 65, 140]),
    histogram=st.booleans(),
    scale=st.sampled_from([1e-4, 1.0, 1e9]),
)
def test_points_on_and_beside_thresholds_in_any_order(seed, rows, points, histogram, scale):
    X, y = numeric_table(seed=seed, blanks=True)
    X *= scale
    if histogram:
        model = e.HistGradientBoostingRegressor(**HISTOGRAM).fit(X, y * scale)
        cuts = np.concatenate([tree.nodes["num_threshold"] for (tree,) in model._predictors])
    else:
        model = e.RandomForestRegressor(3, random_state=seed).fit(X, y * scale)
        cuts = np.concatenate([tree.tree_.threshold for tree in model])
    cuts = cuts[np.isfinite(cuts)]
    near = [np.nextafter(cuts.astype(kind), kind(side)) for kind in (np.float32, np.float64) for side in (-1e30, 1e30)]
    values, rng = np.concatenate([cuts, *near, [np.nan] * 20]), np.random.default_rng(seed)
    X = pd.DataFrame(rng.choice(values, (rows, 4)), columns=X.columns)
    sweeps = [sweep(X, **{name: rng.choice(values, points)}) for name in X]
    assert_matches(predictor_for(model, X), X, sweeps, TREE_WALK)


@pytest.mark.parametrize("task", ["real", 3])
def test_histogram_boosting_with_category_columns_that_are_not_first(task):
    X, y = mixed_table(blanks=True)
    family = e.HistGradientBoostingRegressor if task == "real" else e.HistGradientBoostingClassifier
    model = family(**HISTOGRAM, categorical_features="from_dtype").fit(X, target(y, task))
    X["city"] = X.city.cat.add_categories("Unseen")
    assert_matches(predictor_for(model, X), X, [*sweeps_for(X), sweep(X, city=["Unseen", "Lima"])], TREE_WALK)


@pytest.mark.parametrize(("classes", "keep"), [(2, (0,)), (2, (0, 1)), (4, (3, 1))])
def test_the_chosen_classes_are_returned(classes, keep):
    X, y = numeric_table()
    model = e.RandomForestClassifier(**FEW).fit(X, target(y, classes))
    assert_matches(predictor_for(model, X, keep=keep), X, sweeps_for(X), TREE_WALK)


def test_a_forest_with_two_targets_fitted_on_an_array():
    X, y = numeric_table()
    model = e.RandomForestRegressor(**FEW).fit(X.to_numpy(), np.column_stack([y, X.a]))
    assert_matches(predictor_for(model, X, named=False), X, sweeps_for(X), TREE_WALK)


def test_a_tree_that_is_one_long_chain():
    X = pd.DataFrame({"a": np.arange(400.0), "b": np.arange(400.0) % 2})
    model = t.DecisionTreeClassifier(random_state=0).fit(X.assign(b=0.0), X.b)
    assert model.get_depth() > 300
    assert_matches(predictor_for(model, X), X, [sweep(X, a=X.a[::7].tolist())], TREE_WALK)


def test_a_tree_without_a_split():
    X, _ = numeric_table()
    model = t.DecisionTreeRegressor(random_state=0).fit(X, np.full(len(X), 3.0))
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK)


def test_points_that_reach_the_same_leaves_are_exactly_equal():
    X, y = numeric_table()
    model = e.GradientBoostingRegressor(random_state=0).fit(X, y)
    (curves,) = assert_matches(predictor_for(model, X), X, [sweep(X, a=[9, -1, 0, 1, 10])], TREE_WALK)
    assert np.array_equal(curves[..., 0], curves[..., -1])


def test_boosting_that_starts_from_another_model_is_called_instead():
    X, y = numeric_table()
    model = e.GradientBoostingRegressor(**FEW, init=Ridge()).fit(X, y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), STACKED)


with_levels = pytest.mark.skipif(
    not hasattr(t.DecisionTreeRegressor(), "categorical_features"), reason="trees take levels from scikit-learn 1.10"
)
LEVELS = {"categorical_features": [1, 3], "random_state": 0}


@with_levels
@pytest.mark.parametrize("as_codes", [False, True])
@pytest.mark.parametrize(
    ("make", "task", "name"),
    [
        (lambda: t.DecisionTreeRegressor(**LEVELS), "real", TREE_WALK),
        (lambda: e.RandomForestClassifier(5, **LEVELS), 2, TREE_WALK),
        (lambda: GridSearchCV(e.RandomForestRegressor(5, **LEVELS), {}, cv=2), "real", TREE_WALK),
        (lambda: e.ExtraTreesRegressor(5, **LEVELS), "real", STACKED),
        (lambda: e.BaggingRegressor(t.DecisionTreeRegressor(**LEVELS), 3, random_state=0), "real", STACKED),
    ],
)
def test_splits_by_sets_of_levels_are_never_read_as_thresholds(caplog, make, task, name, as_codes):
    X, y = mixed_table(levels=object)
    if as_codes:
        X = X.assign(city=X.city.factorize()[0] * 3, plan=X.plan.factorize()[0])
    with caplog.at_level("INFO", "pdreport"):
        assert_matches(predictor_for(fitted(make(), X, target(y, task)), X), X, sweeps_for(X), name)
    assert "differs from the model" not in caplog.text


def test_a_huge_leaf_does_not_cost_the_others_their_digits():
    X, y = numeric_table()
    model = t.DecisionTreeRegressor(random_state=0).fit(X, np.where(np.arange(len(X)) == 5, 1e30, y))
    assert_each_cell_matches(predictor_for(model, X), X, sweeps_for(X), STACKED)


@pytest.mark.parametrize("leaves", [2, 8, 9, 63, 64, 65, 128, 129, 250])
def test_trees_around_the_size_of_a_mask(monkeypatch, leaves):
    monkeypatch.setattr("pdreport.curves.trees.masks._CELLS", 1000)
    X, y = numeric_table(300)
    model = t.DecisionTreeRegressor(max_leaf_nodes=leaves, random_state=0).fit(X, y)
    assert model.get_n_leaves() == leaves
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK)
