import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model as lm
from sklearn import svm
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.curves.oracle import (
    STACKED,
    assert_each_cell_matches,
    assert_matches,
    fitted,
    numeric_table,
    pair,
    predictor_for,
    sweep,
    sweeps_for,
    target,
)

pytestmark = pytest.mark.usefixtures("every_job_is_large")

LINEAR, KERNEL, NEIGHBOURS = "exact linear algebra", "exact kernel factorisation", "exact neighbour search"
BRIEF = {"max_iter": 5, "random_state": 0}


@pytest.mark.parametrize(
    ("model", "task", "name"),
    [
        (lm.LinearRegression(fit_intercept=False), "real", LINEAR),
        (lm.Lasso(0.01), "real", LINEAR),
        (lm.PoissonRegressor(), "positive", LINEAR),
        (lm.TweedieRegressor(power=1.5), "positive", LINEAR),
        (lm.LogisticRegression(), 2, LINEAR),
        (lm.LogisticRegression(), 3, LINEAR),
        (lm.RidgeClassifier(), 3, LINEAR),
        (LinearDiscriminantAnalysis(), 2, LINEAR),
        (MLPRegressor(hidden_layer_sizes=(9, 5), **BRIEF), "real", LINEAR),
        (MLPClassifier((7,), "tanh", **BRIEF), 2, LINEAR),
        (MLPClassifier((7, 4), "logistic", **BRIEF), 3, LINEAR),
        (svm.SVC(kernel="linear"), 3, LINEAR),
        (svm.SVR(), "real", KERNEL),
        (svm.NuSVR(gamma=40), "real", KERNEL),
        (svm.SVC(), 2, KERNEL),
        (svm.SVC(), 4, KERNEL),
        (svm.SVC(decision_function_shape="ovo"), 4, KERNEL),
        (svm.SVC(probability=True, random_state=0), 2, KERNEL),
        (svm.SVC(probability=True, random_state=0), 4, KERNEL),
        (svm.OneClassSVM(), "real", KERNEL),
        (KernelRidge(kernel="rbf"), "real", KERNEL),
        (svm.SVR(kernel="poly"), "real", STACKED),
        (KNeighborsRegressor(), "real", NEIGHBOURS),
        (KNeighborsRegressor(2, weights="distance"), "real", NEIGHBOURS),
        (KNeighborsClassifier(), 2, NEIGHBOURS),
        (KNeighborsClassifier(weights="distance"), 3, NEIGHBOURS),
        (KNeighborsRegressor(p=1), "real", STACKED),
    ],
    ids=lambda value: type(value).__name__ if hasattr(value, "fit") else None,
)
def test_the_shortcut_equals_the_plain_loop(model, task, name):
    X, y = numeric_table(rows=300)
    predictor, X = predictor_for(fitted(model, X, target(y, task)), X), X.head(70)
    sweeps = sweeps_for(X, 5)
    assert_matches(predictor, X, [*sweeps, pair(sweeps[1], sweeps[3])], name)


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 999),
    count=st.integers(1, 9),
    digits=st.sampled_from([0, 1, 8]),
    stretch=st.sampled_from([1, 1000]),
)
def test_neighbours_with_ties_and_one_column_that_outweighs_the_rest(seed, count, digits, stretch):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(700, 4)).round(digits) * [stretch, 1, 1, 1], columns=list("abcd"))
    model = KNeighborsRegressor(count).fit(X, rng.normal(size=len(X)))
    assert_matches(predictor_for(model, X), X.head(30), sweeps_for(X), NEIGHBOURS)


def test_a_radial_kernel_far_from_the_origin_and_from_the_data():
    X, y = numeric_table()
    X += 1000
    model = svm.SVR().fit(X, y)
    assert_matches(predictor_for(model, X), X, [sweep(X, a=[1000.5, 1003, 0, 1e6])], KERNEL, 1e-9)


def test_a_network_in_single_precision():
    X, y = numeric_table()
    X = X.astype(np.float32)
    model = fitted(MLPRegressor(**BRIEF), X, y.astype(np.float32))
    assert_matches(predictor_for(model, X), X, sweeps_for(X), LINEAR, 1e-5)


@pytest.mark.parametrize("huge", [999_999_999, -1e37])
@pytest.mark.parametrize("in_training", [False, True])
@pytest.mark.parametrize(
    ("model", "name"),
    [
        (make_pipeline(StandardScaler(), svm.SVR()), KERNEL),
        (svm.SVR(gamma=0.3), KERNEL),
        (lm.Ridge(solver="svd"), LINEAR),
        (make_pipeline(StandardScaler(), MLPRegressor(**BRIEF)), LINEAR),
        (make_pipeline(StandardScaler(), KNeighborsRegressor()), NEIGHBOURS),
    ],
    ids=["scaled SVR", "SVR", "ridge", "network", "neighbours"],
)
def test_one_huge_cell_leaves_every_curve_exact(model, name, in_training, huge):
    X, y = numeric_table(rows=150)
    spoiled = X.copy()
    spoiled.loc[77, "b"] = huge
    predictor = predictor_for(fitted(clone(model), spoiled if in_training else X, y), X)
    assert_each_cell_matches(predictor, spoiled, sweeps_for(X, 5), name)
