"""A gate is green only on what it has seen."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import pdreport
from pdreport.site.pages import report_site
from tests.support import practical_pipeline, uniform_table

FOUR_FIFTHS = 'group = "sex"\nmeasure = "selection_rate"\nrule = "ratio-at-least"\nbound = 0.8'


class Gate(pdreport.Progress):
    tripped = ""

    def trip(self, message):
        self.tripped = message


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """The report, and why its gate tripped."""

    def gate(model, X, expect="", **options):
        monkeypatch.setattr("pdreport.api.Progress", lambda: progress)
        (tmp_path / "c.toml").write_text(f"[[expect]]\n{expect}" * bool(expect))
        progress, options = Gate(), {"fail_on": "expectations" if expect else "hidden", "grid": 8} | options
        return pdreport.analyze(model, X, config=tmp_path / "c.toml", **options), progress.tripped

    return gate


def loans(women, men, rows=2000):
    """A model that approves those shares."""
    X = pd.DataFrame({"sex": np.resize(["f", "m"], rows), "rank": np.arange(rows) // 2 / (rows / 2)})
    X["score"] = X.pop("rank") - np.where(X.sex == "f", women, men)
    return DecisionTreeClassifier().fit(X[["score"]], np.where(X.score < 0, "approved", "declined")), X


def test_a_bound_without_an_output_holds_for_both_classes_and_names_them(gate):
    report, tripped = gate(*loans(0.05, 0.2), FOUR_FIFTHS)
    assert {one.output: one.result for one in report.checks} == {"declined": "holds", "approved": "broken"}
    assert report.checks[1].value == pytest.approx(0.25) and "1 broken" in tripped
    assert "the lowest share of rows predicted as approved" in report_site(report).pages["index.md"]
    assert gate(*loans(0.05, 0.2), FOUR_FIFTHS + '\noutput = "approved"')[1]
    assert not gate(*loans(0.05, 0.2), FOUR_FIFTHS + '\noutput = "declined"')[1]
    assert not gate(*loans(0.19, 0.2), FOUR_FIFTHS)[1]


def test_other_classes_are_not_passed_unseen(gate):
    X = uniform_table(300, 2)
    model = LogisticRegression().fit(X, np.digitize(X.x0, [-0.3, 0.3]))
    assert "--class" in gate(model, X, classes=1)[1] and not gate(model, X, classes="0,1,2", rows=50)[0].other_outputs
    assert "--class" in gate(model, X, 'feature = "x1"\nrule = "no-effect"\ntolerance = 1', classes=1)[1]


@pytest.mark.parametrize("values", [[0, 1], [2.5, 900.0], [False, True], ["a", "b"]])
@pytest.mark.parametrize("reacts", [True, False])
def test_a_constant_input_trips_the_gate_only_if_the_model_reacts_to_it(gate, values, reacts):
    X = uniform_table(400, 1).assign(c=np.resize(values, 400))
    model = practical_pipeline(DecisionTreeRegressor(max_depth=2))
    model[0].remainder = "passthrough"
    model.fit(X, np.sign(X.x0) + reacts * (X.c == values[1]))
    assert ("c can move predictions" in gate(model, X[::2])[1]) == reacts


@pytest.mark.parametrize("coding", ["text", "dummies", "numbers"])
@pytest.mark.parametrize("penalised", [True, False])
def test_no_effect_is_not_passed_on_a_level_that_the_table_lacks(gate, coding, penalised):
    X = uniform_table(600, 1).assign(race=np.resize([0, 1, 2] if coding == "numbers" else [*"abc"], 600))
    y, lacking = np.sign(X.x0) - penalised * (X.index % 3 == 2), X.index % 3 < 2
    X = pd.get_dummies(X, dtype=int) if coding == "dummies" else X
    model = practical_pipeline(DecisionTreeRegressor(max_depth=1 + penalised)).fit(X, y)
    report, tripped = gate(model, X[lacking], 'feature = "race"\nrule = "no-effect"')
    assert report.checks[0].result == ("unchecked" if penalised else "holds")
    assert ("Add rows that have it" in tripped) == penalised


@pytest.mark.parametrize("why", ["left out", "no label", "under 30 rows", None])
def test_a_bound_is_not_passed_on_rows_that_it_could_not_compare(gate, why):
    X = uniform_table(2000, 1).assign(sex=np.resize(["f", "m"], 2000), y=lambda t: (t.x0 > 0) * 1.0)
    model = LogisticRegression().fit(X[["x0"]], X.y)
    X.loc[:49, "sex"] = np.resize(["x", "y"], 50) if why == "under 30 rows" else "x"
    X.loc[:49, "x0"] = np.nan if why == "left out" else X.x0[:50]
    X.loc[:49, "y"] = np.nan if why == "no label" else X.y[:50]
    rule = 'group = "sex"\nmeasure = "true_positive_rate"\nrule = "gap-at-most"\nbound = 0.3'
    report, tripped = gate(model, X, rule, target="y")
    assert (why in tripped and "unchecked" in [one.kind for one in report.alarms]) if why else not tripped


@pytest.mark.parametrize("off", [0, 1])
def test_bands_do_not_hide_one_numbered_place(gate, off):
    X = uniform_table(4000, 1).assign(depot=np.resize(np.arange(1, 21), 4000))
    model = LinearRegression().fit(X[["x0"]], X.x0)
    X.loc[X.depot == 7, "x0"] += off
    rule = 'group = "depot"\nmeasure = "mean_prediction"\nrule = "gap-at-most"\nbound = 0.4'
    (check,) = gate(model, X, rule)[0].checks
    assert (check.result, check.between[1] == "7") == (("broken", True) if off else ("holds", False))
    report, tripped = gate(model, X, rule + "\n[columns.depot]\nbands = [10]")
    assert not tripped and [one.level for one in report.gaps[0].levels] == ["up to 10", "over 10"]


def test_never_means_every_row(gate):
    X = uniform_table(30_000, 1).assign(odd=lambda t: (t.index < 5) * 1.0)
    report, tripped = gate(
        lambda t: (t.x0 * (1 - 2 * t.odd)).to_numpy(), X, 'feature = "x0"\nrule = "never-falls"', rows=100
    )
    assert min(report.rows) >= 5 and report.checks[0].rows == 5 and "1 broken" in tripped


def test_a_flag_adds_to_the_configs_gates_and_withheld_columns(tmp_path):
    (tmp_path / "c.toml").write_text(
        'fail_on = ["expectations"]\nwithhold = ["x0"]\n[[expect]]\nfeature = "x0"\nrule = "no-effect"'
    )
    with pytest.warns(UserWarning, match="1 broken expectation"):
        report = pdreport.analyze(
            lambda t: t.x0.to_numpy(), uniform_table(99, 2), config=tmp_path / "c.toml", fail_on="hidden", withhold="x1"
        )
    assert all(feature.withheld for feature in report.features)


def test_each_class_has_its_own_true_positive_rate(gate):
    model, X = loans(0.3, 0.5)
    y = pd.Series(np.where(X.score < np.where(X.sex == "f", 0.2, 0), "approved", "declined"))
    report, _ = gate(model, X, FOUR_FIFTHS.replace("selection_rate", "true_positive_rate"), y=y)
    assert {one.output: one.value for one in report.checks} == pytest.approx({"approved": 0.6, "declined": 1}, abs=0.01)
