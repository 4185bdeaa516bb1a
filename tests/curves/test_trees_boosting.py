import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.curves.oracle import (
    PATCHED,
    STACKED,
    TREE_WALK,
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

SINGLE = 2e-6
"""XGBoost adds its leaves in single precision."""


def lightgbm_model(task, **settings):
    lightgbm = pytest.importorskip("lightgbm")
    family = lightgbm.LGBMClassifier if isinstance(task, int) else lightgbm.LGBMRegressor
    small = {"min_child_samples": 3, "min_data_per_group": 3, "cat_smooth": 1}
    return family(**{"n_estimators": 8, "verbose": -1, "n_jobs": 1, **small, **settings})


def xgboost_model(task, **settings):
    xgboost = pytest.importorskip("xgboost")
    family = xgboost.XGBClassifier if isinstance(task, int) else xgboost.XGBRegressor
    return family(**{"n_estimators": 8, "n_jobs": 1, "enable_categorical": True, **settings})


def catboost_model(task, **settings):
    catboost = pytest.importorskip("catboost")
    family = catboost.CatBoostClassifier if isinstance(task, int) else catboost.CatBoostRegressor
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    return family(**{"iterations": 12, "depth": 4, **quiet, **settings})


def hard_sweeps(X):
    """Values of the data, blanks where training had none, and numbers around zero."""
    sweeps = sweeps_for(X, 12)
    extra = sweep(X, c=[np.nan, 0.0, 1e-36, -1e-35, 1e-30, -1e-30, *X.c.head(20)])
    return [*sweeps, extra, pair(sweeps[0], sweeps[1])]


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("real", {}),
        ("real", {"zero_as_missing": True}),
        ("real", {"use_missing": False}),
        ("real", {"reg_sqrt": True}),
        ("real", {"boosting_type": "dart"}),
        ("real", {"min_child_samples": 500}),
        ("positive", {"objective": "tweedie"}),
        (2, {"sigmoid": 2.0}),
        (2, {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}),
        (3, {}),
        (3, {"objective": "multiclassova"}),
    ],
    ids=str,
)
def test_lightgbm(task, settings):
    X, y = numeric_table(blanks=True)
    model = fitted(lightgbm_model(task, **settings), X, target(y, task))
    assert_matches(predictor_for(model, X), X, hard_sweeps(X), TREE_WALK)


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("real", {}),
        ("real", {"missing": 0.1}),
        ("real", {"booster": "dart", "rate_drop": 0.5}),
        ("real", {"tree_method": "exact", "gamma": 1.0, "enable_categorical": False}),
        ("real", {"num_parallel_tree": 3, "subsample": 0.7}),
        ("positive", {"objective": "count:poisson"}),
        (2, {"scale_pos_weight": 3}),
        (3, {}),
        (3, {"objective": "multi:softmax"}),
    ],
    ids=str,
)
def test_xgboost(task, settings):
    X, y = numeric_table(blanks="missing" not in settings)
    model = fitted(xgboost_model(task, **settings), X, target(y, task))
    assert_matches(predictor_for(model, X), X, hard_sweeps(X), TREE_WALK, SINGLE)


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("real", {}),
        ("real", {"nan_mode": "Max"}),
        ("real", {"depth": 1}),
        ("real", {"ignored_features": [1]}),
        ("real", {"border_count": 1000, "iterations": 400, "depth": 8}),
        (3, {"depth": 9}),
        ("real", {"grow_policy": "Lossguide"}),
        ("positive", {"loss_function": "Poisson"}),
        (2, {}),
        (3, {}),
        (3, {"grow_policy": "Depthwise"}),
    ],
    ids=str,
)
def test_catboost(task, settings):
    X, y = numeric_table(blanks=True)
    model = fitted(catboost_model(task, **settings), X, target(y, task))
    borders = sweep(X, d=model.get_borders()[3] or [0.0])
    tolerance = 1e-11 if task != "positive" else 1e-9
    assert_matches(predictor_for(model, X), X, [*hard_sweeps(X), borders], TREE_WALK, tolerance)


def test_lightgbm_points_exactly_on_thresholds():
    X, y = numeric_table()
    model = fitted(lightgbm_model("real"), X, y)
    cuts = model.booster_.trees_to_dataframe().groupby("split_feature").threshold.unique()
    sweeps = [sweep(X, **{name: [*at, *np.nextafter(at.astype(float), 9)]}) for name, at in cuts.items()]
    assert_matches(predictor_for(model, X), X, sweeps, TREE_WALK)


@pytest.mark.parametrize("named", [True, False])
def test_lightgbm_rounds_large_integers_only_in_an_array(named):
    X = pd.DataFrame({"time": 1_700_000_000 + 10 * np.arange(100), "other": np.arange(100) % 7})
    model = fitted(lightgbm_model("real"), X, np.sin(np.arange(100) / 3))
    assert_matches(predictor_for(model, X, named=named), X, sweeps_for(X, 60), TREE_WALK)


@pytest.mark.parametrize("task", ["real", 3])
@pytest.mark.parametrize(("make", "tolerance"), [(lightgbm_model, 1e-11), (xgboost_model, SINGLE)])
def test_native_categories_with_blanks_and_reordered_levels(make, tolerance, task):
    X, y = mixed_table(blanks=True)
    X["many"] = pd.Categorical(np.arange(len(X)) % 45 * 10)
    model = fitted(make(task), X, target(y + np.arange(len(X)) % 45 % 3, task))
    X["city"] = X.city.cat.reorder_categories(X.city.cat.categories[::-1])
    assert_matches(predictor_for(model, X), X, sweeps_for(X, 45), TREE_WALK, tolerance)


def test_xgboost_levels_that_are_not_ascii():
    X, y = mixed_table()
    X["city"] = X.city.cat.rename_categories(["Genève", "Zürich", "서울", "부산", "Москва"])
    model = fitted(xgboost_model("real"), X, y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK, SINGLE)


def test_lightgbm_integer_codes_declared_as_categories():
    X, y = numeric_table()
    X["d"] = np.arange(len(X)) % 6 * 10.0
    model = fitted(lightgbm_model("real"), X, y + (X.d % 20), categorical_feature=["d"])
    codes = sweep(X, d=[0, 10, 10.9, 20, 35, -0.5, -3, 5000, np.nan])
    assert_matches(predictor_for(model, X), X, [codes], TREE_WALK)


@pytest.mark.parametrize("settings", [{"one_hot_max_size": 8}, {"max_ctr_complexity": 1}], ids=str)
def test_catboost_categories(settings):
    X, y = mixed_table(levels=object)
    model = fitted(catboost_model("real", cat_features=["city", "plan"], **settings), X, y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK)


@pytest.mark.parametrize("levels", [object, "category", int])
def test_catboost_is_called_for_columns_that_a_split_combines(levels):
    X, y = mixed_table(levels=object)
    X["apart"] = 1.0
    X["city"] = pd.factorize(X.city)[0] if levels is int else X.city.astype(levels)
    settings = {"cat_features": ["city", "plan"], "max_ctr_complexity": 3, "one_hot_max_size": 1}
    model = fitted(catboost_model("real", iterations=40, **settings), X, y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), f"{TREE_WALK} and {PATCHED}")


@pytest.mark.parametrize(("make", "tolerance"), [(lightgbm_model, 1e-11), (xgboost_model, SINGLE)])
def test_sparse_one_hot_input(make, tolerance):
    X, y = mixed_table(levels=object)
    encoder = make_column_transformer((OneHotEncoder(), ["city", "plan"]), remainder="passthrough", sparse_threshold=1)
    model = fitted(make_pipeline(encoder, make("real")), X, y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X, 9), TREE_WALK, tolerance)


def test_xgboost_stops_early_as_a_wrapper_but_not_as_a_booster():
    X, y = numeric_table()
    model = xgboost_model("real", n_estimators=40, early_stopping_rounds=5)
    fitted(model, X[:80], y[:80], eval_set=[(X[80:], -y[80:])], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK, SINGLE)
    booster = predictor_for(model.get_booster(), X, "inplace_predict")
    assert_matches(booster, X, sweeps_for(X), TREE_WALK, SINGLE)


def test_a_lightgbm_booster_stops_at_its_best_iteration():
    lightgbm = pytest.importorskip("lightgbm")
    X, y = numeric_table()
    booster = lightgbm.train(
        {"objective": "binary", "verbose": -1, "num_threads": 1, "early_stopping_round": 4},
        lightgbm.Dataset(X, y > 0),
        valid_sets=[lightgbm.Dataset(X, y < 0)],
        keep_training_booster=True,
    )
    assert booster.best_iteration < booster.current_iteration()
    assert_matches(predictor_for(booster, X), X, sweeps_for(X), TREE_WALK)


@pytest.mark.parametrize(
    ("make", "settings"), [(lightgbm_model, {"linear_tree": True}), (xgboost_model, {"booster": "gblinear"})]
)
def test_models_without_constant_leaves_are_called_instead(make, settings):
    X, y = numeric_table()
    model = fitted(make("real", **settings), X, y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), STACKED, SINGLE)


@pytest.mark.parametrize(
    ("make", "task", "settings", "reason"),
    [
        (
            lightgbm_model,
            2,
            {"pred_early_stop": True, "pred_early_stop_freq": 2, "pred_early_stop_margin": 0.5},
            "pred_early_stop",
        ),
        (lightgbm_model, "real", {"option_of_a_later_release": 1}, "option_of_a_later_release"),
        (xgboost_model, "real", {"objective": "reg:quantileerror", "quantile_alpha": [0.45, 0.5, 0.55]}, "quantiles"),
        (xgboost_model, 2, {"objective": "binary:hinge"}, "binary:hinge"),
        (xgboost_model, 3, {"multi_strategy": "multi_output_tree", "enable_categorical": False}, "several outputs"),
        (catboost_model, "real", {"loss_function": "RMSEWithUncertainty"}, "RMSEWithUncertainty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_known_is_called_and_the_log_says_why(caplog, make, task, settings, reason):
    X, y = numeric_table()
    model = fitted(make(task, **settings), X, target(y, task))
    with caplog.at_level("INFO", "pdreport"):
        assert_matches(predictor_for(model, X), X, sweeps_for(X), STACKED, SINGLE)
    assert reason in caplog.text and "differs from the model" not in caplog.text


@pytest.mark.parametrize(
    ("make", "objective"),
    [
        *(
            (lightgbm_model, name)
            for name in ("l1", "huber", "fair", "quantile", "mape", "gamma", "xentropy", "xentlambda")
        ),
        *(
            (xgboost_model, f"reg:{name}")
            for name in ("logistic", "gamma", "tweedie", "absoluteerror", "squaredlogerror")
        ),
        *((xgboost_model, name) for name in ("reg:pseudohubererror", "survival:cox")),
        *((catboost_model, name) for name in ("MAE", "Huber:delta=1", "Tweedie:variance_power=1.5", "Cox")),
        (catboost_model, "MultiQuantile:alpha=0.2,0.8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_known_objective_is_walked(make, objective):
    X, y = numeric_table()
    model = fitted(make("real", objective=objective), X, 1 / (1 + np.exp(-y)))
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK, SINGLE)


def test_lightgbms_usual_keywords_do_not_stop_the_walk():
    X, y = numeric_table()
    usual = {"feature_fraction": 0.9, "bagging_freq": 1, "lambda_l1": 0.1, "max_bin": 63, "seed": 1, "metric": "l1"}
    model = fitted(lightgbm_model("real", monotone_constraints=[1, 0, 0, 0], force_col_wise=True, **usual), X, y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK)


def test_a_sum_of_catboost_models_is_walked():
    X, y = numeric_table()
    members = [fitted(catboost_model("real", depth=depth), X, y) for depth in (2, 4)]
    model = pytest.importorskip("catboost").sum_models(members, weights=[0.3, 0.7])
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK)
