import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

import pdreport
from pdreport.site.pages import card_readme, report_site
from pdreport.site.words.gaps import proxy_text
from pdreport.site.words.voice import Voice
from tests.support import effect_of, plain_loop, practical_pipeline, published_text, uniform_table

INPUTS = ["role", "hours", "skill"]


def people(rows=3000, seed=0):
    """`role` all but gives `sex` away, `hours` goes with it a little, and `skill` and `race` not at all."""
    rng = np.random.default_rng(seed)
    sex = rng.choice(["Female", "Male"], rows, p=[0.4, 0.6])
    table = pd.DataFrame(
        {
            "sex": sex,
            "race": rng.choice(["A", "B", "C"], rows),
            "role": np.where((sex == "Male") == (rng.random(rows) < 0.95), "field", "office"),
            "hours": rng.lognormal(3.5 + 0.15 * (sex == "Male"), 0.3),
            "skill": rng.normal(size=rows),
        }
    )
    odds = 1.5 * (table.role == "field") + table.hours / 20 + table.skill - 3.5
    return table.assign(hired=(rng.logistic(size=rows) < odds) * 1)


@pytest.fixture(scope="module")
def hiring():
    table = people()
    model = FixedThresholdClassifier(practical_pipeline(LogisticRegression()), threshold=0.4)
    model.fit(table[INPUTS], table.hired)
    return table, model, pdreport.analyze(model, table, target="hired", group_by="sex,race,sex:race")


def test_each_groups_rates_are_those_of_the_models_own_decisions(hiring):
    table, model, report = hiring
    table = table.assign(chance=model.predict_proba(table[INPUTS])[:, 1], selected=model.predict(table[INPUTS]))
    assert [gap.column for gap in report.gaps] == ["sex", "race", "sex:race"]
    for gap in report.gaps:
        groups = table.groupby(gap.columns)
        assert len(gap.levels) == len(groups)
        for level, (parts, rows) in zip(gap.levels, groups, strict=True):
            (_, false), (_, true) = metrics.confusion_matrix(rows.hired, rows.selected, normalize="true")
            assert (level.parts, level.rows) == (list(parts), len(rows))
            found = [level.mean_prediction, level.outcome.observed, level.selection_rate, level.true_positive_rate]
            assert [one.value for one in found] == pytest.approx([*rows[["chance", "hired", "selected"]].mean(), true])
            assert level.false_positive_rate.value == pytest.approx(false)
            assert level.ratio.value == pytest.approx(rows.selected.mean() / groups.selected.mean().max())
    keys = {metric.key for metric in report.evaluation.slices[0].metrics}
    assert {"selection_rate", "false_positive_rate"} <= keys


def test_a_proxy_is_named_and_an_unrelated_column_gets_none(hiring):
    sex, race, _ = hiring[2].gaps
    assert [proxy.feature for proxy in sex.proxies] == ["role", "hours"] and sex.recovery > 0.93
    assert (race.proxies, race.recovery, sex.direct, sex.carriers[0].feature) == ([], None, None, "role")
    card = card_readme(hiring[2])
    assert "inputs reveal sex." in card and "The share of others taken for a case is" in card


def test_what_only_a_combination_gives_away_is_found():
    X = uniform_table(3000, 3)
    model = LinearRegression().fit(X, X.x0)
    (gap,) = pdreport.analyze(model, X.assign(side=X.x0 * X.x1 > 0), group_by="side").gaps
    assert gap.recovery > 0.9 and gap.proxies == []


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_carriers_are_exact_for_an_additive_model_and_always_add_up(seed):
    table = people(2500, seed).assign(w=np.random.default_rng(seed).uniform(0.5, 2, 2500))
    table.loc[:2, "role"] = "rare"
    terms = {
        "role": lambda t: t.role.str.len() * 1.0,
        "hours": lambda t: np.sin(t.hours) + t.hours**2 / 500,
        "skill": lambda t: t.skill,
    }

    def additive(t):
        return sum(term(t) for term in terms.values()).to_numpy()

    options = {"group_by": "sex", "weights": "w", "drop": "race,hired", "rows": 200, "features": "skill"}
    (gap,) = pdreport.analyze(additive, table, **options).gaps
    low, high = (table[table.sex == level] for level in gap.between)
    expected = {
        name: np.average(term(high), weights=high.w) - np.average(term(low), weights=low.w)
        for name, term in terms.items()
    }
    assert {one.feature: one.amount for one in gap.carriers} == pytest.approx(expected)
    assert gap.remainder == pytest.approx(0, abs=1e-9)
    (gap,) = pdreport.analyze(lambda t: additive(t) ** 3, table, **options).gaps
    assert sum(one.share for one in gap.carriers) + gap.remainder == pytest.approx(1) and abs(gap.remainder) > 1e-4


def test_a_small_direct_effect_does_not_read_as_clearance():
    table = people()
    X = table[[*INPUTS, "sex"]]
    model = practical_pipeline(LogisticRegression()).fit(X, table.hired)
    report = pdreport.analyze(model, X, group_by="sex", rows="all")
    (gap,), tables = report.gaps, [X.assign(sex=level) for level in ("Female", "Male")]
    assert gap.direct.change.value == pytest.approx(np.diff([model.predict_proba(t)[:, 1].mean() for t in tables])[0])
    assert gap.direct.flips == pytest.approx(np.mean(model.predict(tables[0]) != model.predict(tables[1])))
    assert "That does not mean that the groups fare alike" in report_site(report).pages["groups-0.md"]
    assert "sex" not in [proxy.feature for proxy in gap.proxies]


def test_a_small_group_gets_enough_curves_and_changes_nothing_else():
    X = uniform_table(30_000, 2).assign(
        town=lambda t: np.where(t.x1 > 0.985, "hill", "plain"), age=np.arange(30_000) % 70 + 18
    )

    def model(t):
        return (t.x0 * (1 + t.x1)).to_numpy()

    plain, report = (pdreport.analyze(model, X, **options) for options in ({}, {"group_by": "town,age"}))
    effect, grid = effect_of(report, "x0"), report.by_name["x0"].grid
    assert (report.rows, effect.pd, effect.id) == (plain.rows, effect_of(plain, "x0").pd, effect_of(plain, "x0").id)
    swept = X.iloc[report.rows + report.extra_rows]
    for segment in effect.segments[:2]:
        own = swept[swept.town == segment.level]
        assert segment.rows == len(own) >= 100
        np.testing.assert_allclose(segment.curve, plain_loop(model, own, "x0", grid).mean(axis=0), atol=1e-9)
    assert [one.level for one in effect.segments[2:]] == [
        "up to 35",
        "over 35, up to 50",
        "over 50, up to 70",
        "over 70",
    ]
    page = report_site(report).pages["features/000-x0.md"]
    assert "[By town](../groups-0.md).** Consider raising x0" in page and "By age" not in page


def test_found_groups_are_described_by_a_column_that_is_no_input():
    table = people()
    report = pdreport.analyze(
        lambda t: (t.skill * np.where(t.role == "field", 1, -1)).to_numpy(),
        table[[*INPUTS, "sex"]],
        group_by="sex",
    )
    (trait, *_) = effect_of(report, "skill").subgroups[0].traits
    field = table.iloc[report.rows].query("role == 'field'")
    assert (trait.feature, trait.level, trait.inside) == (
        "sex",
        "Male",
        pytest.approx(np.mean(field.sex == "Male"), abs=1e-4),
    )


def test_many_levels_are_all_drawn_and_rare_ones_are_pooled_and_never_named(tmp_path):
    X = uniform_table(2400, 2)
    names = np.resize([f"ward {number}" for number in range(40)], 2400).astype(object)
    names[:8], names[8:20] = ["Secretville"] * 4 + ["Hideaway"] * 4, "tiny"
    model = LinearRegression().fit(X.to_numpy(), X.x0)
    report = pdreport.build(model, X.assign(ward=names), tmp_path, group_by="ward", jobs=1)
    (gap,) = report.gaps
    assert (len(gap.levels), gap.pooled, sum(one.rows for one in gap.levels)) == (42, 2, 2400)
    assert "tiny" not in gap.between and "tiny (too few to judge)" in (tmp_path / "groups-0.html").read_text()
    figure = (tmp_path / "figures/groups-0.svg").read_text()
    assert all(f">ward {number}<" in figure for number in range(40))
    assert "Secretville" not in published_text(tmp_path)


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ('group = "sex"\nrule = "ratio-at-least"\nmeasure = "selection_rate"\nbound = 0.8', False),
        ('group = "Race"\nrule = "ratio-at-least"\nmeasure = "selection_rate"\nbound = 0.8', True),
        ('group = "sex:race"\nrule = "gap-at-most"\nmeasure = "false_positive_rate"\nbound = 0.1', False),
        ('group = "sex"\nrule = "gap-at-most"\nmeasure = "mean_prediction"\nbound = 0.6', True),
    ],
)
def test_an_expectation_bounds_a_ratio_or_a_gap(hiring, command, save, rule, holds):
    table, model, _ = hiring
    save(f"[[expect]]\n{rule}\n", "pdreport.toml")
    done = command(
        "build",
        save(model),
        save(table),
        "--target",
        "hired",
        "--rows",
        100,
        "--fail-on",
        "expectations",
        status=int(not holds),
    )
    assert ("Expectation broken. By sex" in done.stdout) != holds
    command("render", "--fail-on", "expectations", status=int(not holds))


def test_a_rule_on_groups_that_cannot_be_judged_does_not_hold(save):
    X = uniform_table(40, 1).assign(side=["a", "b"] * 20)
    config = save('[[expect]]\ngroup = "side"\nrule = "gap-at-most"\nmeasure = "mean_prediction"\nbound = 9', "c.toml")
    assert not pdreport.analyze(lambda t: t.x0.to_numpy(), X, config=config).checks[0].holds


@pytest.mark.parametrize("step", [True, False])
def test_default_bands_do_not_hide_a_step_and_a_trend_keeps_its_quartiles(step):
    X = uniform_table(2000, 1).assign(age=np.resize(np.arange(18, 70), 2000))
    (gap,) = pdreport.analyze(lambda t: t.x0 + (3 * (t.age >= 60) if step else t.age / 9), X, group_by="age").gaps
    assert (gap.levels[-1].level == "over 59", len(gap.levels)) == (step, 4 + step)
    assert gap.carriers[0].trait.inside > 55 > 35 > gap.carriers[0].trait.outside or step


@pytest.mark.parametrize(("days", "first", "count"), [(360, "2024-01", 12), (1090, "2024 Q1", 12)])
def test_dates_are_grouped_by_period_in_order_with_error_as_a_line(save, tmp_path, days, first, count):
    X = uniform_table(1500, 1)
    day = np.random.default_rng(0).integers(0, days, 1500)
    table = X.assign(y=X.x0 + day / days, when=pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"))
    (gap,) = pdreport.build(
        LinearRegression().fit(X, X.x0), save(table), tmp_path / "r", target="y", group_by="when", jobs=1
    ).gaps
    names, errors = zip(*((one.level, one.outcome.error.value) for one in gap.levels), strict=True)
    assert gap.over_time and (names[0], len(names)) == (first, count) and [*errors] == sorted(errors)
    assert "error-0.svg" in (tmp_path / "r/groups-0.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("inputs", "said"), [(["x0", "firm"], "other inputs"), (["x0"], "model's inputs")])
def test_proxies_are_the_other_inputs_where_the_column_is_one_however_small_its_groups(inputs, said):
    X = uniform_table(90, 1).assign(firm=np.resize([*"abcdefghi"], 90))
    model = practical_pipeline(LinearRegression()).fit(X[inputs], X.x0 + (X.firm == "a"))
    report = pdreport.analyze(model, X, group_by="firm", grid=4)
    assert report.gaps[0].difference is None and said in proxy_text(Voice(report), report.gaps[0])
