import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import pdreport
from pdreport.site.words.comparing import behaviour_text, shift_text
from pdreport.site.words.voice import Voice
from tests.support import churn_model, churn_table, uniform_table


def analyzed(model=churn_model, table=None, **options):
    return pdreport.analyze(model, churn_table() if table is None else table, target="spend", **options)


def statuses(comparison):
    return {change.latest[0].name: change.status for change in comparison.changes}


def test_a_finding_keeps_its_id_on_other_rows_and_another_grid(churn_report):
    comparison = pdreport.compare(churn_report, analyzed(table=churn_table(seed=5), grid=12))
    assert statuses(comparison)["discount"] == "same" and not comparison.new_hidden and not comparison.same_data
    assert not comparison.material


def test_new_and_gone_findings_and_features(churn_report):
    plain = analyzed(lambda t: churn_model(t.assign(tenure=1)), churn_table().drop(columns="opens"))
    forward, back = pdreport.compare(plain, churn_report), pdreport.compare(churn_report, plain)
    assert (statuses(forward)["discount"], statuses(back)["discount"]) == ("new", "gone")
    assert [feature.name for feature, _ in forward.new_hidden] == ["discount"] and not back.new_hidden
    assert (forward.added, back.removed) == (["opens"], ["opens"])
    assert {shift.new[0].name for shift in forward.shifts[:2]} == {"tenure", "discount"}


def test_a_flipped_effect_has_changed_though_its_average_has_not(churn_report):
    comparison = pdreport.compare(churn_report, analyzed(lambda t: churn_model(t.assign(tenure=25 - t.tenure))))
    assert statuses(comparison)["discount"] == "changed" and comparison.same_data


def test_an_effect_with_another_explanation_is_a_new_hidden_one(churn_report):
    comparison = pdreport.compare(
        churn_report, analyzed(lambda t: churn_model(t.assign(tenure=np.where(t.opens > 0, 1, 20))))
    )
    assert "discount" in [feature.name for feature, _ in comparison.new_hidden]


def test_a_report_does_not_differ_from_itself(churn_report):
    comparison = pdreport.compare(churn_report, churn_report)
    assert set(statuses(comparison).values()) == {"same"}
    assert [shift.size for shift in comparison.shifts] == pytest.approx([0] * 5)


def test_a_reversed_hidden_effect_counts_as_new_though_its_id_is_the_same(churn_report):
    comparison = pdreport.compare(churn_report, analyzed(lambda t: churn_model(t.assign(tenure=25 - t.tenure))))
    assert [effect.id for _, effect in comparison.new_hidden] == [churn_report.unreviewed[0][1].id]


def test_relabelled_binary_classes_still_compare_and_unrelated_reports_do_not(churn_report):
    X = uniform_table(200, 2)
    labels = X.x0 > 0, np.where(X.x0 > 0, "Yes", "No")
    old, new = (pdreport.analyze(LogisticRegression().fit(X, y), X) for y in labels)
    assert [shift.size for shift in pdreport.compare(old, new).shifts] == [0, 0]
    with pytest.raises(pdreport.InputError, match="no feature in common"):
        pdreport.compare(old, churn_report)


def test_a_changed_average_is_in_the_headline(churn_report):
    comparison = pdreport.compare(churn_report, analyzed(lambda t: churn_model(t) + 9 * t.opens.to_numpy()))
    assert behaviour_text(comparison).endswith("The effect changed for opens.")


def by_region(south=1.0, size=1.0, level=0.0, bill=1.0):
    def model(t):
        slopes = t.region.map({"east": -1, "north": 1, "south": south, "west": -south})
        return (level + size * t.x0 * slopes + bill * t.x1).to_numpy()

    return pdreport.analyze(
        model, uniform_table(2000, 2).assign(region=np.resize(["east", "north", "south", "west"], 2000))
    )


@pytest.mark.parametrize(
    ("later", "how"), [({"south": -1}, "other rows"), ({"size": 10}, "larger"), ({"size": -1}, "reversed")]
)
def test_groups_are_paired_by_their_rows_and_any_real_change_trips_the_gate(later, how):
    comparison = pdreport.compare(by_region(), by_region(**later))
    (change,) = (one for one in comparison.changes if one.latest[0].name == "x0")
    assert (change.status, change.how) == ("changed", how) and change.latest in comparison.new_hidden
    (shift,) = (one for one in comparison.shifts if one.new[0].name == "x0")
    assert shift.size == pytest.approx(np.ptp(shift.new[0].grid) * (9 if how == "larger" else 2))


def test_a_change_too_small_to_count_is_still_measured():
    comparison = pdreport.compare(by_region(), by_region(size=1.2))
    (shift,) = (one for one in comparison.shifts if one.new[0].name == "x0")
    assert statuses(comparison)["x0"] == "same" and shift.size == pytest.approx(0.2 * np.ptp(shift.new[0].grid))


def test_values_that_one_report_withholds_are_no_change_in_the_model(churn_report):
    comparison = pdreport.compare(churn_report, analyzed(withhold="opens"))
    assert comparison.not_compared == ["opens"] and set(statuses(comparison).values()) == {"same"}


def test_a_new_level_and_a_doubled_effect_are_changes():
    raised = pdreport.compare(by_region(level=100), by_region(level=150))
    assert "went from 100 to 150" in behaviour_text(raised) and not raised.material
    assert [shift.size for shift in raised.shifts] == pytest.approx([50] * 3)
    doubled = pdreport.compare(by_region(), by_region(bill=2))
    assert [(one.latest[0].name, one.how) for one in doubled.changes if one.status == "changed"] == [("x1", "larger")]


def test_a_renamed_positive_class_is_no_reversal_but_a_reversed_model_is():
    X = uniform_table(600, 2)
    gone = X.x0 + X.x1 > 0.3
    old, renamed, turned = (
        pdreport.analyze(LogisticRegression().fit(X, np.where(gone, *names)), X)
        for names in (("yes", "no"), ("left", "stayed"), ("no", "yes"))
    )
    assert behaviour_text(pdreport.compare(old, renamed)) == "Nothing material changed in behaviour."
    assert {change.how for change in pdreport.compare(old, turned).changes} == {"reversed"}


def test_a_subset_of_features_removes_none(churn_report):
    comparison = pdreport.compare(churn_report, analyzed(features="opens"))
    assert (comparison.removed, comparison.changes, len(comparison.not_compared)) == ([], [], 4)


def test_the_site_names_the_two_the_expectations_and_how_gaps_moved(tmp_path):
    (tmp_path / "c.toml").write_text('[[expect]]\nfeature = "opens"\nrule = "no-effect"')
    options = {"config": tmp_path / "c.toml", "group_by": "plan"}
    challenger = analyzed(lambda t: churn_model(t) + t.opens.to_numpy() + 20 * (t.plan == "pro").to_numpy(), **options)
    pdreport.compare(analyzed(**options), challenger, tmp_path / "c", names="champion,challenger")
    page = (tmp_path / "c/index.html").read_text(encoding="utf-8")
    assert all(
        part in page
        for part in ("<th>champion</th>", "Changing opens has no effect", "Broken", "Mean prediction: pro less")
    )
    assert "challenger" in (tmp_path / "c/figures/change-0.svg").read_text(encoding="utf-8")


def test_rows_that_come_apart_with_no_rule_are_told_as_that_and_the_average_is_drawn_as_it_is():
    X = uniform_table(800, 2)
    old, new = (pdreport.analyze(lambda t, k=k: 9 + t.x0 * (1 + k * np.sin(9e3 * t.x1)), X) for k in (0, 0.9))
    for comparison, way in ((pdreport.compare(old, new), "more"), (pdreport.compare(new, old), "less")):
        (shift,) = (one for one in comparison.material if one.new[0].name == "x0")
        assert f"differ {way}" in shift_text(Voice(comparison.new), shift)
        assert shift.curves[1] == pytest.approx(shift.new[1].pd)
