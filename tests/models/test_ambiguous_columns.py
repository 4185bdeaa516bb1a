"""Cells whose meaning the model has to settle: missing markers, percentages, dashes, digits and days."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import pdreport
from pdreport import InputError
from tests.support import assert_curves, customers

TABLE = customers()
Y = TABLE.spend
BLANK = TABLE[["age", "income"]].assign(age=TABLE.age.mask(TABLE.index % 6 == 0))
MARKED = BLANK.fillna(-999)


def estimator(name, **options):
    if name in ("xgboost", "lightgbm"):
        library = pytest.importorskip(name)
        return (
            library.XGBRegressor(n_estimators=20, **options)
            if name == "xgboost"
            else library.LGBMRegressor(n_estimators=20, verbose=-1)
        )
    return {
        "forest": RandomForestRegressor(10, random_state=0),
        "boosting": HistGradientBoostingRegressor(max_iter=20),
        "imputer": make_pipeline(SimpleImputer(**options), StandardScaler(), Ridge()),
        "linear": Ridge(),
    }[name]


@pytest.mark.parametrize(("name", "options"), [("xgboost", {"missing": -999}), ("imputer", {"missing_values": -999})])
def test_a_declared_marker_is_the_missing_point(save, name, options):
    model = estimator(name, **options).fit(MARKED, Y)
    assert_curves(pdreport.ice(model, save(MARKED), grid=4), lambda rows: model.predict(rows.fillna(-999)), BLANK)


def test_a_monotone_model_keeps_its_expectation_beside_a_marker(save):
    model = estimator("xgboost", missing=-999, monotone_constraints=(1, 0)).fit(MARKED, Y)
    config = save('[[expect]]\nfeature = "Age"\nrule = "never-falls"\n', "c.toml")
    assert pdreport.analyze(model, MARKED, config=config).checks[0].holds


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "forest", "boosting", "imputer", "linear"])
@pytest.mark.parametrize("trained_on", ["the marker", "blanks"])
def test_a_stated_marker_reaches_the_model_as_it_did_in_training(name, trained_on):
    filler = -999 if trained_on == "the marker" or name == "linear" else np.nan
    model = estimator(name).fit(BLANK.fillna(filler), Y)
    for table in (MARKED, BLANK):
        assert_curves(
            pdreport.ice(model, table, missing=-999, grid=4), lambda rows: model.predict(rows.fillna(filler)), BLANK
        )


def test_zero_is_missing_for_xgboost_fitted_on_a_sparse_matrix():
    from scipy.sparse import csr_matrix

    table = BLANK.assign(plan=TABLE.plan)
    names = list(pd.get_dummies(table))

    def sparse(rows):
        return csr_matrix(pd.get_dummies(rows).reindex(columns=names).fillna(0).to_numpy(float))

    model = estimator("xgboost").fit(sparse(table), Y)
    curves = pdreport.ice(model, table.fillna({"age": 0}), before=[names], missing=0, grid=4)
    assert_curves(curves, lambda rows: model.predict(sparse(rows)), table)


def test_a_word_can_be_the_marker(save):
    model = estimator("boosting").fit(BLANK, Y)
    assert_curves(
        pdreport.ice(model, save(BLANK.astype(object).fillna("k.A.")), missing="k.A.", grid=3), model.predict, BLANK
    )


@pytest.mark.parametrize("name", ["forest", "imputer", "linear"])
@pytest.mark.parametrize("divisor", [1, 100])
def test_the_models_ranges_say_what_a_percentage_is(run, save, name, divisor):
    rows = TABLE[["age", "rooms"]].assign(age=TABLE.age / divisor)
    model, file = (
        estimator(name).fit(rows, Y / 1000),
        save(rows.assign(age=TABLE.age.map("{:.1f}%".format), y=(Y / 10).map("{}%".format))),
    )
    options = {"percent": "points" if divisor == 1 else "fraction"} if name == "linear" else {"target": "y"}
    if name == "linear":
        with pytest.raises(InputError, match=r"'age' has percentages.*--percent fraction"):
            run(model, file)
    problem = run(model, file, **options)
    assert problem.X.age.tolist() == rows.age.tolist()
    assert name == "linear" or problem.truth[:, 0] == pytest.approx(Y / 1000)


@pytest.mark.parametrize("name", ["forest", "boosting", "imputer"])
@pytest.mark.parametrize("meaning", [0, np.nan])
def test_a_bare_dash_is_what_the_model_saw_there(run, save, name, meaning):
    rows = pd.DataFrame({"bonus": (TABLE.age - 12).mask(TABLE.index % 3 == 0, meaning) * 10.0, "rooms": TABLE.rooms})
    model = estimator(name).fit(rows, Y)
    file = save(rows.assign(bonus=rows.bonus.astype(object).mask(TABLE.index % 3 == 0, "-")))
    np.testing.assert_array_equal(run(model, file).X.bonus, rows.bonus)


def test_a_dash_that_nothing_settles_gets_a_question(run, save):
    model, file = Ridge().fit(pd.DataFrame({"a": [0, 5, 70]}), [1, 2, 3]), save("a\n5\n-\n70\n")
    with pytest.raises(InputError, match="--dash zero or --dash missing"):
        run(model, file)
    assert run(model, file, dash="zero").X.a.tolist() == [5, 0, 70]


class MeanByLevel(TransformerMixin, BaseEstimator):
    """Like other packages' encoders, it gives the overall mean for a level that it does not know."""

    def __init__(self, strict=False):
        self.strict = strict

    def fit(self, X, y):
        self.means_, self.mean_ = y.groupby(X.area).mean(), y.mean()
        return self

    def transform(self, X):
        means = X.area.map(self.means_)
        return X.assign(area=means if self.strict else means.fillna(self.mean_))


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("codes", [["11", "12", "21", "22"], ["01", "02", "03", "10"]])
def test_digits_stay_text_behind_an_encoder_that_knows_them_so(save, codes, strict):
    rows = TABLE[["age"]].assign(area=np.array(codes)[TABLE.rooms - 1])
    model = make_pipeline(MeanByLevel(strict), Ridge()).fit(rows, Y)
    curves = pdreport.ice(model, save(rows), grid=3)
    assert curves["area"].grid.tolist() == codes and curves["age"].grid.dtype.kind == "i"
    assert_curves(curves, model.predict, rows)


def test_predict_serves_when_predict_proba_only_raises(run):
    class Hard:
        classes_ = np.array(["no", "yes"])

        def predict_proba(self, X):
            raise NotImplementedError

        def predict(self, X):
            return np.where(X.age > 50, "yes", "no")

    problem = run(Hard(), TABLE[["age"]])
    np.testing.assert_array_equal(problem.predictor(problem.X)[:, 0], TABLE.age > 50)


@pytest.mark.parametrize("names", [False, True])
def test_a_model_that_counts_the_columns_it_makes_is_taken_as_it_predicts(names):
    class Expanding:
        def __init__(self):
            self.inner = LogisticRegression().fit(self.expand(TABLE), TABLE.churn)
            self.n_features_in_, self.classes_ = self.inner.n_features_in_, self.inner.classes_
            if names:
                self.feature_names_in_ = self.inner.feature_names_in_

        def expand(self, X):
            return pd.DataFrame({"age": X.age, **{f"plan_{level}": X.plan == level for level in ("plus", "pro")}})

        def predict_proba(self, X):
            return self.inner.predict_proba(self.expand(X))

    model, rows = Expanding(), TABLE[["age", "plan"]]
    assert_curves(pdreport.ice(model, rows, grid=3), lambda X: model.predict_proba(X)[:, 1], rows)


def test_a_step_that_drops_rows_is_named():
    def drop_the_old(X):
        return X[X.age < 70]

    rows = TABLE[["age"]]
    model = make_pipeline(FunctionTransformer(drop_the_old), Ridge()).fit(rows, Y[rows.age < 70])
    with pytest.raises(InputError, match="Its step drop_the_old turns 600 rows into"):
        pdreport.ice(model, rows)


def test_a_step_may_need_polars():
    polars = pytest.importorskip("polars")

    def double(X):
        return X.with_columns(polars.col("age") * 2)

    rows = TABLE[["age", "income"]]
    model = make_pipeline(FunctionTransformer(double), Ridge()).fit(polars.from_pandas(rows), Y)
    assert_curves(pdreport.ice(model, rows, grid=3), lambda X: model.predict(polars.from_pandas(X)), rows)
    assert_curves(
        pdreport.ice(model[-1], rows, prepare=double, grid=3), lambda X: model.predict(polars.from_pandas(X)), rows
    )
