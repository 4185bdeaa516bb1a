"""Category levels survive a CSV file, in every library that has them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.tree import DecisionTreeRegressor

from pdreport.errors import InputError

LEVELS = {
    "words": ["pear", "apple", "fig", "date"],
    "codes": ["01", "02", "1", "10"],
    "digits as text": ["1", "2", "3", "4"],
    "integers": [10, 20, 30, 40],
    "NA and None": ["NA", "None", "EU", "null"],
    "True as text": ["True", "False"],
    "booleans": [True, False],
    "spaces": ["a ", " b", "a", "c"],
    "Korean": ["대구", "부산", "서울", "인천"],
}


def table(levels, rows=160):
    codes = np.arange(rows) % len(levels)
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=rows), "kind": pd.Series(levels).take(codes).values})
    return X, 10.0 * codes + X["x"]


def encoded(encoder):
    columns = make_column_transformer((encoder, ["kind"]), remainder="passthrough")
    return make_pipeline(columns, DecisionTreeRegressor(random_state=0))


def fit(library, X, y):
    """The model, and the frame that it was fitted on."""
    if library in ("hgb", "lightgbm", "xgboost"):
        X = X.astype({"kind": "category"})
    if library == "lightgbm":
        model = pytest.importorskip("lightgbm").LGBMRegressor(n_estimators=5, min_data_per_group=1, verbose=-1)
    elif library == "xgboost":
        model = pytest.importorskip("xgboost", "3.1").XGBRegressor(n_estimators=5, enable_categorical=True)
    elif library == "catboost":
        catboost = pytest.importorskip("catboost")
        model = catboost.CatBoostRegressor(12, cat_features=["kind"], verbose=0, allow_writing_files=False)
    elif library == "hgb":
        model = HistGradientBoostingRegressor(max_iter=5, categorical_features="from_dtype")
    else:
        encoders = {
            "one-hot": OneHotEncoder(handle_unknown="ignore"),
            "ordinal": OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
            "target": TargetEncoder(target_type="continuous"),
        }
        model = encoded(encoders[library])
    return model.fit(X, y), X


LIBRARIES = ["one-hot", "ordinal", "target", "hgb", "lightgbm", "xgboost", "catboost"]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("levels", LEVELS)
def test_levels_come_back_as_trained(round_trip, library, levels):
    if (library, levels) == ("xgboost", "booleans"):
        pytest.skip("XGBoost cannot be fitted on boolean levels")
    model, X = fit(library, *table(LEVELS[levels]))
    problem = round_trip(model, X, model.predict(X))
    assert problem.categorical == {"kind"}
    assert not any("never saw" in note for note in problem.notes)


@pytest.mark.parametrize("library", ["one-hot", "hgb", "lightgbm", "xgboost"])
@pytest.mark.parametrize("levels", ["words", "integers"])
def test_blanks_and_absent_levels_change_nothing(round_trip, library, levels):
    X, y = table(LEVELS[levels])
    kinds = X["kind"].astype("category") if library == "xgboost" else X["kind"]
    X["kind"] = kinds.mask(X.index % 7 == 0)
    model, X = fit(library, X, y)
    part = X[X["kind"] != LEVELS[levels][1]]
    round_trip(model, part, model.predict(part))


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_category_keeps_the_training_order(round_trip, library):
    X, y = table(LEVELS["words"])
    model, X = fit(library, X.astype({"kind": pd.CategoricalDtype(LEVELS["words"])}), y)
    assert list(round_trip(model, X, model.predict(X)).X["kind"].cat.categories) == LEVELS["words"]


def test_lightgbm_lists_find_their_columns_among_ordered_and_plain_ones(round_trip):
    lightgbm = pytest.importorskip("lightgbm")
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "plain": rng.integers(0, 3, 300),
            "size": pd.Categorical(rng.choice(["S", "M", "L"], 300), ["S", "M", "L"], ordered=True),
            "zone": pd.Categorical(rng.choice([5, 6, 7], 300)),
            "also plain": rng.integers(5, 8, 300),
        }
    )
    y = X["plain"] + 3 * X["size"].cat.codes + 5 * (X["zone"] == 6) + X["also plain"]
    model = lightgbm.LGBMRegressor(n_estimators=10, verbose=-1).fit(X, y)
    problem = round_trip(model, X, model.predict(X))
    assert problem.categorical == {"zone"}
    assert problem.X["size"].dtype == X["size"].dtype


def test_lightgbm_declared_codes_stay_numbers(round_trip):
    X, y = table(LEVELS["integers"])
    model = pytest.importorskip("lightgbm").LGBMRegressor(n_estimators=5, verbose=-1)
    model.fit(X, y, categorical_feature=["kind"])
    problem = round_trip(model, X, model.predict(X))
    assert problem.categorical == {"kind"}
    assert problem.X["kind"].dtype == np.int64


def test_xgboost_refuses_non_ascii_levels_that_it_cannot_complete(run, save):
    model, X = fit("xgboost", *table(LEVELS["Korean"]))
    part = X[X["kind"] != "대구"]
    try:
        problem = run(model, save(part))
    except InputError as error:
        assert "Parquet" in str(error)
        problem = run(model, part)
    np.testing.assert_array_equal(problem.predictor(problem.X)[:, 0], model.predict(part))


@pytest.mark.parametrize("filler", ["", "nan", "missing", "Unknown"])
def test_catboost_blanks_become_what_training_put_there(run, save, filler):
    X, y = table(["a", "b", filler])
    model, X = fit("catboost", X, y)
    problem = run(model, save(X.replace({"kind": {filler: np.nan}})))
    np.testing.assert_array_equal(problem.predictor(problem.X)[:, 0], model.predict(X))


def test_catboost_codes_that_pandas_read_as_integers(run, save):
    model, X = fit("catboost", *table([1, 2, 3]))
    problem = run(model, save(X.assign(kind="0" + X["kind"].astype(str))))
    np.testing.assert_array_equal(problem.predictor(problem.X)[:, 0], model.predict(X))


def test_single_precision_levels(round_trip):
    model, X = fit("one-hot", *table(np.array([0.1, 0.2, 0.7], dtype=np.float32)))
    assert round_trip(model, X, model.predict(X)).notes == ()


def test_none_as_a_level(round_trip):
    X, y = table(["a", "b", "c"])
    X["kind"] = pd.Series([None if kind == "c" else kind for kind in X["kind"]], dtype=object)
    model, X = fit("one-hot", X, y)
    round_trip(model, X, model.predict(X))


def test_an_imputers_own_marker(round_trip):
    X, y = table(["a", "b", "b", "?"])
    model = encoded(make_pipeline(SimpleImputer(missing_values="?", strategy="most_frequent"), OneHotEncoder()))
    round_trip(model.fit(X, y), X, model.predict(X))


@pytest.mark.parametrize("library", ["one-hot", "hgb", "lightgbm"])
def test_unseen_levels_are_counted_and_rare_ones_not_named(run, save, library):
    model, X = fit(library, *table(LEVELS["words"]))
    new = X.assign(kind=["plum"] * 6 + ["secret"] * 4 + list(X["kind"][10:]))
    problem = run(model, save(new))
    assert "In 10 rows, 'kind' has a level that the model never saw: 'plum' (6 rows), 1 other" in problem.notes[0]
    assert "secret" not in str(problem.notes)
    expected = model.predict(new if library == "one-hot" else new.astype({"kind": "category"}))
    np.testing.assert_array_equal(problem.predictor(problem.X)[:, 0], expected)


def test_a_mostly_unseen_column_stops(run):
    model, X = fit("one-hot", *table(LEVELS["words"]))
    with pytest.raises(InputError, match=r"'kind' has a level that the model never saw: 'p'.*knows 'apple'"):
        run(model, X.assign(kind=X["kind"].str[0]))


def test_new_identifiers_do_not_stop(run):
    model, X = fit("one-hot", *table([f"person {n}" for n in range(160)]))
    problem = run(model, X.assign(kind="new " + X["kind"]))
    assert "160 levels" in problem.notes[0]
    assert "person" not in problem.notes[0]


def test_an_encoder_that_refuses_a_level_names_it_or_leaves_its_rows_out(run):
    X, y = table(LEVELS["words"])
    model = encoded(OneHotEncoder()).fit(X, y)
    X.loc[[3, 8], "kind"] = "plum"
    with pytest.raises(InputError, match=r"never saw in 2 rows \('plum'\), first in data row 4"):
        run(model, X)
    problem = run(model, X, y, leave_out=True)
    assert list(problem.positions) == [row for row in range(160) if row not in (3, 8)]
    np.testing.assert_array_equal(problem.truth[:, 0], y[problem.positions])
    np.testing.assert_array_equal(problem.predictor(problem.X)[:, 0], model.predict(X.drop([3, 8])))
    assert "plum" not in str(problem.notes)


def test_stray_spaces_and_capitals_match_their_level(run, save):
    model, X = fit("one-hot", *table(LEVELS["words"]))
    problem = run(model, save(X.assign(kind=X["kind"].replace({"pear": " PEAR "}))))
    assert list(problem.X["kind"]) == list(X["kind"])
    assert "In 40 rows" in problem.notes[0]


AWKWARD = st.sampled_from(["NA", "na", "None", "01", "1", "1.0", "True", "a,b", 'say "x"', " a", "a", "é", "?"])


@settings(max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    levels=st.lists(AWKWARD | st.text("abAB01 ;-", min_size=1, max_size=3), min_size=2, max_size=5, unique=True),
    name=st.text("ab ,;\"'<>|한", min_size=1, max_size=6).filter(str.strip),
    scale=st.floats(1e-9, 1e9),
)
def test_saving_and_reloading_changes_no_prediction(round_trip, levels, name, scale):
    X, y = table(levels, rows=30)
    X = X.assign(x=X["x"] * scale).rename(columns={"x": name})
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["kind"]), remainder="passthrough")
    model = make_pipeline(columns, LinearRegression()).fit(X, y)
    round_trip(model, X, model.predict(X))


@pytest.mark.parametrize("levels", [["서울", "부산", "대구", "인천"], ["Zürich", "Bern", "Genève", "Lima"]])
@pytest.mark.parametrize("kept", [slice(None), slice(1, None), slice(1, 2)])
def test_xgboost_levels_that_are_stored_whole_need_no_help_from_the_table(run, save, levels, kept):
    pytest.importorskip("xgboost", "3.4")
    X, y = table(levels)
    model, X = fit("xgboost", X.astype({"kind": pd.CategoricalDtype(levels)}), y)
    part = X[X["kind"].isin(levels[kept])]
    problem = run(model, save(part))
    np.testing.assert_array_equal(problem.predictor(problem.X)[:, 0], model.predict(part))
    assert problem.notes == ()


@pytest.mark.parametrize("levels", ["words", "codes", "integers"])
@pytest.mark.parametrize("family", [DecisionTreeRegressor, RandomForestRegressor, ExtraTreesRegressor])
def test_scikit_learns_trees_get_their_own_levels(round_trip, family, levels):
    pytest.importorskip("sklearn", "1.10")
    X, y = table(LEVELS[levels])
    model = family(categorical_features=["kind"], max_depth=4, random_state=0).fit(X, y)
    assert round_trip(model, X, model.predict(X)).categorical == {"kind"}
