import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor

import pdreport
from tests.support import churn_model, churn_table, effect_of, rows_matching, uniform_table


def verdicts(report):
    return {feature.name: feature.lead.verdict for feature in report.features}


def rules(report, name):
    return [
        [(c.feature, c.op, c.value, c.missing) for c in group.conditions] for group in effect_of(report, name).subgroups
    ]


def test_opposite_slopes_are_hidden_with_two_groups_cut_at_zero():
    X = uniform_table(2000, 6)
    y = 0.2 * X.x0 - 5 * X.x1 + 10 * X.x1 * (X.x2 >= 0) + np.random.default_rng(1).normal(size=2000)
    report = pdreport.analyze(HistGradientBoostingRegressor(random_state=0).fit(X, y), X)
    (low,), (high,) = rules(report, "x1")
    assert effect_of(report, "x1").verdict == "hidden"
    assert (low[:2], high[:2]) == (("x2", "<="), ("x2", ">")) and abs(low[2]) < 0.03
    assert [name for name, verdict in verdicts(report).items() if verdict == "hidden"] == ["x1", "x2"]
    assert report.overview.differences == []


def test_the_sentence_is_in_the_datas_units(churn_report):
    assert effect_of(churn_report, "discount").sentence == (
        "On average discount does nothing, but that hides two groups. Consider raising discount from 0 to 30. "
        "Where tenure ≤ 12 (47% of rows), that lowers the predicted spend by 15. Elsewhere it raises it by 15."
    )
    assert verdicts(churn_report) == {
        "tenure": "heterogeneous",
        "discount": "hidden",
        "monthly_bill": "uniform",
        "plan": "uniform",
        "opens": "inactive",
    }


def test_curves_with_no_short_rule_differ_and_no_group_is_named():
    report = pdreport.analyze(
        lambda t: np.sin(40 * t.x1 * t.x2 + 30 * t.x3).to_numpy() * t.x0.to_numpy(), uniform_table()
    )
    effect = effect_of(report, "x0")
    assert (
        effect.verdict == "heterogeneous" and "No clear pattern" in effect.sentence and "Where" not in effect.sentence
    )


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_subgroups_are_disjoint_cover_all_rows_and_hold_their_rows_means(seed):
    rng = np.random.default_rng(seed)
    X = uniform_table(300, 3, seed).assign(level=rng.choice([*"abcd", None], 300))
    X["x2"] = X.x2.mask(rng.random(300) < 0.2)
    X.loc[:1, "level"] = "rare"
    slopes, cut = rng.normal(size=4), rng.uniform(-0.5, 0.5)

    def model(t):
        parts = [t.x1 > cut, t.x2.isna(), t.level.isin(["a", "c"]), (t.x2 > 0) & t.level.isna()]
        return t.x0.to_numpy() * (slopes @ np.array(parts, dtype=float))

    curves = pdreport.ice(model, X)["x0"]
    for feature in pdreport.analyze(model, X).to_dict()["features"]:
        groups = feature["effects"][0]["subgroups"]
        inside = np.array([rows_matching(X, group["conditions"]) for group in groups])
        assert (inside.sum(axis=0) == 1).all()
        assert [group["rows"] for group in groups] == inside.sum(axis=1).tolist()
        for group, rows in zip(groups, inside, strict=True):
            if feature["name"] == "x0":
                np.testing.assert_allclose(group["curve"], curves.ice[0, rows].mean(axis=0), atol=1e-9)


def test_verdicts_do_not_change_with_units_column_order_level_order_or_seed():
    X = churn_table(3000).drop(columns="spend")
    renamed = {"basic": "z", "plus": "y", "pro": "x"}
    other = X.assign(discount=X.discount / 1e6, tenure=X.tenure * 30.0 + 7, plan=X.plan.map(renamed)).iloc[:, ::-1]

    def converted(t):
        plan = t.plan.map({new: old for old, new in renamed.items()})
        return 1e-5 * churn_model(t.assign(discount=t.discount * 1e6, tenure=(t.tenure - 7) / 30, plan=plan))

    expected = verdicts(pdreport.analyze(churn_model, X))
    assert verdicts(pdreport.analyze(converted, other)) == expected
    assert verdicts(pdreport.analyze(churn_model, X, seed=7)) == expected


def test_a_cut_on_a_skewed_column_is_exact_and_round():
    X = uniform_table(2000, 1).assign(income=np.random.default_rng(1).lognormal(10.3, 1, 2000))
    report = pdreport.analyze(lambda t: (t.x0 * np.where(t.income > 30_000, 1, -1)).to_numpy(), X)
    assert rules(report, "x0") == [[("income", "<=", 30_000, False)], [("income", ">", 30_000, False)]]


def test_groups_can_be_set_by_missingness_alone():
    X = uniform_table(1000, 2)
    X.loc[::2, "x1"] = np.nan
    report = pdreport.analyze(lambda t: (t.x0 * np.where(t.x1.isna(), 1, -1)).to_numpy(), X)
    assert rules(report, "x0") == [[("x1", "not in", [], False)], [("x1", "in", [], True)]]
    assert "x1 is " in effect_of(report, "x0").sentence


def test_bands_of_one_feature_become_ranges():
    report = pdreport.analyze(lambda t: (t.x0 * np.where(t.x1.abs() < 0.5, 1, -1)).to_numpy(), uniform_table())
    assert rules(report, "x0")[1] == [("x1", ">", -0.5, False), ("x1", "<=", 0.5, False)]
    assert "−0.5 < x1 ≤ 0.5" in effect_of(report, "x0").sentence


def test_a_small_group_against_a_visible_average_is_named():
    report = pdreport.analyze(lambda t: (t.x0 * np.where(t.x1 > 0.92, -1, 1)).to_numpy(), uniform_table(2000))
    effect = effect_of(report, "x0")
    assert effect.verdict == "heterogeneous"
    assert "x1 > 0.92 (4% of rows), the change is −1.9. Elsewhere the change is +1.9." in effect.sentence


def test_a_groups_other_differences_are_told():
    X = uniform_table(1500).assign(x2=lambda t: t.x2 + t.x1)
    effect = effect_of(pdreport.analyze(lambda t: (t.x0 * np.sign(t.x1)).to_numpy(), X), "x0")
    (trait,) = effect.subgroups[1].traits
    assert trait.feature == "x2" and trait.inside == pytest.approx(X.x2[X.x1 > 0].median(), abs=0.05)
    assert effect.explained > 0.99


@pytest.mark.parametrize("classes", [2, 4])
def test_a_model_that_adds_in_log_odds_is_uniform_and_says_why_it_fans_out(classes):
    X = uniform_table(1500, 3)
    y = pd.qcut(3 * X.x0 + 2 * X.x1 + np.random.default_rng(1).logistic(0, 0.4, 1500), classes, labels=False)
    report = pdreport.analyze(LogisticRegression(C=100).fit(X, y), X)
    effects = [effect for name in ("x0", "x1") for effect in report.by_name[name].effects]
    assert {(effect.verdict, effect.fans_out) for effect in effects} == {("uniform", True)}
    assert not report.pairs


def test_a_model_that_adds_on_a_log_link_is_uniform():
    X = uniform_table(1000, 2)
    model = PoissonRegressor(alpha=0).fit(X, np.exp(X.x0 + 2 * X.x1))
    assert {(e.verdict, e.fans_out) for _, e in pdreport.analyze(model, X).effects()} == {("uniform", True)}


def test_weights_decide_what_cancels():
    X = uniform_table(1000, 2).assign(w=lambda t: np.where(t.x1 > 0, 50.0, 1.0))

    def model(t):
        return (t.x0 * np.sign(t.x1)).to_numpy()

    report = pdreport.analyze(model, X, weights="w")
    effect = effect_of(report, "x0")
    slope = np.average(np.sign(X.x1), weights=X.w)
    np.testing.assert_allclose(effect.pd, slope * np.array(report.by_name["x0"].grid))
    assert effect.verdict == "heterogeneous" and effect.subgroups[0].share == pytest.approx((1 - slope) / 2, abs=1e-3)
    assert effect_of(pdreport.analyze(model, X.drop(columns="w")), "x0").verdict == "hidden"


def test_a_constant_model_has_no_effects():
    report = pdreport.analyze(lambda t: np.full(len(t), 0.1), uniform_table(100))
    assert set(verdicts(report).values()) == {"inactive"}


def test_a_feature_that_only_goes_with_the_real_one_is_a_stand_in():
    X = uniform_table(2000, 3).assign(x2=lambda t: t.x1 + 0.4 * t.x2)
    report = pdreport.analyze(lambda t: (t.x0 * (np.sign(t.x1) + 0.4 * t.x2)).to_numpy(), X)
    assert effect_of(report, "x2").stands_in_for == "x1"
    assert [f.name for f, _ in report.unreviewed if f.name == "x2"] == []


@pytest.mark.parametrize("noise_features", [0, 6])
@pytest.mark.parametrize("learner", [RandomForestRegressor(40, random_state=0), HistGradientBoostingRegressor()])
def test_disagreement_in_an_empty_quadrant_is_extrapolation(learner, noise_features):
    X = uniform_table(2600, 3 + noise_features).drop(columns="x0").query("x1 <= 0 or x2 <= 0")
    report = pdreport.analyze(learner.fit(X, 10 * X.x1**2 + (X.x2 > 0)), X)
    assert not {"hidden", "heterogeneous"} & set(verdicts(report).values())
    assert report.by_name["x2"].extrapolated == pytest.approx(1 / 9, abs=0.03)


def test_an_interaction_that_exists_only_in_the_hole_is_reported_as_such():
    X = uniform_table(2600, 3).drop(columns="x0").query("x1 <= 0 or x2 <= 0")

    def model(t):
        return (10 * t.x1**2 + (t.x2 > 0) * np.where(t.x1 > 0, -4, 2)).to_numpy()

    effect = effect_of(pdreport.analyze(model, X), "x2")
    assert effect.only_extrapolated and effect.verdict != "hidden" and effect.is_finding
    assert "data does not hold" in effect.sentence


def test_independent_features_need_no_extrapolation():
    report = pdreport.analyze(lambda t: t.sum(axis=1).to_numpy(), uniform_table(2000, 12))
    assert max(feature.extrapolated for feature in report.features) < 0.005
    assert not any(feature.dependent for feature in report.features)


def test_a_sum_of_other_features_is_far_from_data_when_moved_alone():
    X = uniform_table(2000, 6).assign(total=lambda t: t.sum(axis=1))
    assert pdreport.analyze(lambda t: t.total.to_numpy(), X).by_name["total"].extrapolated > 0.5


@pytest.mark.parametrize(("off_data", "disagrees"), [(0, False), (5, True)])
def test_ale_stands_beside_pd_for_dependent_features_in_no_family(off_data, disagrees, save):
    X = uniform_table(2000, 2).assign(x1=lambda t: t.x0 + 0.1 * t.x1)
    apart = save('[families]\nx0 = ["x0"]', "c.toml")
    report = pdreport.analyze(lambda t: (t.x0 + off_data * (t.x0 - t.x1) ** 2).to_numpy(), X, config=apart)
    feature = report.by_name["x0"]
    effect = feature.effects[0]
    assert feature.dependent[0].feature == "x1" and effect.ale_disagrees == disagrees
    np.testing.assert_allclose(np.diff(effect.ale).sum(), np.ptp(feature.grid), rtol=0.15)


@pytest.mark.parametrize("seed", range(12))
def test_groups_whose_slopes_plainly_differ_are_not_merged(seed):
    X = uniform_table([500, 1000, 3000][seed % 3], 2, seed).set_axis(["a", "b"], axis=1)
    X["c"] = np.random.default_rng(seed + 99).integers(0, 2, len(X))
    report = pdreport.analyze(lambda t: (0.2 * t.a + t.b * (-8 + 9 * (t.c == 0) + 8 * (t.a > 0))).to_numpy(), X)
    step = np.diff([report.by_name["b"].grid[at] for at in effect_of(report, "b").contrast])[0]
    slopes = sorted(group.change.value / step for group in effect_of(report, "b").subgroups)
    assert slopes == pytest.approx([-8, 0, 1, 9], abs=0.2)


def test_rows_that_go_both_ways_are_not_said_to_agree_though_they_move_little():
    X = uniform_table(2000, 3)
    effect = effect_of(pdreport.analyze(lambda t: t.x1 + 0.16 * t.x0 * np.sin(9e3 * t.x2), X), "x0")
    assert effect.disagreement < 0.125 and effect.verdict == "heterogeneous"


def test_a_verdict_near_a_line_is_taken_on_more_rows():
    def rows_asked_about(strength):
        seen = set()

        def model(t):
            seen.update(t.x2[t.x0.duplicated(keep=False)])
            return t.x1 + strength * t.x0 + 0 * t.x2

        pdreport.analyze(model, uniform_table(2000, 3), rows=300, grid=10)
        return len(seen)

    # A move of 0.2 standard deviations parts "small" from "rows agree".
    assert rows_asked_about(0.059) >= 1200 > rows_asked_about(0.5)
