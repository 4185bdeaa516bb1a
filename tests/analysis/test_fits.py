import pickle

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import pdreport
from pdreport.site.pages import report_site
from tests.benchmarks import errors
from tests.support import customers, effect_of, plain_loop, practical_pipeline, uniform_table


def fit(slope=1.0, turn=1.0, baths=0.0):
    return lambda t: (slope * t.x0 + turn * t.x1 * np.sign(t.x2) + baths * (t.baths > 2)).to_numpy()


def table():
    return uniform_table(1000, 3).assign(baths=np.resize([1, 2, 3], 1000))


def test_an_effect_holds_where_it_keeps_its_direction_and_half_its_size():
    others = [fit(0.6, 0.6), fit(0.4, -1), fit(-1, 3), fit(2, 0.4), fit(1.1, 1, 9)]
    report = pdreport.analyze(fit(baths=9), table(), other_fit=others)
    assert {name: (e.fits.holds, e.fits.of) for name in ("x0", "x1", "baths") if (e := effect_of(report, name))} == {
        "x0": (3, 5),
        "x1": (3, 5),
        "baths": (1, 5),
    }
    effect, grid = effect_of(report, "x0"), report.by_name["x0"].grid
    for other, change, curve in zip(others, effect.fits.changes, effect.fits.curves, strict=True):
        loop = plain_loop(other, table(), "x0", grid).mean(axis=0)
        assert change == pytest.approx(loop[effect.contrast[1]] - loop[effect.contrast[0]])
        np.testing.assert_allclose(np.diff(curve), np.diff(loop), atol=1e-9)
    pages = report_site(report).pages
    assert "holds in 1 of 5 other fits" in pages["features/003-baths.md"]
    alone = pdreport.analyze(fit(baths=9), table())
    assert [e.id for _, e in alone.effects()] == [e.id for _, e in report.effects()]
    assert effect_of(alone, "x0").fits is None and alone.overview == report.overview
    assert [effect_of(report, name).reading.fits for name in ("x0", "baths")] == ["shown", "small"]


def test_a_hidden_effect_that_other_fits_lack_still_leads_and_needs_its_review():
    report = pdreport.analyze(fit(), table(), other_fit=[fit(turn=0), fit(turn=0.1)])
    page = report_site(report).pages["index.md"]
    assert "0 of 2 other fits, so it may be peculiar to this one" in page and "verdict hidden" in page
    assert len(report.unreviewed) == 2


@pytest.mark.parametrize(
    "shape", [list, tuple, lambda models: {f"fold_{at}": one for at, one in enumerate(models)}, None]
)
def test_folds_saved_together_are_the_model_and_its_other_fits(save, shape):
    X = uniform_table(300, 2)
    result = cross_validate(DecisionTreeRegressor(max_depth=3), X, X.x0 + X.x1 / 3, return_estimator=True)
    saved = save(shape(result["estimator"]) if shape else result)
    report = pdreport.analyze(saved, X)
    effect, grid = effect_of(report, "x0"), report.by_name["x0"].grid
    np.testing.assert_allclose(effect.pd, plain_loop(result["estimator"][0].predict, X, "x0", grid).mean(axis=0))
    assert (effect.fits.holds, effect.fits.of, effect.fits.margin) == (4, 4, None)
    whole = DecisionTreeRegressor(max_depth=3).fit(X, X.x0)
    assert effect_of(pdreport.analyze(whole, X, other_fit=saved), "x0").fits.of == 5


def test_each_fold_keeps_its_own_scaler(save):
    X = uniform_table(300, 2) * [100, 1]
    scalers = [StandardScaler().fit(X * stretch) for stretch in (1, 0.4, 2)]
    folds = [
        (one, LinearRegression().fit(one.transform(X), X.x0 * slope))
        for one, slope in zip(scalers, (1, 2, 3), strict=True)
    ]
    effect = effect_of(pdreport.analyze(save(folds), X), "x0")
    assert effect.fits.changes == pytest.approx([2 * effect.change.value, 3 * effect.change.value])


def test_what_is_no_other_fit_is_refused():
    X = uniform_table(200, 2)
    model = LinearRegression().fit(X, X.x0)
    for other, message in (
        (LinearRegression().fit(X[["x0"]], X.x0), "takes 'x0', and the model"),
        (LogisticRegression().fit(X, X.x0 > 0), "another kind of answer"),
        (pickle.loads(pickle.dumps(model)), "tests nothing"),
    ):
        with pytest.raises(pdreport.InputError, match=message):
            pdreport.analyze(model, X, other_fit=other)


def test_refits_leave_the_model_alone_repeat_exactly_and_say_which_rows_they_used(capfd):
    data = customers()
    X = data.drop(columns=["spend", "churn"])
    model = practical_pipeline(
        pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=20, subsample=0.8, subsample_freq=1)
    ).fit(X, data.churn)
    before, _ = pickle.dumps(model), capfd.readouterr()
    report = pdreport.analyze(model, X, data.churn, refit=4, classes="no")
    assert pickle.dumps(model) == before and capfd.readouterr().out == ""
    assert report == pdreport.analyze(model, X, data.churn, refit=4, classes="no", jobs=1)
    assert effect_of(report, "age").fits.holds == 4 and max(effect_of(report, "age").fits.changes) < 0
    assert "4 refits, each on 300 of this table's labelled rows" in report_site(report).pages["about.md"]
    lacking = [effect for _, effect in report.effects() if 2 * effect.fits.holds < effect.fits.of]
    assert lacking and {effect.reading.fits for effect in lacking} == {"unsettled"}


@pytest.mark.parametrize("kind", ["logged", "wrapped", "search", "rates", "early stop", "catboost"])
def test_a_refit_is_taught_as_the_model_was(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, X, options = np.random.default_rng(0), uniform_table(2000, 2), {}
    y = 100 * np.exp(X.x0 + rng.normal(0, 0.1, 2000))
    if kind == "logged":
        model = LinearRegression().fit(X, np.log(y))
    elif kind == "wrapped":
        model = TransformedTargetRegressor(LinearRegression(), func=np.log, inverse_func=np.exp).fit(X, y)
    elif kind == "search":
        model = GridSearchCV(DecisionTreeRegressor(), {"max_depth": [1, 6]}).fit(X, y)
    elif kind == "rates":
        years, options = rng.uniform(0.1, 0.5, 2000), {"exposure": "years"}
        model, X, y = PoissonRegressor().fit(X, y, sample_weight=years), X.assign(years=years), y * years
    elif kind == "early stop":
        model = (
            pytest.importorskip("xgboost")
            .XGBRegressor(early_stopping_rounds=3)
            .fit(X[:1500], y[:1500], eval_set=[(X[1500:], y[1500:])], verbose=0)
        )
    else:
        model = (
            pytest.importorskip("catboost")
            .CatBoostRegressor(iterations=40, verbose=0, allow_writing_files=False)
            .fit(X, y)
        )
    effect = effect_of(pdreport.analyze(model, X, y, refit=3, rows=200, **options), "x0")
    assert effect.fits.changes == pytest.approx([effect.change.value] * 3, rel=0.15)
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_refitted_says_why():
    X = uniform_table(100, 2)
    with pytest.raises(pdreport.InputError, match="Name their column with --target"):
        pdreport.analyze(LinearRegression().fit(X, X.x0), X, refit=3)
    with pytest.raises(pdreport.InputError, match=r"lacks get_params and fit.*--other-fit"):
        pdreport.analyze(lambda t: t.x0.to_numpy(), X, X.x0.to_numpy(), refit=3)


def test_bands_from_refits_cover_the_true_curve():
    assert np.mean([errors.band_trial("splines", seed, 5)["covered"] for seed in range(15)]) >= 0.85


def test_only_refits_draw_a_band():
    X = uniform_table(300, 2)
    y = X.x0 + np.random.default_rng(1).normal(size=300)
    model = LinearRegression().fit(X, y)
    for options, bands in (({}, 0), ({"refit": 3}, 1)):
        figure = pdreport.plot(pdreport.analyze(model, X, y, **options), "x0", "average")
        assert len(figure.findobj(lambda artist: artist.get_gid() == "band")) == bands


def test_what_held_out_outcomes_bear_out_is_no_accident_though_other_fits_lack_it():
    y = fit()(table()) + np.random.default_rng(0).normal(0, 0.3, 1000)
    report = pdreport.analyze(fit(), table(), y=y, held_out=True, other_fit=[fit(turn=0), fit(turn=0.1)])
    pages = report_site(report).pages
    assert "verdict hidden" in pages["index.md"] and "holds in 0 of 2 other fits" in pages["index.md"]
    assert not any("peculiar" in page for page in pages.values())


def test_one_fit_given_three_times_counts_once():
    report = pdreport.analyze(fit(), table(), other_fit=[fit(0.9), fit(0.9), fit(0.9)])
    assert report.other_fits.given == effect_of(report, "x0").fits.of == 1


@pytest.mark.parametrize("slope", [0, 1])
def test_no_effect_or_one_for_all_does_not_hold_where_another_fit_hides_a_large_one(slope):
    report = pdreport.analyze(
        lambda t: (t.x0 + slope * t.x1).to_numpy(),
        table(),
        other_fit=lambda t: (t.x0 + t.x1 * (slope + 3 * np.sign(t.x2))).to_numpy(),
    )
    assert [effect_of(report, name).fits.holds for name in ("x0", "x1", "baths")] == [1, 0, 1]
