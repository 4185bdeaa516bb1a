"""Outputs in the target's units: logarithms, exposures, quantiles and ranks."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import somersd
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import QuantileRegressor, Ridge
from sklearn.metrics import mean_pinball_loss, ndcg_score, r2_score

import pdreport
from pdreport import InputError
from tests.support import assert_curves, customers

TABLE = customers(1500)
X, Y = TABLE[["age", "rooms"]].assign(income=TABLE.income / 1e4), TABLE.spend
SCALES = {
    "log": (np.log, np.exp),
    "log1p": (np.log1p, np.expm1),
    "log10": (np.log10, lambda v: 10**v),
    "sqrt": (np.sqrt, np.square),
}


def metric(report, key, at=0):
    return [one.estimate.value for one in report.evaluation.metrics if one.key == key][at]


@pytest.mark.parametrize("scale", SCALES)
def test_a_stated_scale_is_undone(scale):
    do, undo = SCALES[scale]
    model = Ridge().fit(X, do(Y))
    assert_curves(pdreport.ice(model, X, target_scale=scale, grid=4), lambda rows: undo(model.predict(rows)), X)
    for labels in (Y, do(Y)):
        report = pdreport.analyze(model, X, labels, target_scale=scale, grid=8)
        assert metric(report, "r2") == pytest.approx(r2_score(Y, undo(model.predict(X))))
        assert not report.findings and "exact linear algebra" in report.engine


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("unit", [1, 0.01])
def test_labels_show_the_scale_and_the_report_says_so(scale, unit):
    do, undo = SCALES[scale]
    model = Ridge().fit(X, do(Y * unit))
    report = pdreport.analyze(model, X, Y * unit, grid=4)
    assert report.outputs[0].mean == pytest.approx(undo(model.predict(X)).mean(), rel=2e-3)
    assert "The labels show" in report.data.cautions[0] and not report.evaluation.worse_than_constant


@pytest.mark.parametrize("seed", range(6))
def test_a_plain_model_is_never_taken_for_one_of_a_logarithm(seed):
    """However weak it is, and however long the target's tail."""
    rng = np.random.default_rng(seed)
    y = rng.lognormal(seed, 0.5 + seed / 2, len(X))
    model = HistGradientBoostingRegressor(loss=["squared_error", "absolute_error"][seed % 2], max_iter=10).fit(
        X[:700], y[:700]
    )
    assert not pdreport.analyze(model, X[700:], y[700:], grid=2, rows=50).model.chain


def claims():
    rng = np.random.default_rng(0)
    years = rng.uniform(0.1, 1, len(X))
    return years, rng.poisson(years * np.exp(X.age / 40 - 2.3))


def with_exposure(kind):
    """A model, and its rate."""
    years, count = claims()
    library = pytest.importorskip({"GLM": "statsmodels.api", "Poisson": "statsmodels.api"}.get(kind, kind.split()[0]))
    if kind in ("GLM", "Poisson"):
        family = {"family": library.families.Poisson()} if kind == "GLM" else {}
        model = getattr(library, kind)(count, library.add_constant(X), exposure=years, **family).fit(disp=0)
        return model, lambda rows: np.exp(model.params.const + rows @ model.params[1:])
    if kind == "lightgbm":
        model = library.LGBMRegressor(objective="poisson", n_estimators=60, verbose=-1)
        return model.fit(X, count, init_score=np.log(years)), model.predict
    model = library.XGBRegressor(objective="count:poisson", n_estimators=30, max_depth=3, subsample=0.8)
    if kind == "xgboost on rates":
        return model.fit(X, count / years, sample_weight=years), model.predict
    return model.fit(X, count, base_margin=np.log(years)), lambda rows: model.predict(
        rows, base_margin=np.zeros(len(rows))
    )


@pytest.mark.parametrize("kind", ["GLM", "Poisson", "lightgbm", "xgboost", "xgboost on rates"])
def test_curves_are_rates_and_metrics_use_rate_times_exposure(kind):
    (model, rate), (years, count) = with_exposure(kind), claims()
    table = X.assign(years=years, claims=count)
    if kind == "xgboost on rates":
        with pytest.raises(InputError, match="--target"):
            pdreport.ice(model, table, exposure="years")
    for target in ("claims", None)[: 1 if kind == "xgboost on rates" else 2]:
        assert_curves(pdreport.ice(model, table, exposure="years", target=target, grid=3), rate, X)
    report = pdreport.analyze(model, table, target="claims", exposure="Years", grid=5)
    assert metric(report, "mean_error") == pytest.approx((rate(X) * years - count).mean(), abs=1e-6)
    assert "predicted claims per unit of years" in report.by_name["age"].lead.sentence


@pytest.mark.parametrize("kind", ["GLM", "Poisson", "lightgbm", "xgboost"])
def test_a_model_that_shows_an_offset_asks_for_it(kind):
    model, _ = with_exposure(kind)
    with pytest.raises(InputError, match=r"trained with an offset.*--exposure"):
        pdreport.analyze(model, X)
    assert "offset" in pdreport.analyze(model, X, allow_mismatch=True, grid=2).data.mismatch


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", ["xgboost", "lightgbm"])
def test_a_model_without_an_offset_is_not_asked(name, seed):
    library, rng = pytest.importorskip(name), np.random.default_rng(seed)
    y = rng.negative_binomial(0.3, 0.3 / (0.3 + 10.0 ** (seed - 2)), len(X))
    settings = {"n_estimators": 2, "subsample": 0.5, "random_state": seed}
    if name == "xgboost":
        model = library.XGBRegressor(objective="count:poisson", **settings)
    else:
        model = library.LGBMRegressor(objective="poisson", verbose=-1, **settings)
    assert pdreport.ice(model.fit(X, y), X, grid=2)


def quantile_model(kind):
    library = pytest.importorskip(kind.split()[0])
    return {
        "sklearn boosting": lambda: GradientBoostingRegressor(loss="quantile", alpha=0.9, n_estimators=30),
        "sklearn linear": lambda: QuantileRegressor(quantile=0.9, alpha=0),
        "lightgbm": lambda: library.LGBMRegressor(objective="quantile", alpha=0.9, n_estimators=30, verbose=-1),
        "xgboost": lambda: library.XGBRegressor(
            objective="reg:quantileerror", quantile_alpha=[0.1, 0.9], n_estimators=30
        ),
        "catboost": lambda: library.CatBoostRegressor(
            50, loss_function="MultiQuantile:alpha=0.1,0.9", verbose=0, allow_writing_files=False
        ),
        "catboost log": lambda: library.CatBoostRegressor(
            50, learning_rate=0.001, loss_function="LogLinQuantile:alpha=0.9", verbose=0, allow_writing_files=False
        ),
    }[kind]().fit(X, Y)


@pytest.mark.parametrize(
    "kind", ["sklearn boosting", "sklearn linear", "lightgbm", "xgboost", "catboost", "catboost log"]
)
def test_quantiles_are_named_and_scored_as_such(kind, tmp_path):
    model = quantile_model(kind)
    upper = model.predict(X).reshape(len(X), -1)[:, -1]
    upper = np.exp(upper) if kind == "catboost log" else upper
    report = pdreport.analyze(model, X.assign(spend=Y), target="spend", grid=4, allow_mismatch=kind == "catboost log")
    assert report.outputs[-1].name == "90th percentile of spend" and report.model.quantiles[-1] == 0.9
    assert metric(report, "pinball_loss", -1) == pytest.approx(mean_pinball_loss(Y, upper, alpha=0.9), rel=1e-5)
    assert metric(report, "coverage", -1) == pytest.approx(np.mean(upper >= Y), abs=0.003)
    assert kind == "catboost log" or not report.evaluation.worse_than_constant
    if kind == "xgboost":
        assert "Pinball loss" in (pdreport.render(report, tmp_path / "r", jobs=1).parent / "card.html").read_text(
            encoding="utf-8"
        )


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "catboost"])
def test_a_ranker_is_scored_by_its_order(name):
    library, query, grade = pytest.importorskip(name), np.arange(len(X)) // 15, pd.qcut(Y, 4, labels=False)
    model = {
        "lightgbm": lambda: library.LGBMRanker(n_estimators=10, verbose=-1).fit(X, grade, group=[15] * 100),
        "xgboost": lambda: library.XGBRanker(n_estimators=10).fit(X, grade, qid=query),
        "catboost": lambda: library.CatBoostRanker(10, verbose=0, allow_writing_files=False).fit(
            X, grade, group_id=query
        ),
    }[name]()
    table, scores = X.assign(grade=grade, search=query), model.predict(X)
    report = pdreport.analyze(model, table, target="grade", query="search", grid=3)
    assert (report.model.task, report.outputs[0].name) == ("score", "ranking score")
    assert metric(report, "ndcg") == pytest.approx(
        ndcg_score(grade.to_numpy().reshape(-1, 15), scores.reshape(-1, 15), k=10)
    )
    pooled = pdreport.analyze(model, table, target="grade", grid=3)
    assert metric(pooled, "concordance") == pytest.approx((somersd(grade, scores).statistic + 1) / 2)


def test_a_blank_target_gives_a_report_without_metrics(save):
    from sklearn.linear_model import LogisticRegression

    for model in (Ridge().fit(X, Y), LogisticRegression().fit(X[["age"]], TABLE.churn)):
        report = pdreport.analyze(model, save(X.assign(y=np.nan)), target="y", grid=2)
        assert report.evaluation is None and "blank in every row" in report.data.cautions[0]
