from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import pdreport
from pdreport.site.figures.effect import KINDS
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
            np.where(t.since.dt.year > 2019, 1, 0) + np.sign(t.huge) * np.where(t.since.dt.month > 5, 1, -1)
        ).to_numpy()

    pairs = [("since", "many"), ("one or blank", "narrow"), ("many", "one or blank"), ("narrow", "skewed $a_$")]
    pdreport.build(model, X, tmp_path / "r", pairs=pairs, jobs=1)
    texts = {file.name: "".join(ElementTree.parse(file).getroot().itertext()) for file in tmp_path.glob("r/figures/*")}
    assert "skewed $a_$" in texts["001-skewed-a-0-both.svg"] and "7.0001" in texts["002-narrow-0-both.svg"]
    assert "2020-" in texts["000-since-0-both.svg"] and "missing" in texts["000-since-0-both.svg"]
