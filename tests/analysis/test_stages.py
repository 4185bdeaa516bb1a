import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import pdreport
from pdreport.analysis import sweeps
from tests.support import churn_model, churn_table, effect_of, plain_loop, rows_matching, uniform_table


def test_pd_is_the_mean_over_the_listed_rows_and_repeats_exactly():
    table = churn_table(2500)
    stored = pdreport.analyze(churn_model, table, target="spend").to_dict()
    assert (
        json.loads(json.dumps(stored, allow_nan=False))
        == pdreport.analyze(churn_model, table, target="spend").to_dict()
    )
    assert len(set(stored["rows"])) == 2000 and stored["data"]["ignored"] == ["spend"]
    for feature in stored["features"]:
        loop = plain_loop(churn_model, table.iloc[stored["rows"]], feature["name"], feature["grid"])
        np.testing.assert_allclose(feature["effects"][0]["pd"], loop.mean(axis=0))
    assert pdreport.analyze(churn_model, table, target="spend", seed=1).rows != stored["rows"]


def test_rows_that_the_model_cannot_take_keep_the_others_positions():
    X = uniform_table(100, 2)
    model = LinearRegression().fit(X, X.x0)
    X.loc[[3, 50], "x1"] = np.nan
    report = pdreport.analyze(model, X)
    assert report.rows == [row for row in range(100) if row not in (3, 50)] and report.data.notes


def test_curves_kept_on_disk_give_the_same_report(monkeypatch, churn_report):
    monkeypatch.setattr(sweeps, "_IN_MEMORY", 0)
    assert pdreport.analyze(churn_model, churn_table(), target="spend", group_by="plan") == churn_report


def test_curves_that_cannot_fit_are_refused_at_once():
    with (
        pytest.raises(pdreport.InputError, match=r"GB of memory.*--rows \d+"),
        sweeps.curve_store(10**9, 100, [40]),
    ):
        pytest.fail("it should not start")


def test_features_left_out_still_explain_groups():
    report = pdreport.analyze(churn_model, churn_table(), target="spend", features="discount")
    assert list(report.by_name) == ["discount"] and effect_of(report, "discount").drivers == ["tenure"]
    assert len(report.skipped) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "discont"}, "Did you mean 'discount'"),
        ({"pairs": "tenure"}, "two different features"),
        ({"rows": 0}, "whole number"),
        ({"sed": 1}, "Did you mean 'seed'"),
        ({"fail_on": "hiden"}, "'hidden' or 'expectations'"),
    ],
)
def test_a_bad_option_says_what_to_do(options, message):
    with pytest.raises(pdreport.InputError, match=message):
        pdreport.analyze(churn_model, churn_table(50), target="spend", **options)


def test_one_feature_that_fails_does_not_sink_the_rest():
    X = uniform_table(200, 2).assign(part=lambda t: t.x0.abs(), whole=lambda t: t.x0.abs() + 0.1)

    def model(t):
        if (t.part > t.whole).any():
            raise ValueError("secret value")
        return t.x1.to_numpy()

    with pytest.warns(UserWarning, match="secret value"):
        report = pdreport.analyze(model, X)
    assert list(report.by_name) == ["x0", "x1"]
    assert "ValueError" in report.skipped[0].reason and "secret" not in json.dumps(report.to_dict())


def test_the_chosen_class_gets_its_own_curve():
    X = uniform_table(300, 2)
    model = LogisticRegression().fit(X, pd.qcut(X.x0, 3, labels=["a", "b", "c"]))
    feature = pdreport.analyze(model, X, classes="c").by_name["x0"]
    (effect,) = feature.effects
    assert effect.output == "c"
    np.testing.assert_allclose(effect.pd, plain_loop(model.predict_proba, X, "x0", feature.grid)[:, :, 2].mean(axis=0))


def test_two_way_pd_and_h_match_their_definitions():
    X = uniform_table(150, 3)

    def model(t):
        return (2 * t.x0 * t.x1 + t.x2**2).to_numpy()

    first, second = pdreport.analyze(model, X, pairs=[("x2", "x0")]).pairs
    assert (first.features, second.features, second.requested) == (["x0", "x1"], ["x2", "x0"], True)
    for pair in (first, second):
        (a, b), (down, across) = pair.features, pair.grids
        np.testing.assert_allclose(pair.pd, [[model(X.assign(**{a: u, b: v})).mean() for v in across] for u in down])
    assert first.h == pytest.approx(np.std(2 * (X.x0 - X.x0.mean()) * (X.x1 - X.x1.mean())), rel=0.06)
    assert second.h < 1e-9


def test_a_pairs_empty_region_is_marked():
    X = uniform_table(2600, 2).query("x0 <= 0 or x1 <= 0")
    (pair,) = pdreport.analyze(lambda t: t.sum(axis=1).to_numpy(), X, pairs="x0:x1").pairs
    down, across = (np.array(grid) for grid in pair.grids)
    assert np.array(pair.empty)[np.ix_(down > 0.1, across > 0.1)].all()
    assert not np.array(pair.empty)[down < -0.1].any()


def test_labels_bear_out_a_real_effect_and_speak_against_a_false_one(churn_report):
    effect = effect_of(churn_report, "discount")
    assert effect.evidence.low > 1
    assert [m.estimate.value for g in effect.subgroups for m in g.metrics if m.key == "rmse"] == pytest.approx(
        [2, 2], rel=0.1
    )
    table = churn_table()
    table["spend"] = churn_model(table.assign(discount=15))
    assert effect_of(pdreport.analyze(churn_model, table, target="spend"), "discount").evidence.high < 0


def test_metrics_use_every_row_and_each_group():
    table = churn_table(2500)
    evaluation = pdreport.analyze(churn_model, table, target="spend", group_by="plan,tenure", rows=100).evaluation
    errors = (table.spend - churn_model(table)).abs()
    mae = {part.level: m.estimate.value for part in evaluation.slices for m in part.metrics if m.key == "mae"}
    assert evaluation.rows == 2500 and not evaluation.worse_than_constant
    assert {level: mae[level] for level in ("basic", "plus", "pro")} == pytest.approx(
        errors.groupby(table.plan).mean().to_dict()
    )
    assert sum(part.rows for part in evaluation.slices if part.column == "tenure") == 2500


def test_exported_rows_give_every_rows_group_and_slope_and_hold_no_formula(tmp_path):
    table = churn_table(2300).assign(ref=[f"=cmd|{row}" for row in range(2300)])
    report = pdreport.analyze(churn_model, table, target="spend", id="ref", export_rows=tmp_path / "rows.csv")
    rows = pd.read_csv(tmp_path / "rows.csv").query("feature == 'discount'")
    assert rows.row.tolist() == list(range(2300)) and rows.id.tolist() == ("'" + table.ref).tolist()
    first = rows_matching(table, report.to_dict()["features"][1]["effects"][0]["subgroups"][0]["conditions"])
    assert (rows.group == "A").tolist() == first.tolist()
    np.testing.assert_allclose(rows.slope, np.where(table.tenure <= 12, -0.5, 0.5))


def test_expectations_are_checked_on_every_curve_and_name_who_breaks_them(tmp_path):
    rules = {"discount": "never-falls", "opens": "no-effect", "monthly_bill": "never-falls", "plan": "no-effect"}
    text = "".join(f'[[expect]]\nfeature = "{name}"\nrule = "{rule}"\n' for name, rule in rules.items())
    (tmp_path / "c.toml").write_text(text + "tolerance = 5\n")
    table = churn_table()
    report = pdreport.analyze(churn_model, table, target="spend", config=tmp_path / "c.toml")
    checks = {check.expectation.feature: check for check in report.checks}
    assert {name for name, check in checks.items() if not check.holds} == {"discount"}
    (where,) = checks["discount"].where
    assert checks["discount"].share == pytest.approx((table.tenure <= 12).mean())
    assert (where.conditions[0].feature, where.conditions[0].value, where.broken) == ("tenure", 12, pytest.approx(1))


def test_labels_in_another_order_are_not_paired_by_guess():
    X = uniform_table(50, 2)
    with pytest.raises(pdreport.InputError, match="another order"):
        pdreport.analyze(lambda t: t.x0.to_numpy(), X, X.x0.rename("y")[::-1])
