"""The figure files that a site ships, read back against their own tick labels."""

import io
import json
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
from tests.support import churn_table, effect_of, plain_loop, uniform_table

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
            label = "".join(tick.itertext()).strip().replace("−", "-").rstrip("%")
            if label != "missing":
                places.append(self.strokes(tick[0].get("id"))[0][0, int(axis == "y")])
                values.append(float(label))
        return np.polyval(np.polyfit(places, values, 1), positions)

    def curves(self, name, grid):
        """Each stroke's heights at the grid's values. Points on a straight stretch are not in the file."""
        return np.array(
            [np.interp(grid, self.read("x", one[:, 0]), self.read("y", one[:, 1])) for one in self.strokes(name)]
        )


def shipped(site, feature, kind):
    return Chart((site / names.feature_figure(feature, kind)).read_bytes())


def readout(file):
    return json.loads(file.with_suffix(".js").read_text(encoding="utf-8").partition(" = ")[2].rstrip(";\n"))


def test_each_shipped_curve_is_the_reports(churn_report, churn_site):
    feature, effect = churn_report.by_name["discount"], effect_of(churn_report, "discount")
    first, who = (shipped(churn_site, feature, kind) for kind in ("effect", "who"))
    np.testing.assert_allclose(first.curves("bold-0", feature.grid), [effect.pd], atol=0.25)
    assert first.strokes("data") and len(first.strokes("ice-.*")) >= len(effect.sample.ice)
    for at, group in enumerate(effect.subgroups):
        ice = np.array(effect.sample.ice)[np.array(effect.sample.subgroup) == at]
        for line, curves in ((f"bold-{at}", np.array([group.curve])), (f"ice-{at}-.*", ice)):
            np.testing.assert_allclose(
                who.curves(line, feature.grid), curves - curves[:, [effect.contrast[0]]], atol=0.25
            )
    assert "tenure ≤ 12" in "".join(who.root.itertext())


def test_levels_are_in_order_of_effect_and_their_values_can_be_read(churn_report, churn_site):
    plan = churn_report.by_name["plan"]
    chart = shipped(churn_site, plan, "effect")
    x, y = chart.strokes("bold-0")[0].T
    np.testing.assert_allclose(chart.read("x", x), plan.lead.pd, atol=0.05)
    assert plan.grid[y.argmin()] == "pro"
    figure = readout(churn_site / names.feature_figure(plan, "effect"))
    assert pd.read_csv(io.StringIO(figure["csv"])).value.tolist() == pytest.approx(plan.lead.pd)
    assert [point[0] * 432 for point in figure["points"]] == pytest.approx(x, abs=0.2)


def test_a_finding_shows_the_real_outcomes_of_its_groups(churn_report, churn_site):
    feature, table = churn_report.by_name["discount"], churn_table()
    rows = pd.read_csv(io.StringIO(readout(churn_site / names.feature_figure(feature, "outcomes"))["csv"]))
    ends = table[~table.discount.between(11, 19)]
    means = ends.groupby([ends.tenure > 12, ends.discount > 15]).spend.mean().unstack()
    assert rows[rows.series == "Observed"].value.tolist() == pytest.approx(means[True] - means[False], abs=0.7)


def test_a_page_figure_keeps_any_artist_and_leaves_the_font_to_the_reader():
    def drawing(ax):
        ax.scatter([0.5], [0.5], gid="dots")
        ax.fill_between([0, 1], 0.1, 0.2, gid="fill")

    with house_style():
        content = Sheet().for_page("a.svg", drawing)["a.svg"]
    assert Chart(content).strokes("dots") and Chart(content).strokes("fill") and b"sans-serif!important" in content


def test_all_classes_are_in_one_figure_in_one_order_and_each_has_its_place(tmp_path):
    X = uniform_table(300, 2)
    model = LogisticRegression().fit(X, pd.qcut(X.x0, 5, labels=False))
    feature = pdreport.build(model, X, tmp_path, jobs=1).by_name["x0"]
    page, chart = (tmp_path / feature.page).read_text(encoding="utf-8"), shipped(tmp_path, feature, "effect")
    chances = plain_loop(model.predict_proba, X, "x0", feature.grid).mean(axis=0)
    for at in range(5):
        np.testing.assert_allclose(chart.curves(f"bold-{at}", feature.grid)[0], 100 * chances[:, at], atol=1)
    assert re.findall(r'id="output-(\d)">Chance of class (\d)', page) == [(at, at) for at in "01234"]
    assert f"#output-{feature.lead.output}" in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_a_report_has_few_figures_and_small_features_share_a_page(churn_report, churn_site):
    pages = [(churn_site / feature.page).read_text(encoding="utf-8") for feature in churn_report.features]
    assert max(page.count("<img") for page in pages) == 3
    assert churn_report.by_name["opens"].page == "features/small.html"
