"""LightGBM, XGBoost, CatBoost and statsmodels: boosters, their own files, and what their outputs mean."""

import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV

import pdreport
from pdreport.errors import InputError
from pdreport.links import LOG
from pdreport.models import libraries
from pdreport.models.libraries.base import Library, signature_of
from pdreport.models.libraries.forms import Network


def estimator(library, kind, **settings):
    module = pytest.importorskip(library)
    if library == "lightgbm":
        return getattr(module, f"LGBM{kind}")(n_estimators=5, verbose=-1, **settings)
    if library == "xgboost":
        return getattr(module, f"XGB{kind}")(n_estimators=5, **settings)
    return getattr(module, f"CatBoost{kind}")(iterations=5, verbose=0, allow_writing_files=False, **settings)


def assert_predicts(problem, expected):
    np.testing.assert_allclose(problem.predictor(problem.X), np.reshape(expected, (len(problem.X), -1)), atol=1e-6)


FILES = [
    ("lightgbm", "txt"),
    ("xgboost", "json"),
    ("xgboost", "ubj"),
    ("catboost", "cbm"),
    ("catboost", "json"),
]


@pytest.mark.parametrize(("library", "suffix"), FILES)
@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_own_files_predict_as_the_estimator_did(run, save, tmp_path, numbers, library, suffix, task):
    X, y = numbers
    path = tmp_path / f"model.{suffix}"
    if task == "regression":
        objective = {"lightgbm": "poisson", "xgboost": "count:poisson", "catboost": "Poisson"}[library]
        model = estimator(library, "Regressor", objective=objective).fit(X, y / 10)
        expected = model.predict(X)
    else:
        model = estimator(library, "Classifier").fit(X, pd.qcut(y, 2 if task == "binary" else 3, labels=False))
        expected = model.predict_proba(X)[:, 1 if task == "binary" else 0 :]
    getattr(model, "booster_", model).save_model(str(path), **({"format": suffix} if library == "catboost" else {}))
    for source in (model, path):
        problem = run(source, save(X.iloc[:, ::-1].assign(other=1)))
        assert_predicts(problem, expected)
        assert (list(problem.X), problem.predictor.task, problem.model.library) == (list(X), task, library)
        assert (problem.predictor.link.name == "log") == (task == "regression")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        run(path, X)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
def test_an_array_fit_needs_the_right_count(run, numbers, library):
    X, y = numbers
    model = estimator(library, "Regressor").fit(X.to_numpy(float), y)
    assert_predicts(run(model, X), model.predict(X.to_numpy(float)))
    with pytest.raises(InputError, match="takes 3 columns"):
        run(model, X.assign(extra=1))


@pytest.mark.parametrize("library", ["lightgbm", "catboost"])
def test_names_are_found_inside_wrappers(run, numbers, library):
    X, y = numbers
    inner = estimator(library, "Classifier")
    for model in (CalibratedClassifierCV(inner, cv=2), GridSearchCV(inner, {}, cv=2)):
        assert_predicts(run(model.fit(X, y > 24), X.iloc[:, ::-1]), model.predict_proba(X)[:, 1])


def test_xgboost_file_stops_at_the_best_iteration(run, tmp_path, numbers):
    X, y = numbers
    model = estimator("xgboost", "Regressor", early_stopping_rounds=2)
    model.fit(X, y, eval_set=[(X, -y)], verbose=False).save_model(tmp_path / "model.ubj")
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    assert_predicts(run(tmp_path / "model.ubj", X), model.predict(X))


def test_xgboost_boosters(run, numbers):
    xgboost = pytest.importorskip("xgboost")
    X, y = numbers
    flags, bands = xgboost.DMatrix(X, y > 24), xgboost.DMatrix(X, pd.qcut(y, 3, labels=False))
    binary = xgboost.train({"objective": "binary:logistic"}, flags, 3)
    assert_predicts(run(binary, X, classes="0"), 1 - binary.predict(flags))
    linear = xgboost.train({"booster": "gblinear"}, flags, 3)
    assert_predicts(run(linear, X), linear.predict(flags))
    softmax = xgboost.train({"objective": "multi:softmax", "num_class": 3}, bands, 3)
    problem = run(softmax, X)
    np.testing.assert_array_equal(problem.predictor(problem.X).argmax(axis=1), softmax.predict(bands))
    raw = estimator("xgboost", "Classifier", objective="binary:logitraw").fit(X, y > 24)
    # Releases differ in whether this gives log-odds or chances.
    problem, own = run(raw, X), raw.predict_proba(X)[:, 1]
    named = problem.predictor.task, problem.predictor.link.name
    assert named == (("score", "identity") if own.min() < 0 else ("binary", "logit"))
    assert_predicts(problem, own)


def test_xgboost_from_a_newer_version_is_refused(run, save, numbers):
    model = estimator("xgboost", "Regressor").fit(*numbers)
    text = model.get_booster().save_raw("json").decode()
    newer = text[: text.rindex('"version"')] + '"version":[99,1,0]}'
    with pytest.raises(InputError, match=r"pip install xgboost==99\.1\.0"):
        run(save(newer, "model.json"), numbers[0])


def test_catboost_publishes_no_folder_and_keeps_its_class_order(run, tmp_path, numbers):
    X, y = numbers
    model = estimator("catboost", "Classifier", train_dir=str(tmp_path), class_names=["z", "a"], depth=2)
    problem = run(model.fit(X, np.where(y > 24, "z", "a")), X)
    assert problem.predictor.outputs == ("a",)
    assert problem.model.parameters == {"allow_writing_files": "False", "depth": "2", "iterations": "5"}


def test_statsmodels_array_fits(round_trip, run, numbers):
    sm = pytest.importorskip("statsmodels.api")
    X, y = numbers
    X = X.astype({"member": int})
    design = sm.add_constant(X)
    named = sm.OLS(y, design).fit()
    round_trip(named, X, named.predict(design))
    assert_predicts(run(named, design.iloc[:, ::-1]), named.predict(design))
    counts = sm.NegativeBinomial(y.round().to_numpy(), design.to_numpy(float)).fit(disp=0)
    for table in (X, design):
        assert_predicts(run(counts, table), counts.predict(design.to_numpy(float)))
    assert run(counts, X).predictor.link.name == "log"
    bands = sm.MNLogit(np.arange(150) % 3, design).fit(disp=0)
    assert round_trip(bands, X, bands.predict(design)).predictor.outputs == ("0", "1", "2")


def test_statsmodels_formulas(round_trip, run, numbers):
    sm = pytest.importorskip("statsmodels.api")
    X, y = numbers
    frame = X.assign(y=y, code=["01", "1", "NA"] * 50, answer=["no", "yes"] * 75, log=0)
    model = sm.formula.ols("y ~ np.log(Q('unit price') + 9) + C(count) + member * code", frame).fit()
    problem = round_trip(model, frame, model.predict(frame), target="y")
    assert (problem.categorical, problem.ignored) == ({"count", "code"}, ("y", "answer", "log"))
    assert problem.model.name == "OLS"
    chance = sm.formula.glm("answer ~ count", frame, family=sm.families.Binomial()).fit()
    problem = run(chance, frame, "answer", classes="no")
    assert_predicts(problem, chance.predict(frame))
    np.testing.assert_array_equal(problem.truth[:, 0], chance.model.endog)


def test_a_saved_xgboost_ranker_stops_at_its_best_round(run, tmp_path, numbers):
    X, y = numbers
    queries, grades = np.arange(150) // 15, pd.qcut(y, 4, labels=False)
    model = estimator("xgboost", "Ranker", early_stopping_rounds=2)
    model.fit(X, grades, qid=queries, eval_set=[(X, 3 - grades)], eval_qid=[queries], verbose=False)
    model.save_model(tmp_path / "model.json")
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    assert_predicts(run(tmp_path / "model.json", X), model.predict(X))


@pytest.mark.parametrize("kind", ["Regressor", "Classifier"])
def test_a_sum_of_catboost_models(run, save, tmp_path, numbers, kind):
    X, y = numbers
    y = y if kind == "Regressor" else np.where(y > 24, "high", "low")
    members = [estimator("catboost", kind, random_seed=seed).fit(X, y) for seed in (0, 1)]
    model = pytest.importorskip("catboost").sum_models(members, weights=[0.5, 0.5])
    model.save_model(str(tmp_path / "sum.cbm"))
    expected = model.predict(X) if kind == "Regressor" else model.predict(X, prediction_type="Probability")[:, 1]
    for source in (model, save(model), tmp_path / "sum.cbm"):
        problem = run(source, X)
        assert_predicts(problem, expected)
        assert problem.model.library == "catboost"


@pytest.mark.parametrize("form", ["frame", "array", "formula", "counts", "classes"])
@pytest.mark.parametrize("looked_at", [True, False])
def test_statsmodels_saved_without_its_data(run, tmp_path, numbers, form, looked_at):
    sm = pytest.importorskip("statsmodels.api")
    X, y = numbers
    X = X.astype({"member": int})
    design = X if form == "formula" else sm.add_constant(X).to_numpy() if form == "array" else sm.add_constant(X)
    results = {
        "formula": lambda: sm.formula.ols("y ~ Q('unit price') + C(count) + member", X.assign(y=y)).fit(),
        "counts": lambda: sm.NegativeBinomial(np.arange(150) % 13, design).fit(disp=0),
        "classes": lambda: sm.MNLogit(np.arange(150) % 3, design).fit(disp=0),
    }.get(form, lambda: sm.OLS(np.asarray(y), design).fit())()
    expected = np.asarray(results.predict(design))
    if looked_at:
        results.summary()
    results.save(str(tmp_path / "model.pkl"), remove_data=True)
    named = form == "formula" or (looked_at and form != "array")
    assert_predicts(run(tmp_path / "model.pkl", X.iloc[:, ::-1] if named else X), expected)


def test_a_new_library_is_one_class_in_one_list(monkeypatch, numbers):
    class Doubling:
        __module__ = "doubling"

        def predict(self, rows):
            return np.exp(rows["count"] / 4)

    class DoublingLibrary(Library):
        name = package = "doubling"

        def signature(self, model):
            return signature_of(["count"])

        def link(self, model):
            return LOG

        def read(self, model, method):
            return Network([np.array([[0.25]])], [np.zeros(1)], LOG.to_prediction)

    monkeypatch.setitem(sys.modules, "doubling", SimpleNamespace(__version__="1.0"))
    monkeypatch.setattr(libraries, "LIBRARIES", (DoublingLibrary(), *libraries.LIBRARIES))
    report = pdreport.analyze(Doubling(), pd.concat([numbers[0]] * 2))
    assert (list(report.by_name), report.model.link, report.engine) == (["count"], "log", "exact linear algebra")
