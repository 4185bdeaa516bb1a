import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import pdreport
from pdreport.site.words.comparing import comparison_headline
from tests.support import churn_model, churn_table, uniform_table


def analyzed(model=churn_model, table=None, **options):
    return pdreport.analyze(model, churn_table() if table is None else table, target="spend", **options)


def statuses(comparison):
    return {change.latest[0].name: change.status for change in comparison.changes}


def test_a_finding_keeps_its_id_on_other_rows_and_another_grid(churn_report):
    comparison = pdreport.compare(churn_report, analyzed(table=churn_table(seed=5), grid=12))
    assert statuses(comparison)["discount"] == "same" and not comparison.new_hidden and not comparison.same_data
    assert max(shift.size for shift in comparison.shifts) < 0.15 * churn_report.outputs[0].sd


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
    assert comparison_headline(comparison).endswith("The curves moved for opens.")
