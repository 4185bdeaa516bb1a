import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import auc, confusion_matrix, roc_auc_score

import pdreport
from pdreport.site.figures.files import other_figures
from pdreport.site.figures.overview import draw_panels
from pdreport.site.pages import report_site
from pdreport.site.words.trust import thin_rows
from pdreport.site.words.voice import Voice
from tests.benchmarks import tables
from tests.support import real_file, uniform_table


def overview(report):
    return report_site(report).pages["index.md"]


def test_an_interaction_is_told_once_is_on_its_own_page_and_small_features_fold_away():
    X = uniform_table(2000, 10)
    X["status"] = np.resize(["married", "single", "single", "widowed", "married"], 2000)

    def model(t):
        return ((3 + t.iloc[:, :8].sum(axis=1)) * np.where(t.status == "married", 4, 1) + 0.01 * t.x8).to_numpy()

    report = pdreport.analyze(model, X)
    leads = report.mentioned(report.overview.differences)
    told = [{feature.name, other} for feature, effect in leads for other in effect.reading.depends_on[:3]]
    assert told and all(told.count(pair) == 1 and pair in [{*one.features} for one in report.pairs] for pair in told)
    assert [one.name for one in report.features if one.page == "features/small.html"] == ["x8", "x9"]


@pytest.mark.parametrize(
    ("labels", "held_out", "said"),
    [
        (None, False, "Not checked against real outcomes."),
        ((1, 0.3), False, "Not checked against held-out outcomes."),
        ((1, 0.3), True, "Held-out outcomes bear it out."),
        ((0, 0.3), True, "Held-out outcomes speak against it."),
        ((1, 300), True, "Held-out outcomes do not settle it."),
    ],
)
def test_the_overview_says_what_outcomes_show_of_a_finding_and_no_more(labels, held_out, said):
    X = uniform_table(600, 2)
    y = labels and labels[0] * X.x0 * np.sign(X.x1) + np.random.default_rng(1).normal(0, labels[1], 600)
    report = pdreport.analyze(lambda t: (t.x0 * np.sign(t.x1)).to_numpy(), X, y, held_out=held_out, allow_mismatch=True)
    assert set(re.findall(r"(?:Not checked against|Held-out outcomes) [^.]*\.", overview(report))) == {said}


def test_the_overview_leads_with_at_most_three_findings_and_names_every_hidden_effect():
    X = uniform_table(2000, 14)
    report = pdreport.analyze(lambda t: sum(t[f"x{i}"] * np.sign(t[f"x{i + 7}"]) for i in range(7)).to_numpy(), X)
    leads = overview(report).partition("\n## ")[0]
    assert leads.count("-who.svg") == 3
    assert len(report.unreviewed) == 14 and all(f"[{feature.name}](" in leads for feature in report.features)


def test_noise_is_one_alarm_that_says_what_to_do():
    X = uniform_table(1900, 12)
    y = X.x0 + np.random.default_rng(1).normal(0, 2, 1900)
    model = pytest.importorskip("lightgbm").LGBMRegressor(verbose=-1, n_jobs=1).fit(X[:400], y[:400])
    report = pdreport.analyze(model, X[400:], y[400:], held_out=True)
    assert "**This model has learnt noise.**" in overview(report) and "Train a simpler model" in overview(report)
    assert "noise" in [alarm["kind"] for alarm in report.to_dict()["alarms"]] and not report.overview.differences
    assert {effect.outcomes for _, effect in report.effects()} <= {"contradict", "unclear"}
    assert "learnt noise" not in overview(pdreport.analyze(model, X[400:], y[400:]))


def test_a_finding_that_rests_on_a_handful_of_rows_says_so_and_does_not_lead():
    X = uniform_table(1000, 2).assign(plan=np.resize(["a", "b"], 1000))
    X.loc[X.index[X.x1 > 0.7][3:], "plan"] = "a"
    X["x1"] = (X.x1 > 0.7) * 1
    report = pdreport.analyze(lambda t: (t.x0 + (t.plan == "b") * (2 + 3 * t.x1)).to_numpy(), X)
    near = [group.near for group in report.by_name["plan"].lead.subgroups]
    assert near == pd.crosstab(X.x1, X.plan).to_numpy().tolist()
    assert "In B, few real rows have" in report_site(report).pages["features/002-plan.md"]
    assert report.by_name["plan"].lead.sentence not in overview(report)


@pytest.mark.parametrize(
    ("thin", "absent", "where"), [([0, 1], [], "every group"), ([0, 1], [1], "A"), ([1], [1], None), ([], [], None)]
)
def test_a_change_is_called_a_guess_only_where_it_is_shown_and_few_rows_have_it(churn_report, thin, absent, where):
    effect = churn_report.by_name["discount"].lead
    effect = replace(effect, reading=replace(effect.reading, thin=[(group, 0) for group in thin], absent=absent))
    assert thin_rows(effect).long.partition(",")[0] == (f"In {where}" if where else "")


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_overview_says_how_well_the_model_predicts(classes):
    X = uniform_table(600, 2)
    y = X.x0 + np.random.default_rng(0).normal(0, 0.5, 600)
    y = pd.qcut(y, classes, labels=False) if classes else y
    model = (LogisticRegression() if classes else LinearRegression()).fit(X, y)
    if classes == 2:
        said = f"non-case {roc_auc_score(y, model.predict_proba(X)[:, 1]):.0%} of the time"
    else:
        said = f"{model.score(X, y):.0%} of the {'time' if classes else 'variation'}"
    page = report_site(pdreport.analyze(model, X, y=y)).pages["index.md"]
    assert said in page and "may have been trained on" in page


@pytest.mark.parametrize("table", ["hour", "telco", "titanic"])
def test_no_sentence_on_a_page_holds_more_than_three_numbers(table):
    real_file("")
    model, X, y = tables.fitted_on(table, "lightgbm")
    pages = report_site(pdreport.analyze(model, X[:1500], y[:1500], held_out=True, rows=600, grid=24)).pages
    lines = [line for name, page in pages.items() if name not in ("about.md", "card.md") for line in page.splitlines()]
    prose = re.sub(
        r"\]\(.*?\)|<[^>]*>|\{.*?\}|`.*?`", "", "\n".join(line for line in lines if not line.startswith(("|", "<t")))
    )
    sentences = re.split(r"(?<=[.?]) |\n", html.unescape(prose))
    assert [one for one in sentences if len(re.findall(r"(?<![\w.,])\d[\d.,]*", one)) > 3] == []


def test_the_accuracy_page_has_the_roc_the_gains_and_the_confusion_of_the_model():
    X = uniform_table(1000, 2)
    y = (X.x0 + np.random.default_rng(0).normal(0, 0.5, 1000) > 0.5).rename("churn")
    model = LogisticRegression().fit(X, y)
    report, chances = pdreport.analyze(model, X, y, threshold=0.3, grid=4), model.predict_proba(X)[:, 1]
    (gains,), page = report.evaluation.gains, report_site(report).pages["accuracy.md"]
    assert auc(gains.mistaken, gains.caught) == pytest.approx(roc_auc_score(y, chances), abs=0.005)
    assert gains.top_tenth == pytest.approx(y[chances >= np.quantile(chances, 0.9)].sum() / y.sum(), abs=0.005)
    assert report.evaluation.confusion == confusion_matrix(y, chances >= 0.3, labels=[True, False]).tolist()
    assert "Predicted to churn" in page and "selected" not in page


def test_an_interaction_is_told_in_words_and_every_empty_cell_is_marked():
    X = uniform_table(1500, 2).assign(flag=lambda t: (t.x1 > 0) * 1, gappy=lambda t: t.x0.mask(t.x0 > 0.9))
    report = pdreport.analyze(lambda t: (t.x0 * (2 * t.flag - 1)).to_numpy(), X, pairs=["x0:flag", "gappy:x0"])
    assert re.search(
        r"flag is no, that gives −2\. Where flag is yes, that gives \+2",
        report_site(report).pages["interactions.md"],
    )
    (pair,) = (one for one in report.pairs if "gappy" in one.features)
    assert pair.empty[-1] == [True] * 11 + [False]


def test_the_table_shows_how_far_a_feature_moves_the_few_rows_that_it_moves():
    X = uniform_table(1000, 3)
    report = pdreport.analyze(lambda t: (50 * ((t.x0 > 0) & (t.x1 > 0.8)) + 2 * (t.x2 > 0)).to_numpy(), X)
    rows = re.findall(r'<tr data-column="(\w+)".*?right">([\d.]+)</td>.*?right">([\d.]+)<', overview(report))
    assert {name: moves for name, *moves in rows if name != "x1"} == {"x0": ["0", "50"], "x2": ["2", "2"]}


def test_the_small_curves_begin_with_the_features_and_outputs_that_the_words_tell_of():
    def model(t):
        return np.column_stack([t.x0 * (t.x1 > 0) + t.x1 / 4 + t.x3 / 9, 2 * t.x0 + t.x3, t.x2 + t.x3 / 9])

    report = pdreport.analyze(model, uniform_table(600))
    told, voice = report.mentioned(report.overview.main), Voice(report)
    assert [feature.name for feature, _ in told[:2]] == ["x2", "x0"] and told[1][1] is not told[1][0].lead
    series = re.findall(r'"([^"\\]+), by (x\d)"', other_figures(report)["figures/overview.js"].decode())
    assert [*dict.fromkeys(series)][: len(told)] == [(voice.which(one.output), feature.name) for feature, one in told]


def test_a_relatives_name_that_fits_a_small_curve_is_not_broken(churn_report):
    figure, panel = Figure(), (["tenure", "with MonthlyCharges"], churn_report.by_name["tenure"])
    draw_panels(figure.add_subplot(), Voice(churn_report), [panel] * 3)
    assert ["tenure", "with", "MonthlyCharges"] in [text.get_text().split() for text in figure.axes[0].texts]


def test_a_rare_class_does_not_lead_with_a_feature_that_moves_it_by_a_few_points():
    def model(t):
        rare, common = 0.02 + 0.018 * t.x2, 0.5 + 0.3 * t.x0 + 0.15 * t.x1
        return np.column_stack([1 - common - rare, common, rare])

    report = pdreport.analyze(model, uniform_table(500, 3), probabilities=True)
    assert report.model.task == "multiclass" and [one.feature for one in report.overview.main] == ["x0", "x1"]
    assert [one.name for one in report.families] == [one.name for one in report.ranked] == ["x0", "x1", "x2"]
