"""Each kind of model gives its own predictions, under the right names."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import IsolationForest, StackingClassifier, VotingClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pdreport.errors import InputError


class Apply(TransformerMixin, BaseEstimator):
    """A user's own step, which records no names."""

    def __init__(self, change):
        self.change = change

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return self.change(X)


def unchanged(X):
    return X


def weekday(X):
    return X["day"].dt.day_of_week.to_frame()


def coded():
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["code"]), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression())


def frozen(X, y):
    return pytest.importorskip("sklearn.frozen").FrozenEstimator(coded().fit(X, y))


WRAPPERS = {
    "search": lambda X, y: GridSearchCV(coded(), {"logisticregression__C": [1]}, cv=2),
    "calibration": lambda X, y: CalibratedClassifierCV(coded(), cv=2),
    "voting": lambda X, y: VotingClassifier([("a", coded()), ("b", coded())], voting="soft"),
    "stacking": lambda X, y: StackingClassifier([("a", coded())], cv=2),
    "tuned": lambda X, y: TunedThresholdClassifierCV(coded(), cv=2, thresholds=3),
    "fixed": lambda X, y: FixedThresholdClassifier(coded(), threshold=0.3),
    "one against rest": lambda X, y: OneVsRestClassifier(coded()),
    "frozen": frozen,
    "passthrough": lambda X, y: make_pipeline("passthrough", coded()),
    "own first step": lambda X, y: make_pipeline(Apply(unchanged), coded()),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_levels_are_found_through_wrappers(round_trip, run, save, numbers, wrapper):
    X, y = numbers
    X["code"] = np.where(y > y.median(), "01", np.where(X["member"], "1", "NA"))
    y = np.where(y > y.median(), "yes", "no")
    model = WRAPPERS[wrapper](X, y).fit(X, y)
    problem = round_trip(model, X, model.predict_proba(X)[:, 1])
    assert (problem.predictor.task, problem.predictor.outputs) == ("binary", ("yes",))
    assert list(run(model, save(X.iloc[:, ::-1])).X) == list(X)
    copied = pickle.loads(pickle.dumps(problem.predictor))
    np.testing.assert_array_equal(copied(problem.X), problem.predictor(problem.X))


def test_whole_numbers_and_booleans_keep_their_types(round_trip, numbers):
    model = Ridge().fit(*numbers)
    problem = round_trip(model, numbers[0], model.predict(numbers[0]))
    assert [dtype.kind for dtype in problem.X.dtypes] == ["f", "i", "b"]
    assert (problem.target, problem.truth, problem.predictor.outputs) == (None, None, ("prediction",))


def test_dropped_columns_are_unread_and_may_be_absent(run, numbers):
    X, y = numbers
    frame = X.assign(y=y)
    model = make_pipeline(make_column_transformer((StandardScaler(), [1, 2])), Ridge()).fit(frame, y)
    assert run(model, frame).unread == {"unit price", "y"}
    problem = run(model, frame.drop(columns="unit price"), target="y")
    assert list(problem.X) == ["count", "member"]
    np.testing.assert_allclose(problem.predictor(problem.X)[:, 0], model.predict(frame))


def test_dates_reach_a_model_that_takes_them(round_trip, run, save):
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=40)})
    model = make_pipeline(FunctionTransformer(weekday), Ridge()).fit(X, np.arange(40) % 7)
    assert round_trip(model, X, model.predict(X)).X["day"].dtype.kind == "M"
    written = X.assign(day=X["day"].dt.strftime("%d/%m/%Y"))
    assert list(run(model, save(written)).X["day"]) == list(X["day"])
    with pytest.raises(InputError, match=r"'day' has dates such as '01/01/2024'.*--date-order"):
        run(model, save(written[:12]))
    assert run(model, save(written[:12]), date_order="month-first").X["day"][1] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize("level", ["01", "NA"])
def test_a_function_gets_the_reading_that_it_responds_to(run, save, level):
    frame = pd.DataFrame({"code": [level, "02" if level == "01" else "EU"] * 10, "x": range(20)})
    problem = run(lambda X: (X["code"] == level) + 0.1 * X["x"], save(frame))
    assert list(problem.X["code"]) == list(frame["code"])


@pytest.mark.parametrize(
    "clean",
    [
        lambda cells: pd.to_numeric(cells.str.strip(), errors="coerce").fillna(-1),
        lambda cells: cells.replace(" ", "-1").astype(float).fillna(99),
    ],
)
def test_a_model_that_cleans_its_own_numbers_gets_them_as_typed(run, save, clean):
    cells = pd.Series([f"{row}.5" for row in range(300)] + [" "])
    problem = run(lambda X: clean(X["charge"]), save(pd.DataFrame({"charge": cells, "n": 1})))
    np.testing.assert_array_equal(problem.predictor(problem.X)[:, 0], clean(cells))


def test_a_function_gets_a_frame_or_else_an_array(run, numbers):
    X, y = numbers
    frame = X.assign(y=y, row=range(150))
    by_name = run(lambda rows: rows["count"] * rows.shape[1], frame, "y", id="row")
    by_position = run(lambda rows: rows[:, 1] * rows.shape[1], frame, "y", id="row")
    for problem in (by_name, by_position):
        np.testing.assert_array_equal(problem.predictor(problem.X)[:, 0], 3 * X["count"])
        assert problem.ignored == ("y", "row")


def test_an_array_fit_takes_columns_in_order_and_never_guesses(run, save, numbers):
    X, y = numbers
    model = Ridge().fit(X.to_numpy(float), y)
    path = save(X.assign(y=y))
    with pytest.raises(InputError, match=r"takes 3 columns.*offers 4: 'unit price', 'count', 'member', 'y'"):
        run(model, path)
    problem = run(model, path, target="y")
    np.testing.assert_allclose(problem.predictor(problem.X)[:, 0], model.predict(X.to_numpy(float)))
    assert list(run(model, X.to_numpy(float)).X) == ["x0", "x1", "x2"]
    assert list(run(model, X.set_axis([0, 1, 2], axis=1)).X) == ["0", "1", "2"]
    assert list(run(Ridge().fit(X, y), X.to_numpy(float)).X) == list(X)


def test_a_column_that_is_set_aside_for_having_the_name_of_y_is_named(run, numbers):
    X, y = numbers[0].astype(float), 2 * numbers[0]["count"]
    for model in (LinearRegression().fit(X.to_numpy(), y), lambda rows: rows["count"]):
        with pytest.raises(InputError, match="not given 'count', since y has that name"):
            run(model, X, y)
        assert "count" in run(model, X, y.to_numpy()).X
    assert "not given 'count'" in run(lambda rows: rows.sum(axis=1), X, y).notes[0]
    assert not run(LinearRegression().fit(X, y), X, y).notes


def test_classes_are_chosen_by_label(run, numbers):
    X, y = numbers
    labels = pd.qcut(y, 3, labels=["low", "mid", "top"]).astype(str).rename("band")
    model = DecisionTreeClassifier(max_depth=2).fit(X, labels)
    problem = run(model, X, labels, classes="top,low")
    assert (problem.predictor.link.name, problem.reported, problem.target) == ("softmax", (0, 2), "band")
    np.testing.assert_array_equal(problem.truth, pd.get_dummies(labels))
    with pytest.raises(InputError, match="Did you mean 'top'"):
        run(model, X, classes="tops")
    binary = DecisionTreeClassifier(max_depth=1).fit(X, np.where(y > 24, "churn", "stay"))
    problem = run(binary, X, classes="churn")
    np.testing.assert_array_equal(problem.predictor(problem.X), binary.predict_proba(X)[:, :1])


@pytest.mark.parametrize("words", [["No", "Yes"], ["a", "b", "c"], ["c", "a", "b"], [3, 4, 5], [1, 2]])
def test_a_target_in_words_is_paired_with_coded_classes(run, save, numbers, words):
    X, y = numbers
    codes = pd.qcut(y, len(words), labels=False)
    model = DecisionTreeClassifier(max_depth=3).fit(X, codes)
    problem = run(model, save(X.assign(y=np.array(words)[codes])), target="y")
    np.testing.assert_array_equal(problem.truth[:, -1], codes == len(words) - 1)
    assert f"'{words[0]}' as 0" in problem.notes[0]


def test_a_target_that_cannot_be_paired_is_refused(run, numbers):
    X, y = numbers
    model = DecisionTreeClassifier(max_depth=3).fit(X, (y > 24).astype(int))
    with pytest.raises(InputError, match="which is which is not clear"):
        run(model, X, ["red", "blue"] * 75)


def test_scores_and_labels(run, numbers):
    X, y = numbers
    bands = pd.qcut(y, 4, labels=False)
    linear = LinearSVC().fit(X, y > 24)
    voting = VotingClassifier([("a", DecisionTreeClassifier(max_depth=2))]).fit(X, bands)
    pairs = SVC(decision_function_shape="ovo").fit(X, bands)
    outliers = IsolationForest(n_estimators=5).fit(X)
    clusters = KMeans(2, n_init=1).fit(X)
    for model, options, task, first, expected in [
        (linear, {}, "score", "True", linear.decision_function(X)),
        (linear, {"classes": "False"}, "score", "False", -linear.decision_function(X)),
        (voting, {}, "multiclass", "0", voting.predict(X)[:, None] == np.arange(4)),
        (pairs, {}, "score", "0 against 1", pairs.decision_function(X)),
        (outliers, {}, "score", "normality score", outliers.decision_function(X)),
        (clusters, {}, "binary", "1", clusters.predict(X)),
    ]:
        problem = run(model, X, **options)
        assert (problem.predictor.task, problem.predictor.outputs[0]) == (task, first)
        np.testing.assert_allclose(problem.predictor(problem.X), np.reshape(expected, (150, -1)))
        assert len(problem.notes) == 1


def test_several_targets(run, numbers):
    X, y = numbers
    targets = pd.DataFrame({"big": (y > 24).astype(int), "band": pd.qcut(y, 3, labels=False)})
    model = MultiOutputClassifier(DecisionTreeClassifier(max_depth=2)).fit(X, targets)
    problem = run(model, X.join(targets), target="big,band")
    assert problem.predictor.outputs == ("big", "band = 0", "band = 1", "band = 2")
    np.testing.assert_array_equal(problem.predictor(problem.X), np.hstack(model.predict_proba(X))[:, 1:])
    np.testing.assert_array_equal(problem.truth[:, 3], targets["band"] == 2)
    problem = run(Ridge().fit(X, targets), X, targets)
    assert problem.predictor.outputs == ("big", "band")
    np.testing.assert_array_equal(problem.truth, targets)
    flags = targets.assign(band=targets["band"] == 1).astype(int)
    problem = run(OneVsRestClassifier(LogisticRegression()).fit(X, flags), X, flags)
    assert (problem.predictor.task, problem.predictor.outputs) == ("multilabel", ("big", "band"))


def test_the_link_is_the_one_that_the_model_declares(run, numbers):
    X, y = numbers
    logged = TransformedTargetRegressor(Ridge(), func=np.log1p, inverse_func=np.expm1)
    scaled = TransformedTargetRegressor(PoissonRegressor(), transformer=FunctionTransformer(np.sqrt, np.square))
    links = [run(model.fit(X, y), X).predictor.link.name for model in (PoissonRegressor(), logged, scaled, Ridge())]
    assert links == ["log", "log", "transformed", "identity"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda X, y: DummyClassifier(strategy="stratified").fit(X, y > 24), "different predictions"),
        (lambda X, y: make_pipeline(Apply(lambda X: X - X.mean()), Ridge()).fit(X, y), "the other rows"),
        (lambda X, y: lambda rows: rows["count"].rank(), "the other rows"),
        (lambda X, y: lambda rows: np.log(rows["count"]), "NaN or infinity"),
        (lambda X, y: lambda rows: rows["cost"], "raised KeyError: 'cost'.*was given 'unit price'"),
        (lambda X, y: lambda rows: ["yes"] * len(rows), "something other than a number"),
        (lambda X, y: lambda rows: rows.sum(), "returned 3 values for 128 rows"),
        (lambda X, y: lambda rows: np.ones((len(rows), 101)), "limit is 100"),
        (lambda X, y: Ridge().fit(np.eye(2, 5001), [0, 1]), "limit is 5,000"),
        (lambda X, y: Ridge(), "must be fitted"),
        (lambda X, y: coded(), "must be fitted"),
        (lambda X, y: {"score": 0.9}, "is a dict"),
        (lambda X, y: StandardScaler().fit(X), "with --before"),
        (lambda X, y: GridSearchCV(Ridge(), {}, refit=False, cv=2).fit(X, y), "refit=True"),
    ],
)
def test_unusable_models_are_refused(run, numbers, make, message):
    with pytest.raises(InputError, match=message):
        run(make(*numbers), numbers[0])


@pytest.mark.filterwarnings("ignore")
def test_ties_rounding_and_constants_are_not_taken_for_batch_effects(run):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (3000, 20)).astype(np.float32)
    y = rng.normal(1000, 1, 3000).astype(np.float32)
    for model in (KNeighborsRegressor(), MLPRegressor(max_iter=2), DummyRegressor()):
        assert run(model.fit(X, y), X).X.shape == X.shape


def test_blanks_that_the_model_refuses_are_named(run, numbers):
    X, y = numbers
    model = LinearRegression().fit(X, y)
    X.loc[[140, 141], "unit price"] = np.nan
    with pytest.raises(InputError, match="'unit price' is blank in 2 rows, first in data row 141"):
        run(model, X)
    assert len(run(model, X, leave_out=True).X) == 148


def test_the_callers_objects_are_not_changed(run, numbers):
    X, y = numbers
    array = X.to_numpy(float)
    model = make_pipeline(StandardScaler(copy=False), DecisionTreeRegressor()).fit(array.copy(), y)
    frame = pd.DataFrame(array.copy(), index=range(5, 155))
    before = copy.deepcopy((array, frame)), pickle.dumps(model)
    for data in (array, frame):
        problem = run(model, data)
        np.testing.assert_allclose(problem.predictor(problem.X)[:, 0], y)
    np.testing.assert_array_equal(array, before[0][0])
    pd.testing.assert_frame_equal(frame, before[0][1])
    assert pickle.dumps(model) == before[1]


class Remote(BaseEstimator):
    def __init__(self, api_key="", folder="", depth=1, user_id=0):
        self.api_key, self.folder, self.depth, self.user_id = api_key, folder, depth, user_id

    def predict(self, X):
        return X["count"]


def test_the_description_holds_no_secret_path_or_level(run, numbers):
    X, y = numbers
    assert run(Remote("hunter2", "/home/me", 3, 77), X).model.parameters == {}
    tree = DecisionTreeClassifier(
        criterion="entropy", max_depth=2, class_weight={"rare": 2}, random_state=np.random.RandomState(0)
    )
    model = GridSearchCV(make_pipeline(StandardScaler(), tree), {}, cv=2).fit(X, np.where(y > 24, "rare", "b"))
    described = run(model, X).model
    assert (described.name, described.wrappers) == ("DecisionTreeClassifier", ("GridSearchCV", "Pipeline"))
    assert described.parameters == {"criterion": "entropy", "max_depth": "2"}
    assert (described.library, list(described.versions)) == ("sklearn", ["scikit-learn"])


class Served:
    def __init__(self, model):
        self.model = model

    def predict(self, rows):
        return self.model.predict(rows)


@pytest.mark.parametrize("wrap", [Served, lambda model: RFE(model, n_features_to_select=3)], ids=["own", "RFE"])
def test_names_and_links_are_found_wherever_a_shortcut_looks(run, numbers, wrap):
    X, y = numbers
    model = wrap(PoissonRegressor().fit(X, y))
    model = model.fit(X, y) if hasattr(model, "fit") else model
    problem = run(model, X.iloc[:, ::-1].assign(other=1))
    np.testing.assert_allclose(problem.predictor(problem.X)[:, 0], model.predict(X))
    assert (problem.predictor.link.name, problem.model.name) == ("log", "PoissonRegressor")
