"""A quick seeded slice of the benchmark of planted effects."""

import warnings
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest

import pdreport
from tests.benchmarks import accuracy, planted, tables
from tests.benchmarks.audit import audit


def scored(kind, learner, rows=2500):
    rng = np.random.default_rng(0)
    case = kind(planted.table(rng, 2 * rows, 6), rng)
    with warnings.catch_warnings(action="ignore"):
        model, y = accuracy.fitted(case, learner, rng)
        return accuracy.score(case, model, accuracy.effects_of(case, model, y))


@pytest.mark.parametrize("kind", planted.HIDDEN)
def test_a_planted_effect_is_found_with_its_exact_groups(kind):
    smooth = planted.three_way, planted.product, planted.weak, planted.nested
    result = scored(kind, "mlp" if kind in smooth else "lightgbm")
    assert (result["planted"], result["found"], result["exact"], result["false"]) == (1, 1, 1, 0)


@pytest.mark.parametrize(("kind", "learner"), [*zip(planted.NOT_HIDDEN, cycle(["xgboost", "forest"]))])
def test_nothing_is_hidden_where_nothing_was_planted(kind, learner):
    assert scored(kind, learner)["false"] == 0


@pytest.mark.parametrize("kind", [*planted.DIFFUSE, *planted.SMALL])
def test_a_diffuse_or_small_effect_is_found_with_its_drivers_and_confirmed(kind):
    result = scored(kind, "xgboost" if kind is planted.one_branch else "mlp", 10_000)
    assert [result[key] for key in ("planted", "found", "drivers", "confirmed", "false")] == [1, 1, 1, 1, 0]


@pytest.mark.parametrize(
    ("table", "learner"), [("titanic", "forest"), ("titanic", "linear"), ("penguins", "lightgbm"), ("telco", "xgboost")]
)
def test_no_claim_about_a_real_model_is_false_and_who_is_given(table, learner):
    with warnings.catch_warnings(action="ignore"):
        model, X, y = tables.fitted_on(table, learner)
    faults, who = audit(pdreport.analyze(model, X, y, held_out=True, rows=1000), model, X)
    assert faults == [] and np.mean(who) >= 0.9


def test_sharp_steps_are_groups_even_if_they_lie_near_a_straight_line():
    case, model, y = accuracy.setup(planted.three_slopes, "lightgbm", 303)
    assert accuracy.right_groups(case, accuracy.effects_of(case, model, y)["x0"])


def test_rows_that_a_rule_parts_plainly_are_not_said_to_agree_though_they_scatter_little():
    model, X, _ = tables.fitted_on("breast_cancer", "forest", 301)
    assert audit(pdreport.analyze(model, X, features=["mean texture", "worst radius"]), model, X)[0] == []


def test_the_audit_catches_a_false_label():
    model, X, _ = tables.fitted_on("titanic", "forest")
    report = pdreport.analyze(model, X, features="Sex")
    (feature,) = report.features
    for verdict, fault in (("inactive", "inactive"), ("uniform", "rows agree")):
        false = replace(feature, effects=[replace(feature.lead, verdict=verdict)])
        assert [name for *_, name in audit(replace(report, features=[false]), model, X)[0]] == [fault]
