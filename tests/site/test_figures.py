from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pdreport
from pdreport.site import names
from pdreport.site.figures import files
from pdreport.site.figures.effect import draw_effect
from pdreport.site.figures.notebook import KINDS
from pdreport.site.figures.sheet import Sheet
from pdreport.site.figures.style import text_width, wrapped
from pdreport.site.words.voice import Voice
from tests.support import effect_of, uniform_table


def lines(figure):
    return {line.get_label(): line for line in figure.axes[0].lines}


def test_the_average_and_the_groups_are_drawn_from_the_report(churn_report):
    effect, drawn = effect_of(churn_report, "discount"), lines(pdreport.plot(churn_report, "discount"))
    np.testing.assert_allclose(drawn["Average"].get_xydata().T, [churn_report.by_name["discount"].grid, effect.pd])
    np.testing.assert_allclose(drawn["B"].get_ydata(), effect.subgroups[1].curve)
    assert len({drawn[name].get_color() for name in ("A", "B", "Average")}) == 3


def test_the_centred_figure_shows_the_sentences_numbers(churn_report):
    effect = effect_of(churn_report, "discount")
    curve = lines(pdreport.plot(churn_report, "discount", "centered"))["A"].get_ydata()
    assert curve[effect.contrast].tolist() == pytest.approx([0, effect.subgroups[0].change.value])


def test_slopes_are_per_unit_of_the_feature(churn_report):
    np.testing.assert_allclose(lines(pdreport.plot(churn_report, "discount", "slopes"))["A"].get_ydata(), -0.5)


@pytest.mark.parametrize("kind", ["average", "centered"])
def test_a_negligible_effect_is_not_stretched(kind):
    report = pdreport.analyze(lambda t: (t.x0 + 1e-4 * t.x1).to_numpy(), uniform_table(200, 2))
    assert np.ptp(pdreport.plot(report, "x1", kind).axes[0].get_ylim()) >= report.outputs[0].sd


@pytest.mark.parametrize("kind", KINDS)
def test_unordered_levels_are_never_joined(churn_report, kind):
    for line in pdreport.plot(churn_report, "plan", kind).axes[0].lines:
        assert line.get_linestyle() == "None" or not (np.abs(np.diff(line.get_ydata())) > 0).any()


def test_parts_far_from_data_are_faint():
    X = uniform_table(2000, 2).query("x0 <= 0 or x1 <= 0")
    report = pdreport.analyze(lambda t: t.sum(axis=1).to_numpy(), X)
    faint, plain = sorted(pdreport.plot(report, "x0", "individual").axes[0].lines, key=lambda line: line.get_alpha())
    assert faint.get_alpha() < plain.get_alpha() / 2
    assert faint.get_xdata()[np.isfinite(faint.get_ydata())].min() > -0.15


@pytest.mark.parametrize(
    ("arguments", "message"), [(["discont"], "Did you mean"), (["plan", "pie"], "expected one of")]
)
def test_a_wrong_name_or_kind_is_explained(churn_report, arguments, message):
    with pytest.raises(pdreport.InputError, match=message):
        pdreport.plot(churn_report, *arguments)


def test_awkward_columns_make_valid_figures(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "since": pd.Series(pd.date_range("2020-01-01", periods=300, tz="UTC")).mask(rng.random(300) < 0.1),
            "skewed $a_$": rng.lognormal(5, 3, 300),
            "narrow": rng.uniform(7.0001, 7.0002, 300),
            "one or blank": np.where(rng.random(300) < 0.5, 1, np.nan),
            "many": rng.choice([f"level {i}" for i in range(25)], 300),
            "huge": rng.normal(0, 1e18, 300),
        }
    )

    def model(t):
        return (
            np.log(t["skewed $a_$"])
            + 1e4 * t.narrow
            + np.where(t.since.dt.year > 2019, 1, 0)
            + np.sign(t.huge) * np.where(t.since.dt.month > 5, 1, -1)
        ).to_numpy()

    pairs = [("since", "many"), ("one or blank", "narrow"), ("many", "one or blank"), ("narrow", "skewed $a_$")]
    pdreport.build(model, X, tmp_path / "r", pairs=pairs, jobs=1)
    texts = {
        file.name: "".join(ElementTree.parse(file).getroot().itertext()) for file in tmp_path.glob("r/figures/*.svg")
    }
    assert "skewed $a_$" in texts["001-skewed-a-effect.svg"] and "7.0001" in texts["002-narrow-effect.svg"]
    assert "2020-" in texts["000-since-effect.svg"] and "missing" in texts["000-since-effect.svg"]


def test_a_pair_keeps_every_level_and_its_true_strength():
    states = [f"state {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"]
    X = uniform_table(2000, 1).assign(state=np.random.default_rng(0).choice(states, 2000, p=[0.06] * 15 + [0.02] * 5))
    reacts = X.state.isin(states[15:])
    report = pdreport.analyze(lambda t: (t.x0 * t.state.isin(states[15:])).to_numpy(), X)
    assert report.pairs[0].h == pytest.approx(np.std((X.x0 - X.x0.mean()) * (reacts - reacts.mean())), rel=0.15)
    assert [label.get_text() for label in pdreport.plot(report, ("x0", "state")).axes[0].get_yticklabels()] == states


def test_a_cell_that_no_row_has_is_empty():
    X = pd.DataFrame({"a": [0] * 200 + [1] * 30 + [2] * 6, "b": [0, 1] * 115 + [2] * 6})
    (pair,) = pdreport.analyze(lambda t: t.sum(axis=1).to_numpy() * 1.0, X, pairs="a:b").pairs
    assert pair.empty == (pd.crosstab(X.a, X.b) == 0).to_numpy().tolist()


def test_long_levels_stay_distinct_and_named_numbers_are_on_the_axis(save):
    plans = [f"Residential fibre {months} month contract with a free router" for months in range(6, 66, 6)]
    X = pd.DataFrame({"plan": np.resize(plans, 400), "season": np.resize([1, 2, 3, 4, 4, 1, 2], 400)})
    config = save(
        '[columns.season]\nlevels = {1 = "Deep winter", 2 = "Early spring", 3 = "High summer", 4 = "Late autumn"}',
        "c.toml",
    )
    report = pdreport.analyze(lambda t: (t.plan.str.len() * t.season).to_numpy(), X, config=config)
    for wanted in ("plan", ("plan", "season")):
        ax = pdreport.plot(report, wanted).axes[0]
        labels = {label.get_text().replace("\n", " ") for label in (*ax.get_yticklabels(), *ax.get_xticklabels())}
        assert all(sum(f"fibre {months} " in label for label in labels) == 1 for months in range(6, 66, 6))
    assert pdreport.plot(report, "season").axes[0].get_yticklabels()[0].get_text().startswith("Deep winter")


@pytest.mark.parametrize("values", [24, 500])
def test_slopes_keep_the_steepest_step(values):
    X = pd.DataFrame({"hour": np.resize(np.arange(values), 2400)})
    report = pdreport.analyze(lambda t: 100.0 * (t.hour > values // 3).to_numpy(), X)
    feature = report.by_name["hour"]
    steepest = (np.diff(feature.lead.pd) / np.diff(feature.grid)).max()
    assert lines(pdreport.plot(report, "hour", "slopes"))["Average"].get_ydata().max() == pytest.approx(steepest)


def test_a_far_value_makes_only_its_own_half_of_a_step_faint():
    X = uniform_table(1000, 1).assign(flag=lambda t: (t.x0 > 0) + 1)
    report = pdreport.analyze(lambda t: (t.x0 + t.flag).to_numpy(), X)
    (ax,) = pdreport.plot(report, "flag", "individual").axes
    near = "".join(report.by_name["flag"].lead.sample.far).count("0")
    plain = max(ax.lines, key=lambda line: line.get_alpha())
    length = np.nansum(np.diff(np.where(np.isnan(plain.get_ydata()), np.nan, plain.get_xdata())))
    assert length == pytest.approx(near / 2) and near < 55


def test_a_figure_keeps_nothing_of_the_one_drawn_before_it(monkeypatch):
    rng = np.random.default_rng(0)
    X = uniform_table(600, 2).assign(skewed=rng.lognormal(0, 2, 600), kind=rng.choice([*"abc"], 600))
    X.loc[::9, "x1"] = np.nan

    def model(t):
        return (t.x0 * np.where(t.kind == "a", 2, -1) + t.x1.fillna(1) + np.log1p(t.skewed)).to_numpy()

    y, ward = model(X) + rng.normal(size=600), rng.choice([*"efghijklmnopqrstu", "a name that fills two lines"], 600)
    report = pdreport.analyze(model, X.assign(ward=ward), y, group_by=["kind", "ward"])
    kinds = names.feature_figures(report)
    shared, fresh = files.page_figures(report, kinds) | files.other_figures(report), Sheet.for_page
    monkeypatch.setattr(Sheet, "for_page", lambda _, *drawing: fresh(Sheet(), *drawing))
    assert len(shared) > 20 and shared == files.page_figures(report, kinds) | files.other_figures(report)


@pytest.mark.parametrize("skew", [np.exp, lambda x: 1000 + np.exp(x), lambda x: -np.exp(x)])
def test_a_skewed_column_fills_its_axis(skew):
    X = pd.DataFrame({"x": skew(np.random.default_rng(0).normal(0, 2, 1000))})
    (ax,) = pdreport.plot(pdreport.analyze(lambda t: t.x.to_numpy(), X), "x").axes
    low, high = (ax.transData + ax.transAxes.inverted()).transform([[at, 0] for at in X.x.quantile([0.25, 0.75])])[:, 0]
    assert high - low > 0.2


def test_a_name_wraps_and_loses_nothing():
    for name in (
        "balance of the account before the last payment was taken",
        "서울특별시 소재 국공립 대학교 및 산업대학교 전체",
    ):
        assert wrapped(name, 20).replace("\n", " ") == name and text_width(wrapped(name, 20)) < 21 * 0.62 * 11


def test_one_long_name_among_many_levels_makes_only_its_own_band_tall():
    def heights(first):
        X = uniform_table(400, 1).assign(land=np.resize([first, *(f"land {at}" for at in range(19))], 400))
        report = pdreport.analyze(lambda t: t.x0 + t.land.str[-1].map(ord), X, features="land")
        ax = Figure().subplots()
        draw_effect(ax, Voice(report), report.features[0])
        return -np.diff(ax.transData.transform([(0, at - 0.5) for at in range(21)])[:, 1])

    plain, mixed = heights("land x"), heights("a land whose name is long enough to fill three lines")
    assert np.ptp(plain) < 1e-6 and np.median(mixed) == pytest.approx(plain[0], rel=0.1)
    assert (mixed > 2 * plain[0]).sum() == 1
