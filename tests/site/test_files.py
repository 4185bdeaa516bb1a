"""The figure files that a site ships, read back against their own tick labels."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import pdreport
from pdreport.site import names
from pdreport.site.figures.sheet import Sheet
from pdreport.site.figures.style import house_style
from tests.support import effect_of, plain_loop, uniform_table

SVG = "{http://www.w3.org/2000/svg}"


class Chart:
    def __init__(self, content):
        self.root = ElementTree.fromstring(content)

    def groups(self, name):
        return [group for group in self.root.iter(f"{SVG}g") if re.fullmatch(name, group.get("id", ""))]

    def strokes(self, name):
        """The (points, 2) positions of each stroke, or of the markers, in the groups of that name."""
        found = []
        for group in self.groups(name):
            for path in group.findall(f"{SVG}path"):
                found += [
                    np.array(re.findall(r"-?[\d.]+", part), float).reshape(-1, 2)
                    for part in path.get("d").split("M")[1:]
                ]
            if marks := [(use.get("x"), use.get("y")) for use in group.iter(f"{SVG}use")]:
                found.append(np.array(marks, float))
        return found

    def read(self, axis, positions):
        """Positions as a reader would take them off that axis."""
        places, values = [], []
        for tick in self.groups(f"{axis}tick_\\d+"):
            label = "".join(tick.itertext()).strip().replace("−", "-")
            if label != "missing":
                places.append(self.strokes(tick[0].get("id"))[0][0, int(axis == "y")])
                values.append(float(label))
        return np.polyval(np.polyfit(places, values, 1), positions)

    def curves(self, name, grid):
        """Each stroke's heights at the grid's values. Points on a straight stretch are not in the file."""
        return np.array(
            [np.interp(grid, self.read("x", one[:, 0]), self.read("y", one[:, 1])) for one in self.strokes(name)]
        )


def shipped(site, feature, kind, effect=None):
    return Chart((site / names.effect_figure(feature, effect or feature.lead, kind)).read_bytes())


@pytest.mark.parametrize("kind", ["centered", "average", "both"])
@pytest.mark.parametrize("name", ["discount", "tenure"])
def test_each_shipped_curve_is_the_reports(churn_report, churn_site, name, kind):
    feature, effect = churn_report.by_name[name], effect_of(churn_report, name)
    chart = shipped(churn_site, feature, kind)
    expected = {"Average": [effect.pd]}
    for at, group in enumerate(effect.subgroups if kind != "average" else ()):
        expected["ABCD"[at]] = [group.curve]
        expected[f"ice-{at}-.*"] = np.array(effect.sample.ice)[np.array(effect.sample.subgroup) == at]
    for line, curves in expected.items():
        curves = np.array(curves) - (np.array(curves)[:, [effect.contrast[0]]] if kind == "centered" else 0)
        np.testing.assert_allclose(chart.curves(line, feature.grid), curves, atol=0.25)
    assert chart.strokes("data") and not chart.strokes("band")


def test_shipped_slopes_and_levels_are_the_models(churn_report, churn_site):
    slopes = shipped(churn_site, churn_report.by_name["discount"], "slopes")
    np.testing.assert_allclose([slopes.curves(group, [5, 25])[0] for group in "AB"], [[-0.5] * 2, [0.5] * 2], atol=0.01)
    plan = churn_report.by_name["plan"]
    levels = shipped(churn_site, plan, "average")
    np.testing.assert_allclose(levels.read("x", levels.strokes("Average")[0][:, 0]), plan.lead.pd, atol=0.05)


def test_a_small_curve_does_not_inherit_the_scale_of_the_one_before(tmp_path):
    X = uniform_table(400, 1).assign(
        skewed=np.random.default_rng(0).lognormal(0, 2, 400), kind=np.resize(list("abcd"), 400)
    )
    report = pdreport.build(
        lambda t: (3 * np.log(t.skewed) + 4 * (t.kind > "b") + t.x0 / 9).to_numpy(), X, tmp_path, jobs=1
    )
    assert [feature.name for feature in report.ranked] == ["skewed", "kind", "x0"]
    gaps = np.diff(shipped(tmp_path, report.by_name["kind"], "small").strokes("Average")[0][:, 0])
    np.testing.assert_allclose(gaps, gaps[0], rtol=1e-3)


def test_a_page_figure_keeps_any_artist_and_leaves_the_font_to_the_reader():
    def drawing(ax):
        ax.scatter([0.5], [0.5], gid="dots")
        ax.fill_between([0, 1], 0.1, 0.2, gid="fill")

    with house_style():
        content = Sheet().for_page(drawing)
    assert Chart(content).strokes("dots") and Chart(content).strokes("fill") and b"sans-serif!important" in content


def test_of_many_classes_each_keeps_its_sentence_and_its_curve(tmp_path):
    X = uniform_table(300, 2)
    model = LogisticRegression().fit(X, pd.qcut(X.x0, 5, labels=False))
    feature = pdreport.build(model, X, tmp_path, jobs=1).by_name["x0"]
    page, minor = (tmp_path / feature.page).read_text(encoding="utf-8"), names.minor_effects(feature)
    assert len(minor) == 4 and page.count('class="verdict ') == 5
    for effect in minor:
        chances = plain_loop(model.predict_proba, X, "x0", feature.grid)[:, :, int(effect.output)].mean(axis=0)
        (line,) = shipped(tmp_path, feature, "small", effect).strokes("Average")
        assert np.corrcoef(line[:, 1], chances)[0, 1] < -0.999
        assert names.effect_figure(feature, effect, "small") in page


def test_a_figures_key_words_a_rule_as_its_page_does(tmp_path):
    X = uniform_table(500, 1).assign(flag=np.resize([0, 1], 500))
    pdreport.build(lambda t: (t.x0 * (t.flag - 0.5)).to_numpy(), X, tmp_path / "r", jobs=1)
    assert "flag is 0" in (tmp_path / "r/figures/000-x0-0-centered.svg").read_text(encoding="utf-8")
