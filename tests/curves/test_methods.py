from dataclasses import replace

import numpy as np
import pytest
from sklearn import preprocessing as pre
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import RFE, SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC, SVR

from pdreport.links import LOGIT
from pdreport.models.predictor import Predictor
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

NUMBERS, LEVELS = ["size", "count"], ["city", "plan"]


def forest(family=RandomForestRegressor):
    return family(5, random_state=0)


def one_hot(form):
    encoder = pre.OneHotEncoder(sparse_output=form == "sparse", drop="if_binary", max_categories=4)
    numbers = make_pipeline(SimpleImputer(add_indicator=True), pre.StandardScaler(copy=False))
    both = make_column_transformer((encoder, LEVELS), (numbers, NUMBERS), sparse_threshold=1)
    return both.set_output(transform="pandas") if form == "frame" else both


@pytest.mark.parametrize("form", ["array", "sparse", "frame"])
@pytest.mark.parametrize(
    ("last", "name"),
    [
        (forest(), TREE_WALK),
        (Ridge(), "exact linear algebra"),
        (SVR(), "exact kernel factorisation"),
        (SVR(kernel="poly"), PATCHED),
    ],
    ids=["forest", "ridge", "radial", "other"],
)
def test_one_hot_pipelines(form, last, name):
    X, y = mixed_table(rows=90, levels=object, blanks=True)
    model = fitted(make_pipeline(one_hot(form), "passthrough", last), X, y)
    sweeps = sweeps_for(X, 4)
    assert_matches(predictor_for(model, X), X, [*sweeps, pair(*sweeps[:2])], name)


def test_a_level_outside_the_grid_is_switched_off():
    X, y = mixed_table(levels=object)
    model = make_pipeline(one_hot("array"), forest()).fit(X, y)
    assert_matches(predictor_for(model, X), X, [sweep(X, city=[X.city[0]])], TREE_WALK)


def test_neighbours_behind_one_hot_columns():
    X, y = mixed_table(levels=object)
    model = make_pipeline(one_hot("array"), KNeighborsRegressor()).fit(X, y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), "exact neighbour search")


@pytest.mark.parametrize(
    "step",
    [
        pre.RobustScaler(),
        pre.QuantileTransformer(n_quantiles=20),
        pre.KBinsDiscretizer(3, strategy="uniform"),
        pre.SplineTransformer(),
        pre.FunctionTransformer(np.sin),
        SelectKBest(f_regression, k=2),
        make_union(pre.MinMaxScaler(), pre.Binarizer()),
        make_column_transformer(("drop", [0]), (pre.TargetEncoder(), slice(1, 2)), remainder="passthrough"),
        make_column_transformer((pre.FunctionTransformer(lambda b: b**2), ["b"]), remainder="passthrough"),
    ],
    ids=lambda step: type(step).__name__,
)
def test_steps_that_keep_columns_apart_are_seen_through(step):
    X, y = numeric_table()
    model = fitted(make_pipeline(step, forest()), X, y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK)


def test_a_column_that_was_blank_in_training_is_dropped():
    X, y = numeric_table()
    model = fitted(make_pipeline(SimpleImputer(), forest()), X.assign(b=np.nan), y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK)


def test_a_text_column_is_vectorised_once():
    X, y = mixed_table(levels=object)
    X["city"] += " " + X.plan
    words = make_column_transformer((CountVectorizer(), "city"), ("passthrough", NUMBERS), sparse_threshold=1)
    model = make_pipeline(words, forest()).fit(X, y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK)


@pytest.mark.parametrize(
    ("steps", "name"),
    [
        ([PCA(3)], STACKED),
        ([pre.StandardScaler(), pre.PolynomialFeatures()], PATCHED),
        (
            [make_column_transformer((PCA(1), ["a", "b"]), remainder="passthrough")],
            f"{TREE_WALK} and {STACKED}",
        ),
    ],
)
def test_columns_that_a_step_mixes_go_through_it_every_time(steps, name):
    X, y = numeric_table()
    model = make_pipeline(*steps, forest()).fit(X, y)
    assert_matches(predictor_for(model, X), X, sweeps_for(X), name)


class Delegating:
    def __init__(self, inner):
        self.inner = inner

    def fit(self, X, y):
        self.inner.fit(X, y)
        return self

    def predict(self, rows):
        """Passes the call on."""
        return self.inner.predict(rows)


class Doubling(Delegating):
    def predict(self, rows):
        return 2 * self.inner.predict(rows)


class Renamed(RandomForestRegressor):
    def describe(self):
        return "a forest"


class Clipped(RandomForestRegressor):
    def predict(self, X):
        return super().predict(X).clip(max=1e9)


def scaled(model):
    return make_pipeline(pre.StandardScaler(), model)


@pytest.mark.parametrize(
    ("model", "task", "name"),
    [
        (GridSearchCV(scaled(forest()), {}, cv=2), "real", TREE_WALK),
        (RFE(forest()), "real", TREE_WALK),
        (FixedThresholdClassifier(forest(RandomForestClassifier), threshold=0.2), 2, TREE_WALK),
        (
            TransformedTargetRegressor(scaled(forest()), func=np.log, inverse_func=np.exp),
            "positive",
            TREE_WALK,
        ),
        (CalibratedClassifierCV(scaled(forest(RandomForestClassifier)), cv=2), 2, TREE_WALK),
        (CalibratedClassifierCV(forest(RandomForestClassifier), cv=2, method="isotonic"), 3, TREE_WALK),
        (scaled(CalibratedClassifierCV(SVC(), cv=2, ensemble=False)), 3, "exact kernel factorisation"),
        (
            VotingClassifier(
                [("a", forest(RandomForestClassifier)), ("b", scaled(LogisticRegression()))],
                voting="soft",
                weights=[1, 3],
            ),
            2,
            f"{TREE_WALK} and exact linear algebra",
        ),
        (Delegating(forest()), "real", TREE_WALK),
        (forest(Renamed), "real", TREE_WALK),
        (Doubling(forest()), "real", STACKED),
        (forest(Clipped), "real", STACKED),
    ],
    ids=lambda value: type(value).__name__ if hasattr(value, "fit") else None,
)
def test_wrappers(model, task, name):
    X, y = numeric_table()
    assert_matches(predictor_for(fitted(model, X, target(y, task)), X), X, sweeps_for(X), name)


def test_one_model_for_each_target():
    X, y = numeric_table()
    model = MultiOutputRegressor(forest()).fit(X, np.column_stack([y, X.a]))
    assert_matches(predictor_for(model, X), X, sweeps_for(X), TREE_WALK)


@pytest.mark.parametrize("wrap", [MultiOutputClassifier, lambda model: model], ids=["wrapped", "bare"])
def test_classes_of_several_targets(wrap):
    X, y = numeric_table()
    model = wrap(forest(RandomForestClassifier)).fit(X, np.column_stack([target(y, 3), X.a > 0]))
    predictor = Predictor(model, "predict_proba", "multilabel", LOGIT, ("a", "b"), (2, 4), tuple(X))
    assert_matches(predictor, X, sweeps_for(X), TREE_WALK)


def test_an_input_that_the_table_lacks_and_the_score_of_the_other_class():
    X, y = numeric_table()
    model = make_pipeline(make_column_transformer(("drop", ["b"]), remainder="passthrough"), SVC()).fit(X, y > 0)
    given = X.drop(columns="b")
    predictor = replace(predictor_for(model, X), names=tuple(given), constants=((1, "b", np.nan),), opposite=True)
    assert_matches(predictor, given, sweeps_for(given), "exact kernel factorisation")
