"""A model that adds its effects up on some scale has no findings, however far that scale bends its curves."""

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.preprocessing import PowerTransformer, StandardScaler

import pdreport
from pdreport.site.words.details import link_text
from tests.support import uniform_table

X = uniform_table(1000, 3)
SUM = (2 * X.x0 + 2 * np.sign(X.x1) + X.x2).to_numpy()
SHARE, AMOUNT = 1 / (1 + np.exp(-1.5 * SUM)), np.exp(0.7 * SUM)
HAPPENED = (np.random.default_rng(0).random(len(X)) < SHARE).astype(int)


def xgboost_stumps(objective, y):
    return pytest.importorskip("xgboost").XGBRegressor(objective=objective, max_depth=1, n_jobs=1).fit(X, y)


def xgboost_lifetimes():
    xgboost = pytest.importorskip("xgboost")
    rows = xgboost.DMatrix(X, label_lower_bound=AMOUNT, label_upper_bound=AMOUNT)
    return xgboost.train({"objective": "survival:aft", "max_depth": 1, "nthread": 1}, rows, 60)


def lightgbm_stumps(y, **settings):
    return (
        pytest.importorskip("lightgbm").LGBMRegressor(num_leaves=2, learning_rate=0.5, verbose=-1, **settings).fit(X, y)
    )


def transformed(y, regressor=None, **how):
    return TransformedTargetRegressor(regressor or LinearRegression(), **how).fit(X, y)


def statsmodels_fit(make):
    sm = pytest.importorskip("statsmodels.api")
    return make(sm, sm.add_constant(X)).fit(disp=0)


ADDITIVE = {
    "reg:logistic": (lambda: xgboost_stumps("reg:logistic", SHARE), "logit"),
    "Cox": (lambda: xgboost_stumps("survival:cox", AMOUNT * np.random.default_rng(0).exponential(size=len(X))), "log"),
    "AFT": (xgboost_lifetimes, "log"),
    "cross_entropy": (lambda: lightgbm_stumps(SHARE, objective="cross_entropy"), "logit"),
    "cross_entropy_lambda": (lambda: lightgbm_stumps(SHARE, objective="cross_entropy_lambda"), "transformed"),
    "reg_sqrt": (lambda: lightgbm_stumps((SUM + 5) ** 2, reg_sqrt=True), "transformed"),
    "Box-Cox": (lambda: transformed((SUM + 7) ** 5, transformer=PowerTransformer("box-cox")), "transformed"),
    "Yeo-Johnson": (lambda: transformed((SUM + 7) ** 5, transformer=PowerTransformer()), "transformed"),
    "own function": (
        lambda: transformed((SUM + 6) ** 3, func=lambda y: y ** (1 / 3), inverse_func=lambda z: z**3),
        "transformed",
    ),
    "log1p": (lambda: transformed(np.expm1((SUM + 5) / 3), func=np.log1p, inverse_func=np.expm1), "log"),
    "scaled Poisson": (
        lambda: transformed(AMOUNT, PoissonRegressor(alpha=0), transformer=StandardScaler(with_mean=False)),
        "transformed",
    ),
    "probit": (lambda: statsmodels_fit(lambda sm, design: sm.Probit(HAPPENED, design)), "transformed"),
    "cloglog": (
        lambda: statsmodels_fit(
            lambda sm, design: sm.GLM(HAPPENED, design, sm.families.Binomial(sm.families.links.CLogLog()))
        ),
        "transformed",
    ),
}


@pytest.mark.parametrize("name", ADDITIVE)
def test_an_additive_model_is_uniform_and_only_fans_out(name):
    make, link = ADDITIVE[name]
    report = pdreport.analyze(make(), X)
    assert report.model.link == link and not report.findings and not report.pairs
    assert {(report.by_name[name].lead.verdict, report.by_name[name].lead.fans_out) for name in ("x0", "x1")} == {
        ("uniform", True)
    }
    assert ("odds" in link_text(report), "percentage" in link_text(report)) == (link == "logit", link == "log")


def test_the_other_class_of_a_lopsided_link_is_additive_too():
    report = pdreport.analyze(ADDITIVE["cloglog"][0](), X, classes=0)
    assert not report.findings and report.by_name["x0"].lead.fans_out


def test_a_real_interaction_shows_through_a_transformed_target():
    y = (7 + 3 * X.x0 * np.sign(X.x1)) ** 3
    model = transformed(y, HistGradientBoostingRegressor(), transformer=PowerTransformer("box-cox"))
    assert pdreport.analyze(model, X).by_name["x0"].lead.verdict == "hidden"
